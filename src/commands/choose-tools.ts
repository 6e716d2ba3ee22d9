import type { EndpointState } from '../app/endpoint-state.js';
import { SetupError } from '../model/errors.js';
import { suggest } from '../model/suggest.js';
import { isServiceTool, type ServiceTool } from '../tools/build-tools.js';
import { namesTool } from '../tools/toolset.js';

/** The tools that some globs name, or all without any. A broken one is left out, unless it is named in full. */
export function chooseTools({ catalog }: EndpointState, globs: readonly string[], purpose: string): ServiceTool[] {
  const all = catalog.tools.filter(isServiceTool);
  const stray = globs.find((glob) => !all.some((tool) => namesTool(glob, tool)));
  if (stray !== undefined) {
    const names = all.map(({ name }) => name);
    throw new SetupError(`no tool matches ${stray}`, { remedy: suggest(stray.replaceAll('*', ''), names) });
  }
  const chosen = all
    .filter((tool) => globs.length === 0 || globs.some((glob) => namesTool(glob, tool)))
    .filter((tool) => globs.includes(tool.name) || catalog.works(tool));
  if (chosen.length > 0) return chosen;
  throw new SetupError(`there are no tools to ${purpose}`, { remedy: 'See which there are with `rpc2mcp tools`.' });
}
