// What the names in the OpenAPI corpus give: tool names and safety marks. Nothing is called.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { ROOT } from '../support/paths.mjs';
import { filesOf } from './openapi/index.mjs';

const EXPORTS = `
  export { loadOpenApi } from './src/adapters/openapi/index.ts';
  export { SILENT_LOGGER } from './src/model/logger.ts';
  export { Secrets } from './src/privacy/secrets.ts';
  export { DEFAULT_SERVICE_SETTINGS } from './src/model/service-settings.ts';
  export { automaticNames } from './src/tools/tool-names.ts';`;

async function importSource() {
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache/names-'));
  const outfile = join(folder, 'source.mjs');
  try {
    const stdin = { contents: EXPORTS, resolveDir: ROOT };
    await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Six hex digits at the end that the definition did not write. */
function hasHash(name, { id, alias }) {
  const digits = /_([\da-f]{6})$/.exec(name)?.[1];
  return digits !== undefined && !`${id} ${alias}`.toLowerCase().includes(digits);
}

/** `actingGets` and `destructivePosts` are marked against their method's default. */
export async function surveyNames(definitions) {
  const { loadOpenApi, automaticNames, DEFAULT_SERVICE_SETTINGS, SILENT_LOGGER, Secrets } = await importSource();
  const context = { log: SILENT_LOGGER, secrets: new Secrets(), signal: new AbortController().signal };
  const survey = { operations: 0, hashed: 0, gets: 0, posts: 0, actingGets: [], destructivePosts: [] };
  for (const definition of definitions) {
    const settings = { ...DEFAULT_SERVICE_SETTINGS, specs: filesOf(definition) };
    const { operations } = await loadOpenApi(settings, context);
    for (const [operation, name] of automaticNames(operations, '', [])) survey.hashed += hasHash(name, operation);
    survey.operations += operations.length;
    for (const { id, alias, summary, description, traits } of operations) {
      const entry = { definition, id, alias, prose: (summary || description || '').slice(0, 100) };
      survey.gets += id.startsWith('GET ');
      survey.posts += id.startsWith('POST ');
      if (id.startsWith('GET ') && !traits.readOnly) survey.actingGets.push(entry);
      if (id.startsWith('POST ') && traits.destructive) survey.destructivePosts.push(entry);
    }
  }
  return survey;
}
