import { createHash, randomUUID } from 'node:crypto';
import { chmod, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { type ExactShelf, parseStored, type StoredValue, StoreError, toBuffer } from './store.js';

const FORMAT_VERSION = 1;
const FILE_NAME = /^[0-9a-f]{64}\.json$/;
/** A change takes milliseconds, so a guard of this age was left by a process that died. */
const ABANDONED_GUARD_MS = 10_000;
const GUARD_RETRY_MS = 5;
const SWEEP_MS = 3_600_000;

/** `undefined` if the file is absent or its value has expired. */
async function readValue(file: string): Promise<Buffer | undefined> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  });
  if (text === undefined) return undefined;
  const record = parseStored(text);
  if (isObject(record) && typeof record.version === 'number' && record.version > FORMAT_VERSION)
    throw new StoreError('a newer rpc2mcp wrote this file', { place: file, remedy: 'Upgrade, or delete the file.' });
  if (!isObject(record) || typeof record.value !== 'string')
    throw new StoreError('this file is damaged', { place: file, remedy: 'Delete it, and sign in again.' });
  const hasExpired = typeof record.expiresAt === 'number' && record.expiresAt <= Date.now();
  return hasExpired ? undefined : Buffer.from(record.value, 'base64');
}

/** A reader sees the old file or the new one, never a part. */
async function writeValue(file: string, value: StoredValue, lifetimeMs: number): Promise<void> {
  const expiresAt = Number.isFinite(lifetimeMs) ? Date.now() + lifetimeMs : null;
  const record = { version: FORMAT_VERSION, expiresAt, value: toBuffer(value).toString('base64') };
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, `${JSON.stringify(record)}\n`, { mode: 0o600, flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Runs `change` while no other process changes the file. The guard is a folder, which only one of them can create. */
async function guarded<T>(file: string, change: () => Promise<T>): Promise<T> {
  const guard = `${file}.guard`;
  for (;;) {
    try {
      await mkdir(guard, { mode: 0o700 });
      break;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    const held = await stat(guard).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED_GUARD_MS)
      await rm(guard, { recursive: true, force: true });
    else await sleep(GUARD_RETRY_MS);
  }
  try {
    return await change();
  } finally {
    await rm(guard, { recursive: true, force: true });
  }
}

/** A shelf in a folder that only its owner can read. Each value has a file, so that no write can undo another's. */
export class FileShelf implements ExactShelf {
  #sweptAt = 0;

  constructor(private readonly folder: string) {}

  get(key: string): Promise<Buffer | undefined> {
    return this.#explained(() => readValue(this.#fileOf(key)));
  }

  set(key: string, value: StoredValue, lifetimeMs: number): Promise<void> {
    return this.#change(key, (file) => writeValue(file, value, lifetimeMs));
  }

  add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    return this.#change(key, async (file) => {
      if (await readValue(file)) return false;
      await writeValue(file, value, lifetimeMs);
      return true;
    });
  }

  replace(key: string, expected: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    return this.#change(key, async (file) => {
      if ((await readValue(file))?.toString() !== expected) return false;
      await writeValue(file, value, lifetimeMs);
      return true;
    });
  }

  delete(key: string, onlyIf?: string): Promise<void> {
    return this.#change(key, async (file) => {
      if (onlyIf === undefined || (await readValue(file))?.toString() === onlyIf) await rm(file, { force: true });
    });
  }

  #fileOf(key: string): string {
    return join(this.folder, `${createHash('sha256').update(key).digest('hex')}.json`);
  }

  #change<T>(key: string, change: (file: string) => Promise<T>): Promise<T> {
    const file = this.#fileOf(key);
    return this.#explained(async () => {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await chmod(this.folder, 0o700);
      await this.#sweep();
      return guarded(file, () => change(file));
    });
  }

  /** Now and then, removes the files of expired values. A file that cannot be read is reported when it is asked for. */
  async #sweep(): Promise<void> {
    if (Date.now() - this.#sweptAt < SWEEP_MS) return;
    this.#sweptAt = Date.now();
    const hasExpired = async (file: string): Promise<boolean> => !(await readValue(file).catch(() => true));
    for (const name of await readdir(this.folder)) {
      const file = join(this.folder, name);
      if (!FILE_NAME.test(name) || !(await hasExpired(file))) continue;
      await guarded(file, async () => {
        if (await hasExpired(file)) await rm(file, { force: true });
      });
    }
  }

  async #explained<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof StoreError) throw error;
      throw new StoreError(`sign-ins cannot be kept in this folder (${messageOf(error)})`, {
        place: this.folder,
        remedy: 'Set XDG_STATE_HOME to a folder that you can write to, or set server.store.',
        cause: error,
      });
    }
  }
}
