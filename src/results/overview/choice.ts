import { getOwn, isObject, type Json, type JsonObject, setOwn } from '../../model/json.js';
import { head, selectFor } from '../cut.js';
import type { Bulk } from './bulk.js';
import type { Cell, ItemColumn } from './columns.js';
import { ESSENTIAL, gistOf, isEmpty, isInList, labelOf, type Weighed, WORTH_SHOWING } from './weigh.js';

/** Prose starts out this short, and gets what room is left in the end. No other text is cut below `most`. */
const TEXT_CHARS = { prose: 60, most: 200 };
/** What only a few items have, and is not their state, may take this share of the room. */
const DETAILS_SHARE = 0.35;
/** A column of this `worth` may overdraw the room by this `share`, or a lesser one that just fits would take its place. */
const OVERDRAFT = { worth: 6, share: 0.12 };
const NOTE_CHARS = { shared: 220, usual: 280, value: 50 };

interface ShownColumn {
  weighed: Weighed;
  rows: ReadonlySet<number>;
  maxText: number;
}

function pathOf({ key, parent, isList, children }: ItemColumn): string {
  const step = `${selectFor([key])}${isList && children.size > 0 ? '[]' : ''}`;
  return parent?.parent ? `${pathOf(parent)}.${step}` : step;
}

function sizeOf(cell: Cell, key: string, maxText: number): number {
  if (Array.isArray(cell)) return cell.reduce<number>((sum, value) => sum + sizeOf(value, key, maxText), 0);
  return key.length + 4 + (typeof cell === 'string' ? Math.min(cell.length, maxText) + 2 : String(cell).length);
}

/** The columns that fit the room, and the items with only those. */
export class ColumnChoice {
  /** Values that all items have, and values that most have, as the note gives them. */
  readonly shared: string[] = [];
  readonly usual: string[] = [];
  /** The columns of which the items and the note together give everything. */
  readonly told = new Set<ItemColumn>();
  hasShortened = false;
  readonly #shown = new Map<ItemColumn, ShownColumn>();
  /** For each column on the way to one that is shown, the items in which that is so. */
  readonly #opened = new Map<ItemColumn, Set<number>>();
  /** For each list, what names its objects. A value in a list means nothing without that. */
  readonly #labels = new Map<ItemColumn, ItemColumn | undefined>();
  /** For each object, the few of its columns that an item may show. */
  readonly #wanted = new Map<ItemColumn, ItemColumn[]>();
  #roomForDetails: number;
  readonly #overdraft: number;
  readonly #noteRoom = { ...NOTE_CHARS };

  /** `columns` has the worthiest first, and `room` is in characters for all items together. */
  constructor(
    columns: readonly Weighed[],
    private readonly bulk: Pick<Bulk, 'items' | 'keys'>,
    private room: number,
  ) {
    this.#roomForDetails = room * DETAILS_SHARE;
    this.#overdraft = room * OVERDRAFT.share;
    const odd = new Set<number>();
    const unfit: Weighed[] = [];
    for (const weighed of columns) {
      if (weighed.worth < WORTH_SHOWING) break;
      if (this.#repeatsAnother(weighed)) continue;
      if (this.#show(weighed)) this.#tell(weighed);
      else unfit.push(weighed);
      if (weighed.isRare && (weighed.role === 'state' || weighed.role === 'kind'))
        for (const row of weighed.rows) odd.add(row);
    }
    // Prose that has no room in every item may still say why a few are in another state.
    for (const weighed of odd.size > 0 && odd.size <= bulk.items.length / 3 ? columns : []) {
      if (weighed.role !== 'text' || weighed.worth < WORTH_SHOWING || this.#shown.has(weighed.column)) continue;
      const isOdd = (_: unknown, index: number): boolean => odd.has(weighed.rows[index] ?? -1);
      this.#show({
        ...weighed,
        rows: weighed.rows.filter(isOdd),
        cells: weighed.cells.filter(isOdd),
        worth: ESSENTIAL,
      });
    }
    // Where items are of several types, each type's own fields are rare, and they are all that it has to say.
    this.#roomForDetails = this.room;
    for (const weighed of unfit)
      if (
        weighed.isRare &&
        weighed.column.depth <= 2 &&
        !isInList(weighed.column) &&
        !this.#shown.has(weighed.column) &&
        this.#show(weighed)
      )
        this.#tell(weighed);
    const prose = [...this.#shown.values()].filter(({ maxText }) => maxText < TEXT_CHARS.most);
    const spare = Math.max(0, this.room) / prose.reduce((sum, { rows }) => sum + rows.size, 0);
    for (const each of prose) each.maxText = Math.min(each.maxText + Math.floor(spare), TEXT_CHARS.most);
  }

  #repeatsAnother({ column, cells, rows, role, worth, variety }: Weighed): boolean {
    if (worth === ESSENTIAL || variety < 3 || typeof gistOf(cells[0] ?? null) !== 'string') return false;
    for (const { weighed: other } of this.#shown.values()) {
      const isSame = (cell: Cell, at: number): boolean =>
        other.rows[at] === rows[at] && gistOf(other.cells[at] ?? null) === gistOf(cell);
      if (other.cells.length === cells.length && cells.every(isSame)) return true;
      // A second name, such as a title in its first language, adds little where it is mostly the same.
      const isBeside = role === 'name' && other.role === 'name' && other.column.parent === column.parent;
      if (isBeside && cells.filter(isSame).length > cells.length / 2) return true;
    }
    return false;
  }

  /** Gives false where there is no room for it. */
  #show(weighed: Weighed): boolean {
    const { column, rows, role, isRare, worth } = weighed;
    if (rows.length === 0) {
      if (column.isList) this.#shown.set(column, { weighed, maxText: TEXT_CHARS.most, rows: new Set() });
      return true;
    }
    // A part of an id is of no use.
    const isId = role === 'id' || role === 'reference' || role === 'opaque';
    const maxText = isId ? Number.POSITIVE_INFINITY : role === 'text' && !isRare ? TEXT_CHARS.prose : TEXT_CHARS.most;
    const cost = this.#costOf(weighed, maxText);
    const isDetail = isRare && role !== 'state' && role !== 'kind';
    const room = this.room + (worth >= OVERDRAFT.worth && !isDetail ? this.#overdraft : 0);
    if (worth !== ESSENTIAL && (cost > room || (isDetail && cost > this.#roomForDetails))) return false;
    if (isDetail) this.#roomForDetails -= cost;
    this.room -= cost;
    this.#shown.set(column, { weighed, maxText, rows: new Set(rows) });
    for (let { parent } = column; parent?.parent; parent = parent.parent) {
      const opened = this.#opened.get(parent) ?? new Set();
      if (opened.size === this.bulk.items.length) break;
      for (const row of rows) opened.add(row);
      this.#opened.set(parent, opened);
    }
    return true;
  }

  /** Puts a column's usual value in the note. Where that has no room, the column counts as left out. */
  #tell({ column, rows, usual }: Weighed): void {
    if (usual !== undefined) {
      const lacking = this.bulk.items.length - column.rows.length;
      const kind = rows.length === 0 && lacking === 0 ? 'shared' : 'usual';
      if (this.#noteRoom[kind] < column.key.length) return;
      const value = JSON.stringify(
        Array.isArray(usual) && !column.isList && new Set(usual).size === 1 ? usual[0] : usual,
      );
      const text = `${pathOf(column)}=${value}${lacking > 0 ? ` (not in ${this.#rowsWithout(column)})` : ''}`;
      if (value.length > NOTE_CHARS.value || text.length > this.#noteRoom[kind]) return;
      this[kind].push(text);
      this.#noteRoom[kind] -= text.length + 2;
    }
    this.told.add(column);
  }

  #rowsWithout({ rows }: ItemColumn): string {
    const { items, keys } = this.bulk;
    const present = new Set(rows);
    const lacking = [...items.keys()].filter((row) => !present.has(row));
    return lacking.map((row) => selectFor([keys?.[row] ?? row])).join(' ');
  }

  #labelOf(list: ItemColumn): ItemColumn | undefined {
    if (!this.#labels.has(list)) this.#labels.set(list, list.isList ? labelOf(list) : undefined);
    return this.#labels.get(list);
  }

  /** Its own values, and the objects and lists that must be opened for them. */
  #costOf({ column, rows, cells }: Weighed, maxText: number): number {
    let cost = cells.reduce<number>((sum, cell) => sum + sizeOf(cell, column.key, maxText), 0);
    for (let { parent } = column; parent?.parent && cost <= this.room * 2 + this.#overdraft; parent = parent.parent) {
      const opened = this.#opened.get(parent);
      if (opened?.size === this.bulk.items.length && !parent.isList) continue;
      const fresh = opened ? rows.filter((row) => !opened.has(row)).length : rows.length;
      const label = this.#labelOf(parent);
      const labelSize = label ? sizeOf(label.cells[0] ?? null, label.key, maxText) : 0;
      cost += fresh * (parent.key.length + (parent.isList ? 8 : 6));
      // A list that is open already has its labels.
      cost += label === column ? (fresh - rows.length) * labelSize : fresh * labelSize;
    }
    return cost;
  }

  /** What the overview has of an object. `label` is shown whether or not it was chosen. */
  fieldsOf(column: ItemColumn, row: number, object: JsonObject, label?: ItemColumn): JsonObject {
    const fields: JsonObject = {};
    for (const child of this.#wantedOf(column)) {
      const value = getOwn(object, child.key);
      const kept = value === undefined ? undefined : this.#subset(child, row, value, child === label);
      if (kept !== undefined) setOwn(fields, child.key, kept);
    }
    return fields;
  }

  #wantedOf(column: ItemColumn): ItemColumn[] {
    let wanted = this.#wanted.get(column);
    if (!wanted) {
      const label = this.#labelOf(column);
      wanted = [...column.children.values()].filter(
        (child) => child === label || this.#shown.has(child) || this.#opened.has(child),
      );
      this.#wanted.set(column, wanted);
    }
    return wanted;
  }

  #subset(column: ItemColumn, row: number, value: Json, isLabel: boolean): Json | undefined {
    const shown = this.#shown.get(column);
    const isShown = isLabel || shown?.rows.has(row);
    // Otherwise the item would seem to have what the note calls usual.
    if (shown?.weighed.usual !== undefined && Array.isArray(value) && value.length === 0) return value;
    if (!isShown && !this.#opened.get(column)?.has(row)) return undefined;
    // A list that is shown keeps all its items.
    if (Array.isArray(value))
      return value.map((item) =>
        isObject(item) ? this.fieldsOf(column, row, item, this.#labelOf(column)) : this.#shortened(item, shown),
      );
    if (isObject(value)) {
      const fields = this.fieldsOf(column, row, value);
      return Object.keys(fields).length > 0 ? fields : undefined;
    }
    // An empty value says something only where it is not the usual one.
    return isShown && (!isEmpty(value) || shown?.weighed.usual !== undefined)
      ? this.#shortened(value, shown)
      : undefined;
  }

  #shortened(value: Json, { maxText = TEXT_CHARS.most }: Partial<ShownColumn> = {}): Json {
    if (typeof value !== 'string' || value.length <= maxText + 1) return value;
    this.hasShortened = true;
    return `${head(value, maxText)}…`;
  }
}
