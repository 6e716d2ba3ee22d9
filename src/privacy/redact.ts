import querystring from 'node:querystring';
import { redactedPaths } from '../mapping/rules.js';
import { isObject, type Json, type JsonObject, mapValues, parseInnerJson } from '../model/json.js';
import { escapeRegExp } from '../model/patterns.js';
import { MASK, type Secrets } from './secrets.js';

export const REDACTED = '[redacted]';

/** A key without its letter case, its separators, an XML attribute's mark or a namespace. */
const spelling = (key: string): string => key.replace(/^@?(?:\w+:)?|[_ -]/g, '').toLowerCase();

type OnHidden = ((hidden: Json) => void) | undefined;

const QUOTED_VALUE = /\\?"[^"]*"|'[^']*'|&quot;.{0,500}?&quot;/.source;
const BRACKETED_VALUE = /\[[^[\]]*\]|\{[^{}]*\}/.source;
const BARE_VALUE = /[^\s,;&)}\]"'][^\n,;&)}\]"']*/.source;
/** What stands between a key and its value in `phone  : 1`, `"phone": 1`, `user[phone]=1` and `[phone] => 1`. */
const AFTER_LABEL = /(?:\\?["']|&quot;)?(?:\]|%5D){0,2}[ \t.]{0,80}(?:=>|[:=：])[ \t]{0,80}/.source;
const [TAG_START, TAG_END] = ['(?:<|&lt;)', '(?:>|&gt;)'];
const NAMESPACE = /(?:[\w.-]{1,40}:)?/.source;

/** Finds the values that text labels with one of some keys. Old services print their objects into messages. */
class LabelledText {
  readonly #anyKey: RegExp;
  readonly #closingTag: RegExp;
  readonly #elements: RegExp;
  /** Each has two groups: the label, and the value. */
  readonly #labels: readonly RegExp[];

  constructor(keys: readonly string[]) {
    const key = `(?:${keys.map((each) => [...each].map(escapeRegExp).join('[_ -]?')).join('|')})`;
    const closing = `${TAG_START}/${NAMESPACE}`;
    const attributes = `(?:\\s(?:(?!&[lg]t;)[^<>]){0,500})?(?<!/)${TAG_END}`;
    this.#anyKey = new RegExp(key, 'i');
    this.#closingTag = new RegExp(`${closing}${key}\\s*${TAG_END}`, 'i');
    this.#elements = new RegExp(
      `(${TAG_START}${NAMESPACE}(${key})${attributes})([^]*?)(?=${closing}\\2\\s*${TAG_END}|$)`,
      'gi',
    );
    this.#labels = [
      // <field name="phone">1</field> and <entry key="phone" value="1"/>
      `(\\s(?:name|key)=["']${key}["'](?:\\s+value=["']|${attributes}))(<!\\[CDATA\\[[^\\]]*\\]\\]>|[^<"']+)`,
      // An element whose end was cut off.
      `(${TAG_START}${NAMESPACE}${key}${TAG_END})([^\\s<&][^<&\\n]*)$`,
      `((?:(?<![\\w-])|(?<=%5B|\\\\[nt]))${key}${AFTER_LABEL})(${QUOTED_VALUE}|${BRACKETED_VALUE}|${BARE_VALUE})`,
      // A line in which only a gap parts the label from its value.
      `((?:^|\\n)[ \\t]{0,80}${key}(?:\\t|  )[ \\t]{0,80})([^\\s:=：][^\\r\\n]*)`,
    ].map((source) => new RegExp(source, 'gi'));
  }

  hide(text: string, onHidden: OnHidden): string {
    if (!this.#anyKey.test(text)) return text;
    const hide = (label: string, value: string): string => {
      onHidden?.(value.replace(/^(?:\\?["']|<!\[CDATA\[)|(?:\\?["']|\]\]>)$/g, '').trim());
      return `${label}${REDACTED}`;
    };
    const withoutElements = this.#closingTag.test(text)
      ? text.replace(this.#elements, (_match, tag: string, _key, content: string) => hide(tag, content))
      : text;
    return this.#labels.reduce(
      (rest, labelled) => rest.replace(labelled, (_match, label: string, value: string) => hide(label, value)),
      withoutElements,
    );
  }
}

/** The keys that lead to a hidden value. Lists are passed through, and `*` is any key. */
type KeyPath = readonly string[];

const NO_PATHS: readonly KeyPath[] = [];
const startsAt = ([first]: KeyPath, key: string): boolean => first === key || first === '*';

/** Hides the values at some keys or paths, at any depth and in any letter case, and where text labels them. */
export class Redactor {
  readonly #paths: readonly KeyPath[];
  readonly #lastKeys: ReadonlySet<string>;
  #text: LabelledText | undefined;

  /** `rules` are the entries of a mapping's `redact`. */
  constructor(rules: readonly string[]) {
    this.#paths = redactedPaths(rules).map((path) => path.map(spelling));
    this.#lastKeys = new Set(this.#paths.flatMap((path) => path.slice(-1)));
  }

  get isEmpty(): boolean {
    return this.#paths.length === 0;
  }

  /** Whether a value under this key may be a hidden one. */
  hides(key: string): boolean {
    return this.#lastKeys.has(spelling(key));
  }

  /** `onHidden` is given each value that goes. */
  apply(value: Json, onHidden?: (hidden: Json) => void): Json {
    if (this.isEmpty) return value;
    if (Array.isArray(value)) return value.map((item) => this.apply(item, onHidden));
    return this.#visit(value, isObject(value) ? this.#pathsInto(value) : NO_PATHS, onHidden);
  }

  /** A page's items come without their envelope, so a path applies from the first of its keys that the value has. */
  #pathsInto(value: JsonObject): KeyPath[] {
    return this.#paths.flatMap((path) => {
      const keys = path.length > 1 ? Object.keys(value).map(spelling) : [];
      const start = path.findIndex((step) => keys.includes(step));
      return start > 0 ? [path.slice(start)] : [];
    });
  }

  /** `begun` holds what is left of the paths that have matched so far. */
  #visit(value: Json, begun: readonly KeyPath[], onHidden: OnHidden): Json {
    if (Array.isArray(value)) return value.map((item) => this.#visit(item, begun, onHidden));
    if (typeof value === 'string') return this.#inText(value, begun, onHidden);
    if (!isObject(value)) return value;
    const paths = begun.length > 0 ? [...begun, ...this.#paths] : this.#paths;
    return mapValues(value, (member, key) => {
      const spelled = spelling(key);
      const rests = paths.filter((path) => startsAt(path, spelled)).map((path) => path.slice(1));
      if (rests.every((rest) => rest.length > 0)) return this.#visit(member, rests, onHidden);
      onHidden?.(member);
      return REDACTED;
    });
  }

  #inText(text: string, begun: readonly KeyPath[], onHidden: OnHidden): string {
    const inner = /^\s*[[{]/.test(text) ? parseInnerJson(text) : undefined;
    if (inner === undefined) {
      this.#text ??= new LabelledText([...this.#lastKeys]);
      return this.#text.hide(this.#inEscapes(text, onHidden), onHidden);
    }
    let changed = false;
    const redacted = this.#visit(inner, begun, (hidden) => {
      changed = true;
      onHidden?.(hidden);
    });
    return changed ? JSON.stringify(redacted) : text;
  }

  /** A form's value or a link may hold a whole document, with its labels percent-encoded. */
  #inEscapes(text: string, onHidden: OnHidden): string {
    if (!/%3[ADE]/i.test(text)) return text;
    return text.replace(/[^\s&="<>]+/g, (part) => {
      const decoded = /%3[ADE]/i.test(part) ? querystring.unescape(part.replaceAll('+', ' ')) : part;
      const redacted = decoded === part ? part : String(this.apply(decoded, onHidden));
      return redacted === decoded
        ? part
        : redacted
            .split(REDACTED)
            .map((piece) => querystring.escape(Buffer.from(piece).toString()))
            .join(REDACTED);
    });
  }
}

/** Masks secrets in keys and values, so that the JSON stays valid. */
export function maskSecrets(value: Json, mask: Secrets['mask']): Json {
  if (Array.isArray(value)) return value.map((item) => maskSecrets(item, mask));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [mask(key), maskSecrets(member, mask)]));
  if (typeof value === 'string') return mask(value);
  const masked = typeof value === 'number' ? mask(String(value)) : undefined;
  return masked === MASK || masked === REDACTED ? masked : value;
}
