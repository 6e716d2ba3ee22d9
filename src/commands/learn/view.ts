import { getOwn, isObject, type Json, type JsonObject } from '../../model/json.js';
import { selectFor } from '../../results/cut.js';
import { type Role, roleOf } from '../../results/field-roles.js';
import { namesPersonalData, namesSecret } from '../survey.js';
import { isFieldName, type KeyJudge, listsOf } from './reply-parts.js';

const LONG_CHARS = 8000;
const MIN_ITEMS = 3;
const MAX_FIELDS = 9;
const MAX_VALUE_CHARS = 120;
/** A view that saves less is not worth what it hides. */
const MAX_SHARE = 0.6;
/** How many fields of each role a person would scan for, in the order in which they get a place. */
const PLACES: readonly (readonly [Role, number])[] = [
  ['id', 2],
  ['name', 3],
  ['state', 2],
  ['kind', 1],
  ['time', 1],
  ['reference', 1],
  ['other', 3],
];

interface ViewField {
  path: readonly string[];
  role: Role;
  values: Json[];
}

/** Short values that most items have, at the top or as the name or state of an object inside. */
function fieldsOf(items: readonly JsonObject[], judge: KeyJudge): ViewField[] {
  const fields = new Map<string, ViewField>();
  const note = (path: readonly string[], value: Json): void => {
    const key = path.at(-1) ?? '';
    if (
      value === null ||
      value === '' ||
      typeof value === 'object' ||
      !isFieldName(key) ||
      namesSecret(key) ||
      namesPersonalData(key)
    )
      return;
    const field = fields.get(selectFor(path)) ?? { path, role: roleOf(key), values: [] };
    fields.set(selectFor(path), field);
    field.values.push(value);
  };
  for (const item of items.filter((each) => !judge.isMap(each)))
    for (const [key, value] of Object.entries(item)) {
      note([key], value);
      if (!isObject(value) || !isFieldName(key) || judge.isMap(value, key)) continue;
      for (const role of ['name', 'state']) {
        const inner = Object.keys(value).find((each) => roleOf(each) === role && value[each] !== '');
        if (inner) note([key, inner], value[inner] ?? null);
      }
    }
  return [...fields.values()].filter(
    ({ values }) =>
      values.length * 2 > items.length && values.every((value) => String(value).length <= MAX_VALUE_CHARS),
  );
}

function chosenOf(fields: readonly ViewField[]): ViewField[] {
  const varies = ({ values }: ViewField): boolean => new Set(values).size > 1;
  const likeliestFirst = fields.toSorted(
    (a, b) => a.path.length - b.path.length || Number(varies(b)) - Number(varies(a)),
  );
  const chosen = PLACES.flatMap(([role, count]) =>
    likeliestFirst
      .filter((field) => field.role === role && ((role !== 'other' && role !== 'reference') || varies(field)))
      .slice(0, count),
  ).slice(0, MAX_FIELDS);
  return fields.filter((field) => chosen.includes(field));
}

/** `inner` in place of the list, with all that stands beside it kept. */
function around(
  value: Json,
  path: readonly string[],
  done: readonly string[],
  inner: string,
  judge: KeyJudge,
): string | undefined {
  const [key, ...rest] = path;
  if (key === undefined || !isObject(value)) return inner;
  const within = around(getOwn(value, key) ?? null, rest, [...done, key], inner, judge);
  if (!within || judge.isMap(value) || !Object.keys(value).every(isFieldName)) return undefined;
  // A cursor or a total that only some replies have must come through too.
  return `merge(${selectFor(done) || '@'}, {${selectFor([key])}: ${within}})`;
}

export interface FoundView {
  view: string;
  items: number;
  chars: number;
  /** What the same items take in the view. */
  viewChars: number;
}

/** A view of a value that is, or holds, a long list. Of a tool that pages, the value is one of at least two pages. */
export function findView(value: Json, isPaged: boolean, judge: KeyJudge): FoundView | undefined {
  const [list] = listsOf(value);
  const items = list?.items.filter((item) => isObject(item)) ?? [];
  const chars = JSON.stringify(items).length;
  if (!list || items.length < Math.max(MIN_ITEMS, list.items.length) || chars * (isPaged ? 2 : 1) <= LONG_CHARS)
    return undefined;
  const chosen = chosenOf(fieldsOf(items, judge));
  const labelOf = ({ path }: ViewField): string => path.join('_');
  const viewChars = chosen.reduce(
    (sum, field) => sum + JSON.stringify(field.values).length + (labelOf(field).length + 3) * items.length,
    0,
  );
  if (
    !chosen.some(({ role }) => role === 'id' || role === 'name' || role === 'reference') ||
    viewChars > chars * MAX_SHARE
  )
    return undefined;
  const picks = chosen.map((field) => `${selectFor([labelOf(field)])}: ${selectFor(field.path)}`);
  const view = around(value, list.path, [], `${selectFor(list.path)}[].{${picks.join(', ')}}`, judge);
  return view ? { view, items: items.length, chars, viewChars } : undefined;
}
