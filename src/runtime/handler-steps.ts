import type { ToolContext } from '../app/library/tool.js';
import { outputOf } from '../app/library/tool-context.js';
import type { Call } from '../calls/call.js';
import { replaces } from '../calls/check.js';
import type { JobState } from '../calls/operation/job-state.js';
import { OperationRun } from '../calls/operation/operation-run.js';
import { rehearse } from '../calls/steps/rehearse.js';
import { resumeRun } from '../calls/steps/resume-run.js';
import { StepResults, type Turn, writeOf } from '../calls/steps/step-results.js';
import { NO_VALUE } from '../calls/steps/step-values.js';
import { type Course, type Parked, TurnTaker } from '../calls/steps/take-turn.js';
import { refuseAltered } from '../calls/write-back.js';
import { compileExpression, type Expression } from '../mapping/expression.js';
import { LATER } from '../mapping/rules.js';
import { messageOf, Refusal, Rpc2McpError, SetupError } from '../model/errors.js';
import { type Json, type JsonObject, quoteBigIntegers } from '../model/json.js';
import type { Paired } from '../privacy/hidden-values.js';
import type { Output } from '../results/output.js';
import type { OutputSchema } from '../results/output-schema.js';
import { withoutArguments } from '../tools/request/build-request.js';
import { type Backend, type PlannedRequest, readRules } from './backend.js';
import { toWire } from './request-values.js';
import { rememberWaiter } from './standalone.js';
import type { PreparedStep, StepOptions, StepRequest, Steps, StepsHandler } from './steps-api.js';

interface Planned extends PlannedRequest {
  name: string;
  later: readonly string[];
  /** The results of the items of its `each`. */
  items: Paired[];
}

/**
 * Runs a handler's steps. When a job outlasts the call, the call ends with a handle and the handler stays at its
 * `await`, until the call that brings the handle lets it go on.
 */
export class HandlerSteps implements Steps {
  readonly #planned: Planned[] = [];
  readonly #results: StepResults;
  readonly #schema: OutputSchema | undefined;
  readonly #course: Course;
  /** Lets the handler go on from the turn at which it is parked. */
  #goOn: (job: JobState | undefined) => void = () => {};
  /** Ends the call that the handler now runs in. */
  #end: (outcome: Promise<Output>) => void = () => {};
  /** Steps go one at a time, since a call ends with only one handle. */
  #idle: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly backend: Backend,
    private readonly tool: ToolContext,
    call: Call,
  ) {
    const schema = outputOf(tool);
    this.#schema = schema && { schema, wrapped: false };
    this.#results = new StepResults({ name: tool.tool, steps: this.#planned }, tool.args, call);
    this.#course = {
      results: this.#results,
      steps: this.#planned,
      schema: this.#schema,
      // The handler itself is the state.
      checkpoint: () => ({ outline: '', state: {} }),
      inHandle: () => ({ waiter: rememberWaiter((handle, resuming) => this.#resume(handle, resuming)) }),
    };
  }

  run(handler: StepsHandler): Promise<Output> {
    const outcome = this.#nextOutcome();
    const ended = this.#answer(handler);
    const end = (): void => this.#end(ended);
    ended.then(end, end);
    return outcome;
  }

  async prepare(name: string, { later = [], ...options }: StepOptions): Promise<PreparedStep> {
    const results = this.#results;
    const { tool, args } = this.tool;
    if (this.#planned.some((other) => other.name === name))
      throw new SetupError(`two steps are named ${name}`, { place: tool, remedy: 'Rename one.' });
    const fixed = {
      ...options.fixed,
      ...Object.fromEntries(later.map((path, index) => [path, { from: `${LATER}[${index}]` }])),
    };
    const planned: Planned = { ...this.backend.plan(tool, { ...options, fixed }, true), name, later, items: [] };
    const { mapped, plan, input } = planned;
    const turn: Turn = { step: name, mapped, position: this.#planned.push(planned) - 1 };
    results.values.set(name, NO_VALUE);
    const run = new OperationRun(mapped, results.call, { args, write: name }, input, name);
    if (!mapped.readOnly)
      await refuseAltered(results.call, input ?? null, {
        service: mapped.source.settings,
        redactor: mapped.redactor,
        replaces: replaces(mapped),
      });
    await rehearse(run, withoutArguments(), { plan, mayBeSkipped: true });
    return {
      ...this.#requestOf(planned, turn),
      holds: (condition) => this.#reading(turn, 'when', condition, (when) => results.holds(when)),
      each: (list, max) => {
        const items = this.#reading(turn, 'each', list, (each) => results.itemsOf(each, max));
        results.setList(name, planned.items);
        return items.map((item) => this.#requestOf(planned, { ...turn, item }));
      },
    };
  }

  #nextOutcome(): Promise<Output> {
    return new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  async #answer(handler: StepsHandler): Promise<Output> {
    try {
      const { result } = readRules(this.tool.tool, 'call', { result: await handler(this) });
      return this.#results.answer(result, this.#schema);
    } catch (error) {
      throw error instanceof Rpc2McpError ? error : new Rpc2McpError(messageOf(error), { cause: error });
    }
  }

  #reading<T>(turn: Turn, key: string, source: string, read: (expression: Expression) => T): T {
    try {
      return read(compileExpression(source, key, this.tool.tool, []));
    } catch (error) {
      throw this.#results.blame(turn, error);
    }
  }

  #requestOf(planned: Planned, turn: Turn): StepRequest {
    return {
      name: writeOf(turn),
      from: (source) =>
        this.#reading(turn, 'from', source, (expression) => {
          const found = this.#results.passOn(expression, turn);
          if (found === null) throw new Refusal(`It needs ${source}, which this call does not have.`);
          return found;
        }),
      send: (given = {}) => {
        const sent = this.#idle.then(() => this.#send(planned, turn, given));
        this.#idle = sent.catch(() => {});
        return sent;
      },
    };
  }

  async #send(planned: Planned, turn: Turn, given: Readonly<Record<string, unknown>>): Promise<Json> {
    const results = this.#results;
    const { name, plan, input, later, items } = planned;
    try {
      const more = { [LATER]: laterValues(later, given) };
      const take = (job?: JobState) => {
        const run = results.runOf(turn, input, more);
        const send = () => results.send(turn, run, plan, withoutArguments().scope);
        return new TurnTaker(this.#course, turn, run).take(send, job);
      };
      let ended = await take();
      while (ended.kind === 'parked') ended = await take(await this.#stay(ended));
      const value = results.take(turn, ended);
      if (turn.item) items.push(value);
      if (turn.item) results.setList(name, items);
      else results.values.set(name, value);
      return value.real;
    } catch (error) {
      throw results.blame(turn, error);
    }
  }

  /** Ends this call. Resolves once a later call has taken the run, with the job that it was waiting for. */
  #stay(parked: Parked): Promise<JobState | undefined> {
    return new Promise((goOn) => {
      this.#goOn = goOn;
      this.#end(Promise.resolve().then(parked.output));
    });
  }

  #resume(handle: JsonObject, call: Call): Promise<Output> {
    return resumeRun(call, handle, {
      outline: '',
      schema: this.#schema,
      goOn: ({ job }) => {
        this.#results.goOnIn(call);
        this.#goOn(job);
        return this.#nextOutcome();
      },
    });
  }
}

function laterValues(paths: readonly string[], given: Readonly<Record<string, unknown>>): Json[] {
  const stray = Object.keys(given).find((path) => !paths.includes(path));
  if (stray !== undefined) throw new Refusal(`send was given ${stray}, which is not listed under later.`);
  return paths.map((path) => {
    const value = toWire(given[path]) ?? null;
    if (value === null) throw new Refusal(`${path} is listed under later, and send was given no value for it.`);
    return quoteBigIntegers(value);
  });
}
