import { type ChildProcess, fork } from 'node:child_process';
import type { ExpressionNode } from '../../mapping/expression.js';
import { packageFile } from '../../model/package-file.js';
import type { Selection } from './evaluate.js';

const TIME_LIMIT_MS = 10_000;
const HEAP_MB = 1024;
/** A process that has read a large value holds on to its memory, so it does not wait long for the next one. */
const IDLE_MS = 30_000;
const TOO_MUCH: Selection = { failure: 'it took too much time or memory. Use a simpler expression' };

/** The last selection of each owner. The next one waits for it, so that no caller can start many processes. */
const turns = new Map<string, Promise<unknown>>();
let idle: { child: ChildProcess; timer: NodeJS.Timeout } | undefined;

function takeChild(): ChildProcess {
  const waiting = idle;
  idle = undefined;
  clearTimeout(waiting?.timer);
  if (waiting?.child.connected) return waiting.child;
  const child = fork(packageFile('dist', 'select-child.js'), {
    execArgv: [`--max-old-space-size=${HEAP_MB}`],
    // The environment holds the server's secrets. Inside Electron, `execPath` is Node only with this variable.
    env: { ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
  });
  // While it works, the timer of its limit keeps this process alive.
  child.unref();
  child.channel?.unref();
  return child.on('error', () => {});
}

function putBack(child: ChildProcess): void {
  if (idle) child.kill('SIGKILL');
  else idle = { child, timer: setTimeout(() => child.kill('SIGKILL'), IDLE_MS).unref() };
}

function run(tree: ExpressionNode, json: string, signal: AbortSignal): Promise<Selection> {
  signal.throwIfAborted();
  const child = takeChild();
  return new Promise((resolve, reject) => {
    const stop = (): void => end(undefined);
    const timer = setTimeout(stop, TIME_LIMIT_MS);
    function end(answer: unknown): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', stop);
      process.off('exit', stop);
      child.off('message', end).off('exit', stop).off('error', stop);
      if (typeof answer === 'string') putBack(child);
      else child.kill('SIGKILL');
      if (signal.aborted) reject(signal.reason);
      else resolve(typeof answer === 'string' ? JSON.parse(answer) : TOO_MUCH);
    }
    signal.addEventListener('abort', stop);
    process.on('exit', stop);
    child.on('message', end).on('exit', stop).on('error', stop).send({ tree, json });
  });
}

/** Evaluates an expression on compact JSON in another process, whose end leaves the server unharmed. */
export function selectApart(
  tree: ExpressionNode,
  json: string,
  owner: string,
  signal: AbortSignal,
): Promise<Selection> {
  const found = (turns.get(owner) ?? Promise.resolve()).then(() => run(tree, json, signal));
  const turn: Promise<unknown> = found.catch(() => {}).then(() => turns.get(owner) === turn && turns.delete(owner));
  turns.set(owner, turn);
  return found;
}
