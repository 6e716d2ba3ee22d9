import {
  type GraphQLCompositeType,
  type GraphQLField,
  type GraphQLNamedType,
  type GraphQLType,
  getNamedType,
  getNullableType,
  isCompositeType,
  isInterfaceType,
  isListType,
  isObjectType,
  isRequiredArgument,
} from 'graphql';
import { getOwn } from '../../../model/json.js';

export type OutputField = GraphQLField<unknown, unknown>;

/** A union has none. */
export function fieldsOf(type: GraphQLNamedType): OutputField[] {
  return isObjectType(type) || isInterfaceType(type) ? Object.values(type.getFields()) : [];
}

export function fieldOf(type: GraphQLNamedType, name: string): OutputField | undefined {
  return isObjectType(type) || isInterfaceType(type) ? getOwn(type.getFields(), name) : undefined;
}

export const isList = (type: GraphQLType): boolean => isListType(getNullableType(type));

/** The type whose fields must be selected below a field. A scalar or an enum has none. */
export function compositeOf({ type }: OutputField): GraphQLCompositeType | undefined {
  const named = getNamedType(type);
  return isCompositeType(named) ? named : undefined;
}

export const hasArgument = ({ args }: OutputField, name: string): boolean => args.some((each) => each.name === name);

/** A list in the form of Relay's cursor connections. */
export interface RelayConnection {
  type: GraphQLCompositeType;
  /** The fields that lead to its nodes: `nodes`, or `edges` and `node`. */
  way: readonly OutputField[];
  node: GraphQLCompositeType;
  pageInfo: GraphQLNamedType | undefined;
}

function wayToNodes(type: GraphQLNamedType): OutputField[] {
  const [nodes, edges] = [fieldOf(type, 'nodes'), fieldOf(type, 'edges')];
  if (nodes && isList(nodes.type)) return [nodes];
  const node = edges && isList(edges.type) && fieldOf(getNamedType(edges.type), 'node');
  return node ? [edges, node] : [];
}

export function connectionOf(field: OutputField): RelayConnection | undefined {
  const type = isList(field.type) ? undefined : compositeOf(field);
  const info = type && fieldOf(type, 'pageInfo');
  // A graph has `nodes` and `edges` too.
  if (!type || !(info || type.name.endsWith('Connection'))) return undefined;
  const way = wayToNodes(type);
  const last = way.at(-1);
  const node = last && compositeOf(last);
  if (!node || way.some(({ args }) => args.some(isRequiredArgument))) return undefined;
  return { type, way, node, pageInfo: info && getNamedType(info.type) };
}

/** The arguments without which a field cannot be selected. A connection's `first` is always given. */
export function neededArguments(field: OutputField): string[] {
  const names = field.args.filter(isRequiredArgument).map(({ name }) => name);
  return names.includes('first') && connectionOf(field) ? names.filter((name) => name !== 'first') : names;
}
