import { type ASTNode, type GraphQLNamedType, getNamedType, isInputObjectType, Kind, visit } from 'graphql';
import { FieldError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import { getOwn, isObject, type WireValue } from '../../model/json.js';
import type { Boundaries } from '../../model/operation.js';
import type { OperationKind } from './operation.js';
import { type InputValue, isRequired } from './schema/input-schemas.js';
import { fieldOf } from './select/connection.js';

// Which records match, or their order, would give a redacted value away bit by bit. GraphQL has no standard for either,
// so such arguments are known by the names that its common servers use.

const FILTER = /(?:^|_)(?:where|filters?|conditions?|having|search|query|q)(?:_by)?$/;
const ORDER = /(?:^|_)(?:order|ordering|sort|sorting|sorts|distinct|group_by)(?:_(?:by|on|key|field))?$/;
/** As in `email_not_starts_with`, `emailContains` and `EMAIL_DESC`. */
const OPERATORS =
  /(?:_{1,2}(?:not|eq|neq?|[gl]te?|n?in|i?like|i?contains|i?(?:starts|ends)_?with|prefix|suffix|regex|matches|between|nocase|asc|desc|nulls_(?:first|last))){1,4}$/;
const NAMES_FIELD = /^(?:field|column|property|attribute)(?:_name)?$/;
/** A filter's text names a field as in `email:a*`, `"email":`, `email sw "a"` or `in:email`. Its other words are values. */
const FIELD_IN_TEXT =
  /\b\w+(?=["']?\s*[:=<>~!]|\s+(?:eq|ne|co|sw|ew|[gl][te]|i?like|contains)\s)|(?<=\bin:(?:\w{1,50},){0,9})\w+/gi;

const words = (name: string): string => name.replace(/(?<=[a-z\d])(?=[A-Z])/g, '_').toLowerCase();

type ProbeUse = 'filter' | 'sort';

/** What an argument is for. A mutation's `order` or `filter` is more likely a record to store. */
function useOf(argument: string, kind: OperationKind): ProbeUse | undefined {
  const name = words(argument);
  if (kind === 'mutation') return name === 'where' ? 'filter' : undefined;
  return ORDER.test(name) ? 'sort' : FILTER.test(name) || OPERATORS.test(name) ? 'filter' : undefined;
}

/** Where a value stands among an operation's arguments. */
interface Slot {
  /** `undefined` until a name on the way says that it filters or sorts. */
  use: ProbeUse | undefined;
  /** The nearest name above the value. */
  key: string;
  /** The names on the way that the caller chose by giving it. */
  chosen: readonly string[];
}

/** The arguments of one operation that may filter or sort. */
export class Probes {
  /** By the argument's name in the body. A variable may be used in several places. */
  readonly #slots = new Map<string, Slot[]>();

  constructor(private readonly kind: OperationKind) {}

  /** As fields of a request. */
  get fields(): FieldPath[] {
    return [...this.#slots.keys()].map((name) => ['body', name]);
  }

  /** `result` is what the argument's field gives, where that is known. */
  addArgument(
    argument: InputValue,
    inBody = argument.name,
    result?: { type: GraphQLNamedType; isMany: boolean },
  ): void {
    const { name, type } = argument;
    const isQuery = this.kind === 'query';
    const hasFields = isInputObjectType(getNamedType(type));
    // Named after a field of the result, it is a lookup, unless it holds operators or only narrows a list.
    const namesField = isQuery && result !== undefined && fieldOf(result.type, name) !== undefined;
    const narrows = namesField && (hasFields || (result.isMany && !isRequired(argument)));
    const use = useOf(name, this.kind) ?? (narrows ? 'filter' : undefined);
    if (use || (isQuery && hasFields)) this.#add(inBody, { use, key: name, chosen: [name] });
  }

  /** A variable also does what the argument does that it is passed to. The fields around it are the operator's choice. */
  addVariablesOf(definition: ASTNode): void {
    visit(definition, {
      Variable: (node, _key, parent, _path, ancestors) => {
        const names = [...ancestors, parent].flatMap((each) =>
          each && 'kind' in each && (each.kind === Kind.ARGUMENT || each.kind === Kind.OBJECT_FIELD)
            ? each.name.value
            : [],
        );
        const use = names.map((name) => useOf(name, this.kind)).find(Boolean);
        if (use) this.#add(node.name.value, { use, key: names.at(-1) ?? '', chosen: [] });
      },
    });
  }

  #add(name: string, slot: Slot): void {
    this.#slots.set(name, [...(this.#slots.get(name) ?? []), slot]);
  }

  /** Throws a `FieldError` where a caller filters or sorts by a redacted field. */
  check(body: WireValue | undefined, boundaries: Boundaries | undefined): void {
    if (!boundaries?.redactedPaths.length || !isObject(body)) return;
    const isRedacted = (name: string): boolean =>
      boundaries.redacts(name) || boundaries.redacts(words(name).replace(OPERATORS, ''));
    const walk = (value: WireValue, path: FieldPath, slot: Slot): void => {
      if (value === null || boundaries.isFixed(path)) return;
      const { use, key, chosen } = slot;
      if (Array.isArray(value)) for (const [index, item] of value.entries()) walk(item, [...path, index], slot);
      else if (isObject(value)) {
        for (const [name, member] of Object.entries(value))
          walk(member, [...path, name], { use: use ?? useOf(name, this.kind), key: name, chosen: [...chosen, name] });
      } else if (use) {
        const inText =
          use === 'sort' || NAMES_FIELD.test(words(key)) ? /\w+/g : FILTER.test(words(key)) && FIELD_IN_TEXT;
        const named = [...chosen, ...((inText && String(value).match(inText)) || [])].find(isRedacted);
        if (named) throw new FieldError(path, `${named} names a redacted field, so it cannot be used to ${use}`);
      }
    };
    // A mutation's lone input object is the body itself, so its `where` has no slot.
    if (this.kind === 'mutation')
      walk(body.where ?? null, ['body', 'where'], { use: 'filter', key: 'where', chosen: [] });
    for (const [name, slots] of this.#slots)
      for (const slot of slots) walk(getOwn(body, name) ?? null, ['body', name], slot);
  }
}
