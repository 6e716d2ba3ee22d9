// The classes of the JDK that an API may use. They are in no jar, so what matters about them is listed here.
import { BASIC_SCALARS } from './basic-scalars.js';
import type { Scalar } from './scalar.js';
import { TIME_SCALARS } from './write-time.js';

const inPackage = (name: string, classes: string): string[] => classes.split(' ').map((each) => `${name}.${each}`);

/** For each name, the class to make for it. */
function madeAs(made: string | undefined, names: string[]): [string, string | undefined][] {
  return names.map((name) => [name, made]);
}
const madeAsThemselves = (names: string[]): [string, string][] => names.map((name) => [name, name]);

export const SCALARS: ReadonlyMap<string, Scalar> = new Map(Object.entries({ ...BASIC_SCALARS, ...TIME_SCALARS }));

export const PLAIN_SET = 'java.util.LinkedHashSet';
export const ENUM_SET = 'java.util.EnumSet';
export const OPTIONAL = 'java.util.Optional';
export const SERIALIZABLE = 'java.io.Serializable';

/** Each collection, and the class to send for it where Hessian's default, an ArrayList, would not do. */
export const COLLECTIONS: ReadonlyMap<string, string | undefined> = new Map([
  ...madeAs(undefined, [
    'java.lang.Iterable',
    ...inPackage('java.util', 'Collection List AbstractCollection AbstractList ArrayList'),
  ]),
  ...madeAs(PLAIN_SET, inPackage('java.util', 'Set AbstractSet HashSet LinkedHashSet')),
  ...madeAsThemselves([ENUM_SET]),
  ...madeAs('java.util.TreeSet', inPackage('java.util', 'SortedSet NavigableSet TreeSet')),
  ...madeAs('java.util.LinkedList', inPackage('java.util', 'Queue Deque LinkedList')),
  ...madeAsThemselves(inPackage('java.util', 'ArrayDeque Vector Stack concurrent.CopyOnWriteArrayList')),
]);

/** Each map, and the class to send for it where a HashMap would not do. */
export const MAPS: ReadonlyMap<string, string | undefined> = new Map([
  ...madeAs(undefined, inPackage('java.util', 'Map AbstractMap HashMap EnumMap')),
  ...madeAs('java.util.TreeMap', inPackage('java.util', 'SortedMap NavigableMap TreeMap')),
  ...madeAs(
    'java.util.concurrent.ConcurrentHashMap',
    inPackage('java.util.concurrent', 'ConcurrentMap ConcurrentHashMap'),
  ),
  ...madeAsThemselves(inPackage('java.util', 'LinkedHashMap Hashtable Properties')),
]);

export const JDK_ENUMS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    'java.time.DayOfWeek': 'MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY',
    'java.time.Month': 'JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER',
    'java.util.concurrent.TimeUnit': 'NANOSECONDS MICROSECONDS MILLISECONDS SECONDS MINUTES HOURS DAYS',
  }).map(([name, constants]) => [name, constants.split(' ')]),
);

/** The provider waits for these, and replies with their value. */
export const FUTURES: ReadonlySet<string> = new Set(
  inPackage('java.util.concurrent', 'CompletableFuture CompletionStage Future'),
);

export const VOIDS: ReadonlySet<string> = new Set(['void', 'java.lang.Void']);

/** These allow any value by design, so nothing is missing where they are used. */
export const OPEN_TYPES: ReadonlySet<string> = new Set([
  SERIALIZABLE,
  ...inPackage('java.lang', 'Object Comparable Cloneable'),
]);

export const CLASS = 'java.lang.Class';

export function isKnownJdkClass(name: string): boolean {
  return (
    name === CLASS ||
    [SCALARS, COLLECTIONS, MAPS, JDK_ENUMS, FUTURES, VOIDS, OPEN_TYPES].some((known) => known.has(name))
  );
}
