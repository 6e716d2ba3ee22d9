// What single values of a reply look like: dates, and private data. Only their paths and names are given out.
import { createCodec } from '../../mapping/codecs.js';
import { resolveReplyPath } from '../../mapping/resolve-path.js';
import { SetupError } from '../../model/errors.js';
import { codecPathToString, type FieldPath } from '../../model/field-path.js';
import type { Json } from '../../model/json.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { groupBy, namesPersonalData, namesSecret } from '../survey.js';
import type { Sighting } from './prober.js';
import { isEmpty, type KeyJudge, named } from './reply-parts.js';

const TIME =
  /(?:^|_)(?:at|on|[acm]?time|date|timestamp|ts|gmt|created?|updated?|modified|expires?|expiry|expiration|deadline|due|since|until|last_\w+)(?:_|$)/;
const NO_TIME =
  /(?:^|_)(?:id|no|by|index|count|total|size|bytes|duration|elapsed|cpu|cursor|token|next|version)(?:_|$)/;
/** From September 2001 to 2100. */
const SECONDS = { least: 1e9, most: 4.1e9 };
const UNITS = [
  ['epoch-seconds', 1],
  ['epoch-millis', 1000],
] as const;

const PRIVATE_TEXT =
  /^[^\s@/:]+@[\w-]+(?:\.[\w-]+)+$|^\+\d[\d ()-]{7,18}$|^eyJ[\w-]+\.[\w-]+\.[\w-]*$|PRIVATE KEY-----|^\d{3}-\d\d-\d{4}$/;

const lastName = (path: FieldPath): string | undefined => path.findLast((step) => typeof step === 'string');

/** A path that goes against the declared reply would bring a warning at every start. */
function isDeclarable({ source, operation }: ConvertedTool, path: FieldPath): boolean {
  try {
    resolveReplyPath(source.normaliser.shapeOf(operation.output()), path, '');
    return true;
  } catch (error) {
    if (error instanceof SetupError) return false;
    throw error;
  }
}

/** The date format of each field below `within` whose values are all numbers that are dates, by its path in the reply. */
export function findDates({ tool, body }: Sighting, within: readonly string[], judge: KeyJudge): Map<string, string> {
  const isDecoded = (key: string): boolean => tool.rules.result.decode.some(({ path }) => lastName(path) === key);
  const timed = [...judge.walk(body)].filter(([path, value]) => {
    const key = path.at(-1);
    const isWithin = path.length > within.length && within.every((step, at) => step === path[at]);
    return (
      isWithin &&
      value !== null &&
      typeof key === 'string' &&
      named(TIME, key) &&
      !named(NO_TIME, key) &&
      !isDecoded(key)
    );
  });
  const dates = new Map<string, string>();
  for (const [path, found] of groupBy(timed, ([each]) => codecPathToString(each))) {
    const isDateIn = ([date, scale]: (typeof UNITS)[number], value: Json): boolean =>
      typeof value !== 'object' &&
      Number(value) >= SECONDS.least * scale &&
      Number(value) <= SECONDS.most * scale &&
      createCodec({ date }).decode(value) !== value;
    const unit = UNITS.find((each) => found.every(([, value]) => isDateIn(each, value)));
    if (unit && isDeclarable(tool, found[0][0])) dates.set(path, unit[0]);
  }
  return dates;
}

export function looksPrivate(key: string, value: string | number): boolean {
  return namesSecret(key) || namesPersonalData(key) || PRIVATE_TEXT.test(String(value).slice(0, 4000));
}

/** The keys whose values look private, and that the tool does not redact. */
export function findPrivateKeys({ tool, body }: Sighting, judge: KeyJudge): string[] {
  const keys = [...judge.walk(body)].flatMap(([path, value]) => {
    const key = lastName(path);
    if (key === undefined || isEmpty(value) || typeof value === 'object' || typeof value === 'boolean') return [];
    return looksPrivate(key, value) ? key : [];
  });
  return [...new Set(keys)].filter((key) => !tool.redactor.hides(key));
}
