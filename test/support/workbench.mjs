import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { CLI } from './cli.mjs';

/** Runs a command for one test, and gives its output up to the line for which `isWhole` holds. */
async function start(args, { cwd, env }, isWhole) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...process.env, ...env } });
  const exited = once(child, 'close').then(([code]) => code);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  let [stdout, stderr] = ['', ''];
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  for await (const line of createInterface({ input: child.stdout })) {
    stdout += line;
    if (isWhole(line)) return { child, exited, stdout };
  }
  throw new Error(`${args[0]} ended with ${await exited}: ${stderr}`);
}

/** `rpc2mcp workbench` for one test. `url` is the address that it printed. */
export async function startWorkbench(args, options) {
  const { stdout: url, ...rest } = await start(['workbench', ...args], options, () => true);
  return { url, ...rest };
}

/** The demo's services for one test. Gives the variables that its config reads. */
export async function startDemoServices() {
  const { stdout } = await start(['demo', '--services'], {}, (line) => line === '}');
  return JSON.parse(stdout).mcpServers.demo.env;
}
