import { createHash } from 'node:crypto';
import { constants, mkdir, open, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isInside } from '../model/folder.js';
import { type Identity, ownerOf } from '../model/identity.js';

// The folder of `server.files`. Every caller may name what the operator puts there, and only its own saved results.

const SAVED = 'rpc2mcp-results';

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

/** Gives the file's path, and its name for `file:`. The file appears whole or not at all. */
export async function saveFile(
  folder: string,
  identity: Identity,
  { handle, fileName, bytes }: { handle: string; fileName: string; bytes: Uint8Array },
): Promise<{ path: string; name: string }> {
  const name = join(ownFolder(identity), handle, fileName);
  const path = join(folder, name);
  const draft = join(dirname(path), '.partial');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, bytes, { mode: 0o600 });
    await rename(draft, path);
  } catch (error) {
    await rm(dirname(path), { recursive: true, force: true });
    throw error;
  }
  return { path, name: name.replaceAll(sep, '/') };
}
