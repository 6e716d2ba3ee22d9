import { SetupError } from '../model/errors.js';
import { escapeRegExp } from '../model/escape-regexp.js';

const UNITS = ['yyyy', 'MM', 'dd', 'HH', 'mm', 'ss', 'SSS'] as const;
type Clock = Record<(typeof UNITS)[number], number>;
const isUnit = (token: string): token is keyof Clock => UNITS.some((unit) => unit === token);
const OFFSETS = new Set(['XXX', 'Z']);
const ISO =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?\s?(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/i;
const MINUTE = 60_000;
const DAY = 86_400_000;

const pad = (value: number, width: number): string => String(value).padStart(width, '0');

function clockAt(ms: number): Clock {
  const date = new Date(ms);
  return {
    yyyy: date.getUTCFullYear(),
    MM: date.getUTCMonth() + 1,
    dd: date.getUTCDate(),
    HH: date.getUTCHours(),
    mm: date.getUTCMinutes(),
    ss: date.getUTCSeconds(),
    SSS: date.getUTCMilliseconds(),
  };
}

/** The clock read as UTC, or `undefined` for one that does not exist, such as February 30. */
function msOf(clock: Clock): number | undefined {
  const date = new Date(Date.UTC(2000, 0, 1, clock.HH, clock.mm, clock.ss, clock.SSS));
  date.setUTCFullYear(clock.yyyy, clock.MM - 1, clock.dd);
  const back = clockAt(date.getTime());
  return UNITS.every((unit) => back[unit] === clock[unit]) ? date.getTime() : undefined;
}

function readOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):?(\d\d)?:?(\d\d)?/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * ((Number(hours) * 60 + Number(minutes)) * MINUTE + Number(seconds) * 1000);
}

function writeOffset(offset: number, token: string): string {
  if (offset === 0 && token === 'XXX') return 'Z';
  const minutes = Math.abs(Math.round(offset / MINUTE));
  return `${offset < 0 ? '-' : '+'}${pad(Math.floor(minutes / 60), 2)}${token === 'XXX' ? ':' : ''}${pad(minutes % 60, 2)}`;
}

export class Zone {
  readonly #format: Intl.DateTimeFormat | undefined;

  /** An IANA name, or a fixed offset such as `+08:00`. */
  constructor(readonly name: string) {
    try {
      if (!/^(UTC|[+-]\d\d:\d\d)$/.test(name))
        this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    } catch {
      throw new SetupError(`${name} is not a time zone`, {
        remedy: 'Use a name such as Asia/Shanghai, or an offset such as +08:00.',
      });
    }
  }

  offsetAt(instant: number): number {
    return readOffset(this.#format?.format(instant).split('GMT')[1] ?? this.name);
  }

  /** A repeated local time is its first occurrence; a skipped one moves forward. */
  instantOf(local: number): number {
    const [before, after] = [this.offsetAt(local - DAY), this.offsetAt(local + DAY)];
    return local - ([before, after].find((offset) => this.offsetAt(local - offset) === offset) ?? before);
  }
}

/** A date format in the letters that Java and .NET share, such as `yyyy-MM-dd HH:mm:ss`. */
export class DatePattern {
  readonly #tokens: readonly string[];
  readonly #reader: RegExp;

  constructor(pattern: string) {
    this.#tokens = pattern.match(/'[^']*'|([A-Za-z])\1*|[^A-Za-z']+|'/g) ?? [];
    const unknown = this.#tokens.find(
      (token) => /^[A-Za-z]/.test(token) && token !== 'T' && !isUnit(token) && !OFFSETS.has(token),
    );
    if (unknown || !this.#tokens.includes('yyyy')) {
      throw new SetupError(
        `the date pattern ${pattern} ${unknown ? `has the unknown part ${unknown}` : 'has no yyyy'}`,
        {
          remedy: "Use epoch-millis, epoch-seconds, or yyyy MM dd HH mm ss SSS XXX Z with other letters in 'quotes'.",
        },
      );
    }
    const literal = (token: string): string => escapeRegExp(token.replaceAll("'", ''));
    const source = this.#tokens.map((token) =>
      isUnit(token) ? `(\\d{${token.length}})` : OFFSETS.has(token) ? '(Z|[+-]\\d\\d:?\\d\\d)' : `(${literal(token)})`,
    );
    this.#reader = new RegExp(`^${source.join('')}$`);
  }

  get hasTime(): boolean {
    return this.#tokens.includes('HH');
  }

  write(instant: number, zone: Zone): string {
    const offset = zone.offsetAt(instant);
    const clock = clockAt(instant + offset);
    const parts = this.#tokens.map((token) =>
      isUnit(token)
        ? pad(clock[token], token.length)
        : OFFSETS.has(token)
          ? writeOffset(offset, token)
          : token.replaceAll("'", ''),
    );
    return parts.join('');
  }

  read(text: string, zone: Zone): number | undefined {
    const match = this.#reader.exec(text);
    if (!match) return undefined;
    const clock = clockAt(0);
    let offset: string | undefined;
    for (const [index, token] of this.#tokens.entries()) {
      if (isUnit(token)) clock[token] = Number(match[index + 1]);
      else if (OFFSETS.has(token)) offset = match[index + 1];
    }
    return instantOf(clock, offset, zone);
  }
}

function instantOf(clock: Clock, offset: string | undefined, zone: Zone): number | undefined {
  const local = msOf(clock);
  if (local === undefined) return undefined;
  return offset ? local - readOffset(offset) : zone.instantOf(local);
}

/** Reads ISO 8601. A time without an offset is local to the zone. */
export function readIsoDate(text: string, zone: Zone): number | undefined {
  const [matched, yyyy, MM, dd, HH = 0, mm = 0, ss = 0, fraction = '', offset] = ISO.exec(text.trim()) ?? [];
  if (!matched) return undefined;
  const SSS = Number(fraction.padEnd(3, '0').slice(0, 3));
  return instantOf(
    { yyyy: Number(yyyy), MM: Number(MM), dd: Number(dd), HH: Number(HH), mm: Number(mm), ss: Number(ss), SSS },
    offset,
    zone,
  );
}

const ISO_PATTERNS = {
  date: new DatePattern('yyyy-MM-dd'),
  seconds: new DatePattern('yyyy-MM-ddTHH:mm:ssXXX'),
  millis: new DatePattern('yyyy-MM-ddTHH:mm:ss.SSSXXX'),
};

export function writeIsoDate(instant: number, zone: Zone, hasTime: boolean): string {
  return ISO_PATTERNS[hasTime ? (instant % 1000 === 0 ? 'seconds' : 'millis') : 'date'].write(instant, zone);
}
