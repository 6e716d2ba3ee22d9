import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { type Identity, ownerOf } from '../model/identity.js';
import { PLACEHOLDERS } from '../privacy/marks.js';
import { StoredRecord } from '../store/record.js';
import type { Store, StoredValue } from '../store/store.js';

/** What becomes of results and files that are too large for a message. */
export interface Keeping {
  /** 0 keeps nothing. */
  lifetimeMs: number;
  /** The absolute path of `server.files`. */
  folder: string | undefined;
  /** What the `file:` and `result:` arguments of one call may hold together. */
  argumentBytes: number;
  /** What the files that are saved in `folder` may take together. */
  savedBytes: number;
}

export const DEFAULT_KEEPING: Keeping = {
  lifetimeMs: 600_000,
  folder: undefined,
  argumentBytes: 128 * 1024 * 1024,
  savedBytes: 4 * 1024 ** 3,
};

const FACTS_FORM = z.object({
  kind: z.enum(['json', 'text', 'binary']),
  mediaType: z.string(),
  /** The limit of the tool that gave it, which reading on keeps to. */
  maxChars: z.number(),
  fileName: z.string().optional(),
  /** A file is kept as it came. These rules apply when it is read as text. */
  redact: z.array(z.string()).readonly().optional(),
  /** The placeholders in it that are surely ours, since a select may build a new text around one. */
  placeholders: z.array(z.enum(PLACEHOLDERS)).optional(),
});
const FACTS = new StoredRecord('results', FACTS_FORM);

export type KeptFacts = z.infer<typeof FACTS_FORM>;

export interface KeptResult extends KeptFacts {
  bytes: Buffer;
}

type Holder = { store: Store; identity: Identity };

export const READ_RESULT = 'read_result';
export const DOWNLOADS_PATH = '/results';

/** The number is the version of how a result is stored. */
const PREFIX = 'kept:1';
const keyOf = (identity: Identity, handle: string): string => `${PREFIX}:${handle}:${ownerOf(identity)}`;
const factsKey = (key: string): string => `facts:${key}`;
const downloadKey = (handle: string): string => `download:${PREFIX}:${handle}`;

/** Too long to be guessed, since callers without a token share one owner, and a download's URL holds nothing else. */
export const newHandle = (): string => `r${randomBytes(16).toString('hex')}`;

/** The handle in any kind of link to a kept file: the file's name follows it. */
export const handleInLink = (uri: string): string | undefined => /\/(r[0-9a-f]{32})\/[^/]*$/.exec(uri)?.[1];

/** The content has a key of its own, so that a large file is stored without a copy. Throws a `StoreError`. */
export async function keepResult(
  { store, identity }: Holder,
  handle: string,
  content: StoredValue,
  facts: KeptFacts,
  lifetimeMs: number,
): Promise<void> {
  const key = keyOf(identity, handle);
  await store.results.set(key, content, lifetimeMs, ownerOf(identity));
  await FACTS.set(store, factsKey(key), facts, lifetimeMs, ownerOf(identity));
}

async function resultAt(store: Store, key: string): Promise<KeptResult | undefined> {
  const facts = await FACTS.get(store, factsKey(key));
  const bytes = facts && (await store.results.get(key));
  return facts && bytes && { ...facts, bytes };
}

/** Another caller's result looks like one that has expired. */
export function findResult({ store, identity }: Holder, handle: string): Promise<KeptResult | undefined> {
  return resultAt(store, keyOf(identity, handle.trim()));
}

/** Opens a kept result to whoever has its handle, as a browser has no token to show. */
export function allowDownload({ store, identity }: Holder, handle: string, lifetimeMs: number): Promise<void> {
  return store.results.set(downloadKey(handle), keyOf(identity, handle), lifetimeMs, ownerOf(identity));
}

export async function findDownload(store: Store, handle: string): Promise<KeptResult | undefined> {
  const key = await store.results.get(downloadKey(handle));
  return key && resultAt(store, key.toString());
}
