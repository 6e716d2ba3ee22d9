// Nothing says which values of a real call are private, so a copied test has made-up ones for all of them.
import querystring from 'node:querystring';
import { isFieldName, KeyJudge } from '../../commands/learn/reply-parts.js';
import { isUsualName } from '../../model/field-names.js';
import { isObject, type Json, type JsonObject, parseInnerJson } from '../../model/json.js';

/** Gives the text to write in the place of `text`, which stands under `key`. */
export type Rewrite = (text: string, key: string) => string;

const LINK = /^<?(?:https?:\/\/|\/|\?)\S/;
/** The host, a segment of the path, or a value of the query. */
const LINK_PART = /(?<=[/=#])[^/?&=#\s<>";,]+/g;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const DATE = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)?$/;

/** Made-up texts of the same kind as `text`, the most readable first. `nth` tells them from those for other texts. */
export function standInsFor(text: string, key: string, nth: number): string[] {
  const [, digits, fraction] = /^-?(\d+)(\.\d+)?$/.exec(text) ?? [];
  if (digits) return [`1${String(nth).padStart(digits.length - 1, '0')}${fraction ? '.5' : ''}`];
  if (UUID.test(text)) return [`00000000-0000-4000-8000-${String(nth).padStart(12, '0')}`];
  const date = DATE.exec(text);
  if (date) {
    const time = (date[1] ?? '').replace(/\d/g, '0');
    return [new Date(Date.UTC(2020, 0, nth)).toISOString().slice(0, 10) + time];
  }
  const readable = /^[^\s@]+@[^\s@]+$/.test(text) ? `person${nth}@example.com` : `${key || 'text'}-${nth}`;
  // A field's pattern often says no more than where letters and digits go.
  const alike = text
    .replace(/\d/g, '1')
    .replace(/\p{Lu}/gu, 'A')
    .replace(/[^\P{L}A]/gu, 'a');
  return [readable, alike];
}

/** Finds the values in a call, and the keys that are data, as in `{"alice": 3}`. */
export class CallValues {
  readonly #judge: KeyJudge;

  /** `words` are those of the project's own files, which are fine as keys. */
  constructor(
    bodies: readonly Json[],
    private readonly words: ReadonlySet<string>,
  ) {
    this.#judge = new KeyJudge(bodies, words);
  }

  /** `value` with each of those passed through `rewrite`. Flags, empty texts and single digits stay. */
  rewritten(value: Json, key: string, rewrite: Rewrite): Json {
    if (Array.isArray(value)) return value.map((item) => this.rewritten(item, key, rewrite));
    if (isObject(value)) return this.#inObject(value, key, rewrite);
    if (value === null || typeof value === 'boolean' || /^-?\d?$/.test(String(value))) return value;
    if (typeof value === 'number') return Number(rewrite(String(value), key)) || 1;
    const inner = /^\s*[{[]/.test(value) ? parseInnerJson(value) : undefined;
    if (inner !== undefined) return JSON.stringify(this.rewritten(inner, key, rewrite));
    const whole = (text: string): string => (/^\d$/.test(text) ? text : rewrite(text, key));
    if (!LINK.test(value) || /\s/.test(value.replace(/[;,] /g, ''))) return whole(value);
    return value.replace(LINK_PART, (part) => {
      const text = querystring.unescape(part);
      const written = whole(text);
      return written === text ? part : querystring.escape(written);
    });
  }

  #inObject(object: JsonObject, ownKey: string, rewrite: Rewrite): JsonObject {
    const fields = new Set(this.#judge.members(object, ownKey).map(([name]) => name));
    const isField = (name: string): boolean =>
      fields.has(name) || this.words.has(name) || (isFieldName(name) && isUsualName(name));
    return Object.fromEntries(
      Object.entries(object).map(([name, member]) =>
        isField(name)
          ? [name, this.rewritten(member, name, rewrite)]
          : [rewrite(name, 'key'), this.rewritten(member, ownKey, rewrite)],
      ),
    );
  }
}
