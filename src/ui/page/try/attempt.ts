import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallEvent, ShownOutcome, ShownReply, ToolChange } from '../../workbench/messages.js';
import { api } from './api.js';

type EventOf<Type> = Extract<CallEvent, { type: Type }>;

/** One press of Send. */
export interface Run {
  isOver: boolean;
  call?: string;
  progress?: EventOf<'progress'>;
  /** The first ones and the last, each with its number. */
  replies: (ShownReply & { nth: number })[];
  replyTokens: number;
  outcome?: ShownOutcome;
  /** The tool has been edited since. */
  isOutdated?: true;
  /** The workbench itself failed or refused. */
  fault?: string;
}

/** A stream may have thousands of messages. */
const MAX_REPLIES = 200;

function addReply(run: Run, reply: ShownReply): void {
  const nth = (run.replies.at(-1)?.nth ?? 0) + 1;
  run.replies[Math.min(nth, MAX_REPLIES) - 1] = { ...reply, nth };
  run.replyTokens += reply.tokens;
}

/** What a person has typed and sent for one tool. It outlives the view, so that an edit or a detour loses nothing. */
export class Attempt {
  args = '{}';
  question: EventOf<'question'> | undefined;
  run: Run | undefined;
  /** From the press of Send to the server's first word. */
  isAsking = false;
  onChange: (() => void) | undefined;

  constructor(public tool: string) {}

  /** A yes holds only for the arguments that were asked about. */
  type(args: string): void {
    this.args = args;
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
    const run: Run = { isOver: false, replies: [], replyTokens: 0 };
    this.isAsking = true;
    this.dismiss();
    try {
      for await (const event of await api.call({ tool, args, ticket })) {
        this.isAsking = false;
        if (event.type === 'question') this.question = args === this.args ? event : undefined;
        else this.run = run;
        if (event.type === 'started') run.call = event.call;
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

export function useAttempt(tool: string): Attempt {
  const attempt = attempts.get(tool) ?? new Attempt(tool);
  attempts.set(tool, attempt);
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    attempt.onChange = () => redraw({});
    return () => {
      attempt.onChange = undefined;
      attempt.question = undefined;
    };
  }, [attempt]);
  return attempt;
}

/** What was typed follows a tool to its new name, and what came back is marked as old. */
export function followChange({ tool, formerName = tool }: ToolChange): void {
  const attempt = attempts.get(formerName);
  if (!attempt) return;
  attempts.delete(formerName);
  attempts.set(tool, Object.assign(attempt, { tool }));
  if (attempt.run) attempt.run.isOutdated = true;
  attempt.dismiss();
}
