// Writes schemas/ and docs/reference.md from src. Run it after changing a key, a flag or a rule; a test fails until then.
import { mkdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const url = JSON.stringify(import.meta.url);

/** Code behind `import()` runs only when a command does, so it need not be bundled. */
const withoutLazyCode = {
  name: 'without-lazy-code',
  setup: (build) =>
    build.onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined)),
};

const { outputFiles } = await build({
  entryPoints: ['scripts/reference.mjs'],
  bundle: true,
  format: 'esm',
  platform: 'node',
  write: false,
  plugins: [withoutLazyCode],
  // The bundle runs from a data URL, from which no package could be found.
  define: { 'import.meta.url': url },
  banner: { js: `const require = (await import('node:module')).createRequire(${url});` },
});
const { schemaFiles, referencePage } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

mkdirSync('schemas', { recursive: true });
for (const [name, text] of Object.entries(schemaFiles())) writeFileSync(`schemas/${name}`, text);
writeFileSync('docs/reference.md', referencePage());
