import type { ToolContext } from '../app/library/tool.js';
import { outputOf } from '../app/library/tool-context.js';
import type { Call } from '../calls/call.js';
import { OperationRun } from '../calls/operation/operation-run.js';
import { type Running, waitForJob } from '../calls/operation/waiting.js';
import { rehearse } from '../calls/steps/rehearse.js';
import { StepResults, type Turn, writeOf } from '../calls/steps/step-results.js';
import { NO_VALUE } from '../calls/steps/step-values.js';
import { compileExpression, type Expression } from '../mapping/expression.js';
import { messageOf, Refusal, Rpc2McpError, SetupError } from '../model/errors.js';
import { type Json, quoteBigIntegers } from '../model/json.js';
import type { Paired } from '../privacy/hidden-values.js';
import type { Output } from '../results/output.js';
import type { OutputSchema } from '../results/output-schema.js';
import { withoutArguments } from '../tools/request/build-request.js';
import { LATER } from '../tools/steps/step.js';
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
      let run = results.runOf(turn, input, more);
      let ended = await results.send(turn, run, plan, withoutArguments().scope);
      while (ended.kind === 'running') {
        await this.#park(turn, run, ended);
        run = results.runOf(turn, input, more);
        ended = await waitForJob(run, ended.job);
      }
      const value = results.take(turn, ended);
      if (turn.item) items.push(value);
      if (turn.item) results.setList(name, items);
      else results.values.set(name, value);
      return value.real;
    } catch (error) {
      throw results.blame(turn, error);
    }
  }

  /** Ends this call with a handle. Settles once a later call has brought it. */
  #park(turn: Turn, run: OperationRun, running: Running): Promise<void> {
    const results = this.#results;
    return new Promise((resume) => {
      const waiter = rememberWaiter((_state, call) => {
        results.goOnIn(call);
        resume();
        return this.#nextOutcome();
      });
      try {
        this.#end(Promise.resolve(results.handleOf(run, running, { waiter, once: waiter }, this.#schema)));
      } catch (error) {
        this.#end(Promise.reject(results.blame(turn, error)));
      }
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
