// Source text with places where a line may break. A group stays on one line if it fits, and else breaks at all of them.

export type Code =
  | string
  | readonly Code[]
  | { group: Code; isBroken?: boolean; isProse?: boolean }
  | { indent: Code }
  | { flat: Code; broken: Code };

const WIDTH = 100;
const INDENT = '  ';
const NEWLINE = '\n';

export const SPACE_OR_BREAK: Code = { flat: ' ', broken: NEWLINE };
export const NOTHING_OR_BREAK: Code = { flat: '', broken: NEWLINE };

type Step = readonly [code: Code, depth: number, isFlat: boolean];

const isList = (code: Code): code is readonly Code[] => Array.isArray(code);

/** What is inside a step, the last part first. */
function partsOf([code, depth, isFlat]: Step): Step[] {
  if (typeof code === 'string') return [];
  if (isList(code)) return code.map((part): Step => [part, depth, isFlat]).reverse();
  if ('indent' in code) return [[code.indent, depth + 1, isFlat]];
  if ('group' in code) return [[code.group, depth, isFlat && !code.isBroken]];
  return [[isFlat ? code.flat : code.broken, depth, isFlat]];
}

/** Whether a group on one line, and what follows it up to the next break, fit in `room`. */
function fits(group: Step, following: readonly Step[], room: number): boolean {
  const steps = [group];
  for (let next = following.length, left = room; left >= 0; ) {
    const step = steps.pop() ?? following[--next];
    if (!step) return true;
    const [code] = step;
    if (code === NEWLINE) return next < following.length;
    if (typeof code === 'string') left -= code.length;
    else steps.push(...partsOf(step));
  }
  return false;
}

export function print(whole: Code): string {
  const steps: Step[] = [[whole, 0, false]];
  let text = '';
  let column = 0;
  for (let step = steps.pop(); step; step = steps.pop()) {
    const [code, depth, isFlat] = step;
    if (typeof code === 'string') {
      const written = code === NEWLINE ? NEWLINE + INDENT.repeat(depth) : code;
      text += written;
      column = code === NEWLINE ? written.length - 1 : column + written.length;
    } else if ('group' in code) {
      const staysFlat = !code.isBroken && (isFlat || fits([code.group, depth, true], steps, WIDTH - column));
      steps.push([code.group, depth, staysFlat]);
    } else for (const part of partsOf(step)) steps.push(part);
  }
  // An empty line inside a block has been indented like any other.
  return text.replace(/^ +$/gm, '');
}

export const join = (items: readonly Code[], separator: Code): Code[] =>
  items.flatMap((item, index) => (index === 0 ? [item] : [separator, item]));

/** A file, from blocks that an empty line parts. */
export function sourceFile(...blocks: (readonly Code[])[]): string {
  const texts = blocks.filter((lines) => lines.length > 0).map((lines) => lines.map(print).join('\n'));
  return `${texts.join('\n\n')}\n`;
}
