// Writes schemas/ from the formats in src. Run it after changing a config or mapping key; a test fails until then.
import { mkdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: ['src/commands/json-schemas.ts'],
  bundle: true,
  format: 'esm',
  platform: 'node',
  write: false,
  // The bundle runs from a data URL, from which no package could be found.
  define: { 'import.meta.url': JSON.stringify(import.meta.url) },
});
const { schemaFiles } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
mkdirSync('schemas', { recursive: true });
for (const [name, text] of Object.entries(schemaFiles())) writeFileSync(`schemas/${name}`, text);
