import { SetupError } from '../../../model/errors.js';
import { isObject } from '../../../model/json.js';
import type { JsonSchema, RefResolver } from '../../../model/operation.js';
import { suggest } from '../../../model/suggest.js';
import type { Definition } from '../document/definition.js';
import { asFlag, asNode, asText, asTexts, type Node } from '../document/node.js';
import { SchemaView } from '../document/schema-view.js';
import { bestMediaType, covers, essenceOf, kindOf, MERGE_PATCH, STRATEGIC_MERGE_PATCH } from '../media-type.js';
import { BYTES, fileFields, withFilesMarked } from './file-parts.js';
import type { RequestBody } from './layout.js';
import { asSchema, type DeclaredParameter, schemaOfParameter } from './parameters.js';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
const CONCRETE_TYPE = /^[\w.+-]+\/[\w.+-]+ *(?:;[ -~]*)?$/;
/** Types that say no more than "some bytes", or name a format of pictures, sound or film. */
const RAW_BYTES = /octet-stream|^(?:image|audio|video)\//;

export interface MediaChoice {
  /** The media type that a mapping asks for. */
  contentType?: string | undefined;
}

/** Whether a parameter is a file or a list of files, in either version's spelling. */
export function isFileParameter({ node }: DeclaredParameter): boolean {
  const schema = asNode(node.schema ?? node);
  return [schema, asNode(schema.items)].some(({ type, format }) => type === 'file' || format === 'binary');
}

/** Swagger 2.0's body or form parameters, as the Request Body Object that OpenAPI 3 would have. */
export function swaggerRequestBody(parameters: readonly DeclaredParameter[], consumes: unknown): Node | undefined {
  const declared = asTexts(consumes);
  const offer = (types: readonly string[], media: Node): Node => Object.fromEntries(types.map((type) => [type, media]));
  const body = parameters.find((parameter) => parameter.in === 'body');
  const fields = parameters.filter((parameter) => parameter.in === 'formdata');
  // Swagger allows a body or form fields, but springfox writes both for an upload.
  const isMixed = fields.length > 0 && essenceOf(bestMediaType(declared) ?? '') === MULTIPART;
  if (body && !isMixed) {
    return { ...body.node, content: offer(declared.length > 0 ? declared : ['*/*'], { schema: body.node.schema }) };
  }
  if (fields.length === 0) return undefined;
  const { $ref, properties: members } = asNode(body?.node.schema);
  const spread = $ref || members ? body?.node.schema : undefined;
  if (body && !spread) fields.push(body);
  const required = fields.filter(({ node }) => asFlag(node.required)).map(({ name }) => name);
  const properties = Object.fromEntries(fields.map(({ name, node }) => [name, schemaOfParameter(node)]));
  const lists = fields.filter(({ node }) => node.type === 'array');
  const encoding = Object.fromEntries(lists.map(({ name, node }) => [name, { collectionFormat: 'csv', ...node }]));
  const hasFile = fields.some(({ node }) => node.type === 'file' || asNode(node.items).type === 'file');
  const formTypes = declared.filter((type) => [FORM, MULTIPART].includes(essenceOf(type)));
  const types = hasFile ? [MULTIPART] : formTypes.length > 0 ? formTypes : [FORM, MULTIPART];
  const own = { type: 'object', properties, required };
  const schema = spread ? { allOf: [spread, own] } : own;
  return { required: required.length > 0, content: offer(types, { schema, encoding }) };
}

function matchingType(declared: readonly string[], wanted: string): string | undefined {
  return (
    declared.find((type) => type === wanted) ??
    declared.find((type) => essenceOf(type) === essenceOf(wanted)) ??
    declared.find((type) => covers(type, wanted))
  );
}

/** A file in JSON or in a form would arrive as base64 text, so a body with one goes as multipart. */
function preferredType(content: Node, definition: Definition): string | undefined {
  const declared = Object.keys(content);
  const hasFile = (type: string): boolean => {
    const media = definition.followIfSound(content[type]);
    return fileFields(withFilesMarked(asSchema(media.schema), media, definition), definition.resolveRef).length > 0;
  };
  const upload = declared.find((type) => kindOf(type) === 'multipart' && hasFile(type));
  return upload ?? bestMediaType(declared);
}

/** The schema of a body that a mapping sends as a type which the definition does not list. */
function schemaUnder(wanted: string, schema: JsonSchema, view: SchemaView, declared: readonly string[]): JsonSchema {
  const kind = kindOf(wanted);
  const refuse = (cause: string): SetupError =>
    new SetupError(`it cannot be sent as ${wanted}: ${cause}`, {
      remedy: suggest(wanted, [...declared, FORM, MULTIPART]),
    });
  if (!CONCRETE_TYPE.test(wanted)) throw refuse('that is not a media type');
  if (kind === 'form' && view.has('type', 'array')) throw refuse('a form has fields, and the body is a list');
  if (kind === 'binary' && !view.isFile) {
    if (RAW_BYTES.test(wanted) || /[/+-](?:pdf|g?zip|tar)$/i.test(wanted)) return BYTES;
    throw refuse('no way is known to write the body in it');
  }
  if (!view.isStructured) return schema;
  // JSON can pass for plain text and for YAML. For CSV and the like, the caller brings the finished text.
  return kind === 'text' && !/^text\/plain\b|yaml/i.test(wanted) ? { type: 'string' } : schema;
}

/** A range such as `image/*` cannot be sent as it is. */
function concreteType(declared: string, view: SchemaView): string {
  if (CONCRETE_TYPE.test(declared)) return declared;
  if (declared.startsWith('text/')) return 'text/plain';
  if (declared.startsWith('multipart/')) return MULTIPART;
  return /^(?:image|audio|video)\//.test(declared) || view.isFile ? 'application/octet-stream' : 'application/json';
}

/** The media type decides, unless the schema says that the caller brings the finished text or bytes. */
function bodyKind(mediaType: string, view: SchemaView): RequestBody['kind'] {
  const kind = kindOf(mediaType);
  if (view.isStructured) {
    if (kind === 'binary' && RAW_BYTES.test(mediaType)) return 'binary';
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

/** The body in the best media type on offer, or in the one that a mapping asks for. */
export function describeBody(holder: Node, definition: Definition, choice: MediaChoice): RequestBody | undefined {
  const { contentType: wanted } = choice;
  const content = asNode(holder.content);
  const matching = wanted && matchingType(Object.keys(content), wanted);
  const declared = matching ?? preferredType(content, definition);
  if (declared === undefined) return undefined;
  const media = definition.followIfThere(content[declared], 'the body takes any value') ?? {};
  const viewOf = (schema: JsonSchema): SchemaView => new SchemaView([schema], definition.resolveRef);
  const written = asSchema(media.schema ?? (media.itemSchema && { type: 'array', items: media.itemSchema }));
  const given = wanted && !matching ? schemaUnder(wanted, written, viewOf(written), Object.keys(content)) : written;
  const view = viewOf(given);
  const mediaType = wanted ?? concreteType(declared.trim(), view);
  const kind = bodyKind(mediaType, view);
  const published = publishedSchema(kind, given, view);
  const schema = kind === 'multipart' ? withFilesMarked(published, media, definition) : published;
  // Without a boundary in its type, a bare file cannot be a whole multipart body. springfox declares uploads so.
  const isOnePart = kind === 'binary' && essenceOf(mediaType) === MULTIPART && !/boundary=/i.test(mediaType);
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
    partName: isOnePart ? asText(holder.name ?? holder['x-codegen-request-body-name']) || 'file' : undefined,
  };
}

/** For an operation whose definition has no body. The fields that a mapping adds are sent as JSON unless it says. */
export function addedBody(mediaType = 'application/json'): RequestBody {
  if (mediaType !== 'application/json' && !CONCRETE_TYPE.test(mediaType)) {
    throw new SetupError(`${mediaType} is not a media type`, {
      remedy: suggest(mediaType, ['application/json', FORM, MULTIPART]),
    });
  }
  const kind = kindOf(mediaType);
  return { mediaType, kind: kind === 'events' ? 'text' : kind, required: false, schema: {}, encoding: {} };
}

/** How deep to look for a list. A type that holds itself has no end. */
const LIST_DEPTH = 3;

function holdsList(view: SchemaView, depth: number): boolean {
  if (view.has('readOnly', true)) return false;
  if (view.has('type', 'array')) return true;
  return depth > 0 && view.propertyNames.some((name) => holdsList(view.property(name), depth - 1));
}

/** What a patch does to a list. A caller who names one item may otherwise delete the others unawares. */
export function patchNote({ mediaType, schema }: RequestBody, resolveRef: RefResolver): string | undefined {
  const view = new SchemaView([schema], resolveRef);
  const essence = essenceOf(mediaType);
  if (view.has('type', 'array')) {
    const isJsonPatch = essence.includes('json-patch') || view.items.propertyNames.includes('op');
    return isJsonPatch ? 'List items are addressed by index, and /- appends one.' : undefined;
  }
  if (essence === STRATEGIC_MERGE_PATCH)
    return 'Lists whose items have a key, such as a name, are merged by it; other lists are replaced.';
  if (essence.includes('apply-patch'))
    return 'Lists are merged by key, and items that you applied before and now omit are removed.';
  if (essence === MERGE_PATCH) return 'A list that you give replaces the whole list.';
  return holdsList(view, LIST_DEPTH) ? 'Give a list in full: it may replace the old one.' : undefined;
}
