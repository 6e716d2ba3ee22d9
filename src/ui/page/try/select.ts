import { getOwn, isObject, type Json } from '../../../model/json.js';

/** A field of a reply. Lists are looked through: the fields of a list are those of its items. */
export interface ReplyField {
  name: string;
  /** Its names from the top, as JSON. */
  id: string;
  isList: boolean;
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
    sample: values.find((value) => value !== null) ?? null,
    fields: [...names].map((name) => replyField(valuesAt(name), [...path, name])),
  };
}

const identifier = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));

/** One value of the result: the names that lead to it, and the JMESPath from there. */
interface Column {
  names: string[];
  rest: string;
}

const holdsPick = (field: ReplyField, picked: ReadonlySet<string>): boolean =>
  picked.has(field.id) || field.fields.some((inner) => holdsPick(inner, picked));

/** Nested objects are flattened, and a list keeps its picked fields in each item. */
function columnsOf({ fields }: ReplyField, picked: ReadonlySet<string>): Column[] {
  return fields
    .filter((field) => holdsPick(field, picked))
    .flatMap((field) => {
      if (picked.has(field.id)) return { names: [field.name], rest: '' };
      if (field.isList) return { names: [field.name], rest: `[].${objectOf(field, picked)}` };
      return columnsOf(field, picked).map(({ names, rest }) => ({ names: [field.name, ...names], rest }));
    });
}

const pathOf = ({ names, rest }: Column): string => names.map(identifier).join('.') + rest;

/** Each value goes by its own name, and by its whole path where two would clash. */
function objectOf(holder: ReplyField, picked: ReadonlySet<string>): string {
  const columns = columnsOf(holder, picked);
  const members = columns.map((column) => {
    const own = column.names.at(-1) ?? '';
    const clashes = columns.some((other) => other !== column && other.names.at(-1) === own);
    return `${identifier(clashes ? column.names.join('_') : own)}: ${pathOf(column)}`;
  });
  return `{${members.join(', ')}}`;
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
