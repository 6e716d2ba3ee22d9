import type { Project } from '../../app/project.js';
import { VERSION } from '../../model/version.js';
import { type SurveyOptions, toolsOf } from '../survey.js';
import { diffLocks } from './diff.js';
import { type Change, hasToolsets, type Lock, type LockedTool, type LockScope } from './format.js';
import { recordTools } from './record.js';

export { diffLocks } from './diff.js';
export type { Change, ChangeKind, Lock } from './format.js';
export { readLock, writeLock } from './lock-file.js';

export interface LockFileOptions extends SurveyOptions {
  /** The project was opened with `readOnly`. */
  readOnly?: boolean | undefined;
}

export function scopeOf({ toolset, readOnly }: LockFileOptions): LockScope {
  return { ...(toolset !== undefined && { toolset }), ...(readOnly && { readOnly }) };
}

/** The lock with only the tools for which `keeps` holds and that are in every scope. */
export function narrowLock(
  lock: Lock,
  scopes: readonly (LockScope | undefined)[],
  keeps: (tool: LockedTool) => boolean = () => true,
): Lock {
  const isIn = (tool: LockedTool, { toolset, readOnly }: LockScope = {}): boolean =>
    (toolset === undefined || tool.toolsets?.includes(toolset) === true) && (!readOnly || tool.access === 'read');
  const tools = Object.entries(lock.tools).filter(
    ([, tool]) => keeps(tool) && scopes.every((scope) => isIn(tool, scope)),
  );
  return { ...lock, ...(hasToolsets(lock) && { hasToolsets: true }), tools: Object.fromEntries(tools) };
}

/** The tools of a loaded project and their wire bindings. */
export async function lockProject(project: Project, options: LockFileOptions = {}): Promise<Lock> {
  const { rpc2mcpLock, ...content } = recordTools(
    await toolsOf(project, options.toolset),
    project.config,
    options.onProgress,
  );
  const only = scopeOf(options);
  return { rpc2mcpLock, release: VERSION, ...(Object.keys(only).length > 0 && { only }), ...content };
}

/** How a loaded project differs from a lock, among the tools that both cover. */
export async function diffProject(project: Project, lock: Lock, options: LockFileOptions = {}): Promise<Change[]> {
  const now = await lockProject(project, options);
  return diffLocks(narrowLock(lock, [now.only]), narrowLock(now, [lock.only]));
}
