import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import { messageOf, SetupError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { lineAt, tooDeep } from './locate.js';

/** YAML 1.2 keeps `2024-01-02` and `no` as text. Merge keys come from 1.1. */
const SCHEMA = CORE_SCHEMA.withTags(mergeTag);

/** Slips of copy and paste, which the parser reports only by their effect. */
const SLIPS: readonly [RegExp, string][] = [
  [/^```/m, 'a Markdown code fence'],
  [/^\/[/*]/m, 'a comment that is neither JSON nor YAML'],
  [/^[ \w$-]*:?\u00a0/m, 'a non-breaking space'],
];

function syntaxFault(text: string, file: string, place: string, cause: string): SetupError {
  for (const [pattern, slip] of SLIPS) {
    const at = text.search(pattern);
    if (at === -1) continue;
    return new SetupError(`this line has ${slip}`, {
      place: `${file}:${lineAt(text, at)}`,
      remedy: `Remove it; the file cannot be read as it is (${cause}).`,
    });
  }
  return new SetupError(`this is not valid YAML (${cause})`, {
    place,
    remedy: 'Check the indentation and the quotes there.',
  });
}

function tooManyAliases(place: string, { yamlAliasNodes }: Limits): SetupError {
  return new SetupError(`YAML aliases add more than ${yamlAliasNodes} nodes`, {
    place,
    remedy: 'Use $ref in their place, or raise limits.yamlAliasNodes.',
  });
}

/** Counts what aliases would expand to, without expanding them. */
function checkAliases(document: unknown, place: string, limits: Limits): void {
  const OPEN = 0;
  const sizes = new Map<object, number>();
  let added = 0;
  const sizeOf = (value: unknown, depth: number): number => {
    if (typeof value !== 'object' || value === null) return 1;
    const known = sizes.get(value);
    if (known === OPEN) {
      throw new SetupError('a YAML alias lies inside its own anchor', { place, remedy: 'Use $ref for a cycle.' });
    }
    added += known ?? 0;
    if (added > limits.yamlAliasNodes) throw tooManyAliases(place, limits);
    if (known !== undefined) return known;
    if (depth > limits.definitionDepth) throw tooDeep(place, limits);
    sizes.set(value, OPEN);
    const size = Object.values(value).reduce((sum: number, child) => sum + sizeOf(child, depth + 1), 1);
    sizes.set(value, size);
    return size;
  };
  sizeOf(document, 1);
}

export function parseYaml(text: string, file: string, limits: Limits): unknown {
  let documents: unknown[];
  try {
    const bounds = { maxDepth: limits.definitionDepth + 1, maxTotalMergeKeys: limits.yamlAliasNodes };
    // `json` lets a repeated key win, as it does in a JSON definition.
    documents = loadAll(text, { schema: SCHEMA, json: true, ...bounds }).filter((document) => document !== null);
  } catch (error) {
    const isOwn = error instanceof YAMLException;
    const place = isOwn && error.mark ? `${file}:${error.mark.line + 1}` : file;
    const cause = isOwn ? error.reason : messageOf(error);
    if (cause.includes('maxDepth')) throw tooDeep(place, limits);
    if (cause.includes('maxTotalMergeKeys')) throw tooManyAliases(place, limits);
    throw syntaxFault(text, file, place, cause);
  }
  if (documents.length > 1) {
    throw new SetupError(`this file holds ${documents.length} YAML documents`, {
      place: file,
      remedy: 'Keep one definition in a file.',
    });
  }
  if (/&\S/.test(text)) checkAliases(documents[0], file, limits);
  return documents[0];
}
