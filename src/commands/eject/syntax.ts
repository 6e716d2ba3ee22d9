import { isObject, type WireValue } from '../../model/json.js';
import { type Code, join, NOTHING_OR_BREAK, SPACE_OR_BREAK } from './code.js';

// Every piece of text from a definition, a mapping or a config reaches generated code through these.

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
/** Characters that could hide code from a reviewer, or end a line. */
const INVISIBLE = /[\p{C}\u2028\u2029]/gu;
const WRAPPED_AT = 76;

export type Entry = readonly [key: string, value: Code | undefined];

/** What goes between a string's quotes, with double quotes escaped. */
export const escaped = (text: string): string =>
  JSON.stringify(text)
    .slice(1, -1)
    .replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

/** Single quotes are for text that they spare some escapes. */
export const quote = (text: string): string =>
  text.includes('"') && !text.includes("'") ? `'${text.split('"').map(escaped).join('"')}'` : `"${escaped(text)}"`;

function enclosed(open: string, items: readonly Code[], close: string, gap: Code, isBroken = false): Code {
  if (items.length === 0) return open + close;
  const inside = [gap, join(items, [',', SPACE_OR_BREAK]), { flat: '', broken: ',' }];
  return { group: [open, { indent: inside }, gap, close], isBroken };
}

const keyCode = (key: string): string =>
  key === '__proto__' ? `[${quote(key)}]` : IDENTIFIER.test(key) ? key : quote(key);

function property(key: string, value: Code): Code {
  const isProse = typeof value === 'object' && 'group' in value && value.isProse;
  return [keyCode(key), ':', isProse ? { group: { indent: [SPACE_OR_BREAK, value] } } : [' ', value]];
}

/** Entries without a value are left out. */
export function object(entries: readonly Entry[], isBroken = false): Code {
  const members = entries.flatMap(([key, value]) => (value === undefined ? [] : [property(key, value)]));
  return enclosed('{', members, '}', SPACE_OR_BREAK, isBroken);
}

export const objectIfAny = (entries: readonly Entry[]): Code | undefined =>
  entries.some(([, value]) => value !== undefined) ? object(entries) : undefined;

export const list = (items: readonly Code[], isBroken = false): Code =>
  enclosed('[', items, ']', NOTHING_OR_BREAK, isBroken);

export const call = (callee: string, ...args: Code[]): Code => [callee, enclosed('(', args, ')', NOTHING_OR_BREAK)];

/** A call whose last argument breaks in its place, as an object does. */
export const callAround = (callee: string, ...args: Code[]): Code => [callee, '(', join(args, ', '), ')'];

/** `head.a().b()`, or each link on a line of its own. */
export const chain = (head: string, links: readonly Code[]): Code =>
  links.length === 1 ? [head, links] : { group: [head, { indent: links.map((link) => [NOTHING_OR_BREAK, link]) }] };

export const choice = (condition: Code, yes: Code, no: Code): Code => ({
  group: [condition, { indent: [SPACE_OR_BREAK, '? ', { indent: yes }, SPACE_OR_BREAK, ': ', { indent: no }] }],
});

/** Statements in braces, on lines of their own. */
export const block = (statements: Code): Code => ['{', { indent: ['\n', statements] }, '\n', '}'];

export const member = (holder: string, key: string): string =>
  IDENTIFIER.test(key) ? `${holder}.${key}` : `${holder}[${quote(key)}]`;

/** A string, as a sum of lines where it is too long for one. */
export function prose(text: string): Code {
  const lines = [''];
  for (const word of text.split(/(?<=[ \n])/)) {
    const line = lines.pop() ?? '';
    const isFull = line !== '' && (line.endsWith('\n') || line.length + word.length > WRAPPED_AT);
    lines.push(...(isFull ? [line, word] : [line + word]));
  }
  if (lines.length === 1) return quote(text);
  return { group: { flat: quote(text), broken: join(lines.map(quote), [' +', '\n']) }, isProse: true };
}

export function literal(value: WireValue, textCode: (text: string, key: string) => Code = quote, key = ''): Code {
  if (typeof value === 'string') return textCode(value, key);
  if (typeof value === 'bigint') return quote(String(value));
  if (Array.isArray(value)) return list(value.map((item) => literal(item, textCode, key)));
  if (!isObject(value)) return JSON.stringify(value);
  return object(Object.entries(value).map(([name, each]) => [name, literal(each, textCode, name)]));
}

export function importFrom(module: string, names: Iterable<string>): Code[] {
  const sorted = [...new Set(names)].sort();
  return sorted.length === 0
    ? []
    : [['import ', enclosed('{', sorted, '}', SPACE_OR_BREAK), ` from ${quote(module)};`]];
}
