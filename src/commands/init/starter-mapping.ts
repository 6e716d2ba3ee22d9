import type { StarterHints } from '../../model/advice.js';
import { clip, firstSentence, plainProse } from '../../schema/prose.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { withPrefix } from '../../tools/tool-names.js';
import { groupBy } from '../survey.js';
import { counted } from '../wording.js';
import { shortArguments } from './short-arguments.js';
import { defaultSuggestions, groupSuggestions, selectorFor, toolSuggestions } from './suggestions.js';
import { indented, list, quoted, remark, scalar, suggestion } from './yaml-text.js';

/** More than this is no longer a file that a person reads through. */
const MAX_TOOLS = 30;
const MAX_LINES = 600;
const MAX_TAGS = 4;

/** Takes from each tag in turn, the simplest routes first, so that a short sample covers every tag. */
function mostTellingFirst(tools: readonly ConvertedTool[]): ConvertedTool[] {
  const depthOf = ({ operation }: ConvertedTool): number =>
    operation.id.split('/').length + (operation.deprecated ? 100 : 0);
  const groups = [...groupBy(tools, ({ tags }) => tags[0] ?? '').values()].sort((a, b) => b.length - a.length);
  return groups
    .flatMap((group) => group.sort((a, b) => depthOf(a) - depthOf(b)).map((tool, turn) => ({ tool, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ tool }) => tool);
}

function entryOf(tool: ConvertedTool, tools: readonly ConvertedTool[]): string[] | undefined {
  const { operation, source } = tool;
  const selector = selectorFor(operation, source.service.operations);
  if (selector === undefined) return undefined;
  const about = clip(firstSentence(plainProse(operation.summary || operation.description || '')), 90);
  const suggested = toolSuggestions(tool, tools);
  const keys = [
    `operation: ${scalar(selector)}`,
    ...(about ? [] : suggestion('Nothing says what it does:', ['description: ""'])),
    ...shortArguments(tool, suggested.paths),
    ...suggested.lines,
  ];
  const name = tool.name.slice(withPrefix(source.prefix, '').length);
  return [remark(clip(operation.id, 120) + (about && `: ${about}`)), `${quoted(name)}:`, ...indented(keys)];
}

/** A mapping that only renames arguments until it is edited. `tools` are a service's automatic, working ones. */
export function starterMapping(
  title: string,
  tools: readonly ConvertedTool[],
  hints: StarterHints,
  schemaPath: string,
): { text: string; spelledOut: number } {
  const entries = new Map<ConvertedTool, string[]>();
  let lineCount = 0;
  for (const tool of mostTellingFirst(tools)) {
    if (entries.size === MAX_TOOLS || lineCount > MAX_LINES) break;
    const entry = entryOf(tool, tools);
    if (entry) entries.set(tool, entry);
    lineCount += entry?.length ?? 0;
  }
  const others = tools.length - entries.size;
  const tags = [
    ...groupBy(
      tools.flatMap((tool) => tool.tags),
      (tag) => tag,
    ),
  ].sort(([, a], [, b]) => b.length - a.length);
  const byTag = tags.slice(0, MAX_TAGS).map(([tag]) => `tag:${tag}`);
  const selection =
    others > 0
      ? `${counted(others, 'other operation')} ${others === 1 ? 'keeps its automatic tool' : 'keep their automatic tools'}. To offer only the tools below:`
      : 'An operation that you delete below keeps its automatic tool. To offer only the tools below:';
  const shared = [defaultSuggestions(tools), groupSuggestions(tools, hints)];
  const lines = [
    `# yaml-language-server: $schema=${schemaPath}`,
    remark(`Tools of ${clip(title, 80)}. Rename what reads badly, and run \`rpc2mcp check\`.`),
    remark('An argument that you delete comes back under its automatic name, unless its tool has `rest: drop`.'),
    remark('A line with one # is a guess from the definition: remove the # to use it.'),
    'version: 1',
    '',
    ...suggestion(selection, ['include: []']),
    ...(others > 0 && byTag.length > 1 ? [remark(`That list also takes tags, such as ${list(byTag)}.`)] : []),
    ...shared.flatMap((block) => (block.length > 0 ? ['', ...block] : [])),
    '',
    'tools:',
    ...indented(tools.flatMap((tool) => (entries.has(tool) ? [...(entries.get(tool) ?? []), ''] : []))),
  ];
  return { text: `${lines.join('\n').trimEnd()}\n`, spelledOut: entries.size };
}
