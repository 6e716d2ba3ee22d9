import { SetupError } from '../../../model/errors.js';
import { isObject } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import { suggest } from '../../../model/suggest.js';
import type { Definition } from '../document/definition.js';
import { asFlag, asNode, asTexts, type Node } from '../document/node.js';
import { SchemaView } from '../document/schema-view.js';
import { bestMediaType, covers, essenceOf, kindOf } from '../media-type.js';
import { BYTES, withFilesMarked } from './file-parts.js';
import type { RequestBody } from './layout.js';
import { asSchema, type DeclaredParameter, schemaOfParameter } from './parameters.js';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';

/** Swagger 2.0's body or form parameters, as the Request Body Object that OpenAPI 3 would have. */
export function swaggerRequestBody(parameters: readonly DeclaredParameter[], consumes: unknown): Node | undefined {
  const declared = asTexts(consumes);
  const offer = (types: readonly string[], media: Node): Node => Object.fromEntries(types.map((type) => [type, media]));
  const body = parameters.find((parameter) => parameter.in === 'body')?.node;
  if (body) return { ...body, content: offer(declared.length > 0 ? declared : ['*/*'], { schema: body.schema }) };

  const fields = parameters.filter((parameter) => parameter.in === 'formdata');
  if (fields.length === 0) return undefined;
  const required = fields.filter(({ node }) => asFlag(node.required)).map(({ name }) => name);
  const properties = Object.fromEntries(fields.map(({ name, node }) => [name, schemaOfParameter(node)]));
  const lists = fields.filter(({ node }) => node.type === 'array');
  const encoding = Object.fromEntries(lists.map(({ name, node }) => [name, { collectionFormat: 'csv', ...node }]));
  const hasFile = fields.some(({ node }) => node.type === 'file' || asNode(node.items).type === 'file');
  const formTypes = declared.filter((type) => [FORM, MULTIPART].includes(essenceOf(type)));
  const types = hasFile ? [MULTIPART] : formTypes.length > 0 ? formTypes : [FORM, MULTIPART];
  const schema = { type: 'object', properties, required };
  return { required: required.length > 0, content: offer(types, { schema, encoding }) };
}

function chooseDeclared(declared: readonly string[], wanted: string | undefined): string | undefined {
  if (wanted === undefined) return bestMediaType(declared);
  const match =
    declared.find((type) => type === wanted) ??
    declared.find((type) => essenceOf(type) === essenceOf(wanted)) ??
    declared.find((type) => covers(type, wanted));
  if (match !== undefined) return match;
  throw new SetupError(`it does not take the content type ${wanted}`, { remedy: suggest(wanted, declared) });
}

/** A range such as `image/*` cannot be sent as it is. */
function concreteType(declared: string, view: SchemaView): string {
  const isConcrete = /^[\w.+-]+\/[\w.+-]+ *(?:;[ -~]*)?$/.test(declared);
  if (isConcrete) return declared;
  if (declared.startsWith('text/')) return 'text/plain';
  if (declared.startsWith('multipart/')) return MULTIPART;
  return /^(?:image|audio|video)\//.test(declared) || view.isFile ? 'application/octet-stream' : 'application/json';
}

/** The media type decides, unless the schema says that the caller brings the finished text or bytes. */
function bodyKind(mediaType: string, view: SchemaView): RequestBody['kind'] {
  const kind = kindOf(mediaType);
  if (view.isStructured) {
    if (kind === 'binary' && /octet-stream|^(?:image|audio|video)\//.test(mediaType)) return 'binary';
    return kind === 'text' || kind === 'binary' || kind === 'events' ? 'json' : kind;
  }
  if (kind === 'binary' || (kind === 'multipart' && view.isFile)) return 'binary';
  if (kind === 'json') return view.isFile ? 'binary' : 'json';
  if (kind === 'form' || kind === 'multipart') return view.has('type', 'string') ? 'text' : kind;
  return 'text';
}

function publishedSchema(kind: RequestBody['kind'], schema: JsonSchema, view: SchemaView): JsonSchema {
  const isUntypedForm = (kind === 'form' || kind === 'multipart') && !view.isStructured;
  if (isUntypedForm && isObject(schema)) return { ...schema, type: 'object' };
  if (kind !== 'binary' && kind !== 'text') return schema;
  const [description] = view.all('description');
  if (kind === 'text' && view.all('type').length > 0 && !view.isFile) return schema;
  return { ...(kind === 'binary' ? BYTES : { type: 'string' }), ...(description ? { description } : {}) };
}

/** The body in the best media type on offer, or in `wanted`. */
export function describeBody(holder: Node, definition: Definition, wanted?: string): RequestBody | undefined {
  const content = asNode(holder.content);
  const declared = chooseDeclared(Object.keys(content), wanted);
  if (declared === undefined) return undefined;
  const media = definition.follow(content[declared]);
  const given = asSchema(media.schema ?? (media.itemSchema && { type: 'array', items: media.itemSchema }));
  const view = new SchemaView([given], definition.resolveRef);
  const mediaType = wanted ?? concreteType(declared.trim(), view);
  const kind = bodyKind(mediaType, view);
  const published = publishedSchema(kind, given, view);
  const schema = kind === 'multipart' ? withFilesMarked(published, view, media, definition.version) : published;
  // A body that dissolves into fields has no argument to describe.
  const isOneValue = isObject(schema) && holder.description && view.all('properties').length === 0;
  return {
    mediaType,
    kind,
    required: asFlag(holder.required) ?? true,
    schema: isOneValue ? { ...schema, description: holder.description } : schema,
    encoding: asNode(media.encoding),
    positions:
      kind === 'multipart' ? { prefixEncoding: media.prefixEncoding, itemEncoding: media.itemEncoding } : undefined,
    typesEachItem: definition.version >= 3.2,
  };
}
