// Callers read and write ISO 8601. Version 2 has forms of its own.

const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d{1,12})?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?$/i;
const TIME_OF_DAY = /^([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d{1,12})?))?$/;
const MINUTE_MS = 60_000;

export interface Moment {
  /** `2025-01-31T13:20:00`, as written. */
  local: string;
  /** Such as `.25`, or empty. It is kept as text, since a `Date` ends at milliseconds. */
  fraction: string;
  /** `Z` or such as `+01:00`. A date alone counts as midnight in UTC. */
  zone: string | undefined;
}

export function readMoment(text: string): Moment | undefined {
  const [, date, time, seconds = ':00', fraction = '', zone] = MOMENT.exec(text) ?? [];
  const local = `${date}T${time ?? '00:00'}${seconds}`;
  // A `Date` would turn 30 February into a day in March.
  if (!new Date(`${local}Z`).toJSON()?.startsWith(local)) return undefined;
  return { local, fraction, zone: time ? zone?.toUpperCase() : 'Z' };
}

/** Without a zone, as `Edm.DateTime` is written. */
export function inUtc({ local, fraction, zone = 'Z' }: Moment): string {
  return new Date(local + zone).toISOString().slice(0, -5) + (/[1-9]/.test(fraction) ? fraction : '');
}

/** `13:20` as `13:20:00`. */
export function readTimeOfDay(text: string): string | undefined {
  const [, hours, minutes, seconds = '00'] = TIME_OF_DAY.exec(text) ?? [];
  return hours && `${hours}:${minutes}:${seconds}`;
}

/** A JSON body's `/Date(…)/`. A time that is finer than its milliseconds stays as it is. */
export function toTicks(iso: string, hasZone: boolean): string {
  if (/\.\d{3}0*[1-9]/.test(iso)) return iso;
  return hasZone ? `/Date(${Date.parse(iso)}+0000)/` : `/Date(${Date.parse(`${iso}Z`)})/`;
}

const twoDigits = (count: number | string): string => String(count).padStart(2, '0');

/** In `/Date(1700000000000+0060)/`, the first number is the local time, and the second its offset in minutes. */
export function fromTicks(text: string): string {
  const [, ticks, sign, offset] = /^\/Date\((-?\d+)(?:([+-])(\d{1,4}))?\)\/$/.exec(text) ?? [];
  const iso: string | null = new Date(Number(ticks)).toJSON();
  const minutes = Number(offset ?? 0);
  if (!iso || minutes === 0) return iso ?? text;
  return `${iso.slice(0, -1)}${sign}${new Date(minutes * MINUTE_MS).toISOString().slice(11, 16)}`;
}

/** `Edm.Time` is a time of day that is written as a duration. A longer duration stays as it is. */
export function fromDuration(text: string): string {
  const match = /^P(?:0+D)?T(?:([01]?\d|2[0-3])H)?(?:([0-5]?\d)M)?(?:([0-5]?\d)(\.\d+)?S)?$/.exec(text);
  if (!match) return text;
  const [, hours = 0, minutes = 0, seconds = 0, fraction = ''] = match;
  return [hours, minutes, seconds].map(twoDigits).join(':') + fraction;
}
