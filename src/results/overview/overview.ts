import { isObject, type Json } from '../../model/json.js';
import { selectFor } from '../cut.js';
import { type Outlined, writeOutline } from '../outline.js';
import { type Bulk, bulkOf, sizeOfKeys, withItems } from './bulk.js';
import { ColumnChoice } from './choice.js';
import { columnsOf, type ItemColumn } from './columns.js';
import { isEmpty, type Weighed, weighColumns, withUsualState } from './weigh.js';

/** The items and the note together aim at this share of the list's own size. */
const SHARE = 0.22;
const USUAL_NOTE_CHARS = 600;
const LEFT_OUT_CHARS = 300;
/** What one item may take. It is `squeezed` in a list that must be cut all the same, and says nothing below `bare`. */
const ITEM_CHARS = { bare: 8, squeezed: 48, least: 140, most: 500 };
/** Shares of a result's room to try in turn, since the cost of a column is an estimate that leaves out escapes. */
const TIGHT_SHARES = [0.9, 0.5, 0];
/** An overview that saves less is not worth a second call. */
const MAX_SHARE = 0.8;

/** A subset of a value: every item of its list, with the fields that a person would scan for. */
export interface Overview {
  value: Json;
  /** The path of its first item, in JMESPath. */
  firstItem: string;
  /** Where its list or map is. */
  path: readonly string[];
  /** Whether some text ends in `…`. */
  hasShortened: boolean;
  /** What a reader must know to trust it. */
  note: string;
}

/** The columns with values that neither the items nor the note give. */
function leftOut(column: ItemColumn, told: ReadonlySet<ItemColumn>): Outlined | undefined {
  const isLeftOut = (each: ItemColumn): boolean =>
    each.hasUnread || (!told.has(each) && !each.cells.every(isEmpty)) || [...each.children.values()].some(isLeftOut);
  const fields = (): [string, Outlined][] =>
    [...column.children].flatMap(([key, child]): [string, Outlined][] => {
      const left = leftOut(child, told);
      return left ? [[key, left]] : [];
    });
  return isLeftOut(column)
    ? { marks: column.isList ? '[]' : '', fields: column.children.size > 0 ? fields : undefined }
    : undefined;
}

function noteOn({ items, path }: Bulk, root: ItemColumn, choice: ColumnChoice): string {
  const place = selectFor(path);
  const missing = leftOut(root, choice.told);
  const lines = [
    `This is an overview of all ${items.length} items${place && ` at ${place}`}, without empty values${choice.hasShortened ? ', and with long texts cut at …' : ''}.`,
    choice.shared.length > 0 && `All have: ${choice.shared.join(', ')}.`,
    choice.usual.length > 0 && `Unless an item says otherwise: ${choice.usual.join(', ')}.`,
    missing && `Left out: ${writeOutline(missing, { names: LEFT_OUT_CHARS, isByLevel: true }).slice(1, -1)}.`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** The value with only the columns of one choice. */
interface Draft {
  choice: ColumnChoice;
  value: Json;
  size: number;
  /** Items that are nothing but links, say, come as `{}`. In a map, the keys and the note may still say it all. */
  isBlank: boolean;
}

/** `size` is the length of the value's JSON. Gives `undefined` where a model is better served by the value itself. */
export function overviewOf(value: Json, size: number, maxChars: number): Overview | undefined {
  const bulk = bulkOf(value, size);
  if (!bulk) return undefined;
  const { items, path, keys } = bulk;
  const root = columnsOf(items);
  const columns = weighColumns(root, items.length);

  function draftOf(weighed: readonly Weighed[], room: number): Draft {
    const choice = new ColumnChoice(weighed, { items, keys }, room);
    const briefs = items.map((item, row) => (isObject(item) ? choice.fieldsOf(root, row, item) : item));
    const shown = withItems(
      value,
      path,
      keys ? Object.fromEntries(keys.map((key, at) => [key, briefs[at] ?? null])) : briefs,
    );
    const isToldByKeys = keys !== undefined && choice.shared.length > 0;
    const isBlank = !isToldByKeys && briefs.every((brief) => !isObject(brief) || Object.keys(brief).length === 0);
    return { choice, value: shown, size: JSON.stringify(shown).length, isBlank };
  }

  const fairShare = (bulk.size * SHARE - USUAL_NOTE_CHARS) / items.length;
  const perItem = Math.min(Math.max(fairShare, ITEM_CHARS.least), ITEM_CHARS.most);
  const roomInResult = maxChars * 0.9 - (size - bulk.size) - sizeOfKeys(bulk);

  /** Fewer fields of every item serve better than a cut. Where not even the essentials fit, the cut has to come. */
  function fittingDraft(): Draft | undefined {
    if (roomInResult < ITEM_CHARS.bare * items.length) return undefined;
    const weighed = withUsualState(columns, items.length);
    for (const share of TIGHT_SHARES) {
      const tight = draftOf(weighed, roomInResult * share);
      if (tight.size <= maxChars && !tight.isBlank) return tight;
    }
    return undefined;
  }

  const room = Math.min(perItem * items.length, Math.max(roomInResult, ITEM_CHARS.squeezed * items.length));
  const first = draftOf(columns, room);
  const draft = (first.size > maxChars && fittingDraft()) || first;
  const sparesCut = size > maxChars && draft.size <= maxChars;
  if (draft.isBlank || (draft.size > size * MAX_SHARE && !sparesCut)) return undefined;
  return {
    value: draft.value,
    path,
    hasShortened: draft.choice.hasShortened,
    firstItem: selectFor([...path, keys?.[0] ?? 0]),
    note: noteOn(bulk, root, draft.choice),
  };
}
