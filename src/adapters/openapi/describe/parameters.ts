import { SetupError } from '../../../model/errors.js';
import { getOwn, isObject } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import { suggest } from '../../../model/suggest.js';
import type { Definition } from '../document/definition.js';
import { asFlag, asList, asNode, asText, type Node } from '../document/node.js';
import { bestMediaType } from '../media-type.js';
import type { OperationNode, Parameter, ParameterLocation, Style } from './layout.js';

export interface DeclaredParameter {
  /** In lower case. */
  in: string;
  name: string;
  node: Node;
  /** Equal for a parameter and one that replaces it. */
  key: string;
}

const PLACES = ['path', 'query', 'header', 'cookie', 'querystring', 'body', 'formdata'];
const DELIMITERS = new Map([
  ['ssv', ' '],
  ['spaceDelimited', ' '],
  ['pipes', '|'],
  ['pipeDelimited', '|'],
  ['tsv', '\t'],
]);

/** The path's parameters and the operation's, which replace those of the same place and name. */
export function declaredParameters(
  { pathItem, operation }: OperationNode,
  definition: Definition,
): DeclaredParameter[] {
  const byKey = new Map<string, DeclaredParameter>();
  for (const list of [pathItem.parameters, operation.parameters]) {
    if (isObject(list) && Object.keys(list).length > 0) {
      throw new SetupError('its parameters are not a list', { remedy: 'Write each parameter as an item of a list.' });
    }
    for (const entry of asList(list)) {
      const node = definition.followIfThere(entry, 'that parameter is left out');
      if (!node) continue;
      const parameter = declare(node);
      byKey.set(parameter.key, parameter);
    }
  }
  return Array.from(byKey.values());
}

const declared = new WeakMap<Node, DeclaredParameter>();

function declare(node: Node): DeclaredParameter {
  const known = declared.get(node);
  if (known) return known;
  // springfox passes on the `form` of an annotation.
  const place = asText(node.in)
    ?.toLowerCase()
    .replace(/^form$/, 'formdata');
  const name = asText(node.name) ?? (place === 'body' ? '' : undefined);
  if (name === undefined || place === undefined) {
    const which = name === undefined ? 'a parameter has no "name"' : `the parameter ${name} has no "in"`;
    throw new SetupError(which, { remedy: 'Give every parameter both "name" and "in".' });
  }
  if (!PLACES.includes(place)) {
    throw new SetupError(`the parameter ${name} is "in: ${place}"`, { remedy: suggest(place, PLACES) });
  }
  const identity = place === 'body' ? '' : place === 'header' ? name.toLowerCase() : name;
  const parameter = { in: place, name, node, key: `${place} ${identity}` };
  declared.set(node, parameter);
  return parameter;
}

export const asSchema = (value: unknown): JsonSchema => (isObject(value) || value === false ? value : {});

/** The schema with what the object around it says of the value. */
export function annotated(schema: JsonSchema, holder: Node): JsonSchema {
  const { description, deprecated } = holder;
  const first = isObject(holder.examples) ? asNode(Object.values(holder.examples)[0]) : undefined;
  const example = holder.example ?? holder['x-example'] ?? first?.dataValue ?? first?.value;
  if (typeof schema === 'boolean' || (!description && !deprecated && example === undefined)) return schema;
  const copy = { ...schema };
  if (description) copy.description = description;
  if (deprecated) copy.deprecated = deprecated;
  if (example !== undefined) copy.example = example;
  return copy;
}

/** `readOnly` speaks of an object's properties. A parameter or a body may reuse such a type, and is still sent. */
export function writable(schema: JsonSchema): JsonSchema {
  return isObject(schema) && (schema.readOnly ?? schema.$ref ?? schema.allOf) ? { ...schema, readOnly: false } : schema;
}

/** Swagger 2.0 writes a schema's keywords on the parameter itself. */
export function schemaOfParameter(node: Node): JsonSchema {
  if (node.schema !== undefined) return annotated(asSchema(node.schema), node);
  const { name: _name, in: _in, required: _required, ...keywords } = node;
  return annotated(keywords, node);
}

/** Reads a Parameter Object, or an Encoding Object as if it were one in the query. */
export function styleOf(node: Node, location: ParameterLocation, isSwagger = false): Style {
  const format = asText(node.collectionFormat);
  const style = asText(node.style) ?? (location === 'path' || location === 'header' ? 'simple' : 'form');
  const explodes = isSwagger || format ? format === 'multi' : style === 'form' || style === 'cookie';
  return {
    style,
    explode: asFlag(node.explode) ?? explodes,
    allowReserved: asFlag(node.allowReserved) ?? false,
    delimiter: DELIMITERS.get(format ?? style) ?? ',',
    innerDelimiter: DELIMITERS.get(asText(asNode(node.items).collectionFormat) ?? '') ?? ',',
    mediaType: undefined,
  };
}

const parameters = new WeakMap<Node, Parameter>();

/** A parameter that many operations refer to is read once, so that they share its schema. */
export function toParameter(location: ParameterLocation, name: string, node: Node, definition: Definition): Parameter {
  const known = parameters.get(node);
  if (known?.name === name && known.in === location) return known;
  const parameter = readParameter(location, name, node, definition);
  parameters.set(node, parameter);
  return parameter;
}

function readParameter(location: ParameterLocation, name: string, node: Node, definition: Definition): Parameter {
  const { style, explode, allowReserved, delimiter, innerDelimiter } = styleOf(node, location, definition.isSwagger);
  const content = node.schema === undefined && isObject(node.content) ? node.content : undefined;
  const mediaType = content && bestMediaType(Object.keys(content));
  const schema = mediaType
    ? annotated(asSchema(definition.followIfThere(content?.[mediaType], 'it takes any value')?.schema), node)
    : schemaOfParameter(node);
  const required = location === 'path' || (asFlag(node.required) ?? false);
  return {
    in: location,
    name,
    required,
    schema: writable(schema),
    style,
    explode,
    allowReserved: allowReserved && (location === 'query' || definition.version >= 3.2),
    delimiter,
    innerDelimiter,
    mediaType,
  };
}

/** The style of a form field. Without one, the field goes by its content type. */
export function fieldStyle(encoding: Node, name: string): Style | undefined {
  const node = asNode(getOwn(encoding, name));
  const isStyled = (node.style ?? node.explode ?? node.allowReserved ?? node.collectionFormat) !== undefined;
  return isStyled ? styleOf(node, 'query') : undefined;
}
