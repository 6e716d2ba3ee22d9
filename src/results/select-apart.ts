import { createRequire } from 'node:module';
import type { ExpressionNode } from '../mapping/expression.js';
import { Refusal } from '../model/errors.js';
import type { Json } from '../model/json.js';

const TIME_LIMIT_MS = 10_000;
const HEAP_MB = 1024;
const MAX_FOUND_BYTES = 128 * 1024 * 1024;
const EXPRESSION_FAILED = 3;

/** Reads the expression's tree and the value, a line each, and writes what it finds. */
const PROGRAM = `
const [tree, value] = require('node:fs').readFileSync(0, 'utf8').split('\\n').map((line) => JSON.parse(line));
try {
  process.stdout.write(JSON.stringify(require(process.argv[1]).TreeInterpreter.search(tree, value)) ?? 'null');
} catch (error) {
  process.stderr.write(String(error.message).slice(0, 300));
  process.exitCode = ${EXPRESSION_FAILED};
}`;

/** The last selection of each owner. The next one waits for it, so that no caller can start many processes. */
const turns = new Map<string, Promise<unknown>>();

async function run(tree: ExpressionNode, json: string, signal: AbortSignal): Promise<Json> {
  const { execFile } = await import('node:child_process');
  signal.throwIfAborted();
  const library = createRequire(import.meta.url).resolve('@jmespath-community/jmespath');
  // The environment holds the server's secrets. Inside Electron, `execPath` is Node only with this variable.
  const options = { env: { ELECTRON_RUN_AS_NODE: '1' }, signal, timeout: TIME_LIMIT_MS, maxBuffer: MAX_FOUND_BYTES };
  return new Promise((resolve, reject) => {
    const args = [`--max-old-space-size=${HEAP_MB}`, '--eval', PROGRAM, library];
    const child = execFile(process.execPath, args, options, (error, found, complaint) => {
      if (!error) resolve(JSON.parse(found));
      else if (error.code === EXPRESSION_FAILED) reject(new Refusal(`select failed: ${complaint}`));
      else reject(new Refusal('select took too much time or memory. Use a simpler expression.'));
    });
    // Writing fails only if the process has ended, which is reported above.
    child.stdin?.on('error', () => {}).end(`${JSON.stringify(tree)}\n${json}`);
  });
}

/**
 * Evaluates a caller's own expression on compact JSON. A few dozen characters of JMESPath can ask for endless time or
 * memory, so it runs in a process of its own, whose end leaves the server unharmed.
 */
export function selectApart(tree: ExpressionNode, json: string, owner: string, signal: AbortSignal): Promise<Json> {
  const found = (turns.get(owner) ?? Promise.resolve()).then(() => run(tree, json, signal));
  const turn: Promise<unknown> = found.catch(() => {}).then(() => turns.get(owner) === turn && turns.delete(owner));
  turns.set(owner, turn);
  return found;
}
