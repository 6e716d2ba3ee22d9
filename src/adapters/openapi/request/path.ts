import { FieldError } from '../../../model/errors.js';
import { getOwn, type WireObject } from '../../../model/json.js';
import type { Parameter } from '../describe/layout.js';
import { VARIABLE } from '../describe/route.js';
import { type Escape, escapeAll, escapeUnlessReservedInPath, expand, forField } from './styles.js';

/** Literal text, already escaped, and the parameters between it. */
export type Template = readonly (string | Parameter)[];

const escapeLiteral: Escape = (text) =>
  text.replace(/(?:[^\w.~:/@!$&'()*+,;=%-]|%(?![\dA-Fa-f]{2}))+/g, (run) => escapeAll(Buffer.from(run).toString()));

const escapeSegments: Escape = (text) => text.split('/').map(escapeAll).join('/');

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
  for (const [i, part] of template.entries()) {
    if (typeof part === 'string') {
      filled += part;
      continue;
    }
    const { name } = part;
    const value = getOwn(values, name) ?? null;
    const encode = multiSegment?.includes(name)
      ? escapeSegments
      : part.allowReserved
        ? escapeUnlessReservedInPath
        : escapeAll;
    const text = value === null ? '' : forField('path', name, () => expand(name, value, part, encode));
    if (text === '') throw new FieldError(['path', name], 'a path value cannot be empty');
    if (/^\/|\/\/|\/$/.test(text)) throw new FieldError(['path', name], 'a path value cannot have an empty segment');
    if (text.includes('.') || part.allowReserved) {
      const next = template[i + 1];
      const segments = filled.slice(filled.lastIndexOf('/') + 1) + text + (typeof next === 'string' ? next : '');
      if (DOT_SEGMENT.test(segments)) throw new FieldError(['path', name], 'a path segment cannot be "." or ".."');
    }
    filled += text;
  }
  return filled;
}
