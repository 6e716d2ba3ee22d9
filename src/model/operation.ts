import type { FieldPath } from './field-path.js';
import type { Json, WireObject, WireValue } from './json.js';
import type { Reading } from './reading.js';

/**
 * A JSON Schema as a definition wrote it, from draft 4 to 2020-12 or in a dialect of one. Readers expect
 * any keyword to be missing or malformed. An adapter returns the same object for the same type each time,
 * because cycles are found by identity.
 *
 * - A 64-bit integer is `type: integer` with `format: int64` or `uint64`.
 * - Bytes are `type: string` with `format: byte` or `binary`; a request holds them as base64.
 * - `readOnly: true` marks a field that is never sent.
 * - On an object, `x-aliases: {other: name}` gives other spellings of its properties.
 * - On an object, `x-merge-patch: true` makes its fields optional at every depth, except inside lists.
 * - On a list, `x-item-name: line` says that the definition spells it `{line: [...]}`, which is then accepted too.
 * - On an object, `x-exclusive: [{fields, required}]` allows at most one of `fields`, or exactly one.
 */
export type JsonSchema = boolean | { readonly [keyword: string]: unknown };

/** Gives the target of a `$ref`. Throws a `SetupError` when there is none. */
export type RefResolver = (ref: string) => JsonSchema;

export const LOCATIONS = ['path', 'query', 'header', 'cookie', 'body'] as const;
export type Location = (typeof LOCATIONS)[number];

/** A validated input. It may hold headers and query fields that the definition does not declare. */
export interface Request {
  path?: WireObject;
  query?: WireObject;
  header?: WireObject;
  cookie?: WireObject;
  body?: WireValue;
}

export interface Traits {
  readOnly: boolean;
  idempotent: boolean;
  destructive: boolean;
  /** An absent field stays as it is and `null` clears it, as in a PATCH. */
  partialUpdate: boolean;
  /** Which sides send many messages. For `client`, the body is `{messages: [...]}`. */
  streaming: 'none' | 'server' | 'client' | 'both';
  /** A reply may carry a `job` that the adapter knows how to poll. */
  longRunning: boolean;
}

/** An operation's address, where its id has more structure than a name. */
export interface Route {
  /** For search: the fixed parts of the address, and the names of its variable parts. */
  readonly path: string;
  readonly parameters: readonly string[];
  /** What the address itself says the operation does. */
  readonly action?: 'get' | 'update' | 'delete' | undefined;
  /** The path as the definition writes it. In the id, a base path may stand before it. */
  readonly key?: string | undefined;
  /** Whether a selector names it; `undefined` for a selector that is not written as an address. */
  matches(selector: string): boolean | undefined;
}

/** What the service calls `name`, and a reply's body has under `key`. With an empty `key`, its content takes its place. */
export interface RenamedField {
  name: string;
  key: string;
}

/**
 * How an operation pages when no mapping says so. A reply's body is then the list of a page's items, and its `nextPage`
 * goes into the field `into`, or else to `Service.follow`.
 */
export interface OwnPaging {
  readonly into?: FieldPath | undefined;
  /** Fields by which a request says how many items it wants in all. Gathering stops there. */
  readonly limits?: readonly FieldPath[] | undefined;
}

/** An entry of a mapping's `reach`. */
export interface ReachRule {
  /** Names from the result's top, such as `author.email`. */
  path: string;
  place: string;
  /** It came from `defaults` or a group, so it is skipped where it does not fit. */
  isDefault?: boolean | undefined;
}

/** What a mapping keeps away from the callers of one tool. */
export interface Boundaries {
  /**
   * The mapping offers only a part of the service: it has `include` or `exclude`, it fixes one of `Bounded.filters`
   * anywhere, or it keeps some reads from callers of this tool. Or the tool has a `reach`.
   * A caller then follows no relation beyond the default and `reach`.
   */
  readonly isNarrowed: boolean;
  readonly reach: readonly ReachRule[];
  /** Whether `exclude` itself selects this operation. */
  excludes(operation: Operation): boolean;
  /** The keys that lead to each redacted value, as the mapping spells them. A path may start at any depth. */
  readonly redactedPaths: readonly (readonly string[])[];
  /** Whether one of `redactedPaths` ends in this name, in any spelling. */
  redacts(name: string): boolean;
  /** Whether one of `redactedPaths` leads through this name. */
  redactsInside(name: string): boolean;
  /** Whether a filter that the mapping fixes, for any operation, may name this field. */
  filtersBy(name: string): boolean;
  /** The mapping's `select`. It may filter by any field, so a caller must not take one away from it. */
  readonly select: Reading | undefined;
  /** Where `select` keeps some fields from a caller, the others: those that it gives, or that the mapping filters by for them. */
  readonly pathsShown: readonly (readonly string[])[] | undefined;
  /** The fields of the result that the mapping's expressions name, with lists passed through. */
  readonly pathsRead: readonly (readonly string[])[];
  /** The value of a field that the mapping fixes to a literal, and where it does so. */
  literalAt(path: FieldPath): { value: Json; place: string } | undefined;
  /** Whether the operator alone decides this field's value. Such a value is not held to the boundaries. */
  isFixed(path: FieldPath): boolean;
}

/** Of an operation whose caller can choose what is read, and so could read past a mapping. */
export interface Bounded {
  /** The fields that make this choice. */
  readonly fields: readonly FieldPath[];
  /** Those of `fields` that say which records are read or written. Beside a fixed one, a caller's own has `+` behind its name. */
  readonly filters?: readonly FieldPath[];
  /** Why the `filters` that a mapping fixes could not hold for this operation. */
  readonly whyUnfiltered?: (boundaries: Boundaries) => string | undefined;
  /** Other fields that may name what to filter or sort by. */
  readonly probes?: readonly FieldPath[];
  /** Throws a `FieldError` for a request that crosses the boundaries. It runs before a person is asked. */
  check(request: Request, boundaries: Boundaries): void;
}

export interface Operation {
  /** Unique in its service and independent of file order: `POST /pets` or `pkg.Service/Method`. */
  readonly id: string;
  /** The definition's own name for it, such as an `operationId`. Mappings may select by either. */
  readonly alias?: string | undefined;
  /** Without one, selectors are globs of the id, and search reads the id's words. */
  readonly route?: Route | undefined;
  /** The words of its tool name, in any casing: `getPetById`, `get /pets/{id}`, `KV Put`. */
  readonly nameWords: string;
  /** Other words to try, in order, when the name is taken or too long. A hash is the last resort. */
  otherNameWords?(): readonly string[];
  readonly summary?: string | undefined;
  readonly description?: string | undefined;
  readonly tags: readonly string[];
  readonly deprecated?: boolean | undefined;
  readonly traits: Traits;
  readonly paging?: OwnPaging | undefined;
  readonly bounded?: Bounded | undefined;
  /** The operation of whose result this one reads a part. To exclude that is to exclude this too. */
  readonly partOf?: Operation | undefined;
  /**
   * An object schema whose properties are locations. A location with a required field is itself required,
   * and so is a body unless the definition says otherwise. Credentials are left out.
   * Throws a `SetupError` for a broken operation, or for a `contentType` that it cannot send.
   * A `bounded` one may leave out what its `boundaries` forbid, and throws for a `reach` that it cannot follow.
   */
  input(contentType?: string, boundaries?: Boundaries): JsonSchema;
  /** Whether the definition itself offers this media type for the body. A mapping's default applies only then. */
  offers?(contentType: string): boolean;
  /** A sentence on how the service treats the input, such as what a patch does to lists. */
  inputNote?(contentType?: string): string | undefined;
  /** The schema of a successful reply's body, or of one message of a stream. */
  output(boundaries?: Boundaries): JsonSchema | undefined;
  /** The fields of a reply, at any depth, that have another name on the wire. `redact` answers to both. */
  renamedInReply?(): readonly RenamedField[];
  /** Whether its address also takes a whole new value, so that a caller may write its reply back. */
  readonly canBePutBack?: boolean;
  /** The lower-case names of the headers that a successful reply is declared to have. */
  replyHeaders?(): readonly string[];
  /** The value of a vendor extension such as `x-internal`, for `ext:` selectors. */
  extension?(name: string): unknown;
  /**
   * How fields reach the wire, beyond their paths: the media type, parameter styles, field numbers.
   * Equal records mean that an equal request is sent identically. The lock file stores it.
   */
  wireFormat(contentType?: string): Record<string, string>;
}
