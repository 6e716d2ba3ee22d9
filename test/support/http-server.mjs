import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { onTestFinished } from 'vitest';
import { CLI } from './cli.mjs';

/** Client options that pin the newest revision. Without them the official client shakes hands as in 2025. */
export const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } };

/** The JSON lines of a log, without one that is still being written. */
export const logLines = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));

/** `rpc2mcp serve --http` on a free loopback port, for one test. `url` is its origin. */
export async function serveHttp(args = [], { cwd, env, address = '0' } = {}) {
  const child = spawn(process.execPath, [CLI, 'serve', '--http', address, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'close').then(([code]) => code);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  let stderr = '';
  const url = await new Promise((resolve, reject) => {
    child.stderr.setEncoding('utf8').on('data', (chunk) => {
      stderr += chunk;
      const origin = stderr.length < 100_000 && /"urls":\["(http:\/\/[^/]+)\//.exec(stderr)?.[1];
      if (origin) resolve(origin);
    });
    exited.then((code) => reject(new Error(`the server ended with ${code}: ${stderr}`)));
  });
  return { url, child, exited, stderr: () => stderr, logs: () => logLines(stderr) };
}

/** The official client, connected by Streamable HTTP for one test. `prepare` may add handlers. */
export async function connectHttp(url, { modern = false, token, headers, clientOptions, prepare } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { ...(modern && MODERN), ...clientOptions });
  const requestInit = { headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers } };
  prepare?.(client);
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return client;
}

/** Posts one JSON-RPC body, or raw text, as a client of 2025 does. */
export function post(url, body, { headers, signal } = {}) {
  return fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
    signal,
  });
}

/** Posts one request of revision 2026-07-28, with the envelope and headers that it needs. */
export function postModern(url, method, params = {}, { capabilities = {}, headers, signal } = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': capabilities,
    ...params._meta,
  };
  const named = params.name ? { 'mcp-name': params.name } : {};
  return post(
    url,
    { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } },
    { headers: { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, ...named, ...headers }, signal },
  );
}

/** Every message of a response, whether it is JSON or an event stream. */
export async function messagesOf(response) {
  const text = await response.text();
  if (response.headers.get('content-type') !== 'text/event-stream') return [JSON.parse(text)];
  return [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));
}
