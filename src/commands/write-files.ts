import { randomBytes } from 'node:crypto';
import { chmod, lstat, mkdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { messageOf, SetupError } from '../model/errors.js';

interface Staged {
  path: string;
  /** Where the content ends up: behind a symbolic link, the file that it points at. */
  destination: string;
  temporary: string;
}

async function planFor(path: string, force: boolean): Promise<Staged> {
  const existing = await lstat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw new SetupError('is a folder', { place: path, remedy: 'Name a file.' });
  if (existing && !force)
    throw new SetupError('already exists', { place: path, remedy: 'Pass --force to replace it, or write elsewhere.' });
  const destination = await realpath(path).catch(() => path);
  const isFile = (await stat(destination).catch(() => undefined))?.isFile() ?? true;
  if (!isFile) throw new SetupError('is not a regular file', { place: path, remedy: 'Name a file.' });
  const temporary = join(dirname(destination), `.${basename(destination)}.${randomBytes(4).toString('hex')}.tmp`);
  return { path, destination, temporary };
}

async function stage({ destination, temporary }: Staged, content: string | Uint8Array): Promise<void> {
  await mkdir(dirname(destination), { recursive: true });
  await writeFile(temporary, content, { flag: 'wx', flush: true });
  const old = await stat(destination).catch(() => undefined);
  if (old) await chmod(temporary, old.mode);
}

/**
 * Writes files, by path, so that a reader sees each either whole or as it was. Every path is checked and every content
 * is on disk before the first file appears. Without `force`, an existing file is an error.
 */
export async function writeFiles(
  files: Readonly<Record<string, string | Uint8Array>>,
  { force = false } = {},
): Promise<void> {
  const plans: Staged[] = [];
  for (const path of Object.keys(files)) plans.push(await planFor(path, force));
  let current = '';
  try {
    for (const plan of plans) {
      current = plan.path;
      await stage(plan, files[plan.path] ?? '');
    }
    for (const { path, temporary, destination } of plans) {
      current = path;
      await rename(temporary, destination);
    }
  } catch (error) {
    await Promise.allSettled(plans.map(({ temporary }) => rm(temporary, { force: true })));
    throw new SetupError(`cannot be written (${messageOf(error).replace(/,.*/, '')})`, {
      place: current,
      remedy: 'Check the path and its permissions.',
    });
  }
}
