import { useLayoutEffect, useState } from 'preact/hooks';
import { isObject, type JsonObject, tryParseExact } from '../../../model/json.js';
import type {
  BenchTool,
  CallEvent,
  ShownOutcome,
  ShownReply,
  ShownRequest,
  ToolChange,
} from '../../workbench/messages.js';
import { api } from './api.js';
import { type FieldsByArgument, fieldsByArgument, followNames } from './follow-names.js';

type EventOf<Type> = Extract<CallEvent, { type: Type }>;

/** One request, and its reply once that has come. */
export interface RequestAndReply extends Omit<ShownRequest, 'unknown'> {
  nth: number;
  reply?: ShownReply;
}

/** One press of Send. */
export interface Run {
  isOver: boolean;
  call?: string;
  progress?: EventOf<'progress'>;
  /** The names of the tool's steps, if it has any. */
  steps: string[];
  /** The first ones and the last. */
  exchanges: RequestAndReply[];
  replyTokens: number;
  outcome?: ShownOutcome;
  /** The tool has been edited since. */
  isOutdated?: true;
  /** The workbench itself failed or refused. */
  fault?: string;
}

/** A job may be polled thousands of times. */
const MAX_EXCHANGES = 200;

function addRequest({ exchanges }: Run, { step, wire }: ShownRequest): void {
  const nth = (exchanges.at(-1)?.nth ?? 0) + 1;
  exchanges[Math.min(nth, MAX_EXCHANGES) - 1] = { nth, step, wire };
}

function addReply(run: Run, reply: ShownReply): void {
  const last = run.exchanges.at(-1);
  if (last) last.reply = reply;
  run.replyTokens += reply.tokens;
}

/** What outlasts a reload of the page. It stays in this tab, and ends with it. */
interface Typed {
  args: string;
  /** The ids of the ticked fields. */
  picked: string[];
  /** Of the tool that `args` were typed for. */
  fields: FieldsByArgument;
}

const keyOf = (tool: string): string => `typed ${tool}`;

function readTyped(tool: string): Typed {
  return JSON.parse(sessionStorage.getItem(keyOf(tool)) ?? 'null') ?? { args: '{}', picked: [], fields: {} };
}

/** What a person has typed and sent for one tool. It outlives the view, so that an edit or a detour loses nothing. */
export class Attempt {
  typed: Typed;
  question: EventOf<'question'> | undefined;
  run: Run | undefined;
  /** From the press of Send to the server's first word. */
  isAsking = false;
  onChange: (() => void) | undefined;

  constructor(public tool: string) {
    this.typed = readTyped(tool);
  }

  get args(): string {
    return this.typed.args;
  }

  /** The arguments, unless their text is no JSON object. */
  get values(): JsonObject | undefined {
    const value = tryParseExact(this.args.trim() || '{}');
    return isObject(value) ? value : undefined;
  }

  keep(changes: Partial<Typed>): void {
    this.typed = { ...this.typed, ...changes };
    try {
      sessionStorage.setItem(keyOf(this.tool), JSON.stringify(this.typed));
    } catch {
      // Arguments too large for the browser's storage last until the page is left.
    }
    this.onChange?.();
  }

  /** Lets typed values follow their arguments to new names. */
  fit({ arguments: args }: BenchTool): void {
    const [fields, { values }] = [fieldsByArgument(args), this];
    const moved = values && followNames(values, this.typed.fields, fields);
    if (JSON.stringify(moved) !== JSON.stringify(values)) this.type(JSON.stringify(moved, null, 2));
    this.keep({ fields });
  }

  /** A yes holds only for the arguments that were asked about. */
  type(args: string): void {
    this.keep({ args });
    this.dismiss();
  }

  dismiss(): void {
    this.question = undefined;
    this.onChange?.();
  }

  /** With no ticket, a tool that writes gives a question and sends nothing. */
  async send(ticket?: string): Promise<void> {
    if (this.isAsking || this.run?.isOver === false) return;
    const { tool, args } = this;
    const run: Run = { isOver: false, steps: [], exchanges: [], replyTokens: 0 };
    this.isAsking = true;
    this.dismiss();
    try {
      for await (const event of await api.call({ tool, args, ticket })) {
        this.isAsking = false;
        if (event.type === 'question') this.question = args === this.args ? event : undefined;
        else this.run = run;
        if (event.type === 'started') [run.call, run.steps] = [event.call, event.steps];
        if (event.type === 'request') addRequest(run, event.request);
        if (event.type === 'progress') run.progress = event;
        if (event.type === 'reply') addReply(run, event.reply);
        if (event.type === 'outcome') run.outcome = event.outcome;
        this.onChange?.();
      }
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      run.fault = run.call
        ? `The workbench stopped answering, and the call may have taken effect (${reason}).`
        : reason;
      this.run = run;
    }
    [run.isOver, this.isAsking] = [true, false];
    this.onChange?.();
  }

  cancel(): void {
    // If this does not get through, the call's own connection fails too, and says so.
    if (this.run?.call) api.cancel(this.run.call).catch(() => {});
  }
}

const attempts = new Map<string, Attempt>();

export function useAttempt(tool: BenchTool): Attempt {
  const attempt = attempts.get(tool.name) ?? new Attempt(tool.name);
  attempts.set(tool.name, attempt);
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    attempt.onChange = () => redraw({});
    return () => {
      attempt.onChange = undefined;
      attempt.question = undefined;
    };
  }, [attempt]);
  useLayoutEffect(() => attempt.fit(tool), [attempt, tool]);
  return attempt;
}

/** What was typed follows a tool to its new name, and what came back is marked as old. */
export function followChange({ tool, formerName = tool }: ToolChange): void {
  const attempt = attempts.get(formerName);
  if (!attempt) return;
  attempts.delete(formerName);
  attempts.set(tool, Object.assign(attempt, { tool }));
  if (attempt.run) attempt.run.isOutdated = true;
  attempt.keep({});
  attempt.dismiss();
}
