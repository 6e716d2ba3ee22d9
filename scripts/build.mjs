// Builds the command and the library into `dist`, as ES modules whose optional parts load on demand.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { buildPage } from './build-page.mjs';

const outdir = process.env.RPC2MCP_DIST ?? 'dist';
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** What `serve` needs before its first tool list. Any other library is loaded from `node_modules`. */
const BUNDLED = [
  '@modelcontextprotocol/core',
  '@modelcontextprotocol/server',
  '@opentelemetry/api',
  'commander',
  'js-yaml',
  'lru-cache',
  'yaml',
  'zod',
];

/** Bundled CommonJS packages call `require` for Node's own modules. */
const REQUIRE_SHIM =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

/** The folders of the packages that these files belong to. */
function packageFolders(files) {
  return [...new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))].sort();
}

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

function licenceNotice(folder) {
  const { name, version, license } = manifestOf(folder);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
}

/** Users' audits read `dependencies`, so it must have each bundled library, at the very version that is bundled. */
function requirePinned(files) {
  const pins = packageFolders(files)
    .map(manifestOf)
    .flatMap(({ name, version }) => (dependencies[name] === version ? [] : `"${name}": "${version}"`));
  if (pins.length > 0)
    throw new Error(`Pin what is bundled: put ${pins.join(', ')} under "dependencies" in package.json.`);
}

/** An adapter that needs generated sources has a `generate.mjs`. Its `generate()` gives the package files that it drew on. */
async function generateAdapterSources() {
  const scripts = readdirSync('src/adapters').map((folder) => resolve('src/adapters', folder, 'generate.mjs'));
  const used = [];
  for (const script of scripts.filter(existsSync)) {
    const { generate } = await import(pathToFileURL(script));
    used.push(...(await generate()));
  }
  return used;
}

/**
 * esbuild makes a chunk for each set of `import()` targets that share a module. That would cut the start into 60 files,
 * whose loading takes a sixth of its time. So each target also imports `start`, and all that `start` needs stays one chunk.
 */
function keepTogether(start) {
  const namespace = 'on-demand';
  return {
    name: 'keep-together',
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
        kind === 'dynamic-import' ? { path: `./${relative('.', join(resolveDir, path))}`, namespace } : undefined,
      );
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `import ${JSON.stringify(start)}; export * from ${JSON.stringify(path)};`,
        resolveDir: '.',
      }));
    },
  };
}

/** Gives the files that went into the bundle. */
async function bundle(entryPoints, plugins = []) {
  const { metafile } = await build({
    entryPoints,
    plugins,
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    minify: true,
    sourcemap: true,
    sourcesContent: false,
    banner: { js: REQUIRE_SHIM },
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    // The SDK's own validator is never used, and would add to every start.
    alias: { '@modelcontextprotocol/server/_shims': './scripts/sdk-shims.mjs' },
    metafile: true,
    logLevel: 'warning',
  });
  return Object.keys(metafile.inputs);
}

// Chunks are named by their content, so those of an earlier build would pile up.
rmSync(join(outdir, 'chunks'), { recursive: true, force: true });
const drawnOn = await generateAdapterSources();
const bundled = [
  ...(await bundle(['src/cli.ts'], [keepTogether('./src/cli/program.js')])),
  ...(await bundle(['src/index.ts', 'src/runtime.ts'])),
  ...(await bundle([{ in: 'src/calls/code/worker.ts', out: 'code-worker' }])),
  ...(await bundle([{ in: 'src/results/select/child.ts', out: 'select-child' }])),
  ...(await buildPage(outdir)),
];
requirePinned(bundled);
chmodSync(join(outdir, 'cli.js'), 0o755);
writeFileSync(
  join(outdir, 'THIRD_PARTY_LICENSES.txt'),
  packageFolders([...drawnOn, ...bundled])
    .map(licenceNotice)
    .join('\n\n'),
);
