import type { Json } from '../model/json.js';
import type { RequestOptions, ResultOptions } from './options.js';

export interface StepOptions extends Omit<RequestOptions, 'pageCursor'> {
  /** The paths of the fields that `send` gives, because they are not known before the first step has run. */
  later?: readonly string[];
}

/** One request that is ready to go: that of a step, or of one item of its `each`. */
export interface StepRequest {
  /** The step's name, and an item's index as in `notify[0]`. Give it to `context.idempotencyKey`. */
  readonly name: string;
  /**
   * A JMESPath expression over `steps`, `item`, `args`, `caller`, `headers` and `vars`. It finds real values, and what
   * `redact` hides of them stays hidden in later answers. Finding nothing fails the step.
   */
  from(expression: string): Json;
  /** Sends it with a value for each path under `later`, and gives its whole result, not redacted. A failure throws. */
  send(later?: Readonly<Record<string, unknown>>): Promise<Json>;
}

export interface PreparedStep extends StepRequest {
  /** Whether an expression over `steps`, `args`, `caller`, `headers` and `vars` is true. */
  holds(condition: string): boolean;
  /** A request for each item of a list, and none for null. More items than `max` fail the step before the first. */
  each(list: string, max: number): StepRequest[];
}

export interface Steps {
  /** Checks a request against the definition, as far as it is known, and sends nothing. */
  prepare(name: string, options: StepOptions): Promise<PreparedStep>;
}

/** The keys of a mapping's `result` beside `steps`. Without `select`, the result is that of the last step that ran. */
export type StepsResult = Pick<ResultOptions, 'select' | 'view' | 'overview' | 'ok' | 'redact' | 'maxChars'>;

export type StepsHandler = (steps: Steps) => Promise<StepsResult> | Promise<void>;
