import type { Guard } from '../../app/project.js';
import { SetupError } from '../../model/errors.js';
import { type ServiceTool, toolsOf } from '../../tools/build-tools.js';
import { distinctName, joinTools, withDistinctName } from '../../tools/catalog.js';
import { counted } from '../wording.js';
import { diffLocks } from './diff.js';
import { changeToString } from './diff-output.js';
import type { Lock } from './format.js';
import { type LockFileOptions, narrowLock, scopeOf } from './index.js';
import { readLock } from './lock-file.js';
import { recordTools } from './record.js';

const MAX_NAMED = 3;

/** Tools of two services that share a name get a hash. While one service is not loaded, the lock tells which do. */
function underLockedName(tool: ServiceTool, { tools }: Lock): ServiceTool {
  return Object.hasOwn(tools, distinctName(tool)) ? withDistinctName(tool) : tool;
}

/** Refuses services and configs that break the lock in `path`, which is read anew each time. */
export async function lockGuard(path: string, options: LockFileOptions): Promise<Guard> {
  await readLock(path);
  return {
    files: [path],
    async admit(config, offers) {
      const lock = await readLock(path);
      const offered = new Set(offers.map(({ source }) => source.settings.name));
      const pending = new Set(
        config.services.map(({ settings }) => settings.name).filter((name) => !offered.has(name)),
      );
      const tools = offers.flatMap(toolsOf).map((tool) => (pending.size > 0 ? underLockedName(tool, lock) : tool));
      const expected = narrowLock(
        lock,
        [scopeOf(options)],
        ({ service }) => service !== undefined && !pending.has(service),
      );
      const now = recordTools(joinTools(tools, []), config);
      const broken = diffLocks(expected, now).filter(({ breaking }) => breaking);
      if (broken.length === 0) return;
      const named = broken.slice(0, MAX_NAMED).map(changeToString).join('; ');
      throw new SetupError(
        `the tools have ${counted(broken.length, 'breaking change')}: ${named}${broken.length > MAX_NAMED ? '; …' : ''}`,
        {
          place: path,
          remedy: 'See them with `rpc2mcp diff`, then undo them, or accept them with `rpc2mcp lock`.',
        },
      );
    },
  };
}
