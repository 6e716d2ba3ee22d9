import type { Json } from '../../model/json.js';
import { type Role, wordsOf } from '../field-roles.js';
import type { Cell, ItemColumn } from './columns.js';

/** What a column is worth to somebody who scans the list, and what it takes to show. */
export interface Weighed {
  column: ItemColumn;
  worth: number;
  /** The items that have something to say here, and the cell of each. */
  rows: number[];
  cells: Cell[];
  /** What the other items have, so that it is said only once. With no `rows`, all items have it. */
  usual?: Cell | undefined;
  /** A longer text is shortened. */
  maxText: number;
  /** How many different values it has. */
  variety: number;
}

/** Below this, a column is left out even where there is room for it. */
export const WORTH_SHOWING = 3;
/** From this on, a column names an item or gives its state, and is shown even where there is no room. */
export const ESSENTIAL = 10;

const WORTH: Record<Role, number> = {
  name: 8,
  id: 6,
  state: 7.5,
  kind: 6.5,
  other: 5.5,
  reference: 4.5,
  text: 4,
  time: 3.5,
  link: 0,
};
const PER_LEVEL = 0.6;
/** A value that at most this share of the items differ in sets those apart. */
const RARE = 0.25;
const TEXT_CHARS = { plain: 60, telling: 160, name: 200 };

const LINK = /^(?:https?:)?\/\//;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d/;
/** Hashes, UUIDs and the like. */
const OPAQUE = /[\da-f]{20}|[\da-f]{8}-[\da-f]{4}-|^(?=.*\d)(?=.*[A-Z])(?=.*[a-z])[\w+/=]{20,}$/;

export const isEmpty = (cell: Json): boolean =>
  cell === null || cell === '' || (Array.isArray(cell) && cell.every(isEmpty));
const firstOf = (cell: Cell | undefined): Json | undefined => (Array.isArray(cell) ? cell[0] : cell);

/** Equal for cells that say the same. A list of one value, however often, says that value. */
const keyOf = (cell: Cell): unknown =>
  !Array.isArray(cell) ? cell : cell.every((value) => value === cell[0]) ? cell[0] : cell.join('\0');

function tally(cells: readonly Cell[]): { variety: number; commonest: Cell; count: number } {
  const counts = new Map<unknown, number>();
  let [commonest, count]: [Cell, number] = [null, 0];
  for (const cell of cells) {
    const key = keyOf(cell);
    const seen = (counts.get(key) ?? 0) + 1;
    counts.set(key, seen);
    if (seen > count) [commonest, count] = [cell, seen];
  }
  return { variety: counts.size, commonest, count };
}

/** A name may be in any language, or mean nothing to a stranger, so the values have the last word. */
function roleByValues({ role }: ItemColumn, sample: Json | undefined): Role | 'opaque' {
  if (typeof sample === 'boolean') return role === 'state' ? role : 'other';
  if (typeof sample !== 'string') return role === 'name' || role === 'text' ? 'other' : role;
  if (LINK.test(sample)) return 'link';
  if (TIME.test(sample)) return 'time';
  if (role === 'name' || role === 'state') return role;
  if (sample.length > TEXT_CHARS.plain && sample.includes(' ')) return 'text';
  if (sample.length > TEXT_CHARS.telling || OPAQUE.test(sample)) return 'opaque';
  return role === 'time' || role === 'link' ? 'other' : role;
}

/** Weighs the columns of one list. */
class Scales {
  readonly weighed: (Weighed & { role: Role | 'opaque' })[] = [];

  constructor(private readonly itemCount: number) {}

  /** `distance` is what a column loses by where it lies. */
  weighWithin(holder: ItemColumn, distance: number): void {
    const label = this.#isReference(holder) ? labelOf(holder) : undefined;
    for (const column of holder.children.values()) {
      // Of another thing that an item refers to, a person wants the name.
      const further = distance + (label && column !== label ? 4.5 : 0);
      if (further > WORTH.name) continue;
      if (column.rows.length > 0) this.#weigh(column, further, column === label);
      const isAside = column.role === 'link';
      if (!isAside) this.weighWithin(column, further + (column.role === 'state' ? 0 : PER_LEVEL));
    }
  }

  /** An object with an id is another thing, unless each item has one of its own. */
  #isReference(holder: ItemColumn): boolean {
    const ids = holder.depth > 0 ? holder.identity?.cells : undefined;
    return ids !== undefined && (holder.isList || ids.length < this.itemCount || tally(ids).variety < ids.length);
  }

  #weigh(column: ItemColumn, distance: number, isLabel: boolean): void {
    const { itemCount } = this;
    const sample = column.cells.find((cell) => !isEmpty(cell));
    if (sample === undefined) return;
    const role = roleByValues(column, firstOf(sample));
    if (role === 'link') return;
    const { variety, commonest, count } = tally(column.cells);
    const isPlain = distance <= PER_LEVEL && !Array.isArray(sample) && (role === 'name' || role === 'state');
    const hasUsual =
      column.rows.length === itemCount && !isEmpty(commonest) && count >= itemCount * (isPlain ? 1 : 1 - RARE);
    const usualKey = keyOf(commonest);
    const [rows, cells]: [number[], Cell[]] = [[], []];
    for (const [index, cell] of column.cells.entries()) {
      if (hasUsual ? keyOf(cell) === usualKey : isEmpty(cell)) continue;
      rows.push(column.rows[index] ?? 0);
      cells.push(cell);
    }
    const isRare = rows.length > 0 && rows.length <= Math.max(1, itemCount * RARE);
    let worth = (isLabel ? WORTH.name : role === 'opaque' ? 1 : WORTH[role]) - distance;
    if (isRare) worth += role === 'opaque' || role === 'time' ? 1.5 : 3;
    // One value, in most items but not in all, says little.
    else if (variety === 1 && !hasUsual) worth -= 2;
    else if (role === 'other' && typeof firstOf(sample) === 'string' && variety <= itemCount / 2) worth += 0.7;
    else if (role === 'time') worth += timeWorth(column.key);
    const maxText =
      role === 'name' || role === 'id' || role === 'opaque'
        ? TEXT_CHARS.name
        : isRare || role !== 'text'
          ? TEXT_CHARS.telling
          : TEXT_CHARS.plain;
    this.weighed.push({ column, role, worth, rows, cells, usual: hasUsual ? commonest : undefined, maxText, variety });
  }
}

/** When an item began matters most, and then when it last changed or is due. */
function timeWorth(key: string): number {
  const words = wordsOf(key);
  return /creat|^(?:date|time|timestamp)$/.test(words) ? 3 : /updat|modif|start|due|expir/.test(words) ? 1 : 0;
}

/** The column that names the objects at a place best: a name, else a kind or an id, else their first text. */
export function labelOf(holder: ItemColumn): ItemColumn | undefined {
  const filled = [...holder.children.values()].filter(({ cells }) => cells.some((cell) => !isEmpty(cell)));
  const isWhole = ({ cells }: ItemColumn): boolean => !cells.some(isEmpty);
  const withRole = (role: Role): ItemColumn | undefined =>
    filled.find((column) => column.role === role && isWhole(column)) ?? filled.find((column) => column.role === role);
  const plainName = filled.find((column) => /^(?:name|title|login)$/i.test(column.key) && isWhole(column));
  const byKind = holder.identity ? undefined : withRole('kind');
  return (
    plainName ??
    withRole('name') ??
    byKind ??
    withRole('id') ??
    filled.find(({ cells }) => typeof firstOf(cells[0]) === 'string' && !LINK.test(String(cells[0])))
  );
}

const isInList = (column: ItemColumn | undefined): boolean =>
  column !== undefined && (column.isList || isInList(column.parent));

/** All columns with a value, the worthiest first. */
export function weighColumns(root: ItemColumn, itemCount: number): Weighed[] {
  const scales = new Scales(itemCount);
  scales.weighWithin(root, 0);
  const { weighed } = scales;
  const own = weighed
    .filter(({ column, rows }) => column.depth <= 2 && !isInList(column) && rows.length > itemCount / 2)
    .sort((a, b) => a.column.depth - b.column.depth);
  const tellsApart = ({ variety }: Weighed): boolean => variety > itemCount / 2;
  const isText = ({ cells }: Weighed): boolean => typeof cells[0] === 'string';
  const name =
    own.find((each) => each.role === 'name' && tellsApart(each)) ??
    own.find((each) => each.role === 'other' && tellsApart(each) && isText(each)) ??
    own.find((each) => each.role === 'text' && tellsApart(each));
  // A later call needs the id, however it looks. Where no field is named so, it is the first that differs in every item.
  const isUnique = ({ variety, role }: (typeof own)[number]): boolean =>
    variety === itemCount && role !== 'time' && role !== 'text';
  const id =
    own.find(
      (each) =>
        each.column.role === 'id' &&
        isUnique(each) &&
        (each.column.depth === 1 || each.role !== 'opaque' || /^id$/i.test(each.column.key)),
    ) ?? own.find((each) => each.column.depth === 1 && isUnique(each));
  const state = own.find(({ role }) => role === 'state');
  for (const essential of [name, id, state]) if (essential) essential.worth = ESSENTIAL + 5;
  // A number or a key beside the id is what people call an item by.
  for (const each of own)
    if (each.role === 'id' && each.column.depth === 1) each.worth = Math.max(each.worth, ESSENTIAL - 1);
  for (const each of weighed)
    if (each !== name && each !== id && each !== state) each.worth = Math.min(each.worth, ESSENTIAL - 0.1);
  return weighed.sort((a, b) => b.worth - a.worth);
}
