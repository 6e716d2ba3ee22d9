import { setTimeout as sleep } from 'node:timers/promises';
import { inspect, styleText } from 'node:util';

const LEFT_WIDTH = 34;
const RIGHT_WIDTH = 42;
/** Long enough to see that a new part begins. A pipe gets no pauses. */
const PAUSE_MS = 500;

export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

export async function heading(text: string): Promise<void> {
  if (process.stdout.isTTY) await sleep(PAUSE_MS);
  print('', styleText('bold', text), '');
}

/** A value on one line, as JavaScript writes it, which spares the quotes around keys and inside nested JSON. */
export const oneLine = (value: unknown): string =>
  inspect(value, { depth: null, breakLength: Number.POSITIVE_INFINITY, compact: true });

/** A value in lines of at most `width`, where its members allow it. `label` is its key, and `comma` follows it. */
function wrapped(value: unknown, width: number, label = '', comma = ''): string[] {
  const whole = label + oneLine(value) + comma;
  if (whole.length <= width || typeof value !== 'object' || value === null) return [whole];
  const isList = Array.isArray(value);
  const members = Object.entries(value).flatMap(([key, member], index, { length }) =>
    wrapped(member, width - 2, isList ? '' : `${key}: `, index < length - 1 ? ',' : ''),
  );
  return [label + (isList ? '[' : '{'), ...members.map((line) => `  ${line}`), (isList ? ']' : '}') + comma];
}

export interface Column {
  title: string;
  value: unknown;
}

/** Two values beside each other, within 80 columns. */
export function sideBySide(left: Column, right: Column): void {
  const [lefts, rights] = [wrapped(left.value, LEFT_WIDTH), wrapped(right.value, RIGHT_WIDTH)];
  const rows = Array.from({ length: Math.max(lefts.length, rights.length) }, (_, row) =>
    `${(lefts[row] ?? '').padEnd(LEFT_WIDTH)} | ${rights[row] ?? ''}`.trimEnd(),
  );
  print(`${styleText('cyan', left.title.padEnd(LEFT_WIDTH))} | ${styleText('cyan', right.title)}`, ...rows);
}
