// Bundles the CLI and the library. Packages under `dependencies` stay external; all others are bundled in.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';
import { load } from 'js-yaml';
import { writeCommonProtos } from './common-protos.mjs';

const outdir = process.env.RPC2MCP_DIST ?? 'dist';
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// Bundled CommonJS packages call `require` for Node's own modules.
const requireShim =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

function licenceNotices(inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
  });
}

/** Large, and needed by few runs. The CLI imports them from the library's build. */
const PARTS = { grpc: 'src/adapters/grpc/index.ts', tracing: 'src/server/otlp-tracer.ts', demo: 'src/demo/demo.ts' };
/** Both builds must throw and catch the same classes. */
const ERRORS = 'src/model/errors.ts';

const shared = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies),
  // The SDK's own validator is never used, and would add to every start.
  alias: { '@modelcontextprotocol/server/_shims': './src/server/sdk-shims.ts' },
  metafile: true,
  logLevel: 'warning',
};

/** Leaves imports of these source files to run time, under the names given. */
function leaving(names) {
  const setup = ({ onResolve }) =>
    onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const name = names[relative('.', resolve(resolveDir, path)).replaceAll(sep, '/').replace(/\.js$/, '.ts')];
      return name && { path: name, external: true };
    });
  return { name: 'leaving', setup };
}

/** The library, and the parts that the CLI loads on demand, as ES modules. */
function buildModules() {
  return build({
    ...shared,
    entryPoints: { index: 'src/index.ts', runtime: 'src/runtime.ts', ...PARTS },
    outdir,
    chunkNames: 'chunk-[name]-[hash]',
    splitting: true,
    format: 'esm',
    banner: { js: requireShim },
    plugins: [leaving({ [ERRORS]: './errors.js' })],
  });
}

/** V8 keeps a script of ASCII alone in half the memory. */
const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** The commands as one script, which src/cli/launch.ts runs with V8's code cache. */
async function buildCommands() {
  const parts = Object.fromEntries(Object.entries(PARTS).map(([name, file]) => [file, `./${name}.js`]));
  const result = await build({
    ...shared,
    entryPoints: ['src/cli/main.ts'],
    format: 'cjs',
    plugins: [leaving({ ...parts, [ERRORS]: './errors.js' })],
    write: false,
  });
  // A script cannot use `import()` itself, so the launcher lends it its own.
  const code = result.outputFiles[0].text.replace(/\bimport\((?="[\w@.])/g, 'importModule(');
  writeFileSync(
    join(outdir, 'commands.js'),
    `(function(require,importModule){${code.replace(/[^\0-\x7f]/g, escapeUnit)}\n})`,
  );
  return result;
}

/** Runs a handshake, a listing and a refused call, so that the cache holds the code that a start needs. */
function writeCodeCache() {
  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'build', version: '1' } };
  const input = [
    { id: 1, method: 'initialize', params: hello },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/list' },
    { id: 3, method: 'tools/call', params: { name: 'describe_tool', arguments: {} } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const yaml = 'examples/demo/orders.openapi.yaml';
  const json = join(outdir, 'training.json');
  writeFileSync(json, JSON.stringify(load(readFileSync(yaml, 'utf8'))));
  // Each run adds to the cache.
  for (const spec of [yaml, json]) {
    execFileSync(process.execPath, [join(outdir, 'cli.js'), 'serve', '--spec', spec], {
      input: input.join(''),
      env: { RPC2MCP_WRITE_CODE_CACHE: '1' },
      stdio: 'pipe',
    });
  }
  rmSync(json);
}

const protoPackages = writeCommonProtos();
mkdirSync(outdir, { recursive: true });
for (const stale of readdirSync(outdir))
  if (/^chunk|\.cache$/.test(stale)) rmSync(join(outdir, stale), { recursive: true });
await build({
  ...shared,
  entryPoints: { cli: 'src/cli/launch.ts', errors: ERRORS },
  outdir,
  format: 'esm',
  plugins: [leaving({ [ERRORS]: './errors.js' })],
});
const inputs = [await buildModules(), await buildCommands()].flatMap(({ metafile }) => Object.keys(metafile.inputs));
chmodSync(join(outdir, 'cli.js'), 0o755);
writeFileSync(join(outdir, 'THIRD_PARTY_LICENSES.txt'), licenceNotices([...inputs, ...protoPackages]).join('\n\n'));
writeCodeCache();
