import type { DraftDefinition, StarterHints } from '../../model/advice.js';
import { type FieldPath, pathToString } from '../../model/field-path.js';
import { clip, firstSentence, plainProse } from '../../schema/prose.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { withPrefix } from '../../tools/tool-names.js';
import { groupBy } from '../survey.js';
import { counted } from '../wording.js';
import { mainToolsFirst } from './main-tools.js';
import { starterArguments } from './short-arguments.js';
import { defaultSuggestions, groupSuggestions, seldomNeeded, selectorFor, toolSuggestions } from './suggestions.js';
import { draftText, indented, list, quoted, remark, scalar, suggestion } from './yaml-text.js';

/** More than this is no longer a file that a person reads through. */
export const MAX_TOOLS = 30;
const MAX_LINES = 600;
const MAX_TAGS = 4;

export interface MappingPlan {
  service: string;
  title: string;
  /** The service's automatic, working ones. */
  tools: readonly ConvertedTool[];
  hints: StarterHints;
  fixed: DraftDefinition['fixed'];
}

interface Entry {
  lines: string[];
  isAllSnakeCase: boolean;
}

/** `shared` are the fields that `defaults` takes over, or is proposed to. */
function entryOf(
  tool: ConvertedTool,
  { tools, fixed }: MappingPlan,
  shared: readonly FieldPath[],
  shortens: boolean,
): Entry | undefined {
  const { operation, source } = tool;
  const selector = selectorFor(operation, source.service.operations);
  if (selector === undefined) return undefined;
  const about = clip(firstSentence(plainProse(operation.summary || operation.description || '')), 90);
  const suggested = toolSuggestions(
    tool,
    tools,
    fixed.map(({ path }) => path),
  );
  const args = starterArguments(tool, [...suggested.paths, ...shared], shortens);
  const keys = [
    `operation: ${scalar(selector)}`,
    ...(about ? [] : suggestion('Nothing says what it does:', ['description: ""'])),
    ...args.lines,
    ...suggested.lines,
  ];
  const name = tool.name.slice(withPrefix(source.prefix, '').length);
  const lines = [remark(clip(operation.id, 120) + (about && `: ${about}`)), `${quoted(name)}:`, ...indented(keys)];
  return { lines, isAllSnakeCase: args.isAllSnakeCase };
}

/** The keys of `defaults`: the credentials that it fixes, and the others as comments. */
function defaultLines({ service, tools, fixed }: MappingPlan, hidden: readonly FieldPath[]): string[] {
  const { why, lines } = defaultSuggestions(tools, hidden);
  if (fixed.length === 0) return lines.length > 0 ? suggestion(why, ['defaults:', ...indented(lines)]) : [];
  const secrets = fixed.map(
    ({ path, value }) => `${quoted(pathToString(path))}: { secret: ${quoted(draftText(value, service))} }`,
  );
  return [
    'defaults:',
    ...indented(['fixed:', ...indented(secrets), ...(lines.length > 0 ? suggestion(why, lines) : [])]),
  ];
}

/** A mapping that changes at most the names of arguments until it is edited. */
export function starterMapping(
  plan: MappingPlan,
  shortensNames: boolean,
  schemaPath: string,
): { text: string; spelledOut: number; isAllSnakeCase: boolean } {
  const { title, tools, hints } = plan;
  const fixed = plan.fixed.map(({ path }) => path);
  const hidden = seldomNeeded(tools, fixed);
  const entries = new Map<ConvertedTool, Entry>();
  let lineCount = 0;
  for (const tool of mainToolsFirst(tools)) {
    if (entries.size === MAX_TOOLS || lineCount > MAX_LINES) break;
    const entry = entryOf(tool, plan, [...fixed, ...hidden], shortensNames);
    if (entry) entries.set(tool, entry);
    lineCount += entry?.lines.length ?? 0;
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
  const shared = [defaultLines(plan, hidden), groupSuggestions(tools, hints)];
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
    ...indented(tools.flatMap((tool) => (entries.has(tool) ? [...(entries.get(tool)?.lines ?? []), ''] : []))),
  ];
  const isAllSnakeCase = others === 0 && [...entries.values()].every((entry) => entry.isAllSnakeCase);
  return { text: `${lines.join('\n').trimEnd()}\n`, spelledOut: entries.size, isAllSnakeCase };
}
