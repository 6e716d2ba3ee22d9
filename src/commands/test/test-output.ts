import type { TestResult } from '../../model/outcomes.js';
import { groupBy } from '../survey.js';
import { oneLine } from '../wording.js';

const MARKS = { passed: 'ok  ', failed: 'FAIL', skipped: 'skip' } as const;

export function tally(results: readonly TestResult[]): Record<TestResult['status'], number> {
  const count = (wanted: TestResult['status']): number => results.filter(({ status }) => status === wanted).length;
  return { passed: count('passed'), failed: count('failed'), skipped: count('skipped') };
}

function toText(results: readonly TestResult[]): string {
  const lines = results.flatMap(({ status, name, place, messages }) => [
    `${MARKS[status]}  ${oneLine(name)}${status === 'failed' ? ` (${place})` : ''}`,
    ...messages.map((message) => message.replace(/^/gm, '        ')),
  ]);
  const counts = Object.entries(tally(results)).filter(([status, count]) => count > 0 || status === 'passed');
  return [...lines, '', `${counts.map(([status, count]) => `${count} ${status}`).join(', ')}.`].join('\n');
}

/** XML 1.0 has no way to write most control characters, so they are left out. */
const escaped = (text: string): string =>
  text
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, '')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('"', '&quot;');

function attributes(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(oneLine(String(value)))}"`)
    .join('');
}

function totalsOf(results: readonly TestResult[]): Record<string, number> {
  const { failed, skipped } = tally(results);
  const time = results.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000;
  return { tests: results.length, failures: failed, errors: 0, skipped, time };
}

function testCase({ name, tool, file, place, status, messages, durationMs }: TestResult): string {
  const opening = `    <testcase${attributes({ name, classname: tool, file, time: durationMs / 1000 })}`;
  if (status === 'passed') return `${opening}/>`;
  const message = attributes({ message: messages[0]?.split('\n', 1)[0] ?? '' });
  const inner =
    status === 'skipped'
      ? `<skipped${message}/>`
      : `<failure${message}>${escaped([place, ...messages].join('\n'))}</failure>`;
  return `${opening}>\n      ${inner}\n    </testcase>`;
}

function toJunit(results: readonly TestResult[]): string {
  const suites = [...groupBy(results, ({ file }) => file)].flatMap(([name, own]) => [
    `  <testsuite${attributes({ name, ...totalsOf(own) })}>`,
    ...own.map(testCase),
    '  </testsuite>',
  ]);
  const root = `<testsuites${attributes({ name: 'rpc2mcp', ...totalsOf(results) })}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...suites, '</testsuites>'].join('\n');
}

export const TEST_OUTPUTS = {
  text: toText,
  json: (results: readonly TestResult[]): string => JSON.stringify({ ...tally(results), tests: results }, null, 2),
  junit: toJunit,
};
