import {
  BREAK,
  buildASTSchema,
  buildClientSchema,
  type DefinitionNode,
  type DocumentNode,
  type GraphQLSchema,
  type IntrospectionQuery,
  isExecutableDefinitionNode,
  isTypeDefinitionNode,
  isTypeExtensionNode,
  Kind,
  parse,
  specifiedScalarTypes,
  type TypeDefinitionNode,
  type TypeExtensionNode,
  visit,
} from 'graphql';
import { SetupError } from '../../../model/errors.js';
import { isObject } from '../../../model/json.js';
import { nearest } from '../../../model/suggest.js';
import { faultIn, type GraphQlSources, placeOf } from './read-sources.js';

/** The library checks what lies inside as it builds. */
export function holdsSchema(data: unknown): data is IntrospectionQuery {
  return isObject(data) && isObject(data.__schema) && Array.isArray(data.__schema.types);
}

/** `json` is the result of an introspection, with or without its `data`. */
export function introspectedSchema(json: unknown, place: string): GraphQLSchema {
  const data = isObject(json) && json.data !== undefined ? json.data : json;
  const remedy = 'Give the whole result of the standard introspection query, or the schema as SDL.';
  if (!holdsSchema(data)) throw new SetupError('this JSON has no __schema with types', { place, remedy });
  try {
    return buildClientSchema(data, { assumeValid: true });
  } catch (error) {
    throw faultIn(error, place, remedy);
  }
}

type TypePart = TypeDefinitionNode | TypeExtensionNode;

/** The part as a type's definition, or as an extension of it. */
function asPart(part: TypePart, isFirst: boolean): TypePart {
  switch (part.kind) {
    case Kind.OBJECT_TYPE_DEFINITION:
    case Kind.OBJECT_TYPE_EXTENSION:
      return { ...part, kind: isFirst ? Kind.OBJECT_TYPE_DEFINITION : Kind.OBJECT_TYPE_EXTENSION };
    case Kind.INTERFACE_TYPE_DEFINITION:
    case Kind.INTERFACE_TYPE_EXTENSION:
      return { ...part, kind: isFirst ? Kind.INTERFACE_TYPE_DEFINITION : Kind.INTERFACE_TYPE_EXTENSION };
    case Kind.INPUT_OBJECT_TYPE_DEFINITION:
    case Kind.INPUT_OBJECT_TYPE_EXTENSION:
      return { ...part, kind: isFirst ? Kind.INPUT_OBJECT_TYPE_DEFINITION : Kind.INPUT_OBJECT_TYPE_EXTENSION };
    case Kind.ENUM_TYPE_DEFINITION:
    case Kind.ENUM_TYPE_EXTENSION:
      return { ...part, kind: isFirst ? Kind.ENUM_TYPE_DEFINITION : Kind.ENUM_TYPE_EXTENSION };
    case Kind.UNION_TYPE_DEFINITION:
    case Kind.UNION_TYPE_EXTENSION:
      return { ...part, kind: isFirst ? Kind.UNION_TYPE_DEFINITION : Kind.UNION_TYPE_EXTENSION };
    default:
      return { ...part, kind: isFirst ? Kind.SCALAR_TYPE_DEFINITION : Kind.SCALAR_TYPE_EXTENSION };
  }
}

/**
 * A schema in several files may repeat `type Query` in each, or only ever extend it. The library would silently keep
 * the last of the first kind and none of the second, so each type gets one definition and the rest extend it.
 */
function joined(definitions: readonly DefinitionNode[]): DefinitionNode[] {
  const parts = [...definitions.filter(isTypeDefinitionNode), ...definitions.filter(isTypeExtensionNode)];
  const firsts = new Map<string, TypePart>();
  const types = parts.map((part) => {
    const first = firsts.get(part.name.value);
    if (!first) firsts.set(part.name.value, part);
    else if (asPart(part, true).kind !== asPart(first, true).kind)
      throw new SetupError(`${part.name.value} is a type of another kind at ${placeOf(first)}`, {
        place: placeOf(part),
        remedy: 'Rename one of them.',
      });
    return asPart(part, !first);
  });
  return [...types, ...definitions.filter((each) => !isTypeDefinitionNode(each) && !isTypeExtensionNode(each))];
}

/** The library names an unknown type, but not its place. */
function unknownTypeIn(document: DocumentNode): SetupError | undefined {
  const defined = document.definitions.filter(isTypeDefinitionNode).map(({ name }) => name.value);
  const known = new Set([...defined, ...specifiedScalarTypes.map(({ name }) => name)]);
  let fault: SetupError | undefined;
  visit(document, {
    NamedType(node) {
      const name = node.name.value;
      if (known.has(name)) return undefined;
      const near = nearest(name, known);
      fault = new SetupError(`there is no type ${name}`, {
        place: placeOf(node),
        remedy: `${near ? `Did you mean ${near}? Otherwise add` : 'Add'} its file to \`spec\`, or declare \`scalar ${name}\`.`,
      });
      return BREAK;
    },
  });
  return fault;
}

function built({ definitions, introspections }: GraphQlSources): GraphQLSchema | undefined {
  const written = definitions.filter((each) => !isExecutableDefinitionNode(each));
  const [first] = written;
  const [introspection, second] = introspections;
  if (introspection && (second || first))
    throw new SetupError(`this is a whole schema, and ${second?.place ?? (first && placeOf(first))} has another`, {
      place: introspection.place,
      remedy: 'Give a service one of them.',
    });
  if (introspection) return introspectedSchema(introspection.json, introspection.place);
  if (!first) return undefined;
  const document: DocumentNode = { kind: Kind.DOCUMENT, definitions: joined(written) };
  try {
    // Real schemas use directives that they never declare, and GitHub's repeats fields.
    return buildASTSchema(document, { assumeValid: true });
  } catch (error) {
    throw unknownTypeIn(document) ?? faultIn(error, first.loc?.source.name ?? '', 'Correct the schema.');
  }
}

/** The schema that the files hold, if they hold one. */
export function schemaIn(sources: GraphQlSources): GraphQLSchema | undefined {
  try {
    return built(sources);
  } catch {
    // Read again with places, the same fault names its line.
    return built({ ...sources, definitions: sources.documents.flatMap((source) => parse(source).definitions) });
  }
}
