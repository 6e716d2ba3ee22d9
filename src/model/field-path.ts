import { SetupError } from './errors.js';
import { ANY_DEPTH, EACH, EVERY_VALUE, type FieldPath, type PathStep } from './json.js';

export { ANY_DEPTH, EACH, EVERY_VALUE, type FieldPath, type PathStep };

/** Keeps a typo such as `body[99999999]` from allocating a huge list. */
const MAX_INDEX = 1000;
const STEP = /\[(\d*)\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\]|(?:^|\.)([^.[\]"\s]+)/y;
const PLAIN_KEY = /^[^.[\]"\s]+$/;

/** Reads `body.lines[].sku`, `body[0].user`, `body["odd.key"]` or `**.note`. A bare `*` is read as `star`. */
export function parsePath(text: string, star: '*' | typeof EVERY_VALUE = '*'): FieldPath {
  const refuse = (cause: string): SetupError =>
    new SetupError(`${JSON.stringify(text)} is not a field path: ${cause}`, {
      remedy: 'Write it like body.lines[].sku, body[0].user or body["odd.key"].',
    });
  if (text === '') throw refuse('it is empty');
  const steps: PathStep[] = [];
  for (let at = 0; at < text.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const match = text.startsWith('.') ? null : STEP.exec(text);
    if (!match) throw refuse(`unexpected text at character ${at + 1}`);
    const [, index, doubleQuoted, singleQuoted, key = ''] = match;
    if (index !== undefined) {
      if (Number(index) > MAX_INDEX) throw refuse(`an index may be at most ${MAX_INDEX}`);
      steps.push(index === '' ? EACH : Number(index));
    } else if (doubleQuoted !== undefined) {
      try {
        steps.push(String(JSON.parse(doubleQuoted)));
      } catch {
        throw refuse(`${doubleQuoted} is not a JSON string`);
      }
    } else steps.push(singleQuoted ?? (key === '**' ? ANY_DEPTH : key === '*' ? star : key));
  }
  return steps;
}

export function pathToString(path: FieldPath): string {
  return writePath(path, ['**']);
}

/** A path for `encode`, where a key named `*` needs quotes so that it is not read back as every value. */
export function codecPathToString(path: FieldPath): string {
  return writePath(path, ['**', '*']);
}

function writePath(path: FieldPath, reserved: readonly string[]): string {
  let text = '';
  for (const step of path) {
    if (step === EACH) text += '[]';
    else if (typeof step === 'number') text += `[${step}]`;
    else if (typeof step === 'symbol') text += `${text ? '.' : ''}${step.description}`;
    else if (reserved.includes(step) || !PLAIN_KEY.test(step)) text += `[${JSON.stringify(step)}]`;
    else text += `${text ? '.' : ''}${step}`;
  }
  return text;
}

/** Whether `path` is `prefix` or lies below it. `[]` in the prefix stands for any index, and `*` for any key. */
export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return (
    prefix.length <= path.length &&
    prefix.every(
      (step, i) =>
        step === path[i] ||
        (step === EACH && typeof path[i] === 'number') ||
        (step === EVERY_VALUE && typeof path[i] === 'string'),
    )
  );
}
