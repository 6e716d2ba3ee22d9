// ISO 8601 text as Java's dates and times. They keep nanoseconds and their own offset, which a JavaScript date cannot.
import type { JsonObject } from '../../../model/json.js';
import { type HessianValue, hessianObject } from '../hessian/values.js';
import { type Dialect, handle, type Scalar, toInteger } from './scalar.js';

type Parts = Readonly<Record<string, string | undefined>>;
type Fields = Record<string, HessianValue>;
type Build = (parts: Parts, dialect: Dialect) => HessianValue | undefined;

const YEAR = '(?<year>\\d{4})';
const MONTH = '(?<month>0[1-9]|1[0-2])';
const DAY = '(?<day>\\d\\d)';
const DATE = `${YEAR}-${MONTH}-${DAY}`;
const FRACTION = '(?:\\.(?<fraction>\\d{1,9}))?';
const TIME = `(?<hour>[01]\\d|2[0-3]):(?<minute>[0-5]\\d)(?::(?<second>[0-5]\\d)${FRACTION})?`;
const OFFSET = '(?:Z|(?<sign>[+-])(?<offsetHours>0\\d|1[0-8]):?(?<offsetMinutes>[0-5]\\d))';
const ZONE = '(?<zone>[\\w/+:-]+)';
const MOMENT = `${DATE}[T ]${TIME}${OFFSET}`;
const DURATION = `(?<sign>-)?P(?=.)(?:(?<days>\\d{1,9})D)?(?:T(?=.)(?:(?<hour>\\d{1,9})H)?(?:(?<minute>\\d{1,9})M)?(?:(?<second>\\d{1,15})${FRACTION}S)?)?`;
const PERIOD =
  'P(?=.)(?:(?<years>-?\\d{1,8})Y)?(?:(?<months>-?\\d{1,8})M)?(?:(?<weeks>-?\\d{1,8})W)?(?:(?<days>-?\\d{1,8})D)?';

const int = (digits: string | undefined): number => Number(digits ?? 0);
const nanosOf = ({ fraction = '' }: Parts): number => Number(fraction.padEnd(9, '0'));
const secondsOf = ({ days, hour, minute, second }: Parts): number =>
  ((int(days) * 24 + int(hour)) * 60 + int(minute)) * 60 + int(second);
const offsetOf = ({ sign, offsetHours, offsetMinutes }: Parts): number =>
  (sign === '-' ? -60 : 60) * (int(offsetHours) * 60 + int(offsetMinutes));

/** Without a year it is a leap year, in which every day of a month exists. */
const midnightOf = ({ year = '2000', month, day }: Parts): Date => new Date(`${year}-${month}-${day}T00:00:00Z`);
const dayExists = (parts: Parts): boolean =>
  parts.day === undefined || midnightOf(parts).getUTCDate() === int(parts.day);
const epochSecondsOf = (parts: Parts): number =>
  midnightOf(parts).getTime() / 1000 + secondsOf(parts) - offsetOf(parts);
const dateOf = (parts: Parts): Date => new Date(epochSecondsOf(parts) * 1000 + Math.floor(nanosOf(parts) / 1e6));

/** Dubbo has a handle for each class of `java.time`. Caucho sets the fields of the class itself, which may differ. */
function timeObject(dialect: Dialect, name: string, ofHandle: Fields, ofClass = ofHandle): HessianValue {
  return dialect === 'dubbo' ? handle(dialect, `java8.${name}`, ofHandle) : hessianObject(`java.time.${name}`, ofClass);
}

function localDate({ year, month, day }: Parts, dialect: Dialect): HessianValue {
  return timeObject(dialect, 'LocalDate', { year: int(year), month: int(month), day: int(day) });
}

function localTime(parts: Parts, dialect: Dialect): HessianValue {
  const [hour, minute, second] = [int(parts.hour), int(parts.minute), int(parts.second)];
  return timeObject(dialect, 'LocalTime', { hour, minute, second, nano: nanosOf(parts) });
}

function localDateTime(parts: Parts, dialect: Dialect): HessianValue {
  return timeObject(dialect, 'LocalDateTime', { date: localDate(parts, dialect), time: localTime(parts, dialect) });
}

const offsetId = (parts: Parts): string =>
  offsetOf(parts) === 0 ? 'Z' : `${parts.sign}${parts.offsetHours}:${parts.offsetMinutes}`;

function zoneOffset(parts: Parts, dialect: Dialect): HessianValue {
  const seconds = offsetOf(parts) | 0;
  return timeObject(dialect, 'ZoneOffset', { seconds }, { totalSeconds: seconds });
}

function zoneId({ zone = '' }: Parts, dialect: Dialect): HessianValue {
  return dialect === 'dubbo'
    ? timeObject(dialect, 'ZoneId', { zoneId: zone })
    : timeObject(dialect, 'ZoneRegion', { id: zone });
}

const offsetDateTime: Build = (parts, dialect) =>
  timeObject(dialect, 'OffsetDateTime', {
    dateTime: localDateTime(parts, dialect),
    offset: zoneOffset(parts, dialect),
  });

const offsetTime: Build = (parts, dialect) => {
  const [time, offset] = [localTime(parts, dialect), zoneOffset(parts, dialect)];
  return timeObject(dialect, 'OffsetTime', { localTime: time, zoneOffset: offset }, { time, offset });
};

const zonedDateTime: Build = (parts, dialect) => {
  const common = { dateTime: localDateTime(parts, dialect), offset: zoneOffset(parts, dialect) };
  const zone = parts.zone ? zoneId(parts, dialect) : common.offset;
  return timeObject(
    dialect,
    'ZonedDateTime',
    { ...common, zoneId: parts.zone ?? offsetId(parts) },
    { ...common, zone },
  );
};

const instant: Build = (parts, dialect) =>
  timeObject(dialect, 'Instant', { seconds: BigInt(epochSecondsOf(parts)), nanos: nanosOf(parts) });

const duration: Build = (parts, dialect) => {
  const [seconds, nanos] = [BigInt(secondsOf(parts)), nanosOf(parts)];
  if (!parts.sign) return timeObject(dialect, 'Duration', { seconds, nanos });
  // Its nanoseconds always count forward: minus 1.25 seconds is -2 and 750,000,000.
  return timeObject(
    dialect,
    'Duration',
    nanos > 0 ? { seconds: -seconds - 1n, nanos: 1e9 - nanos } : { seconds: -seconds, nanos },
  );
};

const period: Build = ({ years, months, weeks, days }, dialect) =>
  timeObject(dialect, 'Period', { years: int(years), months: int(months), days: int(weeks) * 7 + int(days) });

const yearMonth: Build = ({ year, month }, dialect) =>
  timeObject(dialect, 'YearMonth', { year: int(year), month: int(month) });

const monthDay: Build = ({ month, day }, dialect) =>
  timeObject(dialect, 'MonthDay', { month: int(month), day: int(day) });

/** With a `format` the schema needs no words for it. */
function timeScalar(expected: string, form: string, build: Build, format?: string): Scalar {
  const pattern = new RegExp(`^${form}$`);
  const hint: JsonObject = format ? { format } : { description: `${expected.replace(/^a/, 'A')}.` };
  return {
    schema: { type: 'string', ...hint },
    expected,
    write(value, { dialect }) {
      const parts = typeof value === 'string' ? pattern.exec(value)?.groups : undefined;
      return parts && dayExists(parts) ? build(parts, dialect) : undefined;
    },
  };
}

/** The server's time zone is unknown, so a time without an offset is refused and not guessed at. */
const moment = (build: Build): Scalar =>
  timeScalar('a date and time with an offset, such as 2025-01-31T09:30:00+08:00', MOMENT, build, 'date-time');

const sqlMoment = (name: string): Scalar => moment((parts) => hessianObject(name, { value: dateOf(parts) }));

/** The provider's own parser takes no space in place of the `T`, so the forms of these take none either. */
const parsedByProvider = (scalar: Scalar): Scalar => ({ ...scalar, isParsedByProvider: true });

export const TIME_SCALARS: Readonly<Record<string, Scalar>> = {
  'java.util.Date': moment(dateOf),
  'java.util.Calendar': moment((parts, dialect) => handle(dialect, 'Calendar', { date: dateOf(parts) })),
  'java.sql.Date': sqlMoment('java.sql.Date'),
  'java.sql.Time': sqlMoment('java.sql.Time'),
  'java.sql.Timestamp': sqlMoment('java.sql.Timestamp'),
  'java.time.Instant': moment(instant),
  'java.time.OffsetDateTime': moment(offsetDateTime),
  'java.time.LocalDate': parsedByProvider(timeScalar('a date such as 2025-01-31', DATE, localDate, 'date')),
  'java.time.LocalDateTime': parsedByProvider(
    timeScalar('a local date and time such as 2025-01-31T09:30:00', `${DATE}T${TIME}`, localDateTime),
  ),
  'java.time.LocalTime': timeScalar('a time such as 09:30:00', TIME, localTime),
  'java.time.OffsetTime': timeScalar('a time such as 09:30:00+08:00', TIME + OFFSET, offsetTime),
  'java.time.ZonedDateTime': timeScalar(
    'a date and time such as 2025-01-31T09:30:00+08:00[Asia/Shanghai]',
    `${MOMENT}(?:\\[${ZONE}\\])?`,
    zonedDateTime,
  ),
  'java.time.Duration': timeScalar('a duration such as PT1H30M', DURATION, duration),
  'java.time.Period': timeScalar('a period such as P1Y2M3D', PERIOD, period),
  'java.time.YearMonth': timeScalar('a month such as 2025-01', `${YEAR}-${MONTH}`, yearMonth),
  'java.time.MonthDay': timeScalar('a day of the year such as --01-31', `--${MONTH}-${DAY}`, monthDay),
  'java.time.ZoneId': timeScalar('a time zone such as Asia/Shanghai', ZONE, zoneId),
  'java.time.ZoneOffset': timeScalar('an offset such as +08:00', OFFSET, zoneOffset),
  'java.time.Year': {
    schema: { type: 'integer', format: 'int32' },
    expected: 'a year',
    write: (value, { dialect }) =>
      toInteger(value, 30) === undefined ? undefined : timeObject(dialect, 'Year', { year: Number(value) }),
  },
};
