import { clip } from '../../schema/prose.js';
import { groupBy } from '../survey.js';
import { counted, oneLine, someOf } from '../wording.js';
import { type Finding, LEVELS, type Level } from './finding.js';
import { toSarif } from './sarif.js';

/** With more warnings and notes than this, each rule is summed up. Errors are never left out. */
const MAX_LISTED = 15;
const MAX_SHOWN_IN_SUMMARY = 2;
const MAX_NAMED_TOOLS = 3;
const MAX_REASON_CHARS = 600;

export interface OutputOptions {
  /** The config file. */
  home: string | undefined;
  all: boolean;
}

export function countOf(findings: readonly Finding[], level: Level): number {
  return findings.filter((each) => each.level === level).length;
}

function listed(same: readonly Finding[], all: boolean): string[] {
  return same.flatMap(({ place, level, rule, tool, reason, remedy }, index) => [
    oneLine(`${place}: ${level} ${rule}: ${tool ? `${tool}: ` : ''}${all ? reason : clip(reason, MAX_REASON_CHARS)}`),
    ...(remedy === same[index + 1]?.remedy ? [] : [`  ${oneLine(remedy)}`]),
  ]);
}

function summedUp(same: readonly [Finding, ...Finding[]]): string[] {
  const [{ level, rule, about, reason, remedy }] = same;
  const tools = [...new Set(same.flatMap(({ tool }) => tool ?? []))];
  const examples = tools.length > 0 ? `In ${someOf(tools, MAX_NAMED_TOOLS)}` : `The first: ${clip(reason, 120)}`;
  return [`${level} ${rule}, ${same.length} times: ${about}`, `  ${oneLine(`${examples}. ${remedy}`)}`];
}

function toText(findings: readonly Finding[], { all }: OutputOptions): string {
  const isLong = !all && findings.length - countOf(findings, 'error') > MAX_LISTED;
  // Each unset variable is named, since nothing works without it.
  const isSummedUp = (same: readonly [Finding, ...Finding[]]): boolean =>
    isLong && same.length > MAX_SHOWN_IN_SUMMARY && same[0].level !== 'error' && same[0].rule !== 'unset-variable';
  const rules = [...groupBy(findings, ({ rule }) => rule).values()];
  const blocks = rules.map((same) => (isSummedUp(same) ? summedUp(same) : listed(same, all)).join('\n'));
  if (rules.some(isSummedUp)) blocks.push('--all lists every finding.');
  const counts = LEVELS.map((level) => counted(countOf(findings, level), level));
  return [...blocks, `${counts.join(', ')}.`].join('\n\n');
}

function toJson(findings: readonly Finding[]): string {
  const [errors, warnings, notes] = LEVELS.map((level) => countOf(findings, level));
  return JSON.stringify(
    { errors, warnings, notes, findings: findings.map(({ about, argument, ...shown }) => shown) },
    null,
    2,
  );
}

export const CHECK_OUTPUTS = {
  text: toText,
  json: toJson,
  sarif: (findings: readonly Finding[], { home }: OutputOptions): string =>
    JSON.stringify(toSarif(findings, home), null, 2),
};
