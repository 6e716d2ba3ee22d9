import type { Json } from '../../model/json.js';
import { type Role, wordsOf } from '../field-roles.js';
import type { Cell, ItemColumn } from './columns.js';

/** What a column is worth to somebody who scans the list, and what it takes to show. */
export interface Weighed {
  column: ItemColumn;
  /** By its name and its values together. `opaque` is a hash or the like. */
  role: Role | 'opaque';
  worth: number;
  /** The items that have something to say here, and the cell of each. */
  rows: number[];
  cells: Cell[];
  /** What the other items have, so that it is said only once. */
  usual: Cell | undefined;
  /** Whether it sets a few items apart from the rest. */
  isRare: boolean;
  /** How many different values it has. */
  variety: number;
}

/** Below this, a column is left out even where there is room for it. */
export const WORTH_SHOWING = 3;
/** What names an item or gives its state is shown even where there is no room. */
export const ESSENTIAL = Number.POSITIVE_INFINITY;

const WORTH: Record<Weighed['role'], number> = {
  name: 8,
  state: 7.5,
  kind: 6.7,
  id: 6,
  other: 5.5,
  text: 4.5,
  reference: 4.2,
  time: 3.5,
  opaque: 1,
  link: 0,
};
const PER_LEVEL = 0.45;
/** What an item says of itself, in a field whose name tells nothing, comes before the like in its parts. */
const OWN_FIELD = 0.4;
const MAIN_TIME = 6;
const BESIDE_THE_NAME = 4.5;
/** A value that at most this share of the items differ in sets those apart. */
const RARE = 1 / 3;
const SHORT_LIST = 4;
/** A value is still the usual one if so few items lack the field that the note can name them. */
const MAY_LACK = { share: 0.1, items: 6 };
/** One value may be unlike the rest of its column, as in a list of settings. */
const SAMPLES = 5;
/** From here on, words with spaces are prose, and one word is no longer meant to be read. */
const CHARS = { prose: 60, word: 160 };

const LINK = /^(?:https?:)?\/\//;
const PICTURE = /^\S*\/\S+\.(?:jpe?g|png|gif|svg|webp)$/i;
const MONEY = /price$|amount$|cost$|balance$|total$/i;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d/;
const OPAQUE = /[\da-f]{20}|[\da-f]{8}-[\da-f]{4}-|^(?=.*\d)(?=.*[A-Z])(?=.*[a-z])[\w+/=]{20,}$/;

export const isEmpty = (cell: Json): boolean =>
  cell === null || cell === '' || (Array.isArray(cell) && cell.every(isEmpty));
const firstOf = (cell: Cell | undefined): Json | undefined => (Array.isArray(cell) ? cell[0] : cell);

/** Equal for cells that say the same. A list of one value, however often, says that value. */
export function gistOf(cell: Cell): unknown {
  if (!Array.isArray(cell)) return cell;
  for (const value of cell) if (value !== cell[0]) return cell.join('\0');
  return cell[0];
}

function tally(cells: readonly Cell[]): { variety: number; commonest: Cell; count: number } {
  const [first = null] = cells;
  const firstGist = gistOf(first);
  // Most columns have one value throughout.
  if (cells.length > 0 && cells.every((cell) => gistOf(cell) === firstGist))
    return { variety: 1, commonest: first, count: cells.length };
  const counts = new Map<unknown, number>();
  let commonest: Cell = null;
  let count = 0;
  for (const cell of cells) {
    const gist = gistOf(cell);
    const seen = (counts.get(gist) ?? 0) + 1;
    counts.set(gist, seen);
    if (seen <= count) continue;
    commonest = cell;
    count = seen;
  }
  return { variety: counts.size, commonest, count };
}

/** A name may be in any language, or mean nothing to a stranger, so the values have the last word. */
function roleByValues({ role, depth }: ItemColumn, sample: Json | undefined): Weighed['role'] {
  if (typeof sample === 'boolean') return role === 'state' ? role : 'other';
  if (typeof sample !== 'string') return role === 'name' || role === 'text' || role === 'link' ? 'other' : role;
  if (role === 'link' || LINK.test(sample)) return 'link';
  if (TIME.test(sample)) return 'time';
  if (role === 'name' || role === 'state') return role;
  if (sample.length <= CHARS.word && PICTURE.test(sample)) return 'opaque';
  if (sample.length > CHARS.prose && /[^!-~]/.test(sample)) return 'text';
  const isSerial = role === 'other' && depth > 1 && /^\d{3,}$/.test(sample);
  return isSerial || sample.length > CHARS.word || OPAQUE.test(sample) ? 'opaque' : role;
}

/** The role that most of a few values have, taken from all over the column. */
function roleOfColumn(column: ItemColumn): Weighed['role'] {
  const all = column.values;
  const values = all.includes(null) || all.includes('') ? all.filter((value) => !isEmpty(value)) : all;
  const count = Math.min(SAMPLES, values.length);
  const roles: Weighed['role'][] = [];
  // The second term keeps a pattern that repeats from giving the same entry each time.
  for (let at = 0; at < count; at++) {
    const value = values[(Math.floor(values.length / count) * at + (at >> 1)) % values.length];
    roles.push(at > 0 && value === values[0] ? (roles[0] ?? 'other') : roleByValues(column, value));
  }
  const isMost = (role: Weighed['role']): boolean => roles.filter((each) => each === role).length > count / 2;
  return roles.find(isMost) ?? (column.role === 'link' ? 'other' : column.role);
}

/** The items with a short list in which only some objects have the field. Many services leave out `false` and 0. */
function rowsWithGaps({ parent, rows, cells }: ItemColumn): number[] {
  const counts = parent?.objectCounts ?? [];
  if (counts.length === 0) return [];
  return rows.filter((row, at) => {
    const cell = cells[at];
    return Array.isArray(cell) && cell.length <= SHORT_LIST && cell.length < (counts[row] ?? 0);
  });
}

/** When an item began matters most, and then when it last changed or is due. */
function worthOfTime(key: string): number {
  const words = wordsOf(key);
  return /creat|^(?:date|time|timestamp)$/.test(words) ? 3 : /updat|modif|last|start|due|expir/.test(words) ? 1 : 0;
}

/** A value that breaks a rule says more than one that only a few items have, far inside. A state always says much. */
function worthOfRarity({ depth }: ItemColumn, role: Weighed['role'], hasUsual: boolean): number {
  if (role === 'opaque' || role === 'time' || role === 'reference') return 0.5;
  return hasUsual || depth <= 2 || role === 'state' || role === 'kind' ? 3 : 1.5;
}

const isLine = (cell: Cell): boolean => typeof cell === 'string' && cell.length <= CHARS.prose;
const isMoney = ({ key, parent }: ItemColumn): boolean => MONEY.test(key) || MONEY.test(parent?.key ?? '');

/** `distance` is what a column loses by where it lies. `isLabel` says that it names what an item refers to. */
function weigh(column: ItemColumn, itemCount: number, distance: number, isLabel: boolean): Weighed | undefined {
  const sample = column.cells.find((cell) => !isEmpty(cell));
  if (sample === undefined) return undefined;
  const role = roleOfColumn(column);
  if (role === 'link') return undefined;
  const { variety, commonest, count } = tally(column.cells);
  // An item's own name and state stand in the item, however usual they are.
  const isOwn = distance <= PER_LEVEL && (isLabel || (!Array.isArray(sample) && (role === 'name' || role === 'state')));
  const fewLack = itemCount - column.rows.length <= Math.min(itemCount * MAY_LACK.share, MAY_LACK.items);
  const hasUsual = !isEmpty(commonest) && (isOwn ? count === itemCount : fewLack && count >= itemCount * (1 - RARE));
  const gaps = hasUsual && firstOf(commonest) ? rowsWithGaps(column) : [];
  const odd = new Set(gaps.length <= itemCount * RARE ? gaps : []);
  const usualGist = gistOf(commonest);
  const rows: number[] = [];
  const cells: Cell[] = [];
  column.cells.forEach((cell, index) => {
    const row = column.rows[index] ?? 0;
    if (hasUsual ? gistOf(cell) === usualGist && !odd.has(row) : isEmpty(cell)) return;
    rows.push(row);
    cells.push(cell);
  });
  const isRare = rows.length > 0 && rows.length <= Math.max(1, itemCount * RARE);
  let worth = WORTH[isLabel ? 'name' : role] - distance;
  // What most items have comes first, since a reader compares them.
  if (!isRare && !hasUsual) worth -= 0.8 * (1 - rows.length / itemCount);
  // A text that is one line in most items does the work of a title.
  if (role === 'text' && !isRare && column.depth <= 2 && cells.filter(isLine).length > cells.length / 2) worth += 2;
  if (role === 'other' && variety > 1 && column.depth <= 2 && isMoney(column)) worth += 1.2;
  if (column.depth === 1 && role === 'other') worth += OWN_FIELD;
  // Where most items were made in one second, it says little that a few were made in the next.
  if (role === 'time' && !(hasUsual && isRare)) worth += Array.isArray(sample) ? -1 : worthOfTime(column.key);
  if (isRare) worth += worthOfRarity(column, role, hasUsual);
  // What all share says little, and less still where it is a setting that is off, or a name that names nothing here.
  else if (variety === 1)
    worth -= (hasUsual ? 0 : 2) + (firstOf(commonest) ? 0 : 1.5) + (role === 'name' && !isLabel ? 2.5 : 0) + distance;
  else if (role === 'other' && typeof firstOf(sample) === 'string') worth += variety <= itemCount / 2 ? 0.7 : 0.4;
  // A value for each entry of a long list is a table of its own, and crowds out what the item itself says.
  const perItem =
    cells.reduce<number>((sum, cell) => sum + (Array.isArray(cell) ? cell.length : 1), 0) / (rows.length || 1);
  if (perItem > SHORT_LIST) worth -= 2 * Math.log2(perItem / SHORT_LIST);
  return { column, role, worth, rows, cells, usual: hasUsual ? commonest : undefined, isRare, variety };
}

/** The column that names the objects at a place best: a name, else a kind or an id, else their first value that varies. */
export function labelOf(holder: ItemColumn): ItemColumn | undefined {
  const filled = [...holder.children.values()].filter(({ cells }) => cells.some((cell) => !isEmpty(cell)));
  const isWhole = ({ cells }: ItemColumn): boolean => !cells.some(isEmpty);
  const isText = ({ cells }: ItemColumn): boolean => cells.some((cell) => typeof firstOf(cell) === 'string');
  const names = filled.filter((column) => column.role === 'name' && isText(column));
  const withRole = (role: Role): ItemColumn | undefined => filled.find((column) => column.role === role);
  return (
    names.find((column) => /^(?:name|title|login)$/i.test(column.key) && isWhole(column)) ??
    names.find(isWhole) ??
    names[0] ??
    (holder.identity ? undefined : withRole('kind')) ??
    withRole('id') ??
    filled.find(
      (column) =>
        isWhole(column) &&
        roleByValues(column, firstOf(column.cells[0])) === 'other' &&
        tally(column.values).variety > 1,
    )
  );
}

/** An object with an id is another thing where several items have the same one. Otherwise it is a part of its item. */
function isReference(holder: ItemColumn): boolean {
  const ids = holder.identity?.values ?? [];
  const placeOf = new Map(ids.map((id, at) => [id, at]));
  if (placeOf.size === ids.length) return false;
  // The steps of every job may be numbered from 1. Then one id comes with different contents.
  const differs = ({ values }: ItemColumn): boolean =>
    values.length !== ids.length || values.some((value, at) => values[placeOf.get(ids[at] ?? null) ?? at] !== value);
  return !holder.isList || ![...holder.children.values()].some((column) => column.cells.length > 0 && differs(column));
}

/**
 * Without an id, an object is another thing where a few of them recur, and several of its fields each tell which it is.
 * Gives the one of those that reads most like a name.
 */
function labelOfRecurring(holder: ItemColumn, itemCount: number): ItemColumn | undefined {
  if (holder.depth === 0 || holder.isList) return undefined;
  const texts = [...holder.children.values()].filter(({ cells }) => typeof cells[0] === 'string');
  if (texts.length < 2) return undefined;
  const varieties = texts.map(({ cells }) => new Set(cells).size);
  const most = Math.max(...varieties);
  const telling = texts.filter((_, at) => varieties[at] === most);
  if (most < 3 || most > itemCount / 2 || telling.length < 2) return undefined;
  const together = new Set(telling[0]?.cells.map((_, at) => telling.map(({ cells }) => cells[at]).join('\0')));
  if (together.size > most) return undefined;
  return (
    telling.find(({ role }) => role === 'name') ??
    telling.find(({ cells }) => !/[\d/]/.test(String(cells[0]))) ??
    telling[0]
  );
}

function weighWithin(holder: ItemColumn, itemCount: number, distance: number, all: Weighed[]): Weighed[] {
  const hasId = holder.depth > 0 && holder.identity !== undefined;
  const label = hasId ? labelOf(holder) : labelOfRecurring(holder, itemCount);
  // Of another thing, a person wants the name, and a state that is out of the ordinary.
  const isOther = label !== undefined && (!hasId || isReference(holder));
  for (const column of holder.children.values()) {
    const isAside = label !== undefined && column !== label;
    if (isAside && isOther && column.role !== 'state' && (hasId || typeof column.cells[0] === 'string')) continue;
    const further = distance + (isAside && isOther && hasId ? BESIDE_THE_NAME : 0);
    // The id of a part names nothing that a reader knows.
    const isLabel = column === label && (isOther || column.role !== 'id');
    const weighed = column.rows.length > 0 && weigh(column, itemCount, further, isLabel);
    if (weighed && column === label && !isLabel) weighed.worth = Math.max(weighed.worth, WORTH.reference - further);
    if (weighed) all.push(weighed);
    // What lies under a state is part of that state.
    if (column.children.size > 0 && column.role !== 'link')
      weighWithin(column, itemCount, further + (column.role === 'state' ? 0 : PER_LEVEL), all);
  }
  return all;
}

export const isInList = (column: ItemColumn | undefined): boolean =>
  column !== undefined && (column.isList || isInList(column.parent));

/** Finds what names an item, its id and its state, among the columns near the top that most items have. */
function essentialsOf(weighed: readonly Weighed[], itemCount: number): (Weighed | undefined)[] {
  const own = weighed
    .filter(({ column, rows }) => column.depth <= 2 && !isInList(column) && rows.length > itemCount / 2)
    .sort((a, b) => a.column.depth - b.column.depth);
  const telling = own.filter(
    ({ variety, cells }) => variety > itemCount / 2 && typeof cells[0] === 'string' && /\p{L}/u.test(cells[0]),
  );
  const [name] = (['name', 'other', 'text'] as const).flatMap((wanted) =>
    telling.filter(({ role }) => role === wanted),
  );
  // A later call needs the id, however it looks. Where no field is named so, it is the first that differs in every item.
  const unique = own.filter(({ variety, role }) => variety === itemCount && role !== 'time' && role !== 'text');
  const id =
    unique.find(({ column: { role, depth, key } }) => role === 'id' && (depth === 1 || /^id$/i.test(key))) ??
    unique.find(({ column }) => column.depth === 1 && column.role === 'reference') ??
    unique.find(({ column }) => column.depth === 1);
  return [name, id, own.find(({ role }) => role === 'state')];
}

/** One time places an item, whatever it is called. When each of its parts began adds little to that. */
function rankTimes(weighed: readonly Weighed[]): void {
  const [first, ...others] = weighed
    .filter(({ role, column, isRare }) => role === 'time' && !isRare && !isInList(column))
    .sort((a, b) => b.worth - a.worth);
  if (first && first.variety > 1 && first.column.depth <= 2) first.worth = Math.max(first.worth, MAIN_TIME);
  for (const each of others) each.worth = Math.min(each.worth, WORTH.time + 1);
}

/** All columns with a value, the worthiest first. */
export function weighColumns(root: ItemColumn, itemCount: number): Weighed[] {
  const weighed = weighWithin(root, itemCount, 0, []);
  // A number or a key beside the id is what people call an item by.
  for (const each of weighed)
    if (each.role === 'id' && each.column.depth === 1 && each.rows.length > 0) each.worth += 3;
  const essentials = essentialsOf(weighed, itemCount);
  // Items without a name are known by their words, wherever those lie.
  const words = essentials[0]
    ? undefined
    : weighed.find(({ role, variety }) => (role === 'text' || role === 'name') && variety > itemCount / 2);
  if (words) words.worth += WORTH.name - WORTH.text + 1;
  rankTimes(weighed);
  for (const each of essentials) if (each) each.worth = ESSENTIAL;
  return weighed.sort((a, b) => (a.worth === b.worth ? 0 : b.worth - a.worth));
}

/** The same columns for a list with little room: the state that most items have is said once, in the note. */
export function withUsualState(columns: readonly Weighed[], itemCount: number): Weighed[] {
  return columns.map((each) => {
    const isState = each.worth === ESSENTIAL && each.role === 'state';
    const anew = isState && weigh(each.column, itemCount, 2 * PER_LEVEL, false);
    return anew ? { ...anew, worth: ESSENTIAL } : each;
  });
}
