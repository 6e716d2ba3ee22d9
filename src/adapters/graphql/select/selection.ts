import { type GraphQLCompositeType, type GraphQLObjectType, isAbstractType } from 'graphql';
import { compositeOf, connectionOf, type OutputField } from './connection.js';

/** One selected field. */
export interface FieldChoice {
  field: OutputField;
  /** The member of a union or an interface that has it, unless they all do. */
  on?: GraphQLObjectType | undefined;
  inner?: FieldSelection | undefined;
}

/** What is asked of an object. It holds only parts of the schema, so no caller's text can get into a query. */
export interface FieldSelection {
  type: GraphQLCompositeType;
  /** By `keyOf`. */
  choices: ReadonlyMap<string, FieldChoice>;
  wantsTypeName?: boolean | undefined;
}

export const keyOf = ({ field, on }: FieldChoice): string => (on ? `${on.name}.${field.name}` : field.name);

export function selectionOf(type: GraphQLCompositeType, choices: readonly FieldChoice[]): FieldSelection {
  return { type, choices: new Map(choices.map((choice) => [keyOf(choice), choice])) };
}

export function merged(first: FieldSelection, ...others: readonly FieldSelection[]): FieldSelection {
  const choices = new Map(first.choices);
  for (const [key, choice] of others.flatMap((other) => [...other.choices])) {
    const known = choices.get(key)?.inner;
    choices.set(key, known && choice.inner ? { ...choice, inner: merged(known, choice.inner) } : choice);
  }
  return { type: first.type, choices, wantsTypeName: [first, ...others].some((each) => each.wantsTypeName) };
}

/** A query must select something of every object. */
export function hasTypeName({ type, choices, wantsTypeName }: FieldSelection): boolean {
  return wantsTypeName || choices.size === 0 || isAbstractType(type);
}

/** A selection of `type` that follows `way` to `last`. */
export function along(type: GraphQLCompositeType, way: readonly OutputField[], last: FieldSelection): FieldSelection {
  const [field, ...rest] = way;
  const next = field && compositeOf(field);
  return next ? selectionOf(type, [{ field, inner: along(next, rest, last) }]) : last;
}

/** What is selected of a connection's nodes, if nothing else is. Its value is then the plain list of them. */
export function onlyNodes({ field, inner }: FieldChoice): FieldSelection | undefined {
  const way = inner && connectionOf(field)?.way;
  return way?.reduce<FieldSelection | undefined>(
    (selection, { name }) => (selection?.choices.size === 1 ? selection.choices.get(name)?.inner : undefined),
    inner,
  );
}
