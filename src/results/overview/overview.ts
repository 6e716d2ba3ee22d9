import { isObject, type Json } from '../../model/json.js';
import { selectFor } from '../cut.js';
import { type Outlined, writeOutline } from '../outline.js';
import { bulkOf, withItems } from './bulk.js';
import { ColumnChoice } from './choice.js';
import { columnsOf, type ItemColumn } from './columns.js';
import { isEmpty, weighColumns } from './weigh.js';

/** The items and the note together aim at this share of the list's own size. */
const SHARE = 0.22;
const USUAL_NOTE_CHARS = 600;
const LEFT_OUT_CHARS = 300;
/** What one item may take. To fit a long list in a result it may be `squeezed`, but no further, or it would say nothing. */
const ITEM_CHARS = { squeezed: 48, least: 140, most: 500 };
/** An overview that saves less is not worth a second call. */
const MAX_SHARE = 0.8;

/** A subset of a value: every item of its list, with the fields that a person would scan for. */
export interface Overview {
  value: Json;
  /** Where the list is, in JMESPath. Empty if it is the value itself. */
  place: string;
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

/** `size` is the length of the value's JSON. Gives `undefined` where a model is better served by the value itself. */
export function overviewOf(value: Json, size: number, maxChars: number): Overview | undefined {
  const bulk = bulkOf(value, size);
  if (!bulk) return undefined;
  const { items, path } = bulk;
  const fairShare = (bulk.size * SHARE - USUAL_NOTE_CHARS) / items.length;
  const perItem = Math.min(Math.max(fairShare, ITEM_CHARS.least), ITEM_CHARS.most);
  const roomInResult = Math.max(maxChars * 0.9 - (size - bulk.size), ITEM_CHARS.squeezed * items.length);
  const room = Math.min(perItem * items.length, roomInResult);
  const root = columnsOf(items);
  const choice = new ColumnChoice(weighColumns(root, items.length), items.length, room);
  const briefs = items.map((item, row) => (isObject(item) ? choice.fieldsOf(root, row, item) : item));
  // Items that are nothing but links, say, would come as `{}`.
  if (briefs.every((brief) => !isObject(brief) || Object.keys(brief).length === 0)) return undefined;
  const shown = withItems(value, path, briefs);
  if (JSON.stringify(shown).length > size * MAX_SHARE) return undefined;
  const place = selectFor(path);
  const missing = leftOut(root, choice.told);
  const note = [
    `This is an overview of all ${items.length} items${place && ` at ${place}`}, without empty values${choice.hasShortened ? ', and with long texts cut at …' : ''}.`,
    choice.shared.length > 0 && `All have: ${choice.shared.join(', ')}.`,
    choice.usual.length > 0 && `Unless an item says otherwise: ${choice.usual.join(', ')}.`,
    missing && `Left out: ${writeOutline(missing, { names: LEFT_OUT_CHARS, isByLevel: true }).slice(1, -1)}.`,
  ];
  return { value: shown, place, note: note.filter(Boolean).join('\n') };
}
