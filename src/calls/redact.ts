import { isObject, type Json, mapValues, tryParseExact } from '../model/json.js';
import { MASK, type Secrets } from '../model/secrets.js';

export const REDACTED = '[redacted]';
/** A shorter value would be found in unrelated text. */
const MIN_TRACED_LENGTH = 4;

const spelling = (key: string): string => key.replace(/[_-]/g, '').toLowerCase();

const anySpelling = (key: string): string =>
  [...key].map((letter) => letter.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&')).join('[_-]?');

/** Hides the values of some keys, at any depth and in any letter case, and where text labels them. */
export class Redactor {
  readonly #keys: ReadonlySet<string>;
  #labelled: RegExp | undefined;

  constructor(keys: readonly string[]) {
    this.#keys = new Set(keys.map(spelling));
  }

  /** `onHidden` is given each value that goes. */
  apply(value: Json, onHidden?: (hidden: Json) => void): Json {
    if (this.#keys.size === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.apply(item, onHidden));
    if (typeof value === 'string') return this.#inText(value, onHidden);
    if (!isObject(value)) return value;
    return mapValues(value, (member, key) => {
      if (!this.#keys.has(spelling(key))) return this.apply(member, onHidden);
      onHidden?.(member);
      return REDACTED;
    });
  }

  #inText(text: string, onHidden?: (hidden: Json) => void): string {
    const inner = /^\s*[[{]/.test(text) ? tryParseExact(text) : undefined;
    if (inner === undefined) return this.#inProse(text, onHidden);
    let changed = false;
    const redacted = this.apply(inner, (hidden) => {
      changed = true;
      onHidden?.(hidden);
    });
    return changed ? JSON.stringify(redacted) : text;
  }

  /** Old services print their objects into messages, as in `User{phone=5550100}` or `"phone": "5550100"`. */
  #inProse(text: string, onHidden?: (hidden: Json) => void): string {
    if (!/[:=]/.test(text)) return text;
    this.#labelled ??= new RegExp(
      `(?<![\\w-])((?:${[...this.#keys].map(anySpelling).join('|')})["']? ?[:=] ?)("[^"]*"|'[^']*'|[^\\s,;&)}\\]"']+)`,
      'gi',
    );
    return text.replace(this.#labelled, (_match, label: string, value: string) => {
      onHidden?.(value.replace(/^["']|["']$/g, ''));
      return `${label}${REDACTED}`;
    });
  }

  /** Error messages quote values without their keys, so those found in `sources` are hidden wherever they stand. */
  tracer(sources: readonly Json[]): (text: string) => string {
    const values = new Set<string>();
    const note = (hidden: Json): void => {
      if (typeof hidden === 'object') Object.values(hidden ?? {}).forEach(note);
      else if (typeof hidden !== 'boolean' && String(hidden).length >= MIN_TRACED_LENGTH && values.size < 1000)
        values.add(String(hidden));
    };
    for (const source of sources) this.apply(source, note);
    return (text) => [...values].reduce((traced, value) => traced.replaceAll(value, REDACTED), text);
  }
}

/** Masks secrets in keys and values, so that the JSON stays valid. */
export function maskSecrets(value: Json, mask: Secrets['mask']): Json {
  if (Array.isArray(value)) return value.map((item) => maskSecrets(item, mask));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [mask(key), maskSecrets(member, mask)]));
  if (typeof value === 'string') return mask(value);
  return typeof value === 'number' && mask(String(value)) === MASK ? MASK : value;
}
