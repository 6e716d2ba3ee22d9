import { compileExpression, type Expression } from '../../mapping/expression.js';
import { Rpc2McpError, SetupError } from '../../model/errors.js';
import { ownerOf } from '../../model/identity.js';
import type { Json } from '../../model/json.js';
import { outlineOfValue } from '../outline.js';
import { wrongArguments } from '../output.js';
import type { Recipient } from '../recipient.js';
import { evaluateWithin, type Selection } from './evaluate.js';

/** The argument by which a caller of any converted tool selects from its result. */
export const RESULT_SELECT = 'result_select';

const MAX_SELECT_CHARS = 2000;
/** Some tens of milliseconds, which is as long as one expression may hold up other calls. */
const STEPS_HERE = 400_000;
/** Parsing more than this would hold them up as long. */
const MAX_PARSED_HERE = 4_000_000;
const MAX_MISSED_NAMED = 5;
const OUTLINE_CHARS = 700;
const WAYS_TO_COMPARE = "Write a text as 'text' and other values as `3` or `true`, or use to_number(field).";

/** A caller's own expression, from its argument `name`. Throws a `Refusal` for one that cannot be read. */
export function readSelect(name: string, given: Json | undefined): Expression | undefined {
  const refusal = (text: string): Error => wrongArguments([{ name, text }]);
  // Some hosts fill every optional argument with one of these.
  if (given === undefined || given === null || (typeof given === 'string' && given.trim() === '')) return undefined;
  if (typeof given !== 'string') throw refusal('expected a JMESPath expression as text, such as "[].name"');
  if (given.length > MAX_SELECT_CHARS) throw refusal(`an expression may have ${MAX_SELECT_CHARS} characters`);
  try {
    const select = compileExpression(given, 'it', '', []);
    if (select.readsReply) throw refusal('only a mapping can read $reply. This expression reads the result');
    return select;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw refusal(`${error.reason}. ${error.remedy ?? ''}`.trim());
  }
}

/**
 * Evaluates a caller's own expression on a value that is already hidden, given as JSON and, where that is at hand,
 * parsed. A few dozen characters of JMESPath can ask for endless time or memory, so one that needs much moves to
 * another process.
 */
export async function runSelect(
  { identity, signal, numbers }: Recipient,
  select: Expression,
  { text, value = text.length > MAX_PARSED_HERE ? undefined : JSON.parse(text) }: { text: string; value?: Json },
): Promise<Selection> {
  // A long decimal that the select spells must equal the same one in the value.
  const source = numbers.unspell(select.source);
  const { tree } =
    numbers.spellOut(source) === select.source && source !== select.source
      ? compileExpression(source, 'it', '', [])
      : select;
  const selection = value === undefined ? undefined : evaluateWithin(tree, value, STEPS_HERE);
  if (selection) return selection;
  // Long decimals must come back as their stand-ins, which only the value has.
  const json = numbers.hasDecimals && value !== undefined ? JSON.stringify(value) : text;
  return (await import('./apart.js')).selectApart(tree, json, ownerOf(identity), signal);
}

/** What went wrong with a select, if anything did, and what there is to select. `value` is read only then. */
export function remarkOn(selection: Selection, value: () => Json): string | undefined {
  const outline = (): string => `It reads: ${outlineOfValue(value(), OUTLINE_CHARS)}.`;
  if ('failure' in selection) return `The select failed: ${selection.failure.replace(/\.$/, '')}. ${outline()}`;
  const { found, missed, unlike } = selection;
  if (unlike) return `The select compared a text with a ${unlike}, which never match. ${WAYS_TO_COMPARE}`;
  if (missed.length === 0) return found === null ? `The select found nothing. ${outline()}` : undefined;
  const names = missed.slice(0, MAX_MISSED_NAMED).map((name) => JSON.stringify(name.slice(0, 60)));
  return `The select found no field ${names.join(', ')} where it looked. ${outline()}`;
}

/** A program's value, under the select that it gave, if any. */
export async function selectForProgram(call: Recipient, value: Json): Promise<Json> {
  if (!call.select) return value;
  const selection = await runSelect(call, call.select, { value, text: JSON.stringify(value) });
  if ('found' in selection) return selection.found;
  throw new Rpc2McpError(`The call succeeded. ${remarkOn(selection, () => value)}`);
}
