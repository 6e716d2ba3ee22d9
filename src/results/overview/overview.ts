import { isObject, type Json, type JsonObject, setOwn } from '../../model/json.js';
import { head, selectFor } from '../cut.js';
import { type Outlined, writeOutline } from '../outline.js';
import { bulkOf, withItems } from './bulk.js';
import { type Cell, columnsOf, type ItemColumn } from './columns.js';
import { ESSENTIAL, isEmpty, labelOf, type Weighed, WORTH_SHOWING, weighColumns } from './weigh.js';

/** Of the list's own size. */
const SHARE = 0.18;
/** What one item may take. An item below the least has nothing to spare. */
const ITEM_CHARS = { least: 120, most: 420 };
/** An overview that saves less is not worth a second call. */
const MAX_SHARE = 0.8;
const NOTE_CHARS = { shared: 260, usual: 260, value: 50, leftOut: 380 };

/** A subset of a value: every item of its list, with the fields that a person would scan for. */
export interface Overview {
  value: Json;
  /** Where the list is, in JMESPath. Empty if it is the value itself. */
  place: string;
  /** What a reader must know to trust it. */
  note: string;
}

function pathOf({ key, parent, isList, children }: ItemColumn): string {
  const step = `${selectFor([key])}${isList && children.size > 0 ? '[]' : ''}`;
  return parent?.parent ? `${pathOf(parent)}.${step}` : step;
}

function sharedText({ column, usual = null }: Weighed): string {
  const isUniform = Array.isArray(usual) && column.children.size === 0 && !column.isList && new Set(usual).size === 1;
  return `${pathOf(column)}=${JSON.stringify(isUniform ? usual[0] : usual)}`;
}

function sizeOf(cell: Cell, { column, maxText }: Pick<Weighed, 'column' | 'maxText'>): number {
  if (Array.isArray(cell)) return cell.reduce<number>((sum, value) => sum + sizeOf(value, { column, maxText }), 0);
  return column.key.length + 4 + (typeof cell === 'string' ? Math.min(cell.length, maxText) + 2 : String(cell).length);
}

/** Chooses the columns that fit, and writes items with only those. */
class Choice {
  /** Values that all items have, and values that most have. */
  readonly shared: string[] = [];
  readonly usual: string[] = [];
  /** The columns that the items or the note give. */
  readonly told = new Set<ItemColumn>();
  hasShortened = false;
  readonly #shown = new Map<ItemColumn, { maxText: number; rows: Set<number>; hasUsual: boolean }>();
  /** For each column on the way to one that is shown, the items in which that is so. */
  readonly #opened = new Map<ItemColumn, Set<number>>();
  /** For each list, what names its objects. A value in a list means nothing without that. */
  readonly #labels = new Map<ItemColumn, ItemColumn | undefined>();
  readonly #texts: Cell[][] = [];
  readonly #noteRoom = { ...NOTE_CHARS };

  constructor(private room: number) {}

  consider(weighed: Weighed): void {
    const { column, worth, rows, cells, usual, maxText } = weighed;
    if (worth < WORTH_SHOWING || this.#repeatsAnother(weighed)) return;
    const said = usual === undefined ? '' : sharedText(weighed);
    const kind = rows.length === 0 ? 'shared' : 'usual';
    const isNoted = said.length <= Math.min(this.#noteRoom[kind], pathOf(column).length + NOTE_CHARS.value);
    const cost = this.#costOf(weighed);
    if (cost > Math.max(this.room, 0) && worth < ESSENTIAL) return;
    this.room -= cost;
    // Where the note has no room for the usual value, the column counts as left out. The items that differ still show it.
    if (isNoted) this.told.add(column);
    if (isNoted && said) {
      this[kind].push(said);
      this.#noteRoom[kind] -= said.length + 2;
    }
    if (rows.length === 0) return;
    this.#shown.set(column, { maxText, rows: new Set(rows), hasUsual: usual !== undefined });
    if (typeof cells[0] === 'string' && weighed.variety > 2) this.#texts.push(cells);
    for (let { parent } = column; parent; parent = parent.parent) {
      const opened = this.#opened.get(parent) ?? new Set();
      for (const row of rows) opened.add(row);
      this.#opened.set(parent, opened);
    }
  }

  #repeatsAnother({ cells, worth }: Weighed): boolean {
    const isSame = (other: Cell[]): boolean =>
      other.length === cells.length && other.every((cell, at) => cell === cells[at]);
    return worth < ESSENTIAL && this.#texts.some(isSame);
  }

  #labelOf(list: ItemColumn): ItemColumn | undefined {
    if (!this.#labels.has(list)) this.#labels.set(list, list.isList ? labelOf(list) : undefined);
    return this.#labels.get(list);
  }

  /** Its own values, and the objects and lists that must be opened for them. */
  #costOf(weighed: Weighed): number {
    const { column, rows, cells } = weighed;
    let cost = cells.reduce<number>((sum, cell) => sum + sizeOf(cell, weighed), 0);
    for (let { parent } = column; parent?.parent; parent = parent.parent) {
      const opened = this.#opened.get(parent);
      const fresh = opened ? rows.filter((row) => !opened.has(row)).length : rows.length;
      const label = fresh > 0 ? this.#labelOf(parent) : undefined;
      const labels = label && label !== column ? sizeOf(label.cells[0] ?? null, { column: label, maxText: 60 }) : 0;
      cost += fresh * (parent.key.length + (parent.isList ? 8 : 6) + labels);
      if (label === column) cost -= (rows.length - fresh) * sizeOf(cells[0] ?? null, weighed);
    }
    return cost;
  }

  /** What the overview has of a value, if anything. `isLabel` shows it whether or not it was chosen. */
  subset(column: ItemColumn, row: number, value: Json, isLabel = false): Json | undefined {
    const shown = this.#shown.get(column);
    const isShown = isLabel || shown?.rows.has(row);
    if (!isShown && !this.#opened.get(column)?.has(row)) return undefined;
    if (Array.isArray(value)) return value.map((item) => this.#itemOf(column, row, item));
    if (isObject(value)) return this.fieldsOf(column, row, value);
    if (!isShown || (isEmpty(value) && !shown?.hasUsual)) return undefined;
    return this.#shortened(value, shown?.maxText ?? NOTE_CHARS.usual);
  }

  fieldsOf(column: ItemColumn, row: number, object: JsonObject, label?: ItemColumn): JsonObject {
    const fields: JsonObject = {};
    for (const key in object) {
      const child = column.children.get(key);
      const kept = child && this.subset(child, row, object[key] ?? null, child === label);
      if (kept !== undefined && !(isObject(kept) && Object.keys(kept).length === 0)) setOwn(fields, key, kept);
    }
    return fields;
  }

  /** A list that is shown keeps all its items. */
  #itemOf(list: ItemColumn, row: number, item: Json): Json {
    if (isObject(item)) return this.fieldsOf(list, row, item, this.#labelOf(list));
    return this.#shortened(item, this.#shown.get(list)?.maxText ?? NOTE_CHARS.usual);
  }

  #shortened(value: Json, maxText: number): Json {
    if (typeof value !== 'string' || value.length <= maxText + 1) return value;
    this.hasShortened = true;
    return `${head(value, maxText)}…`;
  }
}

/** The columns with values that neither the items nor the note give. An object of which nothing is given is named alone. */
function leftOut(column: ItemColumn, told: ReadonlySet<ItemColumn>): Outlined | undefined {
  const marks = column.isList ? '[]' : '';
  const fields = [...column.children].flatMap(([key, child]) => {
    const left = leftOut(child, told);
    return left ? [[key, left] as const] : [];
  });
  if (fields.length > 0) return { marks, fields: () => fields };
  return told.has(column) || column.cells.every(isEmpty) ? undefined : { marks };
}

/** `size` is the length of the value's JSON. Gives `undefined` where a model is better served by the value itself. */
export function overviewOf(value: Json, size: number, maxChars: number): Overview | undefined {
  const bulk = bulkOf(value, size);
  if (!bulk || bulk.size <= bulk.items.length * ITEM_CHARS.least) return undefined;
  const { items, path } = bulk;
  const perItem = Math.min(Math.max((bulk.size * SHARE) / items.length, ITEM_CHARS.least), ITEM_CHARS.most);
  const choice = new Choice(Math.min(perItem * items.length, maxChars * 0.9 - (size - bulk.size)));
  const root = columnsOf(items);
  for (const weighed of weighColumns(root, items.length)) choice.consider(weighed);
  const shown = withItems(
    value,
    path,
    items.map((item, row) => choice.fieldsOf(root, row, item)),
  );
  if (JSON.stringify(shown).length > size * MAX_SHARE) return undefined;
  const place = selectFor(path);
  const missing = leftOut(root, choice.told);
  const note = [
    `This is an overview of all ${items.length} items${place && ` at ${place}`}, without empty values${choice.hasShortened ? ', and with long texts cut at …' : ''}.`,
    choice.shared.length > 0 && `All have: ${choice.shared.join(', ')}.`,
    choice.usual.length > 0 && `Unless an item says otherwise: ${choice.usual.join(', ')}.`,
    missing && `Left out: ${writeOutline(missing, NOTE_CHARS.leftOut).slice(1, -1)}.`,
  ];
  return { value: shown, place, note: note.filter(Boolean).join('\n') };
}
