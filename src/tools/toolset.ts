import type { Expression } from '../mapping/expression.js';
import { selectsTag } from '../mapping/selector.js';
import type { JsonObject } from '../model/json.js';
import { unquoted } from '../model/near-miss.js';
import { matchesGlob } from '../model/patterns.js';
import type { Discovery } from './catalog.js';
import type { RenamedTools } from './renamed-tools.js';
import type { Tool } from './tool.js';

export interface Toolset {
  /** Globs of tool names, or `tag:NAME`. Absent for every tool. */
  include?: readonly string[] | undefined;
  exclude: readonly string[];
  readOnly: boolean;
  vars: JsonObject;
  /** Takes the place of the server's. */
  discovery?: Discovery | undefined;
  title?: string | undefined;
  instructions?: string | undefined;
  /** Over `caller` and `vars`. */
  allow?: Expression | undefined;
  /** The `FILE:LINE` of an entry. */
  placeOf?: (key: 'include' | 'exclude', index: number) => string;
}

export const EVERY_TOOL: Toolset = { exclude: [], readOnly: false, vars: {} };

export function namesTool(glob: string, { name, tags }: Tool): boolean {
  return selectsTag(glob, tags) ?? matchesGlob(glob, name);
}

/**
 * Whether an entry of a toolset means this tool. An upgrade may rename tools, and must not offer one that was kept out:
 * so `exclude` matches old names like current ones, and `include` takes an old name only in full.
 */
export function entryMeans(key: 'include' | 'exclude', entry: string, tool: Tool, renamed: RenamedTools): boolean {
  const { text: glob } = unquoted(entry);
  if (namesTool(glob, tool)) return true;
  if (/^tag:/i.test(glob)) return false;
  if (key === 'exclude') return renamed.oldNamesOf(tool).some((name) => matchesGlob(glob, name));
  return !glob.includes('*') && renamed.find(glob) === tool;
}

export function isInToolset(tool: Tool, toolset: Toolset, renamed: RenamedTools): boolean {
  const isUnder = (key: 'include' | 'exclude'): boolean | undefined =>
    toolset[key]?.some((glob) => entryMeans(key, glob, tool, renamed));
  return (!toolset.readOnly || tool.readOnly) && (isUnder('include') ?? true) && !isUnder('exclude');
}
