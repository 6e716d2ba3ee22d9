// The entry of a worker thread, built as dist/code-worker.js. It does one run at a time.
import { parentPort } from 'node:worker_threads';
import { newEngine } from './engine.js';
import type { Ending, FromWorker, ToWorker } from './messages.js';
import { Sandbox } from './sandbox.js';

const post = (message: FromWorker): void => parentPort?.postMessage(message);
let sandbox: Sandbox | undefined;

function finish(ending: Ending | undefined): void {
  if (!ending) return;
  sandbox = undefined;
  post(ending);
}

parentPort?.on('message', async (message: ToWorker) => {
  if (message.kind === 'settle') return finish(sandbox?.settle(message));
  sandbox = new Sandbox(await newEngine(message.limits.memoryBytes), message.limits, post);
  post({ kind: 'started' });
  finish(sandbox.start(message.code));
});
