import type { ReplyOptions } from '../../model/advice.js';
import type { Json, JsonObject, WireObject } from '../../model/json.js';
import type { Operation, Request, Traits } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import { soundsDestructive } from '../../model/verbs.js';

export type OperationKind = 'query' | 'mutation';

/** The body of a request. */
export type QueryBody = { query: string; operationName?: string; variables?: WireObject };

/** What an operation finds in a reply's `data`. */
export interface Found extends Pick<Reply, 'nextPage' | 'total' | 'remarks'> {
  /** `null` where the data lacks it. */
  value: Json;
}

export interface GraphQlOperation extends Operation {
  /** The keys that it has in a reply's `data`. */
  readonly rootKeys: readonly string[];
  /** Throws a `FieldError`. */
  queryFor(request: Request, options: ReplyOptions): QueryBody;
  findIn(data: JsonObject, request: Request, options: ReplyOptions): Found;
}

/** A result is the field's value, without the `keys` that lead to it. One that `redact` names must stay, to be found. */
export function keepingRedacted(value: Json, keys: readonly string[], { redacted }: ReplyOptions): Json {
  const key = keys.find((each) => redacted?.hides(each));
  if (key === undefined || value === null) return value;
  return Array.isArray(value) ? value.map((item) => ({ [key]: item })) : { [key]: value };
}

/** `names` are those that say what it does. */
export function traitsOf(kind: OperationKind, names: readonly string[]): Traits {
  const readOnly = kind === 'query';
  return {
    readOnly,
    // Nothing in a schema says that a mutation may be repeated.
    idempotent: readOnly,
    destructive: !readOnly && names.some(soundsDestructive),
    partialUpdate: false,
    streaming: 'none',
    longRunning: false,
  };
}
