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
const SAMPLE_ROWS = 20;
const SAMPLE_CHARS = 64 * 1024;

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

/** A row is a list, or holds one, as in `{cells: []}`. A record's list of another length, such as its tags, is none. */
function hideInRows(value: Json, hidden: readonly boolean[], rule: ColumnRule, isRow = false): Json {
  if (isObject(value))
    return mapValues(value, (member, key) =>
      isRow && Array.isArray(member) && member.length !== hidden.length && !ONE_ROW.test(key)
        ? member
        : hideInRows(member, hidden, rule, isRow),
    );
  if (!Array.isArray(value)) return value;
  if (!isRow) return value.map((row) => hideInRows(row, hidden, rule, true));
  return value.map((cell, index) => (hidden[index] ? rule.hide(cell) : cell));
}

const isPair = (row: Json): row is [string, Json] =>
  Array.isArray(row) && row.length === 2 && typeof row[0] === 'string';

/** For a list of rows whose first one has the names, or of pairs of a name and its value. */
export function hideInLists(list: Json[], rule: ColumnRule): Json[] {
  const [first] = list;
  if (!Array.isArray(first) || !list.every(Array.isArray)) return list;
  const hidden = isPair(first) && isLabelled(first.map(String), rule) ? undefined : hiddenAmong(first, rule);
  if (hidden) return list.map((row, index) => (index === 0 ? row : hideInRows(row, hidden, rule, true)));
  const hideValue = ([name, value]: [string, Json]): Json => [name, isHidden(name, rule) ? rule.hide(value) : value];
  return list.every(isPair) ? list.map(hideValue) : list;
}

/** For `{name: 'phone', value: …}`, as attributes, headers and variables are often listed. */
export function hideNamedValue(object: JsonObject, rule: ColumnRule): JsonObject {
  if (!Object.hasOwn(object, 'value') && !Object.hasOwn(object, 'Value')) return object;
  const isNamed = Object.entries(object).some(
    ([key, name]) => /^(?:name|key)$/i.test(key) && typeof name === 'string' && isHidden(name, rule),
  );
  return isNamed ? mapValues(object, (member, key) => (/^value$/i.test(key) ? rule.hide(member) : member)) : object;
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

const looksPrivate = (cell: string): boolean => cell.replace(/\D/g, '').length > 4 || /\w@\w/.test(cell);

/** A line such as `phone,5550100` is a label with its value. A header may have a year among its names. */
const isLabelled = (cells: readonly string[], rule: ColumnRule): boolean =>
  cells.some((cell, index) => looksPrivate(cell) && isHidden(cells[index - 1] ?? '', rule));

const cellsIn = (line: string, delimiter: string): string[] =>
  line.match(new RegExp(`(?<=^|[${delimiter}])(?: *"[^"]*" *|[^${delimiter}]*)`, 'g')) ?? [];

const isUnbalanced = (cell: string): boolean =>
  !/^ *"/.test(cell) && cell.split(/[([{]/).length !== cell.split(/[)\]}]/).length;

/**
 * Whether `rows` are those of a table under `names`. Prose and code list words too, as in `name, phone and city`. A line
 * that is spaced like those is a header only if its rows bear that out.
 */
function areRows(rows: string, names: readonly string[], delimiter: string): boolean {
  // A quoted cell may hold line ends.
  const sample = rows.slice(0, SAMPLE_CHARS).replace(/"[^"]*"/g, (cell) => cell.replace(/[\r\n]/g, ' '));
  const lines = sample.split(/[\r\n]+/, SAMPLE_ROWS).filter((line) => line.trim());
  const [first = ''] = lines;
  if (names.length === 1) return !/[,;\t|]/.test(rows) && !/ \p{Ll}+ \p{Ll}+[.!?:]$/u.test(first);
  if (!rows.includes(delimiter)) return false;
  const isCode = names.some(isUnbalanced);
  const isSpaced = names.some((name) => name.startsWith(' '));
  if ((!isCode && !isSpaced) || cellsIn(first, delimiter).slice(1).some(looksPrivate)) return true;
  const fitting = lines.filter((line) => cellsIn(line, delimiter).length === names.length);
  return !isCode && names.filter((name) => name.trim()).length > 1 && fitting.length * 2 >= lines.length;
}

/** Such a line is drawn below the header, in Markdown and by database shells. */
const isRule = (line: string): boolean => /^[\s|:+=-]+$/.test(line) && /[-=]/.test(line) && /[|+]/.test(line);

/** A table with bars may stand anywhere in a document, and ends where its bars do. */
function hideBetweenBars(text: string, rule: ColumnRule): string {
  if (!text.includes('|')) return text;
  const lines = text.split(/(?<=\n)/);
  let hidden: boolean[] | undefined;
  const shown = lines.map((line, index) => {
    if (isRule(line)) return line;
    if (!line.includes('|')) hidden = undefined;
    else if (hidden) return hideDelimited(line, '|', hidden, rule);
    else if (isRule(lines[index + 1] ?? '')) hidden = hiddenAmong(cellsIn(line, '|'), rule);
    return line;
  });
  return shown.join('');
}

const WITHHELD = '(a table with a redacted column)';

function hideInHtml(text: string, rule: ColumnRule): string {
  return text.replace(/<table\b[\s\S]*?(?:<\/table\s*>(?![\s\S]*<\/table)|$)/i, (tables) => {
    const cells = tables.split(/<t[hd]\b[^<>]*>/i).map((cell) => cell.replace(/<\/t[hd][\s\S]*|<[^<>]*>/gi, ''));
    return cells.some((cell) => cell.length < 100 && isHidden(cell, rule)) ? `${rule.hide(null)} ${WITHHELD}` : tables;
  });
}

/** Hides columns of CSV and its like. Tables in HTML, or lined up with spaces, cannot be read surely and go whole. */
export function hideColumnsInText(text: string, rule: ColumnRule): string {
  // A cell of CSV may hold any of the others.
  const shown = hideBetweenBars(hideBelowHeader(text, rule), rule);
  return /<table\b/i.test(shown) ? hideInHtml(shown, rule) : shown;
}

/** For a text that is one table. */
function hideBelowHeader(text: string, rule: ColumnRule): string {
  const lines = /([^\r\n]*)(?:\r\n?|\n)/y;
  for (let count = 0; count < MAX_LINES_ABOVE; count++) {
    const line = lines.exec(text)?.[1];
    if (line === undefined) break;
    const [above, rows] = [text.slice(0, lines.lastIndex), text.slice(lines.lastIndex)];
    if (rows.trim() === '') break;
    if (line.includes('|') && isRule(/[^\r\n]*/.exec(rows)?.[0] ?? '')) break;
    for (const delimiter of DELIMITERS) {
      const names = cellsIn(line, delimiter);
      const hidden = (names.length > 1 || count === 0) && !isLabelled(names, rule) && hiddenAmong(names, rule);
      if (hidden && areRows(rows, names, delimiter)) return above + hideDelimited(rows, delimiter, hidden, rule);
    }
    const spaced = line.trim().split(/ {2,}/);
    const isLinedUp = spaced.length > 2 || (spaced.length === 2 && isHidden(spaced[1] ?? '', rule));
    if (isLinedUp && !/[:=：](?:\s|$)/.test(line) && !isLabelled(spaced, rule) && hiddenAmong(spaced, rule))
      return `${above}${rule.hide(null)} ${WITHHELD}`;
  }
  return text;
}
