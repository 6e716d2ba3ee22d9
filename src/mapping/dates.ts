import { createRequire } from 'node:module';
import type * as Luxon from 'luxon';
import { SetupError } from '../model/errors.js';

let loaded: typeof Luxon | undefined;

/** Few mappings have a date codec, so luxon loads with the first one. */
function luxon(): typeof Luxon {
  const library: typeof Luxon = loaded ?? createRequire(import.meta.url)('luxon');
  loaded = library;
  return library;
}

/** The letters that Java and .NET share, each with luxon's. */
const TOKENS = new Map([
  ...['yyyy', 'yy', 'MMM', 'MM', 'dd', 'HH', 'mm', 'ss', 'SSS'].map((token) => [token, token] as const),
  ['XXX', 'ZZ'],
  ['Z', 'ZZZ'],
]);
/** Month names and digits must not depend on the machine's language. */
const LOCALE = { locale: 'en-US' };
/** Of all that ISO 8601 allows, the forms that name a day or an instant. `2026` or `09:30` is more likely a slip. */
const ISO_DAY_OR_INSTANT =
  /^(\d{4}-\d\d-\d\d)(?:[T ]((?:[01]\d|2[0-3]):\d\d(?::\d\d(?:[.,]\d{1,9})?)?)\s?(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/i;

/** An IANA name, or a fixed offset such as `+08:00`. */
export function readZone(name: string): Luxon.Zone {
  const { FixedOffsetZone, IANAZone } = luxon();
  const offset = /^(UTC|[+-]\d\d:\d\d)$/.test(name) && FixedOffsetZone.parseSpecifier(`UTC${name.replace('UTC', '')}`);
  const zone: Luxon.Zone<boolean> = offset || IANAZone.create(name);
  if (zone.isValid) return zone;
  throw new SetupError(`${name} is not a time zone`, {
    remedy: 'Use a name such as Asia/Shanghai, or an offset such as +08:00.',
  });
}

/** A local time that occurs twice is its first occurrence. Luxon alone would choose by today's offset. */
function instantOf(date: Luxon.DateTime<boolean>, hasOffset: boolean): number | undefined {
  if (!date.isValid) return undefined;
  return Math.min(...(hasOffset ? [date] : date.getPossibleOffsets()).map((each) => each.toMillis()));
}

/** A date format such as `yyyy-MM-dd HH:mm:ss`. */
export class DatePattern {
  readonly #tokens: readonly string[];

  constructor(pattern: string) {
    this.#tokens = pattern.match(/'[^']*'|([A-Za-z])\1*|[^A-Za-z']+|'/g) ?? [];
    const unknown = this.#tokens.find((token) => /^[A-Za-z]/.test(token) && token !== 'T' && !TOKENS.has(token));
    if (unknown || !this.#has('yyyy', 'yy')) {
      throw new SetupError(
        `the date pattern ${pattern} ${unknown ? `has the unknown part ${unknown}` : 'has no yyyy'}`,
        {
          remedy: `Use epoch-millis, epoch-seconds, or ${[...TOKENS.keys()].join(' ')} with other letters in 'quotes'.`,
        },
      );
    }
  }

  #has(...tokens: string[]): boolean {
    return this.#tokens.some((token) => tokens.includes(token));
  }

  /** The pattern in luxon's letters. Luxon has none for an offset that is written `Z` at UTC. */
  #format(literalZ: readonly string[]): string {
    const written = this.#tokens.map((token) =>
      literalZ.includes(token) ? "'Z'" : (TOKENS.get(token) ?? `'${token.replaceAll("'", '')}'`),
    );
    // Luxon reads two quotes in a row as an apostrophe, so literals that meet become one.
    return written.join('').replaceAll("''", '');
  }

  get hasTime(): boolean {
    return this.#has('HH');
  }

  write(instant: number, zone: Luxon.Zone): string {
    const date = luxon().DateTime.fromMillis(instant, { ...LOCALE, zone });
    return date.toFormat(this.#format(date.offset === 0 ? ['XXX'] : []));
  }

  read(text: string, zone: Luxon.Zone): number | undefined {
    const { DateTime } = luxon();
    if (!this.#has('XXX', 'Z'))
      return instantOf(DateTime.fromFormat(text, this.#format([]), { ...LOCALE, zone }), false);
    // Services write an offset with or without its colon, or as `Z`, whichever the pattern says.
    const format = this.#format([]);
    const dates = [format.replace(/Z{2,3}/, 'ZZ'), format.replace(/Z{2,3}/, 'ZZZ'), this.#format(['XXX', 'Z'])].map(
      (each) => DateTime.fromFormat(text, each, { ...LOCALE, zone: 'utc' }),
    );
    return dates.find((date) => date.isValid)?.toMillis();
  }
}

/** Reads ISO 8601. A time without an offset is local to the zone. */
export function readIsoDate(text: string, zone: Luxon.Zone): number | undefined {
  const [, day, time = '00:00', offset = ''] = ISO_DAY_OR_INSTANT.exec(text.trim()) ?? [];
  if (!day) return undefined;
  return instantOf(luxon().DateTime.fromISO(`${day}T${time}${offset.toUpperCase()}`, { zone }), offset !== '');
}

export function writeIsoDate(instant: number, zone: Luxon.Zone, hasTime: boolean): string | undefined {
  const date = luxon().DateTime.fromMillis(instant, { zone });
  const text = hasTime ? date.toISO({ suppressMilliseconds: true }) : date.toISODate();
  return text?.replace(/\+00:00$/, 'Z');
}

export const TIME_UNITS = ['seconds', 'minutes', 'hours', 'days', 'weeks', 'months', 'years'] as const;

/** Counts in the date's own offset, or else in UTC. A day stays a day unless the sum has a time. */
export function addToIsoDate(text: string, amount: number, unit: (typeof TIME_UNITS)[number]): string | undefined {
  const [, day, time, offset = ''] = ISO_DAY_OR_INSTANT.exec(text.trim()) ?? [];
  const start = luxon().DateTime.fromISO(`${day}T${time ?? '00:00'}${offset.toUpperCase()}`, {
    zone: 'utc',
    setZone: true,
  });
  const sum = start.plus({ [unit]: amount });
  if (!sum.isValid || sum.year < 0 || sum.year > 9999) return undefined;
  return time === undefined && sum.equals(sum.startOf('day')) ? sum.toISODate() : sum.toISO();
}
