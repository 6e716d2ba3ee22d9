import { dirname, join } from 'node:path';
import type { Guard } from '../../app/project.js';
import { DIFF_OUTPUTS, diffSummary } from '../../commands/lock/diff-output.js';
import { lockGuard } from '../../commands/lock/guard.js';
import { diffLocks, diffProject, lockProject, readLock, writeLock } from '../../commands/lock/index.js';
import { counted } from '../../commands/wording.js';
import { print, printJson, showingProgress } from '../output.js';
import { type ProjectFlags, withProject } from '../project-flags.js';

type LockFileFlags = ProjectFlags & { lock?: string };
export type LockFlags = LockFileFlags & { format: 'text' | 'json'; force?: boolean };
export type DiffFlags = LockFileFlags & { format: keyof typeof DIFF_OUTPUTS };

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

export async function diff(flags: DiffFlags): Promise<void> {
  const locked = await readLock(lockPath(flags));
  const changes = await withProject(flags, { needsSecrets: false }, (project) =>
    showingProgress('comparing', (onProgress) => diffProject(project, locked, { ...flags, onProgress })),
  );
  print(DIFF_OUTPUTS[flags.format](changes));
  process.exitCode = changes.some(({ breaking }) => breaking) ? 1 : 0;
}
