import querystring from 'node:querystring';
import { isObject, type Json, type JsonObject, mapValues, parseInnerJson, setOwn } from '../model/json.js';
import { matchesGlob } from '../model/patterns.js';
import { LabelledText } from './labelled-text.js';
import { MASK, type Secrets } from './secrets.js';
import { type ColumnRule, hideBesideColumns, hideColumnsInText, hideInLists, hideNamedValue } from './tables.js';

export const REDACTED = '[redacted]';

/** A key without its letter case, its separators, an XML attribute's mark or a namespace. */
const spelling = (key: string): string => key.replace(/^@?(?:\w+:)?|[_ -]/g, '').toLowerCase();

/** A key as lower-case words with `_` between them. */
const words = (key: string): string =>
  key
    .replace(/^@?(?:\w+:)?/, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[ -]/g, '_')
    .toLowerCase();

/** A key of a rule. A glob keeps a separator beside its `*`, so that `*_id` finds `userId` and not `paid`. */
const stepOf = (key: string): string => (/[_ -]\*|\*[_ -]/.test(key) ? words(key) : spelling(key));

const isGlob = (step: string): boolean => step !== '*' && step.includes('*');

/** `spelled` is the spelling of `key`. */
const names = (step: string, key: string, spelled = spelling(key)): boolean =>
  step === spelled || (isGlob(step) && matchesGlob(step, step.includes('_') ? words(key) : spelled));

type OnHidden = ((hidden: Json) => void) | undefined;

/**
 * The paths that the entries of `redact` name, as lists of keys. An entry may list several, parted by commas. List
 * marks say nothing, since every item is searched. An entry with a dot also stands for a key that has that dot.
 */
export function redactedPaths(entries: readonly string[]): string[][] {
  return entries
    .flatMap((entry) => entry.split(','))
    .map((text) => text.trim())
    .flatMap((text) => {
      const steps: string[] = text.replace(/\[(?:\d*|\*)\]/g, '.').match(/"[^"]*"|'[^']*'|[^.[\]]+/g) ?? [];
      const keys = steps.slice(steps.lastIndexOf('**') + 1).map((step) => step.replace(/^(["'])(.*)\1$/, '$2'));
      // To hide every value of a map is to hide the map.
      while (keys.at(-1) === '*') keys.pop();
      if (keys.length === 0) return [];
      return keys[0] === text ? [keys] : [keys, [text]];
    });
}

export function leavesOf(value: Json): string[] {
  const leaves: string[] = [];
  const add = (each: Json): void => {
    if (typeof each === 'object') Object.values(each ?? {}).forEach(add);
    else if (typeof each !== 'boolean') leaves.push(String(each));
  };
  add(value);
  return leaves;
}

/** Keys that become alike are numbered, so that no entry is lost. */
export function withKeysHidden(
  object: JsonObject,
  hide: (key: string) => string,
  change: (member: Json) => Json,
): JsonObject {
  const shown: JsonObject = {};
  let alike = 1;
  for (const [key, member] of Object.entries(object)) {
    const hidden = hide(key);
    setOwn(shown, Object.hasOwn(shown, hidden) ? `${hidden} (${++alike})` : hidden, change(member));
  }
  return shown;
}

/** Such a key is data, as in a map by phone number, and not the name of a field. */
const DATA_KEY = /\d{4}|.@/;

function hideKeys(value: Json, hidden: ReadonlySet<string>): Json {
  if (Array.isArray(value)) return value.map((item) => hideKeys(item, hidden));
  if (!isObject(value)) return value;
  return withKeysHidden(
    value,
    (key) => (hidden.has(key) ? REDACTED : key),
    (member) => hideKeys(member, hidden),
  );
}

/** The keys that lead to a hidden value. Lists are passed through, and `*` is any key. */
type KeyPath = readonly string[];

const NO_PATHS: readonly KeyPath[] = [];
const startsAt = ([first = '']: KeyPath, key: string, spelled: string): boolean =>
  first === '*' || names(first, key, spelled);

/** Hides the values at some keys or paths, at any depth and in any letter case, and where text labels them. */
export class Redactor {
  readonly #paths: readonly KeyPath[];
  readonly #lastKeys: ReadonlySet<string>;
  readonly #lastGlobs: readonly string[];
  /** The keys that `apply` has met so far, and that may be hidden values themselves. */
  readonly #dataKeys: string[] = [];
  #labelled: LabelledText | undefined;

  /** `rules` are the entries of a mapping's `redact`. */
  constructor(readonly rules: readonly string[]) {
    this.#paths = redactedPaths(rules).map((path) => path.map(stepOf));
    this.#lastKeys = new Set(this.#paths.flatMap((path) => path.slice(-1)));
    this.#lastGlobs = [...this.#lastKeys].filter(isGlob);
  }

  get isEmpty(): boolean {
    return this.#paths.length === 0;
  }

  /** Whether a value under this key may be a hidden one. */
  hides(key: string): boolean {
    return this.#lastKeys.has(spelling(key)) || this.#lastGlobs.some((glob) => names(glob, key));
  }

  /** Whether a path has this key between two others. */
  leadsThrough(key: string): boolean {
    return this.#paths.some((path) => path.slice(1, -1).some((step) => names(step, key)));
  }

  /** `onHidden` is given each value that goes. */
  apply(value: Json, onHidden?: (hidden: Json) => void): Json {
    if (this.isEmpty) return value;
    const hidden: Json[] = [];
    this.#dataKeys.length = 0;
    const shown = this.#fromTop(value, (each) => hidden.push(each));
    const keys = new Set(this.#dataKeys.splice(0));
    if (onHidden) for (const each of hidden) onHidden(each);
    const hiddenKeys = keys.size > 0 ? leavesOf(hidden).filter((leaf) => keys.has(leaf)) : [];
    return hiddenKeys.length > 0 ? hideKeys(shown, new Set(hiddenKeys)) : shown;
  }

  /** Hides only the columns of a table. */
  applyToTable(text: string, onHidden?: (hidden: Json) => void): string {
    return this.isEmpty ? text : hideColumnsInText(text, this.#columns(onHidden));
  }

  #columns(onHidden: OnHidden): ColumnRule {
    const hide = (cell: Json): string => {
      onHidden?.(cell);
      return REDACTED;
    };
    return { hides: (name) => this.hides(name), hide };
  }

  #fromTop(value: Json, onHidden: OnHidden): Json {
    if (Array.isArray(value))
      return hideInLists(value, this.#columns(onHidden)).map((item) => this.#fromTop(item, onHidden));
    return this.#visit(value, isObject(value) ? this.#pathsInto(value) : NO_PATHS, onHidden);
  }

  /** A page's items come without their envelope, so a path applies from the first of its keys that the value has. */
  #pathsInto(value: JsonObject): KeyPath[] {
    return this.#paths.flatMap((path) => {
      const keys = path.length > 1 ? Object.keys(value) : [];
      const start = path.findIndex((step) => keys.some((key) => names(step, key)));
      const rests = start > 0 ? [path.slice(start)] : [];
      // Typed XML comes without its root, which a `*` may follow.
      return start !== 0 && path[1] === '*' ? [...rests, path.slice(1)] : rests;
    });
  }

  /** `begun` holds the remaining keys of the paths whose first keys have led to this value. */
  #visit(value: Json, begun: readonly KeyPath[], onHidden: OnHidden): Json {
    if (Array.isArray(value)) {
      // A `*` may stand for the item itself, which in XML has a name.
      const inItems = begun.flatMap((path) => (path[0] === '*' ? [path, path.slice(1)] : [path]));
      return hideInLists(value, this.#columns(onHidden)).map((item) => this.#visit(item, inItems, onHidden));
    }
    if (typeof value === 'string') return this.#inText(value, begun, onHidden);
    if (!isObject(value)) return value;
    const paths = begun.length > 0 ? [...begun, ...this.#paths] : this.#paths;
    const columns = this.#columns(onHidden);
    return mapValues(hideBesideColumns(hideNamedValue(value, columns), columns), (member, key) => {
      if (DATA_KEY.test(key)) this.#dataKeys.push(key);
      const spelled = spelling(key);
      const rests = paths.filter((path) => startsAt(path, key, spelled)).map((path) => path.slice(1));
      if (rests.every((rest) => rest.length > 0)) return this.#visit(member, rests, onHidden);
      onHidden?.(member);
      return REDACTED;
    });
  }

  #inText(text: string, begun: readonly KeyPath[], onHidden: OnHidden): string {
    const inner = /^\s*[[{]/.test(text) ? parseInnerJson(text) : undefined;
    if (inner === undefined) {
      this.#labelled ??= new LabelledText([...this.#lastKeys]);
      const { hide } = this.#columns(onHidden);
      const table = /[\r\n]|<table/i.test(text) ? this.applyToTable(text, onHidden) : text;
      // A header such as `phone\tname` is no label with its value.
      const header = table === text ? '' : (/^[^\r\n=:<]*[\r\n]/.exec(table)?.[0] ?? '');
      return header + this.#labelled.replaceIn(this.#inEscapes(table.slice(header.length), onHidden), hide);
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
      const redacted = decoded === part ? part : this.#inText(decoded, NO_PATHS, onHidden);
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
  if (isObject(value)) return withKeysHidden(value, mask, (member) => maskSecrets(member, mask));
  if (typeof value === 'string') return mask(value);
  const masked = typeof value === 'number' ? mask(String(value)) : undefined;
  return masked === MASK || masked === REDACTED ? masked : value;
}
