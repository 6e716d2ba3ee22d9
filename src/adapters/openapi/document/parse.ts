import { isUtf8 } from 'node:buffer';
import { messageOf, SetupError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { parseLazily, scanJson } from './lazy-json.js';
import { lineAt, tooDeep } from './locate.js';

export interface ParsedDocument {
  value: unknown;
  /** It is within `limits.definitionDepth` and refers to no other file, so nobody need walk it to find out. */
  isSelfContained: boolean;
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

/** Reads JSON or YAML. `place` names the file in errors. */
export async function parseDocument(bytes: Buffer, place: string, limits: Limits): Promise<ParsedDocument> {
  if (!isUtf8(bytes)) {
    throw new SetupError('this is not UTF-8 text', { place, remedy: 'Save it as UTF-8, not UTF-16 or a code page.' });
  }
  const octets = bytes.toString('latin1');
  const spans = scanJson(octets, limits.definitionDepth);
  if (spans === 'too deep') throw tooDeep(place, limits);
  if (spans !== 'unread')
    return { value: parseLazily(bytes, spans), isSelfContained: !/"\$ref"\s*:\s*"[^#]/.test(octets) };

  const text = new TextDecoder().decode(bytes);
  if (/^\s*</.test(text)) {
    throw new SetupError('this is HTML or XML, not an OpenAPI definition', {
      place,
      remedy: 'Give the JSON or YAML definition itself, such as /openapi.json, not the page that displays it.',
    });
  }
  if (/^\s*[{[]/.test(text)) {
    try {
      return { value: JSON.parse(text), isSelfContained: false };
    } catch (error) {
      // YAML may open with a bracket too.
      if (!/\.ya?ml$/i.test(place)) throw jsonFault(error, text, place);
    }
  }
  const { parseYaml } = await import('./parse-yaml.js');
  return { value: parseYaml(text, place, limits), isSelfContained: false };
}
