import type { Expression } from '../mapping/expression.js';
import { selectsTag } from '../mapping/selector.js';
import type { JsonObject } from '../model/json.js';
import { matchesGlob } from '../model/patterns.js';
import type { Discovery } from './catalog.js';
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
}

export const EVERY_TOOL: Toolset = { exclude: [], readOnly: false, vars: {} };

export function namesTool(glob: string, { name, tags }: Tool): boolean {
  return selectsTag(glob, tags) ?? matchesGlob(glob, name);
}

export function isInToolset(tool: Tool, { include, exclude, readOnly }: Toolset): boolean {
  const isNamed = (globs: readonly string[]): boolean => globs.some((glob) => namesTool(glob, tool));
  return (!readOnly || tool.readOnly) && (!include || isNamed(include)) && !isNamed(exclude);
}
