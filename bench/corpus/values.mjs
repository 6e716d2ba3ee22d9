export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** The keys that a generator makes up for maps, and for objects that allow more than they declare. */
export const MADE_UP = 'madeUp';

/** Optional fields are filled to this depth, until a field at the top has this many values below it. */
export const FILL = { depth: 5, values: 30 };

export const brief = (value) => JSON.stringify(value)?.slice(0, 120) ?? 'nothing';

/** An operation's failure. `kind` groups it in the known-failures file. */
export class Failure extends Error {
  constructor(kind, detail) {
    super(detail);
    this.kind = kind;
  }
}

/** Throws at the first place where two JSON values differ. */
export function assertSame(sent, arrived, place) {
  if (sent === arrived) return;
  const areAlike = (isObject(sent) && isObject(arrived)) || (Array.isArray(sent) && Array.isArray(arrived));
  if (areAlike) {
    for (const key of new Set([...Object.keys(sent), ...Object.keys(arrived)]))
      assertSame(sent[key], arrived[key], `${place}.${key}`);
    return;
  }
  const kind =
    arrived === undefined ? 'A value is lost' : sent === undefined ? 'A value is added' : 'A value is changed';
  throw new Failure(kind, `${place}: gave ${brief(sent)}, got ${brief(arrived)}`);
}

export const NO_REQUEST = 'The generator makes no valid request';
