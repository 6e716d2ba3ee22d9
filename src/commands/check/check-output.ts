import { clip } from '../../schema/prose.js';
import { groupBy } from '../survey.js';
import { counted, oneLine } from '../wording.js';
import { type Finding, LEVELS, type Level } from './finding.js';
import { toSarif } from './sarif.js';

/** A large definition breaks one rule hundreds of times, which would bury the others. Errors are never left out. */
const MAX_SHOWN_OF_RULE = 10;
const MAX_REASON_CHARS = 600;

export interface OutputOptions {
  /** The config file. */
  home: string | undefined;
  all: boolean;
}

export function countOf(findings: readonly Finding[], level: Level): number {
  return findings.filter((each) => each.level === level).length;
}

function toText(findings: readonly Finding[], { all }: OutputOptions): string {
  const blocks = [...groupBy(findings, ({ rule }) => rule).values()].map((same) => {
    const [{ rule, level }] = same;
    const shown = all || level === 'error' ? same : same.slice(0, MAX_SHOWN_OF_RULE);
    const lines = shown.flatMap(({ place, tool, reason, remedy }, index) => [
      oneLine(`${place}: ${level} ${rule}: ${tool ? `${tool}: ` : ''}${all ? reason : clip(reason, MAX_REASON_CHARS)}`),
      ...(remedy === shown[index + 1]?.remedy ? [] : [`  ${oneLine(remedy)}`]),
    ]);
    const more = same.length - shown.length;
    return [...lines, ...(more > 0 ? [`  --all shows ${more} more of ${rule}.`] : [])].join('\n');
  });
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
