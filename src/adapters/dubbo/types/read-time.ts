// Java's dates and times as ISO 8601. Each comes with the fields of a Hessian handle, with those of its own class,
// or, from a generic invocation, with what its getters gave. Times inside it have been turned into text already.
import type { Json, JsonObject } from '../../../model/json.js';
import type { ScalarReader } from './scalar.js';

/** Stands in the text for a part that was not a number, so that the reader can give up. */
const MISSING = 'NaN';

const numberOf = (value: Json | undefined): number => (typeof value === 'number' ? value : Number.NaN);
const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : MISSING);
const padded = (value: Json | undefined, width = 2): string => String(numberOf(value)).padStart(width, '0');

function fraction(nanos: Json | undefined): string {
  return nanos ? `.${padded(nanos, 9).replace(/(?:000)+$/, '')}` : '';
}

function yearMonth({ year, month, monthValue }: JsonObject): string {
  const sign = numberOf(year) < 0 ? '-' : numberOf(year) > 9999 ? '+' : '';
  return `${sign}${padded(Math.abs(numberOf(year)), 4)}-${padded(monthValue ?? month)}`;
}

const date = (fields: JsonObject): string => `${yearMonth(fields)}-${padded(fields.dayOfMonth ?? fields.day)}`;

const time = ({ hour, minute, second, nano }: JsonObject): string =>
  `${padded(hour)}:${padded(minute)}:${padded(second)}${fraction(nano)}`;

const dateTime = (fields: JsonObject): string =>
  fields.date ? `${textOf(fields.date)}T${textOf(fields.time)}` : `${date(fields)}T${time(fields)}`;

const offsetDateTime = (fields: JsonObject): string =>
  (fields.dateTime ? textOf(fields.dateTime) : dateTime(fields)) + textOf(fields.offset);

function zonedDateTime(fields: JsonObject): string {
  const zone = textOf(fields.zoneId ?? fields.zone);
  return offsetDateTime(fields) + (zone === fields.offset ? '' : `[${zone}]`);
}

function offsetTime(fields: JsonObject): string {
  const local = fields.localTime ?? fields.time;
  return (local ? textOf(local) : time(fields)) + textOf(fields.zoneOffset ?? fields.offset);
}

function offset({ seconds, totalSeconds }: JsonObject): string {
  const total = numberOf(seconds ?? totalSeconds);
  if (total === 0) return 'Z';
  const size = Math.abs(total);
  const rest = size % 60 === 0 ? '' : `:${padded(size % 60)}`;
  return `${total < 0 ? '-' : '+'}${padded(Math.floor(size / 3600))}:${padded(Math.floor(size / 60) % 60)}${rest}`;
}

const momentAt = (milliseconds: number): string => new Date(milliseconds).toJSON() ?? MISSING;

function instant({ seconds, epochSecond, nanos, nano }: JsonObject): string {
  return momentAt(numberOf(seconds ?? epochSecond) * 1000).replace('.000', fraction(nanos ?? nano));
}

function duration(fields: JsonObject): string {
  const [seconds, nanos] = [numberOf(fields.seconds), numberOf(fields.nanos ?? fields.nano)];
  // The nanoseconds of a negative duration count forward from its seconds.
  const [whole, part] = seconds < 0 && nanos > 0 ? [-seconds - 1, 1e9 - nanos] : [Math.abs(seconds), nanos];
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const larger = (hours ? `${hours}H` : '') + (minutes ? `${minutes}M` : '');
  const rest = whole % 60 || part || !larger ? `${whole % 60}${fraction(part)}S` : '';
  return `${seconds < 0 ? '-' : ''}PT${larger}${rest}`;
}

function period({ years, months, days }: JsonObject): string {
  const larger = (years ? `${numberOf(years)}Y` : '') + (months ? `${numberOf(months)}M` : '');
  return `P${larger}${days || !larger ? `${numberOf(days)}D` : ''}`;
}

function whole(format: (fields: JsonObject) => string): ScalarReader {
  return (fields) => {
    const text = format(fields);
    return text.includes(MISSING) ? undefined : text;
  };
}

const sqlMoment: ScalarReader = ({ value }) => value;
const calendar = whole((fields) => (fields.date ? textOf(fields.date) : momentAt(numberOf(fields.timeInMillis))));

/** By the simple name of the class, or of the class that a handle stands for. */
export const TIME_READERS: Readonly<Record<string, ScalarReader>> = {
  Date: sqlMoment,
  Time: sqlMoment,
  Timestamp: sqlMoment,
  Calendar: calendar,
  GregorianCalendar: calendar,
  Instant: whole(instant),
  LocalDate: whole(date),
  LocalTime: whole(time),
  LocalDateTime: whole(dateTime),
  OffsetDateTime: whole(offsetDateTime),
  OffsetTime: whole(offsetTime),
  ZonedDateTime: whole(zonedDateTime),
  Duration: whole(duration),
  Period: whole(period),
  Year: ({ year, value }) => year ?? value,
  YearMonth: whole(yearMonth),
  MonthDay: whole(
    ({ month, monthValue, day, dayOfMonth }) => `--${padded(monthValue ?? month)}-${padded(dayOfMonth ?? day)}`,
  ),
  ZoneId: ({ zoneId }) => zoneId,
  ZoneRegion: ({ id }) => id,
  ZoneOffset: whole(offset),
};
