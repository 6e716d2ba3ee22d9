import { isUtf8 } from 'node:buffer';
import type { Expression } from '../mapping/expression.js';
import { Refusal } from '../model/errors.js';
import { isObject, type Json, quoteBigIntegers } from '../model/json.js';
import { hasLongNumbers } from '../model/long-numbers.js';
import { valueAt } from '../schema/value-paths.js';
import { type Cut, cutsToText, cutValue, type Fitted, mainCut, selectFor, wayOn } from './cut.js';
import { hiddenText } from './hide.js';
import { findResult, type KeptResult, READ_RESULT } from './kept-results.js';
import { type ToolResult, toBase64, withNotes } from './output.js';
import type { Recipient } from './recipient.js';
import { remarkOn, runSelect } from './select/select.js';

/** Fits in one message of any transport. */
const PIECE_BYTES = 4 * 1024 * 1024;

interface Wanted {
  handle: string;
  select: Expression | undefined;
  offset: number;
}

const startOf = (offset: number, length: number): number =>
  offset < 0 ? Math.max(0, length + offset) : Math.min(offset, length);

/** Logs and exports are often sent as `application/octet-stream`. */
const isText = (bytes: Buffer): boolean => !/[^\P{Cc}\s]/u.test(bytes.toString('utf8', 0, 1024)) && isUtf8(bytes);

function pieceOf({ bytes, mediaType }: KeptResult, { handle, select, offset }: Wanted): ToolResult {
  if (select) throw new Refusal(`This result is a file of ${mediaType}, which select cannot read.`);
  const start = startOf(offset, bytes.length);
  const end = Math.min(start + PIECE_BYTES, bytes.length);
  const resource = {
    uri: `rpc2mcp://results/${handle}?offset=${start}`,
    mimeType: 'application/octet-stream',
    blob: toBase64(bytes.subarray(start, end)),
  };
  const more = end < bytes.length ? ` To read on, call ${READ_RESULT} with handle: "${handle}", offset: ${end}.` : '';
  return withNotes({ type: 'resource', resource }, [`These are bytes ${start} to ${end} of ${bytes.length}.${more}`]);
}

/** What follows an offset, which counts the characters of a text, the items of a list and the fields of an object. */
function restOf(value: Json, offset: number): { rest: Json; start: number; total: number; unit: Cut['unit'] } {
  if (isObject(value)) {
    const fields = Object.entries(value);
    const start = startOf(offset, fields.length);
    return { rest: Object.fromEntries(fields.slice(start)), start, total: fields.length, unit: 'fields' };
  }
  if (typeof value !== 'string' && !Array.isArray(value)) return { rest: value, start: 0, total: 0, unit: 'items' };
  let start = startOf(offset, value.length);
  if (Array.isArray(value)) return { rest: value.slice(start), start, total: value.length, unit: 'items' };
  if (/[\uDC00-\uDFFF]/.test(value.charAt(start))) start = Math.max(0, start - 1);
  return { rest: value.slice(start), start, total: value.length, unit: 'characters' };
}

function fit({ numbers }: Recipient, value: Json, maxChars: number): Fitted {
  const text = typeof value === 'string' ? value : numbers.spellOut(JSON.stringify(value));
  return text.length > maxChars ? cutValue(value, maxChars, true, numbers) : { value, text, cuts: [] };
}

function windowOf(
  call: Recipient,
  value: Json,
  select: string | undefined,
  { handle, offset }: Wanted,
  maxChars: number,
  remark?: string,
): ToolResult {
  const { rest, start, total, unit } = restOf(value, offset);
  const shown = fit(call, rest, maxChars);
  if (shown.cuts.length > 0) call.privacy.noteShortened(shown.value, rest);
  if (start > 0 && typeof value === 'string') call.privacy.alterations.noteLateStart(shown.text, value);
  // A cut is found in the rest, and is told as a place in the whole.
  const cuts = shown.cuts.map((cut): Cut => {
    const [first, ...inside] = cut.path;
    if (first === undefined) return { ...cut, total, start };
    return typeof first === 'number' ? { ...cut, path: [first + start, ...inside] } : cut;
  });
  const notes = cuts.length > 0 ? [cutsToText(cuts, maxChars, wayOn(handle, mainCut(cuts), select))] : [];
  if (offset !== 0 && !cuts.some(({ path }) => path.length === 0))
    notes.unshift(`These are the last ${total - start} of ${total} ${unit}${select ? ` at ${select}` : ''}.`);
  return withNotes({ type: 'text', text: shown.text }, remark ? [...notes, remark] : notes);
}

/** A part of a result that was kept. */
export async function readKept(wanted: Wanted, call: Recipient): Promise<ToolResult> {
  const { handle, select, offset } = wanted;
  const kept = await findResult(call, handle);
  if (!kept)
    throw new Refusal(
      'No result is kept under this handle: it has expired, was dropped to make room, or belongs to another caller. If its tool only reads, call that again.',
    );
  if (kept.kind === 'binary' && !isText(kept.bytes)) return pieceOf(kept, wanted);
  // A file is kept as it came, so only now is it hidden as text.
  const text = kept.kind === 'binary' ? hiddenText(call, kept.bytes.toString(), kept.redact) : kept.bytes.toString();
  const whole = (): Json => (kept.kind === 'json' ? call.numbers.parse(text) : text);
  if (select) {
    const isAsKept = kept.kind === 'json' && !hasLongNumbers(text);
    const json = isAsKept ? text : JSON.stringify(whole());
    const selection = await runSelect(call, select, { text: json });
    const remark = remarkOn(selection, () => JSON.parse(json));
    if ('failure' in selection) throw new Refusal(remark ?? '');
    if (kept.placeholders?.length) call.privacy.alterations.noteSelected(selection.found, kept.placeholders);
    return windowOf(call, selection.found, select.source, wanted, kept.maxChars, remark);
  }
  const value = whole();
  // For an envelope around one long list or text, an offset alone can only mean a place in that.
  const path = offset !== 0 && isObject(value) ? mainCut(fit(call, value, kept.maxChars).cuts)?.path : undefined;
  if (!path?.length) return windowOf(call, value, undefined, wanted, kept.maxChars);
  return windowOf(call, quoteBigIntegers(valueAt(value, path) ?? null), selectFor(path), wanted, kept.maxChars);
}
