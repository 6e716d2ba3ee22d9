import { clip } from '../../schema/prose.js';
import { groupBy } from '../survey.js';
import { counted, oneLine, someOf } from '../wording.js';
import type { Change, ChangeKind } from './format.js';

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_MARKDOWN_CHARS = 60_000;
const MAX_CELL_CHARS = 300;

const HEADINGS: Readonly<Record<ChangeKind, string>> = {
  'tool-removed': 'Tools removed',
  'tool-renamed': 'Tools renamed',
  'access-changed': 'Access changed',
  'confirmation-changed': 'Confirmation changed',
  'toolset-changed': 'Toolsets changed',
  'argument-removed': 'Arguments removed',
  'argument-renamed': 'Arguments renamed',
  'argument-required': 'Newly required',
  'type-narrowed': 'Narrower types',
  'binding-changed': 'Wire bindings changed',
  'result-changed': 'Results changed',
  'tool-added': 'Tools added',
  'argument-added': 'Arguments added',
  'argument-optional': 'No longer required',
  'type-widened': 'Wider types',
};

export function changeToString({ tool, argument, detail }: Change): string {
  return oneLine(`${tool}${argument === undefined ? '' : ` ${argument}`}: ${detail}`);
}

function split(changes: readonly Change[]): [Change[], Change[]] {
  return [changes.filter(({ breaking }) => breaking), changes.filter(({ breaking }) => !breaking)];
}

export function diffSummary(changes: readonly Change[]): string {
  const [breaking, safe] = split(changes);
  if (changes.length === 0) return 'No changes.';
  return `${counted(breaking.length, 'breaking change')}, ${counted(safe.length, 'safe change')}.`;
}

function toText(changes: readonly Change[]): string {
  const lines = changes.map((change) => `${change.breaking ? 'breaking' : 'safe    '}  ${changeToString(change)}`);
  return [...lines, ...(lines.length > 0 ? [''] : []), diffSummary(changes)].join('\n');
}

function toJson(changes: readonly Change[]): string {
  const [breaking, safe] = split(changes);
  return JSON.stringify({ breaking: breaking.length, safe: safe.length, changes }, null, 2);
}

/** Nothing in a code span is markup, a link or a mention. Only a backtick or a table's bar could end it. */
function code(text: string): string {
  const content = clip(oneLine(text), MAX_CELL_CHARS).replace(/\\*\|/g, '\\|');
  const fence = '`'.repeat(Math.max(0, ...(content.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${content} ${fence}` : `\`${content}\``;
}

/** Words of our own read better as prose; a detail with anything else in it is quoted whole. */
function detailCell(detail: string): string {
  const [, verb, operation] = /^(new|removed) \((.+)\)$/s.exec(detail) ?? [];
  if (operation) return `${verb}: ${code(operation)}`;
  const newName = /^renamed to (\S+)$/.exec(detail)?.[1];
  if (newName) return `renamed to ${code(newName)}`;
  return /^[A-Za-z0-9 ,;'"]*$/.test(detail) ? clip(detail, MAX_CELL_CHARS) : code(detail);
}

/** A table for each kind, in which the same change to several tools is one row. */
function tables(changes: readonly Change[], room: number): string[] {
  const byKind = groupBy(changes, ({ kind }) => kind);
  const kinds = Object.entries(HEADINGS).filter(([kind]) => byKind.has(kind));
  let left = room;
  return kinds.flatMap(([kind, heading], index) => {
    const all = byKind.get(kind) ?? [];
    const hasArguments = all.some(({ argument }) => argument !== undefined);
    const lines = [
      `#### ${heading} (${all.length})`,
      '',
      `| Tool |${hasArguments ? ' Argument |' : ''} Change |`,
      `| --- |${hasArguments ? ' --- |' : ''} --- |`,
    ];
    // One long table may not crowd out those after it.
    const floor = left - left / (kinds.length - index);
    let omitted = 0;
    for (const same of groupBy(all, ({ argument, detail }) => `${argument} ${detail}`).values()) {
      const [{ argument, detail }] = same;
      const tools = someOf(
        same.map(({ tool }) => code(tool)),
        10,
      );
      const row = `| ${tools} |${hasArguments ? ` ${argument ? code(argument) : ''} |` : ''} ${detailCell(detail)} |`;
      if (left - row.length < floor) omitted += same.length;
      else {
        lines.push(row);
        left -= row.length;
      }
    }
    return [...lines, '', ...(omitted > 0 ? [`And ${omitted} more, which \`rpc2mcp diff\` lists.`, ''] : [])];
  });
}

function toMarkdown(changes: readonly Change[]): string {
  const [breaking, safe] = split(changes);
  const head = ['## MCP tool changes', '', `**${diffSummary(changes)}**`, ''];
  if (breaking.length > 0)
    head.push(
      '### Breaking',
      '',
      'To accept these, run `rpc2mcp lock` and commit the lock file.',
      '',
      ...tables(breaking, MAX_MARKDOWN_CHARS * 0.75),
    );
  const rest = tables(safe, MAX_MARKDOWN_CHARS - head.join('\n').length);
  const folded = ['<details>', `<summary>${counted(safe.length, 'safe change')}</summary>`, '', ...rest, '</details>'];
  return [...head, ...(safe.length > 0 ? folded : [])].join('\n').trimEnd();
}

export const DIFF_OUTPUTS = { text: toText, json: toJson, markdown: toMarkdown };
