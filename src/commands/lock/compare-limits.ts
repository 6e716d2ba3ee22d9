import { UPPER_BOUNDS } from '../../schema/shape.js';
import { someOf } from '../wording.js';
import type { LockedValue } from './format.js';

type Limit = string | number | boolean;

/** Formats that accept every value of another. */
const WIDER_FORMAT: Readonly<Record<string, string>> = { int32: 'int64', uint32: 'uint64', float: 'double' };

export interface Difference {
  isNarrower: boolean;
  detail: string;
}

function covers({ type }: LockedValue, other: LockedValue): boolean {
  const types = type.split('|');
  const takes = (name: string): boolean => types.includes(name) || (name === 'integer' && types.includes('number'));
  return type === 'any' || other.type === 'never' || other.type.split('|').every(takes);
}

function enumDifferences({ enum: before }: LockedValue, { enum: after }: LockedValue): Difference[] {
  const [old, now] = [before, after].map((values) => values && new Set(values.map((value) => JSON.stringify(value))));
  if (!now) return old ? [{ isNarrower: false, detail: 'no longer limited to a list of values' }] : [];
  if (!old) return [{ isNarrower: true, detail: `now limited to ${someOf([...now])}` }];
  const gone = [...old].filter((value) => !now.has(value));
  const added = [...now].filter((value) => !old.has(value));
  return [
    ...(gone.length > 0 ? [{ isNarrower: true, detail: `no longer takes ${someOf(gone)}` }] : []),
    ...(added.length > 0 ? [{ isNarrower: false, detail: `also takes ${someOf(added)}` }] : []),
  ];
}

function isTighter(keyword: string, before: Limit | undefined, after: Limit): boolean {
  if (keyword === 'format' && before === undefined) return after === 'byte' || after === 'binary';
  if (keyword === 'format') return WIDER_FORMAT[String(before)] !== after;
  if (typeof before !== 'number' || typeof after !== 'number') return true;
  if (keyword === 'multipleOf') return !Number.isInteger(before / after);
  return UPPER_BOUNDS.some((bound) => bound === keyword) ? after < before : after > before;
}

/** How the values themselves differ, apart from what is inside them. */
export function compareLimits(before: LockedValue, after: LockedValue): Difference[] {
  const isNarrower = !covers(after, before);
  const types =
    before.type === after.type
      ? []
      : [{ isNarrower, detail: `type was ${before.type}, now ${after.type}`.replaceAll('|', ' or ') }];
  // The limits of one type say nothing about another.
  if (isNarrower && !covers(before, after)) return types;
  const limits = Object.keys({ ...before.limits, ...after.limits }).flatMap((keyword): Difference[] => {
    const [old, now] = [before.limits?.[keyword], after.limits?.[keyword]];
    if (old === now) return [];
    const isBytes = keyword === 'format' && (old === 'byte' || old === 'binary');
    const detail = `${keyword} was ${old ?? 'not set'}, now ${now ?? 'not set'}`;
    return [{ isNarrower: now === undefined ? isBytes : isTighter(keyword, old, now), detail }];
  });
  return [...types, ...enumDifferences(before, after), ...limits];
}
