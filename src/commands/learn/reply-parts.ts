// What the parts of a reply are, as far as their names and shapes tell. Nothing here is about one API.
import { couldBeMap, isUsualName } from '../../model/field-names.js';
import { EACH, EVERY_VALUE, type FieldPath } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { isIdentity } from '../../results/field-roles.js';
import { snakeCase } from '../../tools/tool-names.js';

const MAX_DEPTH = 8;
/** A long list repeats itself, so its first items stand for all. */
const MAX_SAMPLES = 50;
const ASIDE_LIST = /^(?:errors?|warnings?|links|notices|unreachable|included|schemas)$/;

export const named = (pattern: RegExp, key: string): boolean => pattern.test(snakeCase(key));

export function isEmpty(value: Json | undefined): boolean {
  return (
    value === undefined ||
    value === null ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value).length === 0)
  );
}

/** A thing with an id or a name of its own. It may hold a list or a field `data`, and is still no page or envelope. */
export function isRecord(object: JsonObject): boolean {
  return Object.entries(object).some(([key, value]) => (isIdentity(key) || /^name$/i.test(key)) && !isEmpty(value));
}

export interface FoundList {
  path: readonly string[];
  items: readonly Json[];
}

function listsIn(value: Json, path: readonly string[]): FoundList[] {
  if (Array.isArray(value)) return [{ path, items: value }];
  if (!isObject(value) || path.length >= 3 || isRecord(value)) return [];
  // A list of warnings or links stands beside what the reply is about, unless its items are things of their own.
  const isAside = (key: string, inner: Json): boolean =>
    named(ASIDE_LIST, key) && !(Array.isArray(inner) && isObject(inner[0]) && isRecord(inner[0]));
  return Object.entries(value)
    .filter(([key, inner]) => isFieldName(key) && !isAside(key, inner))
    .flatMap(([key, inner]) => listsIn(inner, [...path, key]));
}

/** The lists that a reply is about, the largest first. */
export function listsOf(body: Json): FoundList[] {
  return listsIn(body, [])
    .filter(({ items }) => items.length > 0)
    .map((list) => ({ list, size: JSON.stringify(list.items).length }))
    .sort((a, b) => b.size - a.size)
    .map(({ list }) => list);
}

/** Whether a programmer may have chosen this key. An id, an address or a date is a value, though it stands as a key. */
export const isFieldName = (key: string): boolean =>
  /^[\p{L}_@$][\p{L}\d_-]{0,63}$/u.test(key) && !/\d{4}|\d.*\D.*\d.*\D.*\d|[-_]\d+$|^\p{L}\d{2,}$/u.test(key);

const HOLDS_MAP = /^(?:labels|tags|annotations|meta|metadata|custom_metadata|env|headers|key_info)$|(?:^|_)by_|_map$/;
const shapeOf = (value: Json): string =>
  isObject(value) ? `{${Object.keys(value).sort()}}` : Array.isArray(value) ? '[]' : typeof value;

/** Tells the objects whose keys are data from those whose keys are the names of fields. Only names may be written down. */
export class KeyJudge {
  readonly #texts = new Set<string>();

  /** `words` are those of the service's own names. */
  constructor(
    bodies: readonly Json[],
    private readonly words: ReadonlySet<string>,
  ) {
    const collect = (value: Json): void => {
      if (typeof value === 'string') this.#texts.add(value);
      else if (typeof value === 'object' && value !== null) Object.values(value).forEach(collect);
    };
    bodies.forEach(collect);
  }

  isMap(object: JsonObject, ownKey = ''): boolean {
    const keys = Object.keys(object);
    const shapes = new Set(Object.values(object).map(shapeOf));
    const [shape = ''] = shapes;
    const odd = keys.filter((key) => !isFieldName(key) || (shapes.size === 1 && this.#texts.has(key)));
    if (odd.length * 2 >= keys.length && odd.length > 0) return true;
    if (keys.length > 0 && this.#fieldsOf(object).length === 0) return true;
    if (shapes.size !== 1) return false;
    const holdsObjects = shape.startsWith('{');
    // Values of one kind under a plural, as in `balances`, are more often listed by owner than by field.
    if (/[^su]s$/.test(ownKey) && (holdsObjects || shape === 'number')) return true;
    return (keys.length > 1 && holdsObjects) || named(HOLDS_MAP, ownKey) || keys.some((key) => key.includes('-'));
  }

  /** An object's values, each under its name or, in a map, under `*`. */
  members(object: JsonObject, ownKey?: string): [string | typeof EVERY_VALUE, Json][] {
    if (this.isMap(object, ownKey))
      return Object.values(object)
        .slice(0, MAX_SAMPLES)
        .map((value) => [EVERY_VALUE, value]);
    return this.#fieldsOf(object);
  }

  /** A map may hold a total beside its entries, so no text that a reply has as a value is taken for a name. */
  #fieldsOf(object: JsonObject): [string, Json][] {
    const isDoubtful = couldBeMap(object) && !isRecord(object);
    return Object.entries(object).filter(
      ([key]) => isFieldName(key) && (!(isDoubtful || this.#texts.has(key)) || isUsualName(key, this.words)),
    );
  }

  /** Every value inside a body, with a path that holds no data. */
  *walk(value: Json, path: FieldPath = []): Generator<[FieldPath, Json]> {
    yield [path, value];
    if (path.length >= MAX_DEPTH) return;
    const last = path.at(-1);
    if (Array.isArray(value)) for (const item of value.slice(0, MAX_SAMPLES)) yield* this.walk(item, [...path, EACH]);
    else if (isObject(value))
      for (const [step, inner] of this.members(value, typeof last === 'string' ? last : ''))
        yield* this.walk(inner, [...path, step]);
  }
}

/** The names that services give the fields of paging, in snake case. */
export const PAGING = {
  page: /^(?:page(?:_?(?:no|num|number|index))?|cur(?:rent|r)?_page|current|pn)$/,
  offset: /^(?:(?:page_)?offset|skip|start(?:_(?:index|at|row))?|from|first_result)$/,
  size: /^(?:(?:page_)?(?:limit|size)|per_?page|pagesize|pagelen|max(?:_(?:results|items|count|keys))?|count|num|rows|top|take|first)$/,
  cursor:
    /^(?:(?:next_|start_)?(?:page_)?cursor|(?:next_)?page_?token|next_?token|(?:next_)?marker|after|continue|continuation(?:_token)?|scroll_id|next)$/,
  lastId: /^(?:starting_after|after(?:_id)?|since_id|start_after|last_id|marker)$/,
  /** In a reply. */
  next: /(?:^|_)next(?:_?page)?_?(?:token|cursor|marker|key)$|^(?:next|next_page|(?:end_)?cursor|after|continue|continuation(?:_token)?|marker|page_token|scroll_id)$/,
  more: /^(?:has_(?:more|next)(?:_page)?|more|is_truncated)$/,
  count: /^(?:total.*|count|.*_count|pages|paging|pagination|page_info|links|next_.*|prev.*)$/,
};

/** Whether a part of a reply says anything about further pages. */
export function tellsOfPages(key: string, value: Json): boolean {
  if (Object.values(PAGING).some((pattern) => named(pattern, key))) return true;
  return isObject(value) && Object.entries(value).some((entry) => tellsOfPages(...entry));
}
