import { dirname, join } from 'node:path';
import type { Guard } from '../../app/project.js';
import { changeToString, DIFF_OUTPUTS, diffSummary } from '../../commands/lock/diff-output.js';
import type { Lock } from '../../commands/lock/format.js';
import { lockGuard } from '../../commands/lock/guard.js';
import { diffLocks, diffProject, lockProject, readLock, writeLock } from '../../commands/lock/index.js';
import { counted } from '../../commands/wording.js';
import { SetupError } from '../../model/errors.js';
import { print, printable, printJson, showingProgress } from '../output.js';
import { type ProjectFlags, secrets, withProject } from '../project-flags.js';

type LockFileFlags = ProjectFlags & { lock?: string };
export type LockFlags = LockFileFlags & { format: 'text' | 'json'; force?: boolean };
export type DiffFlags = LockFileFlags & { format: keyof typeof DIFF_OUTPUTS | 'mapping'; service?: string };

function lockPath({ lock, config = '' }: LockFileFlags): string {
  return lock ?? join(dirname(config), 'rpc2mcp.lock.json');
}

export function guardFor(flags: LockFileFlags): Promise<Guard> {
  return lockGuard(lockPath(flags), flags);
}

export async function lock(flags: LockFlags): Promise<void> {
  const file = lockPath(flags);
  const { tools, changes } = await withProject(flags, { needsSecrets: false }, async (project) => {
    const locked = await showingProgress('locking', (onProgress) => lockProject(project, { ...flags, onProgress }));
    const previous = await writeLock(file, locked, flags);
    return {
      tools: Object.keys(locked.tools).length,
      changes: previous && diffLocks(previous, locked),
    };
  });
  if (flags.format === 'json') printJson({ file, tools, changes });
  else print(`Locked ${counted(tools, 'tool')} in ${file}.${changes ? ` ${diffSummary(changes)}` : ''}`);
}

async function printMapping(flags: DiffFlags, locked: Lock): Promise<void> {
  const { DESPITE_STALE_MAPPINGS, restoreMapping } = await import('../../commands/lock/restore/index.js');
  const { text, remaining, fault } = await withProject(
    flags,
    { needsSecrets: false, ...DESPITE_STALE_MAPPINGS },
    (project) => restoreMapping(project, locked, flags),
  );
  // It takes the place of the user's own file, so nothing in it may be masked.
  process.stdout.write(text);
  const notes = [
    ...remaining.map((change) => `not restored  ${changeToString(change)}`),
    ...(remaining.length > 0 ? ['Mend these by hand, or accept them with `rpc2mcp lock`.'] : []),
    ...(fault ? [`The printed mapping does not load yet: ${fault.message}`] : []),
  ];
  for (const note of notes) process.stderr.write(`${printable(secrets.mask(note))}\n`);
  process.exitCode = notes.length > 0 ? 1 : 0;
}

export async function diff(flags: DiffFlags): Promise<void> {
  const locked = await readLock(lockPath(flags));
  if (flags.format === 'mapping') return printMapping(flags, locked);
  if (flags.service !== undefined)
    throw new SetupError('--service chooses a mapping to print', { remedy: 'Add --format mapping, or leave it out.' });
  const changes = await withProject(flags, { needsSecrets: false }, (project) =>
    showingProgress('comparing', (onProgress) => diffProject(project, locked, { ...flags, onProgress })),
  );
  print(DIFF_OUTPUTS[flags.format](changes));
  process.exitCode = changes.some(({ breaking }) => breaking) ? 1 : 0;
}
