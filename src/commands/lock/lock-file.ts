import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { messageOf, SetupError } from '../../model/errors.js';
import { isObject, type Json, nestsDeeperThan } from '../../model/json.js';
import { writeFiles } from '../write-files.js';
import { LOCK_VERSION, type Lock, type LockedValue, lockFormat } from './format.js';

/** Far above what recording can write, and far below what would exhaust the stack. */
const MAX_NESTING = 300;
const RESTORE = 'Restore it from version control, or write it anew with `rpc2mcp lock --force`.';

/** Each argument and field is a line of its own, so that a change to one is a change to one line. */
function layOut(value: Json, indent: string): string {
  if (!isObject(value) || Object.keys(value).length === 0) return JSON.stringify(value);
  if (typeof value.type !== 'string') {
    const lines = Object.entries(value).map(
      ([key, member]) => `${indent}  ${JSON.stringify(key)}: ${layOut(member, `${indent}  `)}`,
    );
    return `{\n${lines.join(',\n')}\n${indent}}`;
  }
  const members = Object.entries(value).map(
    ([key, member]) =>
      `${JSON.stringify(key)}: ${['fields', 'items', 'values'].includes(key) ? layOut(member, indent) : JSON.stringify(member)}`,
  );
  return `{ ${members.join(', ')} }`;
}

export function lockToString(lock: Lock): string {
  return `${layOut(lock, '')}\n`;
}

function* referencesIn(values: readonly (LockedValue | undefined)[]): Generator<string> {
  for (const value of values) {
    if (value?.ref !== undefined) yield value.ref;
    if (value) yield* referencesIn([...Object.values(value.fields ?? {}), value.items, value.values]);
  }
}

function parseLock(text: string, place: string): Lock {
  const damaged = (cause: string): SetupError => new SetupError(`is damaged: ${cause}`, { place, remedy: RESTORE });
  let content: unknown;
  try {
    content = JSON.parse(text);
  } catch (error) {
    if (/^<{7} /m.test(text)) throw damaged('it holds merge conflict markers');
    if (text.includes('\0')) throw new SetupError('is not UTF-8 text', { place, remedy: 'Save it as UTF-8.' });
    // The parser's message may go on to quote the file, which need not be ours.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw damaged(`it is not JSON${line} (${messageOf(error).split(/, ["\n.]| in JSON/)[0]})`);
  }
  const version = isObject(content) ? content.rpc2mcpLock : undefined;
  if (version === undefined)
    throw new SetupError('is not an rpc2mcp lock file', {
      place,
      remedy: 'Name another file with --lock, or replace this one with `rpc2mcp lock --force`.',
    });
  if (typeof version === 'number' && version > LOCK_VERSION)
    throw new SetupError(`is a newer lock file (version ${version}); this release reads version ${LOCK_VERSION}`, {
      place,
      remedy: 'Upgrade rpc2mcp, or replace it with `rpc2mcp lock --force`.',
    });
  if (nestsDeeperThan(content, MAX_NESTING)) throw damaged(`it nests more than ${MAX_NESTING} deep`);
  const { data: lock, error } = lockFormat.safeParse(content);
  if (!lock) throw damaged(`${error.issues[0]?.path.join('.') || 'its top level'}: ${error.issues[0]?.message}`);
  const holders = [...Object.values(lock.tools).map((tool) => tool.arguments), ...Object.values(lock.types)];
  for (const name of referencesIn(holders.flatMap((fields) => Object.values(fields))))
    if (!Object.hasOwn(lock.types, name)) throw damaged(`the type ${name} is missing`);
  return lock;
}

/** Throws a `SetupError` for a file that is missing, damaged, newer than this release, or no lock at all. */
export async function readLock(path: string): Promise<Lock> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new SetupError(`cannot be read (${messageOf(error).replace(/,.*/, '')})`, {
      place: path,
      remedy: 'Write it with `rpc2mcp lock`, or name it with --lock.',
    });
  });
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new SetupError('is not UTF-8 text', { place: path, remedy: 'Save it as UTF-8.' });
  }
  return parseLock(text, path);
}

/** Replaces a sound lock file, and any other file only with `force`. Gives the lock that was there. */
export async function writeLock(path: string, lock: Lock, { force = false } = {}): Promise<Lock | undefined> {
  const previous = force || !existsSync(path) ? undefined : await readLock(path);
  await writeFiles({ [path]: lockToString(lock) }, { force: true });
  return previous;
}
