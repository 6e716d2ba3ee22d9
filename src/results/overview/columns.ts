import type { Json, JsonObject } from '../../model/json.js';
import { isIdentity, type Role, roleOf } from '../field-roles.js';

type Scalar = Exclude<Json, object>;
/** What one item has at one path. Below a list, there are several values. */
export type Cell = Scalar | Scalar[];

/** Nothing deeper is scanned for. */
const MAX_DEPTH = 6;
/** Maps with keys of their own would otherwise give a column for each value. */
const MAX_COLUMNS = 1500;

/** One path in the items of a list, with all that they have there. A list on the way adds no step to the path. */
export class ItemColumn {
  readonly children = new Map<string, ItemColumn>();
  readonly depth: number;
  /** Whether some item has a list here. */
  isList = false;
  /** The items that have a value here, by position, and the cell of each. */
  readonly rows: number[] = [];
  readonly cells: Cell[] = [];

  constructor(
    readonly key: string,
    readonly parent?: ItemColumn,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get role(): Role {
    return roleOf(this.key);
  }

  /** The column that tells which thing the object here is. */
  get identity(): ItemColumn | undefined {
    for (const [key, child] of this.children) if (child.rows.length > 0 && isIdentity(key)) return child;
    return undefined;
  }

  add(row: number, value: Scalar, isInList: boolean): void {
    const last = this.rows.length - 1;
    const cell = this.rows[last] === row ? this.cells[last] : undefined;
    if (Array.isArray(cell)) cell.push(value);
    else {
      this.rows.push(row);
      this.cells.push(isInList ? [value] : value);
    }
  }
}

/** Turns items into columns, in one pass. Gives the column of the items themselves. */
export function columnsOf(items: readonly JsonObject[]): ItemColumn {
  const root = new ItemColumn('');
  let count = 0;
  function read(column: ItemColumn, row: number, value: Json | undefined, isInList: boolean): void {
    if (typeof value !== 'object' || value === null) column.add(row, value ?? null, isInList);
    else if (Array.isArray(value)) {
      column.isList = true;
      for (const item of value) if (!Array.isArray(item)) read(column, row, item, true);
    } else if (column.depth < MAX_DEPTH) {
      for (const key in value) {
        let child = column.children.get(key);
        if (!child) {
          if (++count > MAX_COLUMNS * (column.depth === 0 ? 2 : 1)) continue;
          child = new ItemColumn(key, column);
          column.children.set(key, child);
        }
        read(child, row, value[key], isInList);
      }
    }
  }
  for (const [row, item] of items.entries()) read(root, row, item, false);
  return root;
}
