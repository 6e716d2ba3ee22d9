import { isObject, type Json, type WireValue } from '../model/json.js';

export type ValueType = 'string' | 'integer' | 'number' | 'boolean' | 'object' | 'array';

export const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'] as const;
export const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'] as const;
export type Bound = (typeof LOWER_BOUNDS)[number] | (typeof UPPER_BOUNDS)[number];

/** What a schema says about a value itself, apart from what is inside it. */
export type Facts = { [bound in Bound]?: number } & {
  /** Absent for any type. Empty when only `null` fits, or nothing. */
  types?: readonly ValueType[];
  /** The types are guessed from other keywords, and give way to declared ones. */
  guessed?: boolean;
  nullable?: boolean;
  /** Restricts only values of the types that occur in it: `[""]` with the type integer allows `""` and any integer. */
  enum?: readonly Json[];
  /** What listed values mean, where the definition says. */
  meanings?: ReadonlyMap<Json, string>;
  /** An enum that is written on a list and meant for its items. It is shown, and left to the service to check. */
  itemValues?: readonly Json[];
  format?: string;
  pattern?: string;
  /** The pattern that a mapping set. The service knows nothing of it, so it is never left to the service. */
  mappedPattern?: string;
  /** The service also reads this number from a string, so one with too many digits for JSON stays a string. */
  readsText?: boolean;
  multipleOf?: number;
  uniqueItems?: boolean;
  description?: string;
  /** How to write the value. Unlike the description, it is never cut short. */
  note?: string;
  examples?: readonly Json[];
  default?: Json;
  deprecated?: boolean;
  /** Not offered as an argument: read-only, or taken over by a mapping. */
  withheld?: boolean;
  /** As a variant it is accepted, but does not widen what the union offers. */
  unlisted?: boolean;
  /** The sibling field that this optional one goes with. It is listed outside the budget, and yields its name. */
  companionOf?: string;
  /** The definition wraps this list in an object, under this key. */
  itemName?: string;
  /** A mapping addresses single items of this list. */
  positional?: boolean;
};

/** A choice between shapes. */
export interface Union {
  variants: readonly Shape[];
  /** Fields of different variants do not mix. */
  exclusive: boolean;
  /** With a condition there are two variants: the first holds where it does, the second elsewhere. */
  condition?: Shape;
  /** The condition has keywords that are not checked, so a value that seems to meet it may not. */
  isUnsure?: boolean;
}

export interface ExclusiveGroup {
  fields: readonly string[];
  required: boolean;
}

/** What a schema says about the inside of a value. */
export interface Parts {
  fields: ReadonlyMap<string, Shape>;
  required: readonly string[];
  /** In an outline, the fields that some variant requires. */
  named?: readonly string[] | undefined;
  /** The shape of undeclared fields; `false` when there may be none; absent when the schema is silent. */
  extra?: Shape | false | undefined;
  aliases?: ReadonlyMap<string, string> | undefined;
  groups?: readonly ExclusiveGroup[] | undefined;
  items?: Shape | undefined;
  /** Shapes of single positions, which win over `items`. */
  positions?: ReadonlyMap<number, Shape> | undefined;
  unions: readonly Union[];
}

export const NO_PARTS: Parts = { fields: new Map(), required: [], unions: [] };

/** A normalised schema. Its parts are read on first use, so cycles and huge type graphs cost nothing. */
export class Shape {
  #parts: Parts | (() => Parts);

  /** `origin` names the definitions that it was made from; a type recurs where an origin does. */
  constructor(
    readonly facts: Readonly<Facts>,
    parts: Parts | (() => Parts) = NO_PARTS,
    readonly origin = '',
  ) {
    this.#parts = parts;
  }

  get parts(): Parts {
    if (typeof this.#parts === 'function') this.#parts = this.#parts();
    return this.#parts;
  }

  withFacts(facts: Facts): Shape {
    return new Shape({ ...this.facts, ...facts }, () => this.parts, this.origin);
  }

  withParts(change: (parts: Parts) => Partial<Parts>): Shape {
    return new Shape(this.facts, () => ({ ...this.parts, ...change(this.parts) }), this.origin);
  }

  itemAt(index: number): Shape {
    return this.parts.positions?.get(index) ?? this.parts.items ?? ANY;
  }

  /** Whether the type is declared or guessed. An untyped shape takes any value and yet has no type. */
  has(type: ValueType): boolean {
    return this.facts.types?.includes(type) ?? false;
  }

  admits(type: ValueType | 'null'): boolean {
    const { types, nullable } = this.facts;
    if (!types) return true;
    if (type === 'null') return nullable === true;
    return types.includes(type) || (type === 'integer' && types.includes('number'));
  }

  /** The only value that fits, if there is exactly one. */
  get constant(): Json | undefined {
    const { enum: values, types, nullable } = this.facts;
    return values?.length === 1 && types?.length === 1 && !nullable ? values[0] : undefined;
  }

  get isBytes(): boolean {
    return this.facts.format === 'byte' || this.facts.format === 'binary';
  }

  get is64Bit(): boolean {
    return this.facts.format === 'int64' || this.facts.format === 'uint64';
  }
}

export const ANY = new Shape({});
export const NEVER = new Shape({ types: [] });

export function typeOf(value: WireValue): ValueType | 'null' {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  if (isObject(value)) return 'object';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'boolean';
  return typeof value === 'bigint' || Number.isInteger(value) ? 'integer' : 'number';
}

/** Whether `enum` has a say about values of this type. */
export function enumBinds(values: readonly Json[] | undefined, type: ValueType | 'null'): values is readonly Json[] {
  const family = (name: string): string => (name === 'integer' ? 'number' : name);
  return values?.some((value) => family(typeOf(value)) === family(type)) ?? false;
}
