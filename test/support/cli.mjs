import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = resolve(ROOT, process.env.RPC2MCP_DIST ?? 'dist', 'cli.js');

/** A folder of files that lasts for one test. A value that is no string or buffer is written as JSON. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** Runs the built CLI to its end. */
export async function runCli(args, { cwd, env } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

/** The official client, connected to `rpc2mcp serve` on stdio for one test. `prepare` may add request handlers. */
export async function serveStdio(args, { cwd, env, clientOptions, prepare } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'serve', ...args],
    cwd,
    env: { ...process.env, ...env },
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const client = new Client({ name: 'test', version: '1' }, clientOptions);
  prepare?.(client);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return Object.assign(client, { stderr: () => stderr, pid: transport.pid });
}

/** A listing without `read_result`, which ends every one. */
export const withoutReader = (tools) => tools.filter(({ name }) => name !== 'read_result');

/** What a client is offered beside `read_result`. */
export const toolsOf = async (client) => withoutReader((await client.listTools()).tools);

/** The JSON of a successful result's first block. */
export function resultJson(result) {
  if (result.isError) throw new Error(`the tool failed: ${result.content[0].text}`);
  return JSON.parse(result.content[0].text);
}
