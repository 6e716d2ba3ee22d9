import { Refusal } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { isObject, type Json, type JsonObject, mapValues } from '../model/json.js';
import { significant } from '../model/long-numbers.js';
import type { Content } from '../results/output.js';
import type { Call, Stage } from './call.js';
import { marksShown, rememberMarks } from './shown-marks.js';

// A result shows every digit of a long decimal. But hosts read JSON numbers as doubles, so one that a model writes back
// arrives rounded. We remember the decimals that each caller was shown, and send those in place of their rounded forms.

/** Nobody means a number of so many digits by chance. A shorter one, such as 1, may be just what it says. */
const TELLING_DIGITS = 15;

interface Shown {
  /** Without their sign. */
  digits: string;
  /** As `spelling` gives it. */
  key: string;
}

const spelling = (key: string): string => key.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** The last words of an argument's name are the name of its field. */
function isUnder(path: FieldPath, { key }: Shown): boolean {
  const words = String(path.findLast((step) => typeof step === 'string')).split(/[^\p{L}\p{N}]|(?=\p{Lu})/u);
  return key !== '' && words.some((_, index) => spelling(words.slice(index).join('')) === key);
}

const isTelling = (value: number): boolean =>
  !Number.isSafeInteger(value) && significant(String(value)).length >= TELLING_DIGITS;

/** The stage that gives the long decimals of a result their digits, and remembers them for its caller. */
export const spellingOut: Stage = (next) => async (call) => {
  const outcome = await next(call);
  const { numbers } = call;
  if (!numbers.hasDecimals) return outcome;
  const shown = new Set<string>();
  const spell = (block: Content): Content => {
    if (block.type !== 'text') return block;
    const text = numbers.spellOut(block.text);
    for (const [key, digits] of numbers.decimalsIn(text)) shown.add(`${digits} ${spelling(key)}`);
    return { ...block, text };
  };
  const result = { ...outcome.result, content: outcome.result.content.map(spell) };
  // The SDK writes this as JSON, and has only doubles for that.
  if (result.structuredContent)
    result.structuredContent = mapValues(result.structuredContent, (member) => numbers.rounded(member));
  if (shown.size > 0) await rememberMarks(call, 'decimals', shown);
  return { ...outcome, result };
};

function mapLeaves(value: Json, change: (leaf: Json, path: FieldPath) => Json, path: FieldPath = []): Json {
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, change, [...path, index]));
  if (isObject(value)) return mapValues(value, (member, key) => mapLeaves(member, change, [...path, key]));
  return change(value, path);
}

/** The decimals that the caller was shown, by what they round to. */
async function decimalsShown(call: Call, service: string | undefined): Promise<Map<number, Shown[]>> {
  const byRounded = new Map<number, Shown[]>();
  for (const marks of await marksShown(call, service, 'decimals'))
    for (const mark of marks) {
      const [digits = '', key = ''] = mark.split(' ');
      const alike = byRounded.get(Number(digits)) ?? [];
      alike.push({ digits, key });
      byRounded.set(Number(digits), alike);
    }
  return byRounded;
}

function hasTelling(value: Json): boolean {
  if (typeof value === 'object') return Object.values(value ?? {}).some(hasTelling);
  return Number.isFinite(Number(value)) && isTelling(Number(value));
}

/**
 * The arguments of a write, with each decimal that its caller was shown in place of the rounded one. Throws a `Refusal`
 * where a number may mean either of two.
 */
export async function withShownDecimals(call: Call, given: JsonObject, service?: string): Promise<JsonObject> {
  // Most writes need not wait for the store.
  const shown = await decimalsShown(call, service !== undefined && hasTelling(given) ? service : undefined);
  if (shown.size === 0) return given;
  const { numbers } = call;
  const restore = (leaf: Json, path: FieldPath): Json => {
    const alike = (typeof leaf === 'number' || typeof leaf === 'string') && shown.get(Math.abs(Number(leaf)));
    if (!alike || (typeof leaf === 'number' && numbers.standsIn(leaf))) return leaf;
    const here = alike.filter((each) => isUnder(path, each));
    if (typeof leaf === 'string') {
      if (here.length > 0) numbers.noteQuoted(leaf, String(path.findLast((step) => typeof step === 'string')));
      return leaf;
    }
    const meant = here.length === 0 && isTelling(leaf) ? alike : here;
    const first = meant.find(({ digits }) => digits !== String(Math.abs(leaf)));
    if (!first) return leaf;
    const signed = leaf < 0 ? `-${first.digits}` : first.digits;
    if (isTelling(leaf) && meant.every(({ digits }) => significant(digits) === significant(first.digits)))
      return numbers.standInFor(signed, given);
    throw Refusal.nothingSent(
      `: ${pathToString(path).slice(0, 100)} arrived as ${leaf}, which is also what ${signed} of an earlier result is rounded to on its way here. Give the number that you mean in quotes.`,
    );
  };
  return mapValues(given, (value, name) => mapLeaves(value, restore, [name]));
}
