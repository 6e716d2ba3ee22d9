import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import type { Project } from '../../app/project.js';
import type { Config } from '../../config/config.js';
import { variablesIn } from '../../mapping/placeholders.js';
import { isObject, type Json, type JsonObject, mapValues } from '../../model/json.js';
import { MIN_LENGTH } from '../../privacy/lengths.js';
import { MASK, namesCredentialVariable, type Secrets } from '../../privacy/secrets.js';

/** A report is passed around, so it holds no secret, no value from the environment and none of its author's folders. */
export interface ShownText {
  /** For a value that the config or a mapping sends. */
  value(text: string): string;
  /** For text that may come from a mapping, such as a description. */
  prose(text: string): string;
  /** `prose` for all that a schema or a listing says, but for the values of the keywords in `kept`. */
  schema(schema: JsonObject, kept?: readonly string[]): JsonObject;
  /** For a place, or a sentence that may name files. */
  paths(text: string): string;
}

type Replace = (text: string) => string;

/** Their values are names, which must stay as they are. */
const NAMING_KEYWORDS = ['name', 'type', 'required'];

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Replaces in one pass, the longest first. `patternOf` says where a text counts as found. */
function replacer(replacements: ReadonlyMap<string, string>, patternOf: Replace): Replace {
  if (replacements.size === 0) return (text) => text;
  const longestFirst = [...replacements.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(patternOf).join('|'), 'g');
  return (text) => text.replace(pattern, (found) => replacements.get(found) ?? found);
}

/** Puts `${NAME}` back for each variable that `written` reads. A short value is left, unless it is a credential. */
function variableHider(written: string, secrets: Secrets): Replace {
  const replacements = new Map<string, string>();
  for (const [name] of variablesIn(written, { variables: {}, needsSecrets: false })) {
    const [value = '', isSecret] = [process.env[name], namesCredentialVariable(name)];
    if (value.length < (isSecret ? 1 : MIN_LENGTH.secret)) continue;
    // A description has its white space tidied, and a value may stand inside JSON.
    for (const spelling of [value, value.trim().replace(/\s+/g, ' '), JSON.stringify(value).slice(1, -1)])
      if (spelling) replacements.set(spelling, isSecret ? MASK : `\${${name}}`);
  }
  const hide = replacer(replacements, (value) =>
    value.length < MIN_LENGTH.secret ? `(?<!\\w)${escaped(value)}(?!\\w)` : escaped(value),
  );
  return (text) => hide(secrets.mask(text));
}

function hiddenIn(value: Json, hide: Replace, kept: readonly string[]): Json {
  if (Array.isArray(value)) return value.map((item) => hiddenIn(item, hide, kept));
  if (isObject(value)) return hiddenInObject(value, hide, kept);
  if (typeof value !== 'string' && typeof value !== 'number') return value;
  const shown = hide(String(value));
  return shown === String(value) ? value : shown;
}

function hiddenInObject(object: JsonObject, hide: Replace, kept: readonly string[]): JsonObject {
  return mapValues(object, (value, key) => {
    // These hold data, in which a key is no keyword.
    if (key === 'default' || key === 'examples') return hiddenIn(value, hide, []);
    return kept.includes(key) && !isObject(value) ? value : hiddenIn(value, hide, kept);
  });
}

const isOutside = (folder: string, path: string): boolean => relative(folder, path).split(sep)[0] === '..';

/** The folder that paths are told from: the current one, or the project's own where that lies elsewhere. */
function homeOf({ file, services }: Config): string {
  const first = file ?? services[0]?.mappingFile ?? services[0]?.settings.specs[0] ?? '';
  return resolve(isOutside('.', first) ? dirname(first) : '.');
}

/** A file outside the project keeps only its name. */
function folderHider(project: Project): Replace {
  const home = homeOf(project.config);
  const folders = [home, ...project.files().flatMap((file) => [dirname(file), resolve(dirname(file))])];
  const replacements = new Map<string, string>();
  for (const folder of folders) {
    if (folder.endsWith(sep) || !(isAbsolute(folder) || isOutside('.', folder))) continue;
    const shown = isOutside(home, folder) ? '…' : relative(home, folder);
    replacements.set(folder + sep, shown && shown + sep);
  }
  return replacer(replacements, (folder) => `(?<![\\w./-])${escaped(folder)}`);
}

export async function shownText(project: Project, secrets: Secrets): Promise<ShownText> {
  const { file, services } = project.config;
  const mappings = services.map(({ mapping }) => mapping.text).join('\n');
  const prose = variableHider(mappings, secrets);
  return {
    value: variableHider(`${file ? await readFile(file, 'utf8') : ''}\n${mappings}`, secrets),
    prose,
    schema: (schema, kept = []) => hiddenInObject(schema, prose, [...NAMING_KEYWORDS, ...kept]),
    paths: folderHider(project),
  };
}
