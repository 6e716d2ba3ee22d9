// Bundles the CLI and the library. Packages under `dependencies` stay external; all others are bundled in.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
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

const protoPackages = writeCommonProtos();
rmSync(join(outdir, 'chunks'), { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: Object.fromEntries(
    Object.entries({ cli: 'src/cli/main.ts', index: 'src/index.ts', runtime: 'src/runtime.ts' }).filter(([, file]) =>
      existsSync(file),
    ),
  ),
  outdir,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies),
  // The SDK's own validator is never used, and would add to every start.
  alias: { '@modelcontextprotocol/server/_shims': './src/server/sdk-shims.ts' },
  banner: { js: requireShim },
  metafile: true,
  logLevel: 'warning',
});
chmodSync(join(outdir, 'cli.js'), 0o755);
writeFileSync(
  join(outdir, 'THIRD_PARTY_LICENSES.txt'),
  licenceNotices([...Object.keys(metafile.inputs), ...protoPackages]).join('\n\n'),
);
