import type { GraphQLCompositeType } from 'graphql';
import { LRUCache } from 'lru-cache';
import { FieldError, SetupError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import type { WireValue } from '../../../model/json.js';
import type { Boundaries, JsonSchema } from '../../../model/operation.js';
import { compositeOf, fieldsOf, neededArguments, type RelayConnection } from './connection.js';
import type { DefaultSelections } from './default-selection.js';
import { PathFault, PathFollower } from './follow-path.js';
import { type FieldSelection, merged, onlyNodes, selectionOf } from './selection.js';

export const FIELDS: FieldPath = ['query', 'fields'];

const MAX_PATHS = 500;
const MAX_REMEMBERED = 50;
const MAX_LISTED_CHARS = 500;
const PATH = /^[A-Za-z_]\w{0,199}(?:\.[A-Za-z_]\w{0,199}){0,19}$/;

const quoted = (path: string): string => JSON.stringify(path.slice(0, 100));
const loosely = (name: string): string => name.replace(/[_ -]/g, '').toLowerCase();

/** Models also write `a, b` as one text, and `lines[].sku` for a list's items. */
function pathsIn(given: WireValue | undefined): string[] {
  return [given ?? []]
    .flat()
    .flatMap((text) => (typeof text === 'string' ? text.split(',') : '?'))
    .flatMap((text) => text.trim().replace(/\[\*?\]/g, '') || []);
}

/** An operation's result, as the type whose fields can be chosen. For a connection, that is the type of its nodes. */
export interface ChosenFrom {
  type: GraphQLCompositeType;
  connection: RelayConnection | undefined;
  isPayload: boolean;
  /** Its fields that are operations of their own, which the mapping excludes. */
  excluded: readonly string[];
}

/** What one tool selects of its result: by default, for the mapping's own rules, and for a caller's `fields`. */
export class ResultFields {
  /** What a call without `fields` selects. */
  readonly usual: FieldSelection;
  /** What the tool's result is declared to have. */
  readonly declared: FieldSelection;
  /** What is selected whatever `fields` says, because the mapping reads it. */
  readonly #always: FieldSelection;
  /** By path, what the mapping's expressions name. */
  readonly #read: ReadonlyMap<string, FieldSelection>;
  /** The default, and what the mapping adds to it. */
  readonly #offered: FieldSelection;
  /** Whether `fields` must stay within `#offered`. */
  readonly #isBound: boolean;
  readonly #isFixed: boolean;
  #remembered: LRUCache<string, FieldSelection> | undefined;

  constructor(
    private readonly from: ChosenFrom,
    private readonly defaults: DefaultSelections,
    private readonly boundaries: Boundaries | undefined,
  ) {
    const { type, isPayload, excluded } = from;
    const { pathsRead = [], reach = [], select, isNarrowed } = boundaries ?? {};
    const nothing = selectionOf(type, []);
    const all = [...defaults.ofResult(type, isPayload).choices.values()];
    const byDefault = selectionOf(
      type,
      all.filter(({ field }) => !excluded.includes(field.name)),
    );
    this.#read = new Map(pathsRead.flatMap((names) => this.#selectionRead(names, byDefault)));
    const reached = reach.flatMap(({ path, place, isDefault }) => {
      const found = this.#tryPath(path);
      if (!(found instanceof PathFault)) return found;
      if (isDefault) return [];
      throw new SetupError(`reach: ${quoted(path)} ${found.message}`, { place });
    });
    this.#isFixed = boundaries?.isFixed(FIELDS) ?? true;
    this.#isBound = !this.#isFixed && (isNarrowed === true || select !== undefined);
    // A select may test any field, and a caller must not sway it by leaving one out.
    const protectedFields = select ? [byDefault] : [];
    const errors = isPayload ? [defaults.errorsOf(type)] : [];
    this.#always = merged(nothing, ...protectedFields, ...this.#read.values(), ...errors);
    this.#offered = merged(byDefault, this.#always, ...reached);
    this.usual = merged(byDefault, this.#always);
    this.declared = this.#fixedSelection() ?? this.#offered;
  }

  /** Lets a wrong path that a mapping fixes stop the load. */
  #fixedSelection(): FieldSelection | undefined {
    const { value, place } = this.boundaries?.literalAt(FIELDS) ?? {};
    // A lock is made with each `${NAME}` left as it is written.
    if (value === undefined || JSON.stringify(value).includes('${')) return undefined;
    try {
      return this.selectionFor(value);
    } catch (error) {
      throw error instanceof FieldError ? new SetupError(`query.fields: ${error.reason}`, { place }) : error;
    }
  }

  /** The schema of `query.fields`. */
  get schema(): JsonSchema {
    const more = this.#isBound
      ? (this.boundaries?.reach ?? []).flatMap(({ path }) => (this.#tryPath(path) instanceof PathFault ? [] : path))
      : this.#relations();
    const listed = more.join(', ').replace(new RegExp(`^(.{${MAX_LISTED_CHARS}}[^,]*),.*`), '$1, …');
    const description = this.#isBound
      ? `Paths to return, out of the default fields${listed && ` and ${listed}`}.`
      : `Paths to return, as name or relation.name. Default: plain fields, and what names related objects.${listed && ` Relations: ${listed}.`}`;
    return { type: 'array', items: { type: 'string' }, description };
  }

  /** What a request's `fields` selects. Throws a `FieldError`. */
  selectionFor(given: WireValue | undefined): FieldSelection {
    const paths = given === undefined ? [] : pathsIn(given);
    if (paths.length === 0) return this.usual;
    if (paths.length > MAX_PATHS) throw new FieldError(FIELDS, `has more than ${MAX_PATHS} paths`);
    const key = paths.join();
    this.#remembered ??= new LRUCache({ max: MAX_REMEMBERED });
    const known = this.#remembered.get(key);
    if (known) return known;
    const follower = new PathFollower(this.defaults);
    const chosen = paths.map((path) => {
      const found = this.#tryPath(path, this.#isBound ? this.#offered : undefined, follower);
      if (found instanceof PathFault) throw new FieldError(FIELDS, `${quoted(path)} ${found.message}`);
      return found;
    });
    const asked = merged(selectionOf(this.from.type, []), ...chosen);
    // Fixed fields gain only what an expression would not find in them.
    const lacking = [...this.#read].flatMap(([path, read]) =>
      this.#tryPath(path, asked) instanceof PathFault ? read : [],
    );
    const selection = this.#isFixed ? merged(asked, ...lacking) : merged(asked, this.#always);
    if (!this.#isFixed) this.#checkRedacted(selection, this.usual, []);
    this.#remembered.set(key, selection);
    return selection;
  }

  #tryPath(
    path: string,
    allowed?: FieldSelection,
    follower = new PathFollower(this.defaults),
  ): FieldSelection | PathFault {
    const { type, connection } = this.from;
    if (!PATH.test(path)) return new PathFault('is not a path. Join names with dots, as in author.name.');
    const names = path.split('.');
    try {
      return follower.follow(type, (connection && follower.inNodes(connection, names)) ?? names, allowed);
    } catch (error) {
      if (error instanceof PathFault) return error;
      throw error;
    }
  }

  /** What a rule of the mapping reads. Its path may go on inside a scalar that holds JSON. */
  #selectionRead(names: readonly string[], byDefault: FieldSelection): [string, FieldSelection][] {
    const starts = names.map((_, at) => names.slice(0, names.length - at).join('.'));
    const isScalar = (path: string): boolean => this.#tryPath(`${path}.__typename`) instanceof PathFault;
    for (const path of starts.filter((start, at) => at === 0 || isScalar(start))) {
      const usual = this.#tryPath(path, byDefault);
      const found = usual instanceof PathFault ? this.#tryPath(path) : usual;
      if (!(found instanceof PathFault)) return [[path, found]];
    }
    return [];
  }

  #relations(): string[] {
    return fieldsOf(this.from.type).flatMap((field) => {
      const type = compositeOf(field);
      const isOffered = type && !this.defaults.isRoot(type) && neededArguments(field).length === 0;
      return isOffered && field.deprecationReason == null ? field.name : [];
    });
  }

  /** `redact: author.email` hides a value at that path only, so no other path may lead to a field of that name. */
  #checkRedacted(selection: FieldSelection, usual: FieldSelection | undefined, shown: readonly string[]): void {
    const { redactedPaths = [], redacts } = this.boundaries ?? {};
    for (const [key, choice] of selection.choices) {
      const path = [...shown, choice.field.name];
      const fits = (keys: readonly string[]): boolean =>
        keys.length <= path.length &&
        keys.every((each, at) => each === '*' || loosely(each) === loosely(path.at(at - keys.length) ?? ''));
      const known = usual?.choices.get(key);
      if (redacts?.(choice.field.name) && redactedPaths.some(fits)) continue;
      // A connection that a caller has kept from becoming a list has its nodes at another path than usual.
      const nodes = onlyNodes(choice);
      const knownNodes = known && onlyNodes(known);
      if (redacts?.(choice.field.name) && !known)
        throw new FieldError(FIELDS, `${path.join('.')} is redacted. Name other fields.`);
      if (choice.inner)
        this.#checkRedacted(nodes ?? choice.inner, nodes ? knownNodes : knownNodes ? undefined : known?.inner, path);
    }
  }
}
