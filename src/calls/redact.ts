import { escapeRegExp } from '../model/escape-regexp.js';
import { isObject, type Json, mapValues, parseInnerJson } from '../model/json.js';
import { MASK, type Secrets } from '../model/secrets.js';

export const REDACTED = '[redacted]';
/** A shorter value would be found in unrelated text. */
const MIN_TRACED_LENGTH = 4;
const MAX_TRACED_LENGTH = 500;
const MAX_TRACED_VALUES = 200;

const isTraceable = ({ length }: string): boolean => length >= MIN_TRACED_LENGTH && length <= MAX_TRACED_LENGTH;

/** Without an XML attribute's mark or a namespace. */
const spelling = (key: string): string => key.replace(/^@?(?:\w+:)?|[_-]/g, '').toLowerCase();

const LABELLED_VALUE = /\\?"[^"]*"|'[^']*'|\[[^[\]]*\]|\{[^{}]*\}|[^\s,;&)}\]"'][^\n,;&)}\]"']*/;

const anySpelling = (key: string): string => [...key].map(escapeRegExp).join('[_-]?');

/** Hides the values of some keys, at any depth and in any letter case, and where text labels them. */
export class Redactor {
  readonly #keys: ReadonlySet<string>;
  #labelled: RegExp | undefined;

  constructor(keys: readonly string[]) {
    this.#keys = new Set(keys.map(spelling));
  }

  get isEmpty(): boolean {
    return this.#keys.size === 0;
  }

  hides(key: string): boolean {
    return this.#keys.has(spelling(key));
  }

  /** `onHidden` is given each value that goes. */
  apply(value: Json, onHidden?: (hidden: Json) => void): Json {
    if (this.isEmpty) return value;
    if (Array.isArray(value)) return value.map((item) => this.apply(item, onHidden));
    if (typeof value === 'string') return this.#inText(value, onHidden);
    if (!isObject(value)) return value;
    return mapValues(value, (member, key) => {
      if (!this.hides(key)) return this.apply(member, onHidden);
      onHidden?.(member);
      return REDACTED;
    });
  }

  #inText(text: string, onHidden?: (hidden: Json) => void): string {
    const inner = /^\s*[[{]/.test(text) ? parseInnerJson(text) : undefined;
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
    const keys = (): string => [...this.#keys].map(anySpelling).join('|');
    this.#labelled ??= new RegExp(`(?<![\\w-])((?:${keys()})\\\\?["']? ?[:=] ?)(${LABELLED_VALUE.source})`, 'gi');
    return text.replace(this.#labelled, (_match, label: string, value: string) => {
      onHidden?.(value.replace(/^\\?["']|\\?["']$/g, '').trim());
      return `${label}${REDACTED}`;
    });
  }

  /** Error messages quote values without their keys, so those found in `sources` are hidden wherever they stand. */
  tracer(sources: readonly Json[]): (text: string) => string {
    const values = new Set<string>();
    const note = (hidden: Json): void => {
      if (typeof hidden === 'object') Object.values(hidden ?? {}).forEach(note);
      else if (typeof hidden !== 'boolean' && isTraceable(String(hidden)) && values.size < MAX_TRACED_VALUES)
        values.add(String(hidden));
    };
    for (const source of sources) this.apply(source, note);
    if (values.size === 0) return (text) => text;
    const anyValue = new RegExp(
      [...values]
        .sort((a, b) => b.length - a.length)
        .map(escapeRegExp)
        .join('|'),
      'g',
    );
    return (text) => text.replace(anyValue, REDACTED);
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
