import { isObject, type Json } from '../../model/json.js';
import { isIdentity, type Role, roleOf } from '../field-roles.js';

type Scalar = Exclude<Json, object>;
/** What one item has at one path. Below a list, there are several values. */
export type Cell = Scalar | Scalar[];

const isScalar = (cell: Cell): cell is Scalar => !Array.isArray(cell);

/** Nothing deeper is scanned for. */
const MAX_DEPTH = 6;
/** Maps with keys of their own would otherwise give a column for each value. */
const MAX_COLUMNS = 1500;
const NO_CHILDREN: ReadonlyMap<string, ItemColumn> = new Map();

/** One path in the items of a list, with all that they have there. A list on the way adds no step to the path. */
export class ItemColumn {
  readonly depth: number;
  /** Whether some item has a list here. */
  isList = false;
  /** The items that have a value here, by position, and the cell of each. */
  readonly rows: number[] = [];
  readonly cells: Cell[] = [];
  /** Below a list, how many objects each item has here. */
  readonly objectCounts: number[] = [];
  /** Whether something here is in no column: lists in lists, and what lies too deep. */
  hasUnread = false;
  /** Made with the first child, since most columns have none. */
  #children: Map<string, ItemColumn> | undefined;
  #role: Role | undefined;

  constructor(
    readonly key: string,
    readonly parent?: ItemColumn,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get children(): ReadonlyMap<string, ItemColumn> {
    return this.#children ?? NO_CHILDREN;
  }

  get role(): Role {
    this.#role ??= roleOf(this.key);
    return this.#role;
  }

  /** All values of all cells. It does what `flat` does, many times faster. */
  get values(): readonly Scalar[] {
    if (this.cells.every(isScalar)) return this.cells;
    const values: Scalar[] = [];
    for (const cell of this.cells)
      if (Array.isArray(cell)) for (const value of cell) values.push(value);
      else values.push(cell);
    return values;
  }

  /** The column that tells which thing the object here is. */
  get identity(): ItemColumn | undefined {
    for (const [key, child] of this.children) if (child.rows.length > 0 && isIdentity(key)) return child;
    return undefined;
  }

  addChild(key: string): ItemColumn {
    const child = new ItemColumn(key, this);
    this.#children ??= new Map();
    this.#children.set(key, child);
    return child;
  }

  add(row: number, value: Scalar, isInList: boolean): void {
    const last = this.rows.length - 1;
    const cell = isInList && last >= 0 && this.rows[last] === row ? this.cells[last] : undefined;
    if (Array.isArray(cell)) cell.push(value);
    else {
      this.rows.push(row);
      this.cells.push(isInList ? [value] : value);
    }
  }
}

/** Turns items into columns, in one pass. Gives the column of the items themselves. */
export function columnsOf(items: readonly Json[]): ItemColumn {
  const root = new ItemColumn('');
  let count = 0;
  function read(column: ItemColumn, row: number, value: Json | undefined, isInList: boolean): void {
    if (typeof value !== 'object' || value === null) column.add(row, value ?? null, isInList);
    else if (Array.isArray(value)) {
      column.isList = true;
      for (const item of value)
        if (Array.isArray(item)) column.hasUnread = true;
        else read(column, row, item, true);
    } else if (column.depth >= MAX_DEPTH) column.hasUnread = true;
    else {
      if (isInList) column.objectCounts[row] = (column.objectCounts[row] ?? 0) + 1;
      for (const key in value) {
        let child = column.children.get(key);
        if (!child) {
          if (++count > MAX_COLUMNS * (column.depth === 0 ? 2 : 1)) {
            column.hasUnread = true;
            continue;
          }
          child = column.addChild(key);
        }
        const member = value[key] ?? null;
        if (typeof member !== 'object' || member === null) child.add(row, member, isInList);
        else read(child, row, member, isInList);
      }
    }
  }
  for (const [row, item] of items.entries()) if (isObject(item)) read(root, row, item, false);
  return root;
}
