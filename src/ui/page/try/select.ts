import { getOwn, isObject, type Json } from '../../../model/json.js';

/** A field of a reply. Lists are looked through: the fields of a list are those of its items. */
export interface ReplyField {
  name: string;
  /** Its names from the top, as JSON. */
  id: string;
  isList: boolean;
  /** It is a list in some rows, and a single object in others. */
  isMixed: boolean;
  sample: Json;
  fields: ReplyField[];
}

/** The fields that any of `values` has. */
export function replyField(values: readonly Json[], path: readonly string[] = []): ReplyField {
  const objects = values.flatMap((value) => (Array.isArray(value) ? value : [value])).filter((each) => isObject(each));
  const names = new Set(objects.flatMap((object) => Object.keys(object)));
  const valuesAt = (name: string): Json[] => objects.map((object) => getOwn(object, name) ?? null);
  return {
    name: path.at(-1) ?? '',
    id: JSON.stringify(path),
    isList: values.some((value) => Array.isArray(value)),
    isMixed: values.some((value) => Array.isArray(value)) && values.some((value) => isObject(value)),
    sample: values.find((value) => value !== null) ?? null,
    fields: [...names].map((name) => replyField(valuesAt(name), [...path, name])),
  };
}

const identifier = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));

/** One value of the result: the names that lead to it, and the JMESPath from there. */
interface Column {
  names: string[];
  rest: string;
  /** A single object counts as a list of one. */
  isMixed?: boolean;
}

const holdsPick = (field: ReplyField, picked: ReadonlySet<string>): boolean =>
  picked.has(field.id) || field.fields.some((inner) => holdsPick(inner, picked));

/** Nested objects are flattened, and a list keeps its picked fields in each item. */
function columnsOf({ fields }: ReplyField, picked: ReadonlySet<string>): Column[] {
  return fields
    .filter((field) => holdsPick(field, picked))
    .flatMap((field) => {
      if (picked.has(field.id)) return { names: [field.name], rest: '' };
      if (field.isList) return { names: [field.name], rest: `[].${objectOf(field, picked)}`, isMixed: field.isMixed };
      return columnsOf(field, picked).map((inner) => ({ ...inner, names: [field.name, ...inner.names] }));
    });
}

function pathOf({ names, rest, isMixed }: Column): string {
  const path = names.map(identifier).join('.');
  return (isMixed ? `[${path}][?@]` : path) + rest;
}

/** Each value goes by its own name, by its whole path where two would clash, and else with a number too. */
function objectOf(holder: ReplyField, picked: ReadonlySet<string>): string {
  const columns = columnsOf(holder, picked);
  const keys = new Map<Column, string>();
  // A field of the holder itself has the first claim to its name.
  for (const column of columns.toSorted((a, b) => a.names.length - b.names.length)) {
    const own = column.names.at(-1) ?? '';
    const clashes = columns.some((other) => other !== column && other.names.at(-1) === own);
    const [wanted, taken] = [clashes ? column.names.join('_') : own, new Set(keys.values())];
    let key = wanted;
    for (let count = 2; taken.has(key); count++) key = `${wanted}_${count}`;
    keys.set(column, key);
  }
  return `{${columns.map((column) => `${identifier(keys.get(column) ?? '')}: ${pathOf(column)}`).join(', ')}}`;
}

/** The JMESPath that keeps the picked fields. Wrappers that all of them share, such as `data`, are dropped. */
export function selectOf(root: ReplyField, picked: ReadonlySet<string>): string | undefined {
  let [holder, lead] = [root, ''];
  while (!holder.isList) {
    const [only, ...others] = holder.fields.filter((field) => holdsPick(field, picked));
    if (!only || others.length > 0 || only.fields.length === 0) break;
    lead += `${lead && '.'}${identifier(only.name)}`;
    if (picked.has(only.id)) return lead;
    holder = only;
  }
  if (!holdsPick(holder, picked)) return undefined;
  const start = holder.isList ? `${lead}[]` : lead;
  return `${start}${start && '.'}${objectOf(holder, picked)}`;
}
