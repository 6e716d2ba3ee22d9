import type { GraphQLCompositeType } from 'graphql';
import { suggest } from '../../../model/suggest.js';
import { compositeOf, connectionOf, fieldOf, fieldsOf, neededArguments, type RelayConnection } from './connection.js';
import type { DefaultSelections } from './default-selection.js';
import { along, type FieldChoice, type FieldSelection, keyOf, selectionOf } from './selection.js';

export const MAX_PATH_DEPTH = 4;
/** Each union on a path multiplies the fields that it stands for. */
const MAX_FIELDS_VISITED = 2000;

/** A path that selects nothing. The message goes on from the path's text. */
export class PathFault extends Error {}

/** Turns the names of one path into a selection. */
export class PathFollower {
  #visited = 0;

  constructor(private readonly defaults: DefaultSelections) {}

  /** With `allowed`, it selects nothing outside of that. Throws a `PathFault`. */
  follow(type: GraphQLCompositeType, names: readonly string[], allowed?: FieldSelection, depth = 1): FieldSelection {
    const [name, ...rest] = names;
    if (name === undefined) return allowed ?? this.defaults.scalarsOf(type);
    if (name === '__typename' && rest.length === 0) return { ...selectionOf(type, []), wantsTypeName: true };
    if (depth > MAX_PATH_DEPTH) throw new PathFault(`is more than ${MAX_PATH_DEPTH} fields deep`);
    const choices: FieldChoice[] = [];
    let fault: PathFault | undefined;
    // In a union, a path need fit only one member.
    for (const choice of this.#choicesNamed(type, name, allowed)) {
      if (++this.#visited > MAX_FIELDS_VISITED) throw new PathFault('leads through too many kinds of object');
      try {
        choices.push({
          ...choice,
          inner: this.#inside(choice, rest, allowed?.choices.get(keyOf(choice))?.inner, depth),
        });
      } catch (error) {
        if (!(error instanceof PathFault) || this.#visited > MAX_FIELDS_VISITED) throw error;
        fault ??= error;
      }
    }
    if (fault && choices.length === 0) throw fault;
    return selectionOf(type, choices);
  }

  /** The names after a connection, without those that only lead to its nodes. `undefined` if they name no node's field. */
  inNodes({ type, node }: RelayConnection, names: readonly string[]): readonly string[] | undefined {
    const [first, second] = names;
    const isOfNode = (name: string): boolean =>
      [node, ...this.defaults.membersOf(node)].some((each) => fieldOf(each, name));
    if (first === undefined || isOfNode(first)) return names;
    if (first === 'nodes') return names.slice(1);
    if (first === 'edges' && (second ?? 'node') === 'node') return names.slice(2);
    return fieldOf(type, first) ? undefined : names;
  }

  #choicesNamed(type: GraphQLCompositeType, name: string, allowed: FieldSelection | undefined): FieldChoice[] {
    const members = this.defaults.membersOf(type);
    const field = fieldOf(type, name);
    const all = field
      ? [{ field }]
      : members.flatMap((on): FieldChoice[] =>
          fieldsOf(on).flatMap((each) => (each.name === name ? { field: each, on } : [])),
        );
    const choices = all.filter((choice) => !allowed || allowed.choices.has(keyOf(choice)));
    if (choices.length > 0) return choices;
    const known = allowed
      ? [...allowed.choices.values()].map((each) => each.field)
      : [type, ...members].flatMap(fieldsOf);
    const names = new Set(known.map((each) => each.name));
    if (all.length === 0) throw new PathFault(`is unknown: ${type.name} has no field ${name}. ${suggest(name, names)}`);
    throw new PathFault(
      `is not offered by this tool. Of ${type.name}, it gives ${[...names].join(', ') || 'no field'}.`,
    );
  }

  #inside(
    { field }: FieldChoice,
    names: readonly string[],
    allowed: FieldSelection | undefined,
    depth: number,
  ): FieldSelection | undefined {
    const needed = neededArguments(field);
    if (needed.length > 0)
      throw new PathFault(`cannot be selected, because ${field.name} needs the argument ${needed.join(' and ')}`);
    const type = compositeOf(field);
    if (!type && names.length > 0) throw new PathFault(`is unknown: ${field.name} has no fields. End the path there.`);
    if (!type) return undefined;
    if (names.length === 0 && allowed) return allowed;
    if (names.length === 0 && depth === MAX_PATH_DEPTH)
      throw new PathFault(`ends at an object whose fields are more than ${MAX_PATH_DEPTH} deep`);
    const connection = connectionOf(field);
    const inNodes = connection && this.inNodes(connection, names);
    if (!connection || !inNodes) return this.follow(type, names, allowed, depth + 1);
    const allowedNodes =
      allowed &&
      connection.way.reduce(
        (outer, { name }) => outer.choices.get(name)?.inner ?? selectionOf(connection.node, []),
        allowed,
      );
    return along(type, connection.way, this.follow(connection.node, inNodes, allowedNodes, depth + 1));
  }
}
