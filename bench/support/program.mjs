import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';

const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/** A Node process of the benchmark's own, measured from outside through Linux's /proc. */
export class Program {
  stderr = '';

  /** With `ipc`, the program can `ask` and be asked. */
  constructor(args, { ipc = false, env, execArgv = [] } = {}) {
    const options = { env: { ...process.env, ...env } };
    this.startedAt = performance.now();
    this.child = ipc
      ? fork(args[0], args.slice(1), { ...options, execArgv, silent: true })
      : spawn(process.execPath, [...execArgv, ...args], options);
    running.add(this.child);
    this.closed = once(this.child, 'close').then(() => running.delete(this.child));
    this.child.stderr.on('data', (chunk) => {
      this.stderr = this.stderr.slice(-4000) + chunk;
    });
  }

  get elapsedMs() {
    return performance.now() - this.startedAt;
  }

  get peakMb() {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'utf8'))[1]) / 1024;
  }

  /** Of all its threads, compiler and collector included. */
  get cpuMs() {
    const tasks = `/proc/${this.child.pid}/task`;
    const nanoseconds = readdirSync(tasks).map((id) => Number.parseInt(readFileSync(`${tasks}/${id}/schedstat`), 10));
    return nanoseconds.reduce((sum, each) => sum + each) / 1e6;
  }

  /** The next message that it sends, after it has been sent `question` if there is one. */
  async ask(question) {
    if (question !== undefined) this.child.send(question);
    const ended = new AbortController();
    const abort = () => ended.abort();
    this.child.once('close', abort);
    try {
      return (await once(this.child, 'message', { signal: ended.signal }))[0];
    } catch {
      throw new Error(`${this.child.spawnargs.join(' ')} ended:\n${this.stderr}`);
    } finally {
      this.child.off('close', abort);
    }
  }

  async stop() {
    this.child.kill('SIGKILL');
    await this.closed;
  }
}

/** Gives `use` something that is stopped afterwards. */
export async function using(started, use) {
  const resource = await started;
  try {
    return await use(resource);
  } finally {
    await resource.stop();
  }
}

/** Starts a server script whose first message is the loopback port that it listens on. */
export async function startServer(script, ...args) {
  const program = new Program([script, ...args], { ipc: true });
  return Object.assign(program, { port: await program.ask() });
}
