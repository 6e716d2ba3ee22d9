import { FieldError } from '../../../model/errors.js';
import { getOwn, type WireObject } from '../../../model/json.js';
import type { Parameter } from '../describe/layout.js';
import { ANY_SEGMENTS, VARIABLE } from '../describe/route.js';
import { type Escape, escapeAll, escapeUnlessReservedInPath, expand, forField } from './styles.js';

/** Literal text, already escaped, and the parameters between it. */
export type Template = readonly (string | Parameter)[];

const escapeLiteral: Escape = (text) =>
  text.replace(/(?:[^\w.~:/@!$&'()*+,;=%-]|%(?![\dA-Fa-f]{2}))+/g, (run) => escapeAll(Buffer.from(run).toString()));

const escapeSegments: Escape = (text) => text.split('/').map(escapeAll).join('/');

/** A slash that would make an empty segment stays escaped, as at the end of the object key `photos/`. */
const escapeAllowedSegments: Escape = (text) => escapeSegments(text).replace(/^\/|(?<=\/)\/|\/$/g, '%2F');

/** A pattern of a definition may match only a part. A value that fitted so could lead to any other route. */
function fitsWhole(text: string, pattern: string): boolean {
  if (pattern === ANY_SEGMENTS) return true;
  try {
    return new RegExp(`^(?:${pattern})$`).test(text);
  } catch {
    // The pattern is in another dialect. The service is left to judge.
    return true;
  }
}

function escapeFor({ name, variable, allowReserved }: Parameter, multiSegment: readonly string[] | undefined): Escape {
  if (multiSegment?.includes(name)) return escapeSegments;
  const pattern = variable?.segments;
  if (pattern === undefined) return allowReserved ? escapeUnlessReservedInPath : escapeAll;
  return (text) => {
    if (fitsWhole(text, pattern)) return escapeAllowedSegments(text);
    throw new FieldError(['path', name], `all of it must match ${pattern}`);
  };
}

export function compileTemplate(text: string, parameters: readonly Parameter[]): Template {
  const variable = (name: string): Parameter | string =>
    parameters.find((parameter) => parameter.in === 'path' && parameter.name === name) ?? '';
  return text.split(VARIABLE).map((part, i) => (i % 2 === 0 ? escapeLiteral(part) : variable(part)));
}

/** `allowReserved` lets escapes through, and servers read `%2E` as a dot. */
const DOT_SEGMENT = /(?:^|\/)(?:\.|%2e){1,2}(?:\/|$)/i;

/** Fills a template in. No value may vanish, climb to another path, or leave its segment unless it is allowed several. */
export function fillTemplate(template: Template, values: WireObject = {}, multiSegment?: readonly string[]): string {
  let filled = '';
  let omitted: string | undefined;
  for (const [i, part] of template.entries()) {
    if (typeof part === 'string') {
      filled += part;
      continue;
    }
    const { name } = part;
    const value = getOwn(values, name) ?? null;
    if (value === null && part.variable?.isOptional) {
      filled = filled.replace(/[/.]$/, '');
      omitted ??= name;
      continue;
    }
    // A router would take this value for the one that was left out.
    if (omitted) throw new FieldError(['path', omitted], 'it is needed, because a later part of the path is given');
    const encode = escapeFor(part, multiSegment);
    const expanded = value === null ? '' : forField('path', name, () => expand(name, value, part, encode));
    const next = template[i + 1] ?? '';
    const endsPath = next === '' && i + 2 >= template.length;
    // Services list a folder as `team/`, and it is then asked for by that name.
    const mayBeFolder =
      multiSegment?.includes(name) && (endsPath || (typeof next === 'string' && next.startsWith('/')));
    const text = mayBeFolder ? expanded.replace(/(?<=.)\/$/, '') : expanded;
    if (text === '') throw new FieldError(['path', name], 'a path value cannot be empty');
    if (/^\/|\/\/|\/$/.test(text)) throw new FieldError(['path', name], 'a path value cannot have an empty segment');
    if (text.includes('.') || part.allowReserved) {
      const segments = filled.slice(filled.lastIndexOf('/') + 1) + text + (typeof next === 'string' ? next : '');
      if (DOT_SEGMENT.test(segments)) throw new FieldError(['path', name], 'a path segment cannot be "." or ".."');
    }
    filled += endsPath ? expanded : text;
  }
  return filled || '/';
}
