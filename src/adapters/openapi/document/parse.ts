import { messageOf, SetupError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { lineAt } from './locate.js';

export interface ParsedDocument {
  value: unknown;
  /** It is within `limits.definitionDepth` and refers to no other file, so nobody need walk it to find out. */
  isSelfContained: boolean;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

export function tooDeep(place: string, { definitionDepth }: Limits): SetupError {
  return new SetupError(`the definition nests deeper than ${definitionDepth} levels`, {
    place,
    remedy: 'Raise limits.definitionDepth to read it.',
  });
}

/** V8 gives either an offset or the ten characters on each side of the fault. */
function jsonFault(error: unknown, text: string, place: string): SetupError {
  const message = messageOf(error);
  const position = /at position (\d+)/.exec(message)?.[1];
  const [, isCut, excerpt] = /, (\.\.\.)?"(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message) ?? [];
  const nearExcerpt = excerpt === undefined ? text.trimEnd().length : text.indexOf(excerpt) + (isCut ? 10 : 0);
  const cause = message.replace(/(?: in JSON)? at position .*|, (?:\.\.\.)?".*/s, '');
  return new SetupError(`this is not valid JSON (${cause})`, {
    place: `${place}:${lineAt(text, position ? Number(position) : nearExcerpt)}`,
    remedy: 'Look for a missing or extra comma, quote or bracket there.',
  });
}

/** Scanning the bytes takes a fraction of the time of walking the value, and spares parsing what will be refused. */
function jsonNestsDeeperThan(bytes: Uint8Array, limit: number): boolean {
  let depth = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
    else if ((byte === OPEN_BRACE || byte === OPEN_BRACKET) && ++depth > limit) return true;
  }
  return false;
}

/** Reads JSON or YAML. `place` names the file in errors. */
export async function parseDocument(bytes: Uint8Array, place: string, limits: Limits): Promise<ParsedDocument> {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new SetupError('this is not UTF-8 text', { place, remedy: 'Save it as UTF-8, not UTF-16 or a code page.' });
  }
  if (/^\s*</.test(text)) {
    throw new SetupError('this is HTML or XML, not an OpenAPI definition', {
      place,
      remedy: 'Give the JSON or YAML definition itself, such as /openapi.json, not the page that displays it.',
    });
  }
  if (/^\s*[{[]/.test(text)) {
    if (jsonNestsDeeperThan(bytes, limits.definitionDepth)) throw tooDeep(place, limits);
    try {
      return { value: JSON.parse(text), isSelfContained: !/"\$ref"\s*:\s*"[^#]/.test(text) };
    } catch (error) {
      // YAML may open with a bracket too.
      if (!/\.ya?ml$/i.test(place)) throw jsonFault(error, text, place);
    }
  }
  const { parseYaml } = await import('./parse-yaml.js');
  return { value: parseYaml(text, place, limits), isSelfContained: false };
}
