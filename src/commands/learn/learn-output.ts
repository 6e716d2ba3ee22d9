import { counted, oneLine, someOf } from '../wording.js';
import type { LearnedDraft } from './apply.js';
import type { ServiceReport } from './index.js';
import type { LearnPlan } from './plan.js';

const MAX_NAMES = 40;
/** A file of reply schemas can have thousands, and says nothing that needs a decision. */
const MAX_SCHEMA_LINES = 40;

export function planToText({ calls, services, writes }: LearnPlan): string {
  return [
    `Plan: send at most ${counted(calls, 'request')}, two at once, through these read-only tools.`,
    ...services.map(
      ({ service, target, tools }) => `  ${service}${target ? ` at ${target}` : ''}: ${someOf(tools, MAX_NAMES)}`,
    ),
    'Ids come from earlier replies. A few reads may ask for an id that does not exist, or try another base path.',
    ...(writes > 0 ? [`Never called: ${counted(writes, 'tool')} without a read-only mark.`] : []),
  ].join('\n');
}

export function draftToText({ changes }: LearnedDraft): string {
  const blocks = changes.map(({ proposal: { kind, evidence }, hunks }) => [
    `# ${oneLine(evidence)}`,
    ...hunks.flatMap(({ path, line, removed, added }) => {
      const shown = kind === 'replies' ? added.slice(0, MAX_SCHEMA_LINES) : added;
      return [
        path ? `${path}:${line}` : `For a ${kind === 'address' ? 'config' : 'mapping'}:`,
        ...removed.map((text) => `-${text}`),
        ...shown.map((text) => `+${text}`),
        ...(shown.length < added.length ? [`… and ${counted(added.length - shown.length, 'more line')}`] : []),
      ];
    }),
  ]);
  return blocks.map((lines) => `${lines.join('\n')}\n`).join('\n');
}

export function reportToText({
  service,
  requests,
  read,
  failed,
  withoutIds,
  unread,
  isAtLimit,
  cause,
}: ServiceReport): string {
  const unreached = unread.length > 0 ? `, with ${counted(unread.length, 'tool')} not reached` : '';
  return [
    `${service}: ${counted(read.length, 'tool')} read in ${counted(requests, 'request')}.`,
    ...(failed.length > 0 && !cause ? [`  No good reply came from ${someOf(failed)}.`] : []),
    ...(withoutIds.length > 0
      ? [`  No reply had an id for ${someOf(withoutIds)}. A tool's \`examples\` can give one.`]
      : []),
    ...(isAtLimit ? [`  It kept to its limit${unreached}. Name the tools to learn next, or raise --calls.`] : []),
  ].join('\n');
}
