import type { QuickJSHandle, VmCallResult } from 'quickjs-emscripten-core';
import type { CodeLimits } from '../../tools/code/limits.js';
import type { Engine } from './engine.js';
import type { CodeFault, Ending, FromWorker, Settlement } from './messages.js';
import { PRELUDE } from './prelude.js';

const FILE_NAME = 'code.js';
/** No tool has a longer name, and a made-up one must not flood the audit log. */
const MAX_NAME_CHARS = 128;
/** Promise jobs that run between two looks at the limits. */
const JOBS_AT_ONCE = 1000;
const JOBS_AFTER_FAULT = 20;

/** The innermost line of the code in a stack trace. */
function lineIn(stack: string): number | undefined {
  const line = /\bcode\.js:(\d+)/.exec(stack)?.[1];
  return line === undefined ? undefined : Number(line);
}

/** The cause behind one of QuickJS's own errors, where that is a limit. */
function limitIn(message: string): CodeFault['cause'] | undefined {
  if (/^\w+Error: stack overflow$/.test(message)) return 'stack';
  return /^InternalError: (?:out of memory|string too long)/.test(message) ? 'memory' : undefined;
}

/** One run of code, in a worker thread. It posts the calls and the log of the code, and then exactly one ending. */
export class Sandbox {
  /** The size of the arguments of each call under way. The main thread holds them, so they count as memory too. */
  readonly #waiting = new Map<number, number>();
  #prelude: QuickJSHandle | undefined;
  #calls = 0;
  #logs = 0;
  #cpuLeftMs: number;
  #deadline = Number.POSITIVE_INFINITY;
  #returned: Ending | undefined;
  #fault: CodeFault | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly limits: CodeLimits,
    private readonly post: (message: FromWorker) => void,
  ) {
    this.#cpuLeftMs = limits.cpuMs;
    engine.context.runtime.setInterruptHandler(() => this.#mustStop());
  }

  /** Gives the ending, if the run needs no call to settle first. */
  start(code: string): Ending | undefined {
    const { context } = this.engine;
    return this.#turn(() => {
      const setUp = context.unwrapResult(context.evalCode(PRELUDE, 'prelude.js'));
      this.#prelude = context.unwrapResult(context.callFunction(setUp, context.undefined, this.#hostFunctions()));
      // The code starts on the first line, so that line numbers are its own.
      const main = context.evalCode(`(async function () {${code}\n})`, FILE_NAME, { type: 'global' });
      if (main.error) this.#failWith(main.error, 'syntax');
      else this.#check(context.callMethod(this.#prelude, 'start', [main.value]));
    });
  }

  settle({ id, ok, text, cursor = '' }: Settlement): Ending | undefined {
    const { context } = this.engine;
    this.#waiting.delete(id);
    return this.#turn(() => {
      const texts = [context.newString(text), context.newString(cursor)];
      if (!this.#prelude || this.#mustStop()) return;
      const args = [context.newNumber(id), ok ? context.true : context.false, ...texts];
      this.#check(context.callMethod(this.#prelude, 'settle', args));
      for (const handle of texts) handle.dispose();
    });
  }

  /** Runs `enter`, and then the code as far as it can go. */
  #turn(enter: () => void): Ending | undefined {
    const { context, memory } = this.engine;
    this.#deadline = performance.now() + this.#cpuLeftMs;
    try {
      enter();
      while (!this.#mustStop() && context.runtime.hasPendingJob()) {
        const { error } = context.runtime.executePendingJobs(JOBS_AT_ONCE);
        if (error) this.#failWith(error, 'thrown');
      }
      // The error that stopped the code has its line, and reaches the prelude by a few more jobs. They can call nothing.
      if (this.#fault) context.runtime.executePendingJobs(JOBS_AFTER_FAULT);
    } catch (error) {
      // Some recursion inside QuickJS, as in its parser, uses up the thread's stack before its own.
      if (error instanceof RangeError) this.#fault ??= { kind: 'fault', cause: 'stack' };
      else if (memory.isExhausted) this.#fault ??= { kind: 'fault', cause: 'memory' };
      else if (!this.#fault) throw error;
    }
    this.#cpuLeftMs = this.#deadline - performance.now();
    if (this.#fault) return this.#fault;
    // Calls that the code did not await are seen through too, since they may be writes.
    return this.#waiting.size > 0 ? undefined : (this.#returned ?? { kind: 'fault', cause: 'stuck' });
  }

  /** A limit that was reached once stays reached, so the code cannot catch it and go on. */
  #mustStop(): boolean {
    if (this.engine.memory.isExhausted) this.#fault ??= { kind: 'fault', cause: 'memory' };
    if (performance.now() > this.#deadline) this.#fault ??= { kind: 'fault', cause: 'cpu' };
    return this.#fault !== undefined;
  }

  #check({ error }: VmCallResult<QuickJSHandle>): void {
    if (error) this.#failWith(error, 'thrown');
  }

  #failWith(error: QuickJSHandle, cause: CodeFault['cause']): void {
    const { context } = this.engine;
    if (this.#mustStop()) return;
    const [name, message, stack = ''] = ['name', 'message', 'stack'].map((key) =>
      context.getString(context.getProp(error, key)),
    );
    this.#fail(cause, `${name}: ${message}`, stack);
  }

  #fail(cause: CodeFault['cause'], message: string, stack: string, callId?: number): void {
    this.#mustStop();
    this.#fault ??= { kind: 'fault', cause: limitIn(message) ?? cause, message, callId };
    this.#fault.line ??= lineIn(stack);
  }

  #call(name: string, args: string, stack: string): number {
    const id = ++this.#calls;
    const held = [...this.#waiting.values()].reduce((sum, size) => sum + size, args.length);
    if (id > this.limits.calls) this.#fail('calls', '', stack);
    else if (held > this.limits.memoryBytes) this.#fail('memory', '', stack);
    if (this.#mustStop()) return id;
    this.#waiting.set(id, args.length);
    this.post({ kind: 'call', id, name, args });
    return id;
  }

  #hostFunctions(): QuickJSHandle {
    const { context } = this.engine;
    const host = context.newObject();
    const text = (handle: QuickJSHandle): string => context.getString(handle);
    const isGiven = (handle: QuickJSHandle): boolean => context.typeof(handle) !== 'undefined';
    const offer = (name: string, run: Parameters<typeof context.newFunction>[1]): void =>
      context.setProp(host, name, context.newFunction(name, run));
    offer('call', (name, args, stack) =>
      context.newNumber(this.#call(text(name).slice(0, MAX_NAME_CHARS), text(args), text(stack))),
    );
    offer('log', (line) => {
      if (++this.#logs > this.limits.logs) this.#fail('logs', '', '');
      if (!this.#mustStop()) this.post({ kind: 'log', text: text(line) });
    });
    offer('returned', (json) => {
      this.#returned = { kind: 'returned', json: isGiven(json) ? text(json) : undefined };
    });
    offer('threw', (message, stack, id) =>
      this.#fail('thrown', text(message), text(stack), isGiven(id) ? context.getNumber(id) : undefined),
    );
    return host;
  }
}
