import * as z from 'zod';
import { parseDuration } from '../model/duration.js';
import { isUnexpanded } from './placeholders.js';

// Values that config and mapping files share. Each also takes text, because `${NAME}` always gives text.

/** Timers overflow past 2^31 milliseconds. */
const MAX_DURATION_MS = 24 * 86_400_000;
const BYTES: Readonly<Record<string, number>> = { b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };

function read<T>(expected: string, parse: (text: string) => T | undefined) {
  return (value: string | number | boolean, context: z.RefinementCtx): T => {
    const parsed = parse(String(value).trim());
    if (parsed !== undefined) return parsed;
    context.addIssue({
      code: 'custom',
      message: isUnexpanded(String(value))
        ? `${value} is not set, and this command needs it too`
        : `expected ${expected}, got ${JSON.stringify(value)}`,
    });
    return z.NEVER;
  };
}

const numberOrText = z.union([z.number(), z.string()]);

function timerDuration(text: string): number | undefined {
  const ms = parseDuration(text);
  return ms !== undefined && ms <= MAX_DURATION_MS ? ms : undefined;
}

export const duration = z
  .string({ error: 'expected a duration with its unit, such as 500ms, 30s or 5m' })
  .meta({ examples: ['500ms', '30s', '5m'] })
  .transform(read('a duration up to 24d, such as 500ms, 30s or 5m', timerDuration));

/** `false` gives 0. */
export const durationOrOff = z
  .union([z.string(), z.boolean(), z.number()])
  .meta({ examples: ['10m', false] })
  .transform(
    read('a duration with its unit, such as 10m, or false', (text) =>
      /^(false|no|off|0)$/i.test(text) ? 0 : timerDuration(text),
    ),
  );

export const wholeNumber = numberOrText.transform(
  read('a whole number', (text) => (/^\d+$/.test(text) ? Number(text) : undefined)),
);

export const count = numberOrText.transform(
  read('a whole number above 0', (text) => (/^[1-9]\d*$/.test(text) ? Number(text) : undefined)),
);

export const decimal = numberOrText.transform(
  read('a number', (text) => (text !== '' && Number.isFinite(Number(text)) ? Number(text) : undefined)),
);

export const byteSize = numberOrText.transform(
  read('a size such as 65536, 512KB or 64MB', (text) => {
    const [, amount, unit = 'b'] = /^(\d+(?:\.\d+)?) ?([kmg]?b)?$/.exec(text.toLowerCase().replace('ib', 'b')) ?? [];
    return Math.floor(Number(amount) * (BYTES[unit] ?? 1)) || undefined;
  }),
);

export const flag = z.union([z.boolean(), z.string()]).transform(
  read('true or false', (text) => {
    if (/^(true|yes|on)$/i.test(text)) return true;
    return /^(false|no|off)$/i.test(text) ? false : undefined;
  }),
);

/** A list of texts, or one text in its place. */
export const textList = z.union([z.array(z.string()), z.string()]).transform((value) => [value].flat());

export const formatVersion = z
  .literal([1, '1'], { error: 'this release reads version 1 only; write `version: 1`, or upgrade rpc2mcp' })
  .optional()
  .describe('The version of this file format.');
