import { SetupError } from '../model/errors.js';
import { mendOrQuote, nearMiss, unquoted } from '../model/near-miss.js';
import { isServiceTool } from './build-tools.js';
import { ConvertedTool } from './converted-tool.js';
import { RenamedTools } from './renamed-tools.js';
import type { Tool } from './tool.js';
import { withPrefix } from './tool-names.js';
import { entryMeans, type Toolset } from './toolset.js';

/** People also name a tool without its service's prefix, or by its operation. */
function namesOf(tool: Tool): string[] {
  if (!isServiceTool(tool)) return [tool.name];
  const { id, alias = id } = tool instanceof ConvertedTool ? tool.operation : { id: tool.name, alias: undefined };
  return [tool.name, tool.name.slice(withPrefix(tool.source.prefix, '').length), alias, id];
}

function nearTool(entry: string, tools: readonly Tool[]): string | undefined {
  const [, written] = /^tag:\s*(.*)$/i.exec(entry) ?? [];
  const tags = [...new Set(tools.flatMap((tool) => tool.tags))];
  if (written !== undefined || tags.includes(entry)) {
    const tag = nearMiss(written ?? entry, tags);
    return tag && `tag:${tag}`;
  }
  const named = new Map(tools.flatMap((tool) => namesOf(tool).map((name) => [name, tool.name])));
  // A glob for names must not be found near a route.
  const names = [...named.keys()].filter((name) => name.includes('/') === entry.includes('/'));
  return named.get(nearMiss(entry, names) ?? '');
}

/**
 * An error for each `exclude` that matches no tool and is a near miss of one, which its toolset would then offer.
 * `awaited` are the prefixes of services that have not loaded yet. An entry that starts with one is left for later.
 */
export function missedExclusions(
  toolsets: Iterable<Toolset>,
  tools: readonly Tool[],
  awaited: readonly string[] = [],
): SetupError[] {
  const renamed = new RenamedTools(tools);
  return [...toolsets].flatMap(({ exclude, placeOf }) =>
    exclude.flatMap((entry, index) => {
      if (unquoted(entry).isMeant || awaited.some((prefix) => prefix && entry.startsWith(`${prefix}_`))) return [];
      const meant = !tools.some((tool) => entryMeans('exclude', entry, tool, renamed)) && nearTool(entry, tools);
      if (!meant) return [];
      return new SetupError(`no tool matches ${entry}, so it keeps nothing out`, {
        place: placeOf?.('exclude', index),
        remedy: mendOrQuote(entry, meant),
      });
    }),
  );
}
