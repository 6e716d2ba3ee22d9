import { isObject, type Json, type JsonObject, setOwn } from '../../../model/json.js';
import { keepLongNumbers } from '../../../model/long-numbers.js';
import { connectionOf, fieldOf, hasArgument, type RelayConnection } from './connection.js';
import { type FieldChoice, type FieldSelection, hasTypeName, onlyNodes } from './selection.js';

/** The items of a connection inside a result. Three of them within a page stay below GitHub's limit of 500,000 nodes. */
export const INNER_ITEMS = 20;
const MORE = 'rpc2mcpMore';

/** Turns a value of the reply into that of the result. `cut` gains the name of each list that has more. */
type Reshape = (value: Json, cut: Set<string>) => Json;

/** A selection as it goes on the wire. */
export interface WrittenSelection {
  text: string;
  /** Absent where the reply is the result as it stands. */
  reshape: Reshape | undefined;
}

/** Applies to every object in a value, which may be a list of lists. */
function inObjects(change: (object: JsonObject, cut: Set<string>) => Json): Reshape {
  const reshape: Reshape = (value, cut) =>
    Array.isArray(value) ? value.map((item) => reshape(item, cut)) : isObject(value) ? change(value, cut) : value;
  return reshape;
}

/** The list in a connection's value. It is `null` where the service gave none. */
export function nodesIn({ way: [list, node] }: RelayConnection, value: Json): Json {
  const items = (isObject(value) && list && value[list.name]) || null;
  return node && Array.isArray(items)
    ? items.map((edge) => (isObject(edge) ? (edge[node.name] ?? null) : null))
    : items;
}

function writeInside(choice: FieldChoice): WrittenSelection {
  const { field, inner } = choice;
  const connection = inner && connectionOf(field);
  if (!connection) return inner ? writeSelection(inner) : { text: '', reshape: undefined };
  const hasItems = inner.choices.has('nodes') || inner.choices.has('edges');
  const tellsMore = hasItems && connection.pageInfo && fieldOf(connection.pageInfo, 'hasNextPage');
  const { text, reshape } = writeSelection(inner, tellsMore ? [`${MORE}: pageInfo { hasNextPage }`] : []);
  const isList = onlyNodes(choice) !== undefined;
  return {
    text: hasArgument(field, 'first') ? `(first: ${INNER_ITEMS}) ${text}` : text,
    reshape: inObjects(({ [MORE]: info, ...given }, cut) => {
      if (isObject(info) && info.hasNextPage === true) cut.add(field.name);
      const value = reshape ? reshape(given, cut) : given;
      return isList ? nodesIn(connection, value) : value;
    }),
  };
}

const written = new WeakMap<FieldSelection, WrittenSelection>();

export function writeSelection(selection: FieldSelection, extra: readonly string[] = []): WrittenSelection {
  const known = extra.length === 0 && written.get(selection);
  if (known) return known;
  const byMember = new Map<string | undefined, string[]>([[undefined, hasTypeName(selection) ? ['__typename'] : []]]);
  const forms = new Map<string, string>();
  const changes = new Map<string, { name: string; reshape: Reshape | undefined }>();
  for (const choice of selection.choices.values()) {
    const { field, on } = choice;
    const { text, reshape } = writeInside(choice);
    // Members of a union may share a field's name only if it has one form in all of them.
    const form = `${field.type} ${text}`;
    if (!forms.has(field.name)) forms.set(field.name, form);
    const key = forms.get(field.name) === form ? field.name : `${field.name}__${on?.name}`;
    if (reshape || key !== field.name) changes.set(key, { name: field.name, reshape });
    const parts = byMember.get(on?.name) ?? [];
    parts.push(`${key === field.name ? '' : `${key}: `}${field.name}${text.startsWith('{') ? ' ' : ''}${text}`);
    byMember.set(on?.name, parts);
  }
  const parts = [...byMember].flatMap(([member, own]) => (member ? `... on ${member} { ${own.join(' ')} }` : own));
  const reshape = inObjects((object, cut) => {
    const result: JsonObject = {};
    for (const [key, value] of Object.entries(object)) {
      const change = changes.get(key);
      setOwn(result, change?.name ?? key, change?.reshape ? change.reshape(value, cut) : value);
    }
    return keepLongNumbers(object, result);
  });
  const result = { text: `{ ${[...parts, ...extra].join(' ')} }`, reshape: changes.size > 0 ? reshape : undefined };
  if (extra.length === 0) written.set(selection, result);
  return result;
}
