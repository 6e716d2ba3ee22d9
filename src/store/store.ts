import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Rpc2McpError } from '../model/errors.js';

/** Text is stored as UTF-8. Bytes may be kept without a copy, so they must not change afterwards. */
export type StoredValue = string | Uint8Array;

/**
 * Values by key. Each is gone after its lifetime, which may be `Infinity`. Every method is atomic for all processes that
 * share the shelf, and throws `StoreError` when the store cannot be used. A key must say whose value it is.
 */
export interface Shelf {
  /** `toString()` gives a text back. The buffer may be the stored one, so it must not be changed. */
  get(key: string): Promise<Buffer | undefined>;
  /** On a shelf with a limit, the value counts toward the share of `owner`. */
  set(key: string, value: StoredValue, lifetimeMs: number, owner?: string): Promise<void>;
  /** Sets a key only if it is absent. Of several who try at once, exactly one gets `true`. */
  add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean>;
  /** With `onlyIf`, a value other than that text stays. */
  delete(key: string, onlyIf?: string): Promise<void>;
}

/** A shelf without a limit, where a value can also be changed safely. */
export interface ExactShelf extends Shelf {
  /** Sets a key only if it holds the text `expected`. Of several who try at once, at most one gets `true`. */
  replace(key: string, expected: string, value: StoredValue, lifetimeMs: number): Promise<boolean>;
}

export interface Store {
  /** Small values that last for their whole lifetime: open confirmations, the records of runs. */
  readonly claims: ExactShelf;
  /** Large values. To stay under a total size, the owner who has the most loses its oldest early. */
  readonly results: Shelf;
  /** Like `results`, with room of its own, so that no read costs a run its state or its outcome. */
  readonly runs: Shelf;
  /** Values that outlast the process and that other processes see: sign-ins, and the locks around their renewal. */
  readonly durable: ExactShelf;
  /** As lasting, for the marks of what callers were shown. They are many, and losing them costs no sign-in. */
  readonly shown: Shelf;
  /** Whether other replicas see all of it, and it outlasts this process. */
  readonly isShared: boolean;
  /** Changes when the store restarts. It may then be back with older values, such as a claim that looks unused. */
  epoch(): Promise<string>;
  /** Waits for the work under this process's locks first. */
  close(): Promise<void>;
}

export class StoreError extends Rpc2McpError {
  override name = 'StoreError';
  override readonly code = 'STORE';
}

/** A value does not fit within the limit of its shelf. */
export class NoRoomError extends StoreError {
  override name = 'NoRoomError';
}

export function noRoomLeft(): NoRoomError {
  return new NoRoomError("There is no room to keep it beside other callers' results", {
    remedy: 'The operator can raise server.limits.results.',
  });
}

/** What a key and its bookkeeping count toward the size limit, so that tiny results cannot pile up without end. */
const ENTRY_OVERHEAD_BYTES = 256;

/** The room that a value takes on the shelf of results. Throws if it could never fit. */
export function roomFor(value: StoredValue, limitBytes: number): number {
  const bytes = Buffer.byteLength(value);
  if (bytes + ENTRY_OVERHEAD_BYTES > limitBytes)
    throw new NoRoomError(`A result of ${bytes} bytes is too large to keep: all together may take ${limitBytes}`, {
      remedy: 'The operator can raise server.limits.results.',
    });
  return bytes + ENTRY_OVERHEAD_BYTES;
}

/** Shares the memory of bytes. */
export function toBuffer(value: StoredValue): Buffer {
  return typeof value === 'string' ? Buffer.from(value) : Buffer.from(value.buffer, value.byteOffset, value.byteLength);
}

/** Gives `undefined` for text that is not JSON. The parser's own message would quote it, and it may hold a secret. */
export function parseStored(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const LOCK_RETRY_MS = 25;

export interface LockOptions {
  /** After this long the lock is free again, in case its holder has died. Make it longer than the work can take. */
  lifetimeMs: number;
  /** Ends the wait for the lock. */
  signal?: AbortSignal | undefined;
}

const workUnderLocks = new WeakMap<Shelf, Set<Promise<unknown>>>();

/** Resolves once this process holds no lock. A token refresh that is cut short would lose its sign-in. */
export async function locksReleased(shelf: Shelf): Promise<void> {
  await Promise.allSettled(workUnderLocks.get(shelf) ?? []);
}

/** Runs `work` while nobody else who shares the shelf holds the lock of this key. */
export async function withLock<T>(shelf: Shelf, key: string, options: LockOptions, work: () => Promise<T>): Promise<T> {
  const lock = `lock:${key}`;
  const holder = randomUUID();
  const underWay = workUnderLocks.get(shelf) ?? new Set();
  workUnderLocks.set(shelf, underWay);
  const tryOnce = async (): Promise<{ result: T } | undefined> => {
    if (!(await shelf.add(lock, holder, options.lifetimeMs))) return undefined;
    try {
      return { result: await work() };
    } finally {
      // A lock that cannot be released expires, so that is no reason to lose the outcome of the work.
      await shelf.delete(lock, holder).catch(() => {});
    }
  };
  for (; ; await sleep(LOCK_RETRY_MS, undefined, { signal: options.signal })) {
    const tried = tryOnce();
    underWay.add(tried);
    const done = await tried.finally(() => underWay.delete(tried));
    if (done) return done.result;
  }
}
