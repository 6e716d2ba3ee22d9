import { createHash } from 'node:crypto';
import {
  constants,
  lstat,
  mkdir,
  open,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  rmdir,
  writeFile,
} from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isInside } from '../model/folder.js';
import { type Identity, ownerOf } from '../model/identity.js';
import { type Share, toDrop } from '../store/shares.js';
import { NoRoomError } from '../store/store.js';

// The folder of `server.files`. Every caller may name what the operator puts there, and only its own saved results.

const SAVED = 'rpc2mcp-results';
/** Lies beside each saved file, whose own name never starts with a dot. */
const STAMP = '.saved';

const ownFolder = (identity: Identity): string =>
  join(SAVED, createHash('sha256').update(ownerOf(identity)).digest('hex').slice(0, 24));

/** The path without symbolic links, or `undefined` if it leads out of the folder or to another caller's results. */
async function permittedPath(folder: string, name: string, identity: Identity): Promise<string | undefined> {
  const root = await realpath(folder);
  const wanted = name.startsWith('///') ? fileURLToPath(`file:${name}`) : resolve(folder, name);
  // Judged by its spelling first, so that a name outside the folder is never looked up.
  if (!isInside(folder, wanted) && !isInside(root, wanted)) return undefined;
  const path = await realpath(wanted);
  const saved = await realpath(join(root, SAVED)).catch(() => join(root, SAVED));
  const allowed = isInside(saved, path) ? join(saved, basename(ownFolder(identity))) : root;
  return isInside(allowed, path) ? path : undefined;
}

/** A file that is absent and one that is out of bounds look alike, so that a caller learns nothing of the latter. */
export async function readNamedFile(
  folder: string,
  name: string,
  identity: Identity,
  maxBytes: number,
): Promise<Buffer | 'absent' | 'too large'> {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const file = await permittedPath(folder, name, identity)
    .then((path) => (path ? open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK) : undefined))
    .catch(() => undefined);
  if (!file) return 'absent';
  try {
    const facts = await file.stat();
    if (!facts.isFile()) return 'absent';
    return facts.size > maxBytes ? 'too large' : await file.readFile();
  } finally {
    await file.close();
  }
}

/** The paths of the folders in `parent` whose names are of our making. Links are not followed. */
async function foldersIn(parent: string, pattern: RegExp): Promise<string[]> {
  const entries = await readdir(parent, { withFileTypes: true }).catch(() => []);
  return entries.filter((each) => each.isDirectory() && pattern.test(each.name)).map(({ name }) => join(parent, name));
}

/** Tells a file as we saved it from one that somebody has changed or put there. */
async function stampOf(path: string): Promise<{ stamp: string; size: number; at: number }> {
  const { size, mtimeMs } = await lstat(path);
  return { stamp: `${basename(path)}\n${size} ${mtimeMs}\n`, size, at: mtimeMs };
}

/** The file in `directory` that is still as we saved it. Another replica may remove it meanwhile. */
async function untouchedIn(directory: string): Promise<{ path: string; size: number; at: number } | undefined> {
  const noted = await readFile(join(directory, STAMP), 'utf8');
  const path = join(directory, basename(noted.split('\n')[0] ?? ''));
  const { stamp, size, at } = await stampOf(path);
  return stamp === noted ? { path, size, at } : undefined;
}

/** What one caller has saved. Any other file is the user's, and is neither counted nor removed. */
async function shareIn(own: string): Promise<Share<string>> {
  const found: { path: string; size: number; at: number }[] = [];
  for (const directory of await foldersIn(own, /^r[0-9a-f]{32}$/)) {
    const file = await untouchedIn(directory).catch(() => undefined);
    if (file) found.push(file);
  }
  const sizes = new Map(found.sort((a, b) => a.at - b.at).map(({ path, size }) => [path, size]));
  return { sizes, bytes: found.reduce((sum, { size }) => sum + size, 0) };
}

async function remove(path: string): Promise<void> {
  const directory = dirname(path);
  for (const each of [path, join(directory, STAMP)]) await rm(each, { force: true });
  // This fails where the user has put something else there, which then stays.
  await rmdir(directory).catch(() => {});
}

async function makeRoom(folder: string, identity: Identity, bytes: number, limit: number): Promise<void> {
  const shares = new Map<string, Share<string>>();
  for (const own of await foldersIn(join(folder, SAVED), /^[0-9a-f]{24}$/)) shares.set(own, await shareIn(own));
  const dropped = toDrop(shares, { owner: join(folder, ownFolder(identity)), bytes }, limit);
  if (!dropped) throw new NoRoomError('there is no room within server.limits.saved');
  for (const path of dropped) await remove(path);
}

type SaveFile = (
  keeping: { folder: string; savedBytes: number },
  identity: Identity,
  file: { handle: string; fileName: string; bytes: Uint8Array },
) => Promise<{ path: string; name: string }>;

/** Files are saved one at a time, so that each counts those before it. */
let lastSave: Promise<unknown> = Promise.resolve();

/** Gives the file's path, and its name for `file:`. The file appears whole or not at all. */
export const saveFile: SaveFile = (...given) => {
  const saved = lastSave.then(() => saveNow(...given));
  lastSave = saved.catch(() => {});
  return saved;
};

const saveNow: SaveFile = async ({ folder, savedBytes }, identity, { handle, fileName, bytes }) => {
  await makeRoom(folder, identity, bytes.length, savedBytes);
  const name = join(ownFolder(identity), handle, fileName);
  const path = join(folder, name);
  const draft = join(dirname(path), '.partial');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, bytes, { mode: 0o600 });
    await rename(draft, path);
    await writeFile(join(dirname(path), STAMP), (await stampOf(path)).stamp, { mode: 0o600 });
  } catch (error) {
    await rm(dirname(path), { recursive: true, force: true });
    throw error;
  }
  return { path, name: name.replaceAll(sep, '/') };
};
