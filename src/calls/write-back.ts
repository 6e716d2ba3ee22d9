import { isUtf8 } from 'node:buffer';
import querystring from 'node:querystring';
import { Refusal } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import {
  isObject,
  type Json,
  type JsonObject,
  parseInnerJson,
  quoteBigIntegers,
  type WireValue,
} from '../model/json.js';
import type { ServiceSettings } from '../model/service-settings.js';
import {
  eachText,
  holdsPlaceholder,
  isCutList,
  isCutText,
  mayBeCut,
  mayBeCutList,
  type Placeholder,
  placeholderMarks,
} from '../privacy/marks.js';
import { isOverview, mayBeOverview } from '../privacy/overview-marks.js';
import { leavesOf, REDACTED, type Redactor } from '../privacy/redact.js';
import { MASK } from '../privacy/secrets.js';
import type { ToolResult } from '../results/output.js';
import type { Call, Stage } from './call.js';
import { marksShown, rememberMarks, serviceKeyOf } from './shown-marks.js';

// Whoever reads, edits and writes a record would store what we hid or shortened in it. Such a write is refused. The true
// value is never put back, since a model could then move a secret to where it can read it.

const MAX_NAMED = 10;
/** Shorter text is more likely a word. */
const MIN_BASE64 = 12;
const WAY_PAST_HIDDEN =
  'Leave such a field out, with a tool that changes only what it is given. If the whole record must be sent, the operator can offer a tool with steps, which passes true values on.';
const WAY_PAST_CUT =
  'Get the whole text first, with read_result or by reading that one record, or leave the field out.';
const WAY_PAST_CUT_LIST = 'Get the rest of the list first, with read_result, or leave the field out.';
const WAY_PAST_OVERVIEW = 'Get its entries whole first, with read_result.';

/** Where a write goes. A hand-written tool has neither. */
export interface WriteTarget {
  service?: ServiceSettings | undefined;
  redactor?: Redactor | undefined;
  /** It replaces what is stored. Any other write may well be meant for just the items that were shown. */
  replaces?: boolean | undefined;
}

const outermost = (call: Call): Call => (call.outer ? outermost(call.outer) : call);

/** The marks of what the caller was shown, in this call too. None of the sets is empty. */
async function alterationsShown(call: Call, service: string | undefined): Promise<ReadonlySet<string>[]> {
  return [call.privacy.alterations.marks, ...(await marksShown(call, service, 'shown'))].filter(({ size }) => size > 0);
}

/** What an argument says, also where it is a file of text in base64. */
function textIn(given: string): string {
  if (given.startsWith('text:')) return given.slice('text:'.length);
  if (given.length < MIN_BASE64 || /[^\w+/=\r\n-]/.test(given)) return given;
  const bytes = Buffer.from(given, 'base64');
  return isUtf8(bytes) ? bytes.toString() : given;
}

/** What a link or a form with a placeholder says without its escapes: as a whole, and in each of its values. */
function unescapedIn(text: string): string[] {
  if (!text.includes('%') || !/(?:\*|%2A){3}|(?:\[|%5B)redacted/i.test(text)) return [];
  const values = text.split(/[\s&=?]/).filter((part) => /%[\dA-F]{2}/i.test(part));
  return [
    text.replace(/%(?:2A|5B|5D)/gi, (sign) => querystring.unescape(sign)),
    ...[text, ...values].map((part) => querystring.unescape(part.replaceAll('+', ' '))),
  ].filter((each) => holdsPlaceholder(each.toLowerCase()));
}

/** Under a key that `redact` names, the placeholder is ours even if nobody remembers showing it. */
function isAtRedactedKey(text: string, path: FieldPath, redactor: Redactor | undefined): boolean {
  if (!redactor || !text.includes(REDACTED)) return false;
  const key = path.findLast((step) => typeof step === 'string');
  const labelled: Json[] = [];
  redactor.apply(text, (hidden) => labelled.push(hidden));
  return labelled.includes(REDACTED) || (text === REDACTED && key !== undefined && redactor.hides(key));
}

/** Source that has a row of stars, or builds one, as `'*'.repeat(20)` and `padStart(16, '*')` do. */
const MAKES_STARS = /\*{4}|['"`]\*+['"`]\s*\.repeat\b|(?:pad\w+\([^\n]{1,80}?,|fill\(|join\()\s*['"`]\*/;
const LONE_MASK = /(?<!\*)\*{3}(?!\*)/;

/** A program may build any text around a placeholder. Finds one that its own source cannot have made. */
function certainPlaceholders(call: Call): (text: string) => Placeholder | undefined {
  const ours = call.privacy.alterations.unmistakable();
  const source = ours.length > 0 ? leavesOf(outermost(call).asked.args ?? null).join('\n') : '';
  const makesStars = MAKES_STARS.test(source);
  const holds = (text: string, placeholder: Placeholder): boolean =>
    placeholder === MASK && makesStars ? LONE_MASK.test(text) : text.toLowerCase().includes(placeholder);
  const certain = ours.filter((placeholder) => !holds(source, placeholder));
  return (text) => certain.find((placeholder) => holds(text, placeholder));
}

function listsIn(value: Json, path: FieldPath = []): [list: Json[], path: FieldPath][] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => listsIn(member, [...path, key]));
  if (!Array.isArray(value)) return [];
  const inner = value.flatMap((item, index) => listsIn(item, [...path, index]));
  return mayBeCutList(value) ? [[value, path], ...inner] : inner;
}

/** A map may also come as JSON text. */
function mapsIn(value: Json, path: FieldPath = []): [map: JsonObject, path: FieldPath][] {
  if (typeof value === 'string') return /^\s*\{/.test(value) ? mapsIn(parseInnerJson(value) ?? null, path) : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => mapsIn(item, [...path, index]));
  if (!isObject(value)) return [];
  const inner = Object.entries(value).flatMap(([key, member]) => mapsIn(member, [...path, key]));
  return mayBeOverview(value) ? [[value, path], ...inner] : inner;
}

const nameAt = (path: FieldPath): string => pathToString(path).slice(0, 100) || 'The request';

/** Throws a `Refusal` if the value of a write holds a placeholder of ours, or a text, list or map that we shortened. */
export async function refuseAltered(call: Call, value: WireValue, target: WriteTarget): Promise<void> {
  const { service, redactor, replaces } = target;
  const json = quoteBigIntegers(value);
  const [lists, maps] = [replaces ? listsIn(json) : [], mapsIn(json)];
  const texts: [text: string, path: FieldPath][] = [];
  eachText(value, (given, path) => {
    for (const text of new Set([given, textIn(given), ...unescapedIn(given)]))
      if (mayBeCut(text) || holdsPlaceholder(text.toLowerCase())) texts.push([text, path]);
  });
  if (texts.length === 0 && lists.length === 0 && maps.length === 0) return;
  const shown = await alterationsShown(call, service && serviceKeyOf(service));
  const wasShown = (mark: string): boolean => shown.some((marks) => marks.has(mark));
  const certainlyIn = certainPlaceholders(call);
  const faults: string[] = [];
  const ways = new Set<string>();
  for (const [text, path] of texts) {
    const name = nameAt(path);
    const placeholder =
      certainlyIn(text) ??
      [...placeholderMarks(text)].find(([mark]) => wasShown(mark))?.[1] ??
      (isAtRedactedKey(text, path, redactor) ? REDACTED : undefined);
    if (placeholder)
      faults.push(`${name} holds ${placeholder}, which an earlier result had in place of a hidden value.`);
    else if (shown.length > 0 && isCutText(text, wasShown))
      faults.push(`${name} holds a text that an earlier result had shortened.`);
    else continue;
    ways.add(placeholder ? WAY_PAST_HIDDEN : WAY_PAST_CUT);
  }
  for (const [list, path] of shown.length > 0 ? lists : []) {
    if (!isCutList(list, wasShown)) continue;
    faults.push(`${nameAt(path)} holds only the items that an earlier result had room for.`);
    ways.add(WAY_PAST_CUT_LIST);
  }
  for (const [map, path] of shown.length > 0 ? maps : []) {
    if (!isOverview(map, wasShown)) continue;
    faults.push(`${nameAt(path)} holds only the fields that an earlier overview had.`);
    ways.add(WAY_PAST_OVERVIEW);
  }
  if (faults.length === 0) return;
  const lines = [...[...new Set(faults)].slice(0, MAX_NAMED), ...ways];
  throw Refusal.nothingSent(`, because it would overwrite true data:\n${lines.join('\n')}`);
}

/** The placeholders of ours that a result shows. What `read_result` shows was hidden by an earlier call. */
async function placeholdersIn(call: Call, text: string): Promise<string[]> {
  const { placeholders, services } = call.privacy.alterations;
  if (services.size > 0 || placeholders.size > 0) return [...placeholders].filter((each) => text.includes(each));
  const shown = await alterationsShown(call, undefined);
  const known = [...placeholderMarks(text)].filter(([mark]) => shown.some((marks) => marks.has(mark)));
  return [...new Set(known.map(([, placeholder]) => placeholder))];
}

function withNote(result: ToolResult, note: string): ToolResult {
  const [first, second, ...rest] = result.content;
  if (!first) return result;
  if (second?.type === 'text')
    return { ...result, content: [first, { ...second, text: `${second.text}\n${note}` }, ...rest] };
  return { ...result, content: result.content.toSpliced(1, 0, { type: 'text', text: note }) };
}

/** The stage that remembers what a result has hidden or shortened, and has the result say what is hidden. */
export const remembering: Stage = (next) => async (call) => {
  const outcome = await next(call);
  const { marks } = call.privacy.alterations;
  if (marks.size > 0) await rememberMarks(call, 'shown', marks);
  const [first] = outcome.result.content;
  if (outcome.status !== 'ok' || first?.type !== 'text' || !holdsPlaceholder(first.text)) return outcome;
  const placeholders = await placeholdersIn(call, first.text);
  if (placeholders.length === 0) return outcome;
  const note = `Hidden values are shown as ${placeholders.join(' or ')}. Do not write them back.`;
  return { ...outcome, result: withNote(outcome.result, note) };
};
