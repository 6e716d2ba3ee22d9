import { isObject, type Json, type JsonObject, mapValues } from '../model/json.js';

// A table names its columns once, so its values have no key beside them.

export interface ColumnRule {
  hides(name: string): boolean;
  /** Gives what stands in place of a cell. */
  hide(cell: Json): string;
}

const DELIMITERS = [',', ';', '\t', '|'];
const COLUMN_LIST =
  /^(?:col(?:umn)?s?|fields?|headers?|schema|meta(?:data)?|keys|names|titles)(?:_?(?:names|headers|info))?$/i;
const COLUMN_NAME = /^(?:(?:col(?:umn)?|field|display)_?)?(?:name|id|key|title|label|text|field)$/i;
const ONE_ROW = /^(?:row|record|values|data|cells)$/i;
/** An export may start with a title or a few comments. */
const MAX_LINES_ABOVE = 20;

/** `customer.phone` is the column of a nested field. */
const isHidden = (name: string, { hides }: ColumnRule): boolean =>
  [name, name.slice(name.lastIndexOf('.') + 1)].some((each) => hides(each.replace(/^[\s"'*`]+|[\s"'*`]+$/g, '')));

/** Which columns of a list of names, or of objects with a name, are hidden. `undefined` if none is. */
function hiddenAmong(columns: Json | undefined, rule: ColumnRule): boolean[] | undefined {
  if (!Array.isArray(columns)) return undefined;
  const namesOf = (column: Json): Json[] =>
    isObject(column)
      ? Object.entries(column).flatMap(([key, name]) => (COLUMN_NAME.test(key) ? [name] : []))
      : [column];
  const hidden = columns.map((column) =>
    namesOf(column).some((name) => typeof name === 'string' && isHidden(name, rule)),
  );
  return hidden.includes(true) ? hidden : undefined;
}

/** A row is a list, or holds one, as in `{cells: []}`. */
function hideInRows(value: Json, hidden: readonly boolean[], rule: ColumnRule, isRow = false): Json {
  if (isObject(value)) return mapValues(value, (member) => hideInRows(member, hidden, rule, isRow));
  if (!Array.isArray(value)) return value;
  if (!isRow) return value.map((row) => hideInRows(row, hidden, rule, true));
  return value.map((cell, index) => (hidden[index] ? rule.hide(cell) : cell));
}

/** For a list of rows whose first one has the names. */
export function hideBelowFirstRow(list: Json[], rule: ColumnRule): Json[] {
  const [first] = list;
  const hidden = Array.isArray(first) && list.every(Array.isArray) ? hiddenAmong(first, rule) : undefined;
  return hidden ? list.map((row, index) => (index === 0 ? row : hideInRows(row, hidden, rule, true))) : list;
}

/** For an object with the names under one key, such as `columns` or `schema.fields`, and the rows under others. */
export function hideBesideColumns(object: JsonObject, rule: ColumnRule): JsonObject {
  let shown = object;
  for (const key of Object.keys(object)) {
    const member = object[key];
    if (typeof member !== 'object' || !(COLUMN_LIST.test(key) || key === 'columnDefinitions')) continue;
    const inner = isObject(member) ? Object.entries(member).find(([name]) => COLUMN_LIST.test(name))?.[1] : member;
    const hidden = hiddenAmong(inner, rule);
    if (!hidden) continue;
    const isOneRow = (rows: Json, name: string): boolean =>
      ONE_ROW.test(name) && Array.isArray(rows) && rows.every((cell) => typeof cell !== 'object' || cell === null);
    shown = mapValues(shown, (rows, name) =>
      name === key ? rows : hideInRows(rows, hidden, rule, isOneRow(rows, name)),
    );
  }
  return shown;
}

/** The cells after the header, as RFC 4180 has them: a quoted one may hold delimiters and line ends. */
function hideDelimited(rows: string, delimiter: string, hidden: readonly boolean[], rule: ColumnRule): string {
  const cell = new RegExp(`( *"[^"]*(?:""[^"]*)*" *|[^${delimiter}\\r\\n]*)([${delimiter}]|\\r\\n?|\\n|$)`, 'g');
  const written: string[] = [];
  let row: string[] = [];
  for (const [, text = '', end] of rows.matchAll(cell)) {
    row.push(text);
    if (end === delimiter) continue;
    // In a row with too many cells, nobody can tell which is which after the first hidden one.
    const isAskew = (index: number): boolean => row.length > hidden.length && index >= hidden.indexOf(true);
    const shown = row.map((each, index) =>
      (hidden[index] || isAskew(index)) && /[^\s:+-]/.test(each) ? rule.hide(each.trim().replace(/^"|"$/g, '')) : each,
    );
    written.push(shown.join(delimiter), end ?? '');
    row = [];
  }
  return written.join('');
}

/** A line such as `phone,5550100` is a label with its value. A header may have a year among its names. */
const isLabelled = (cells: readonly string[], rule: ColumnRule): boolean =>
  cells.some(
    (cell, index) =>
      (cell.replace(/\D/g, '').length > 4 || /\w@\w/.test(cell)) && isHidden(cells[index - 1] ?? '', rule),
  );

const WITHHELD = '(a table with a redacted column)';

function hideInHtml(text: string, rule: ColumnRule): string {
  return text.replace(/<table\b[\s\S]*?(?:<\/table\s*>(?![\s\S]*<\/table)|$)/i, (tables) => {
    const cells = tables.split(/<t[hd]\b[^<>]*>/i).map((cell) => cell.replace(/<\/t[hd][\s\S]*|<[^<>]*>/gi, ''));
    return cells.some((cell) => cell.length < 100 && isHidden(cell, rule)) ? `${rule.hide(null)} ${WITHHELD}` : tables;
  });
}

/** Hides columns of CSV and its like. Tables in HTML, or lined up with spaces, cannot be read surely and go whole. */
export function hideColumnsInText(text: string, rule: ColumnRule): string {
  if (/<table\b/i.test(text)) return hideInHtml(text, rule);
  const lines = /([^\r\n]*)(?:\r\n?|\n)/y;
  for (let count = 0; count < MAX_LINES_ABOVE; count++) {
    const line = lines.exec(text)?.[1];
    if (line === undefined) break;
    const [above, rows] = [text.slice(0, lines.lastIndex), text.slice(lines.lastIndex)];
    if (rows.trim() === '') break;
    for (const delimiter of DELIMITERS) {
      const names = line.match(new RegExp(`(?<=^|[${delimiter}])(?: *"[^"]*" *|[^${delimiter}]*)`, 'g')) ?? [];
      const isHeader = names.length > 1 ? rows.includes(delimiter) : count === 0 && !/[,;\t|]/.test(rows);
      const hidden = isHeader && !isLabelled(names, rule) && hiddenAmong(names, rule);
      if (hidden) return above + hideDelimited(rows, delimiter, hidden, rule);
    }
    const spaced = line.trim().split(/ {2,}/);
    const isLinedUp = spaced.length > 2 || (spaced.length === 2 && isHidden(spaced[1] ?? '', rule));
    if (isLinedUp && !/[:=：](?:\s|$)/.test(line) && !isLabelled(spaced, rule) && hiddenAmong(spaced, rule))
      return `${above}${rule.hide(null)} ${WITHHELD}`;
  }
  return text;
}
