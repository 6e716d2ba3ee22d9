import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import type { Config } from '../../config/config.js';
import { REFERENCE } from '../../mapping/placeholders.js';
import type { Secrets } from '../../privacy/secrets.js';

/** Putting a name in place of a shorter value would damage ordinary text. */
const MIN_VARIABLE_LENGTH = 6;

/** A report is passed around, so it holds no secret, no value from the environment and no absolute path. */
export interface ShownText {
  /** For a value that the config or a mapping sends. */
  value(text: string): string;
  /** For a place, or a sentence that may name files. */
  paths(text: string): string;
}

async function variablesOf({ file, services }: Config): Promise<[name: string, value: string][]> {
  const written = [file ? await readFile(file, 'utf8') : '', ...services.map(({ mapping }) => mapping.text)].join('\n');
  const names = new Set([...written.matchAll(REFERENCE)].flatMap(([, , name]) => name ?? []));
  return [...names]
    .map((name): [string, string] => [name, process.env[name] ?? ''])
    .filter(([, value]) => value.length >= MIN_VARIABLE_LENGTH);
}

/** The folder that paths are told from: the current one, or the project's own where that lies elsewhere. */
function homeOf({ file, services }: Config): string {
  const first = file ?? services[0]?.mappingFile ?? services[0]?.settings.specs[0] ?? '';
  return isAbsolute(first) && relative('.', first).startsWith('..') ? dirname(first) : resolve('.');
}

export async function shownText(config: Config, secrets: Secrets): Promise<ShownText> {
  const variables = await variablesOf(config);
  const home = homeOf(config);
  return {
    value: (text) =>
      variables.reduce(
        (shown, [name, value]) => shown.replaceAll(JSON.stringify(value).slice(1, -1), () => `\${${name}}`),
        secrets.mask(text),
      ),
    paths(text) {
      const inHome = text.replaceAll(home + sep, '');
      const isPlace = isAbsolute(inHome) && /^\S+$/.test(inHome) && inHome === text;
      return isPlace ? relative(home, inHome) : inHome;
    },
  };
}
