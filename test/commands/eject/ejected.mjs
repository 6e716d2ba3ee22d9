import { execFile } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { CLI, ROOT, runCli } from '../../support/cli.mjs';

export const PACKAGE = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** What the compiler prints, which is nothing when all is well. */
export function tsc(cwd, ...args) {
  return new Promise((resolve) => {
    const options = { cwd, maxBuffer: 2 ** 26 };
    execFile(join(ROOT, 'node_modules/.bin/tsc'), args, options, (error, said) =>
      resolve(said || error?.message || ''),
    );
  });
}

/** The package's type declarations, by path. They are held in memory, since several test files share this module. */
async function emitTypes() {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-types-'));
  try {
    expect(await tsc(ROOT, '-p', 'tsconfig.build.json', '--outDir', folder, '--noCheck')).toBe('');
    const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
    return paths.map((path) => [path, readFileSync(join(folder, path))]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
let emitting;

/** Gives a folder the `node_modules` that installing this package and some others would, without a registry. */
export async function install(folder, others) {
  emitting ??= emitTypes();
  const own = join(folder, 'node_modules/rpc2mcp');
  cpSync(join(ROOT, 'package.json'), join(own, 'package.json'));
  for (const [path, content] of await emitting) {
    mkdirSync(dirname(join(own, 'dist/types', path)), { recursive: true });
    writeFileSync(join(own, 'dist/types', path), content);
  }
  for (const entry of ['index.js', 'runtime.js']) symlinkSync(join(dirname(CLI), entry), join(own, 'dist', entry));
  for (const name of new Set([...Object.keys(PACKAGE.dependencies), ...others])) {
    mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
  }
}

/** Ejects into `cwd`/out, installs what the project asks for, and compiles it without an error. */
export async function ejectAndBuild(args, { cwd, env }) {
  const { code, stdout, stderr } = await runCli(['eject', '--out', 'out', '--json', ...args], { cwd, env });
  expect(code, stderr).toBe(0);
  const folder = join(cwd, 'out');
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const { dependencies, devDependencies } = JSON.parse(read('package.json'));
  await install(
    folder,
    Object.keys({ ...dependencies, ...devDependencies }).filter((name) => name !== 'rpc2mcp'),
  );
  expect(await tsc(folder, '--noUnusedLocals', '--noUnusedParameters')).toBe('');
  return { ...JSON.parse(stdout), folder, read };
}

/** The official client, connected to an ejected server for one test. */
export async function startEjected(folder, { env, clientOptions, prepare } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [join(folder, 'dist/server.js')],
    cwd: tmpdir(),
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
  await client.connect(transport).catch((error) => Promise.reject(new Error(`${error.message}: ${stderr}`)));
  return Object.assign(client, { stderr: () => stderr });
}

/** Options for a client that answers every question alike, and notes each in `asked`. */
export const answering = (action, asked = [], clientOptions = {}) => ({
  clientOptions: { capabilities: { elicitation: {} }, ...clientOptions },
  prepare: (client) =>
    client.setRequestHandler('elicitation/create', ({ params }) => {
      asked.push(params.message);
      return { action, ...(action === 'accept' && { content: { confirm: true } }) };
    }),
});

const sortedPairs = (text) => text.split('&').toSorted((a, b) => a.split('=')[0].localeCompare(b.split('=')[0]));

function comparableBody(type, text) {
  const boundary = /boundary=(.+)/.exec(type)?.[1];
  if (boundary) return text.split(`--${boundary}`).sort();
  if (type.includes('urlencoded')) return sortedPairs(text);
  // Long numbers are marked, so that every digit and the lack of quotes are compared.
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|-?\d{16,}(?![.\de])/g, (token) =>
    token[0] === '"' ? token : `"#${token}"`,
  );
  return type.includes('json') && text ? JSON.parse(marked) : text;
}

/** A recorded HTTP request without what may differ: the order of keys, and a multipart boundary. */
export function comparable({ method, url, headers: { 'content-type': type = '', ...headers }, text }) {
  const [path, query = ''] = url.split('?');
  return {
    method,
    path,
    query: sortedPairs(query),
    type: type.split(';')[0],
    headers,
    body: comparableBody(type, text),
  };
}

/** Makes one call through each client, and gives the result and what `log` gained, for each. */
export async function callEach(clients, log, name, args, view = comparable) {
  const outcomes = [];
  for (const client of clients) {
    const before = log.length;
    const { content, isError = false, structuredContent } = await client.callTool({ name, arguments: args });
    outcomes.push({ isError, content, structuredContent, sent: log.slice(before).map(view) });
  }
  return outcomes;
}
