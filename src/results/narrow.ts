import type { Expression } from '../mapping/expression.js';
import { Rpc2McpError } from '../model/errors.js';
import { getOwn, isObject, type Json } from '../model/json.js';
import { StoreError } from '../store/store.js';
import { redactedFacts } from './hide.js';
import { type KeptFacts, keepResult, newHandle, READ_RESULT } from './kept-results.js';
import type { Answer } from './output.js';
import type { Recipient } from './recipient.js';
import { RESULT_SELECT, remarkOn, runSelect } from './select/select.js';

/** A tool's value: hidden, and as long as it is. A handle always leads to this, whatever a model was shown of it. */
export class WholeValue {
  #kept: Promise<string | StoreError | undefined> | undefined;

  constructor(
    private readonly call: Recipient,
    readonly value: Json,
    /** Its JSON, or the value itself if that is a plain text. */
    readonly text: string,
    readonly maxChars: number,
    readonly isPlain = false,
  ) {}

  /** Gives its handle, `undefined` where nothing is kept, or the store's fault. That never costs the result. */
  keep(): Promise<string | StoreError | undefined> {
    this.#kept ??= this.#keep();
    return this.#kept;
  }

  async #keep(): Promise<string | StoreError | undefined> {
    const { call, maxChars } = this;
    if (!call.host.canReadOn) return undefined;
    const handle = newHandle();
    const facts: KeptFacts = this.isPlain
      ? { kind: 'text', mediaType: 'text/plain', maxChars }
      : { kind: 'json', mediaType: 'application/json', maxChars };
    facts.placeholders = call.privacy.alterations.unmistakable();
    try {
      await keepResult(call, handle, this.text, facts, call.host.keeping.lifetimeMs);
      return handle;
    } catch (error) {
      if (error instanceof StoreError) return error;
      throw error;
    }
  }
}

/** What a model gets in place of the whole value. */
export interface Narrowed {
  value: Json;
  /** The expression that finds it in the whole. Without one, its paths are those of the whole. */
  by?: Expression;
  note?: string | undefined;
}

async function bySelect(call: Recipient, select: Expression, whole: WholeValue, status: string): Promise<Narrowed> {
  const { value, isPlain } = whole;
  const selection = await runSelect(call, select, { value, text: isPlain ? JSON.stringify(value) : whole.text });
  const found = 'found' in selection ? selection.found : null;
  const remark = remarkOn(selection, () => value);
  if (!remark) return { value: found, by: select };
  const handle = await whole.keep();
  const wayOn = typeof handle === 'string' ? ` To select again, call ${READ_RESULT} with handle: "${handle}".` : '';
  const success = call.ledger.hasWritten ? `The call succeeded (${status}), so do not repeat it. ` : '';
  return { value: found, by: select, note: `${success}${remark}${wayOn}` };
}

/** A view is a courtesy, so one that does not fit a reply gives way. */
export function viewed({ view, reply, redactor }: Answer, value: Json): Json {
  try {
    return view ? view.evaluate(value, redactedFacts(reply, redactor)) : null;
  } catch (error) {
    if (error instanceof Rpc2McpError) return null;
    throw error;
  }
}

const memberOf = (value: Json, key: string): Json => (isObject(value) ? (getOwn(value, key) ?? null) : null);

/** Loaded with the first long list. */
let overviewModule: typeof import('./overview/overview.js') | undefined;

async function byOverview(call: Recipient, whole: WholeValue): Promise<Narrowed | undefined> {
  overviewModule ??= await import('./overview/overview.js');
  const overview = overviewModule.overviewOf(whole.value, whole.text.length, whole.maxChars);
  const handle = overview && (await whole.keep());
  if (!overview || typeof handle !== 'string') return undefined;
  if (overview.hasShortened) call.privacy.noteShortened(overview.value, whole.value);
  const [shown, all] = [overview, whole].map(({ value }) => overview.path.reduce(memberOf, value));
  if (isObject(shown) && isObject(all)) call.privacy.alterations.noteOverview(shown, all);
  const example = JSON.stringify(overview.firstItem);
  const direct = call.argumentNames.includes(RESULT_SELECT) ? '' : ` This tool takes one as ${RESULT_SELECT}.`;
  const wayOn = `For more, call ${READ_RESULT} with handle: "${handle}" and a JMESPath select such as ${example}.${direct}`;
  return { value: overview.value, note: `${overview.note}\n${wayOn}` };
}

/** Under any other `select`, the mapping has already chosen the fields. */
export const allowsOverview = ({ mayOverview, select }: Answer): boolean =>
  Boolean(mayOverview) && (select?.isPath ?? true);

/** A shorter value is cheaper to read than to ask about. */
const OVERVIEW_ABOVE_CHARS = 8000;

/** The first that applies of the caller's select, the mapping's view and an overview. */
export async function narrow(call: Recipient, answer: Answer, whole: WholeValue): Promise<Narrowed | undefined> {
  if (call.select) return bySelect(call, call.select, whole, answer.status);
  if (whole.isPlain) return undefined;
  const view = viewed(answer, whole.value);
  if (answer.view && view !== null) return { value: view, by: answer.view };
  const isWanted = allowsOverview(answer) && call.takesOverviews && call.host.canReadOn && !answer.schema;
  return isWanted && whole.text.length > OVERVIEW_ABOVE_CHARS ? byOverview(call, whole) : undefined;
}
