// The benchmark's own reading of an OpenAPI 3 document. It shares no code with the product.
import { Failure, isObject } from '../values.mjs';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'];
/** OpenAPI says to ignore the first three, and the HTTP client sets the others. */
const NO_PARAMETER =
  /^(?:accept|content-type|authorization|content-length|host|connection|transfer-encoding|expect|accept-encoding)$/i;
export const VARIABLE = /\{[+*]?([^{}]+?)[+*]?\}/g;

export function lookUp(root, ref) {
  const steps = ref.split('/').slice(1);
  const keys = steps.map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = ref.startsWith('#/') ? keys.reduce((node, key) => node?.[key], root) : undefined;
  if (target === undefined) throw new Failure('The definition refers to something that it lacks', ref);
  return target;
}

export const follow = (root, node) => (typeof node?.$ref === 'string' ? follow(root, lookUp(root, node.$ref)) : node);

/** Every schema object that applies through `$ref` and `allOf`, and through the variants that `choose` picks. */
export function partsOf(root, schemas, choose, parts = new Set()) {
  for (const schema of schemas) {
    if (!isObject(schema) || parts.has(schema)) continue;
    parts.add(schema);
    const unions = [schema.oneOf, schema.anyOf].filter((variants) => choose && variants?.length > 0);
    const target = typeof schema.$ref === 'string' ? [lookUp(root, schema.$ref)] : [];
    partsOf(root, [...target, ...(schema.allOf ?? [])], choose, parts);
    for (const variants of unions) partsOf(root, [choose(variants, parts)], choose, parts);
  }
  return [...parts];
}

export const fieldSchemas = (parts, name) =>
  parts.flatMap(({ properties }) => (properties && Object.hasOwn(properties, name) ? [properties[name]] : []));

export const isReadOnly = (root, schemas) => partsOf(root, schemas).some(({ readOnly }) => readOnly === true);

const subtypes = new WeakMap();

export function subtypesOf(root, parent) {
  if (!subtypes.has(parent)) {
    const named = Object.entries(root.components?.schemas ?? {});
    const heirs = named.filter(
      ([, schema]) => schema.allOf && schema !== parent && partsOf(root, [schema]).includes(parent),
    );
    subtypes.set(
      parent,
      heirs.map(([name, schema]) => ({ ref: `#/components/schemas/${name}`, schema })),
    );
  }
  return subtypes.get(parent);
}

export function operationsOf(root) {
  return Object.entries({ ...root.paths, ...root['x-ms-paths'] })
    .filter(([key]) => !key.startsWith('x-'))
    .flatMap(([key, written]) => {
      const item = { ...follow(root, written), ...written };
      const methods = METHODS.filter((method) => isObject(item[method]));
      return methods.map((name) => ({ id: `${name.toUpperCase()} ${key}`, key, item, node: item[name] }));
    });
}

function credentialsOf(root, { security = root.security }) {
  const schemes = root.components?.securitySchemes ?? {};
  const names = security ? security.flatMap(Object.keys) : Object.keys(schemes);
  return names.map((name) => follow(root, schemes[name])).filter((scheme) => scheme?.type === 'apiKey');
}

/** The parameters that a caller fills. Credentials come from the config, and a path has only its template's. */
export function parametersOf(root, operation, template) {
  const { item, node } = operation;
  const identity = ({ in: place, name }) => `${place} ${place === 'header' ? name.toLowerCase() : name}`;
  const declared = [...(item.parameters ?? []), ...(node.parameters ?? [])].map((each) => follow(root, each));
  const byIdentity = new Map(declared.map((parameter) => [identity(parameter), parameter]));
  for (const other of [...credentialsOf(root, node), ...filesInQuery(root, operation)])
    byIdentity.delete(identity(other));
  const unrepeated = template.replace(/[?&]([^=&]*)=\{[^}]*\}/g, (pair, name) =>
    byIdentity.has(`query ${name}`) ? '' : pair,
  );
  const inPath = new Map(
    [...unrepeated.matchAll(VARIABLE)].map(([written, name]) => {
      const parameter = byIdentity.get(`path ${name}`) ?? byIdentity.get(`path ${written.slice(1, -1)}`);
      return [name, { ...(parameter ?? { schema: { type: 'string' } }), in: 'path', name, required: true }];
    }),
  );
  const others = [...byIdentity.values()].filter(
    ({ in: place, name }) => name && place !== 'path' && !(place === 'header' && NO_PARAMETER.test(name)),
  );
  return [...inPath.values(), ...others];
}

/** The order of preference, where no multipart body has a file. */
const MEDIA_TYPES = [
  ['json', /^application\/json\s*(?:;|$)/i],
  ['json', /strategic-merge-patch\+json/i],
  ['json', /merge-patch\+json/i],
  ['json', /^[^;]*[/+-]json(?:-\d\.\d)?\s*(?:;|$)/i],
  ['json', /^(?:\*|application)\/\*/],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', /^multipart\//i],
  ['xml', /^(?!image)[^;]*[/+]xml\s*(?:;|$)/i],
  ['lines', /ndjson|jsonl/i],
  ['text', /^text\/|yaml/i],
  ['other', /^/],
];

/** Whether a schema is a file, or a list of them. */
function isFile(root, schemas) {
  const parts = partsOf(root, schemas);
  const withItems = [
    ...parts,
    ...partsOf(
      root,
      parts.map(({ items }) => items),
    ),
  ];
  return withItems.some(({ type, format }) => type === 'file' || format === 'binary');
}

function hasFileField(root, { schema }) {
  const fields = partsOf(root, [schema]).flatMap(({ properties = {} }) => Object.values(properties));
  return fields.some((field) => isFile(root, [field]));
}

/** The files that a write without a body declares in its query. They go as parts of a body. */
function filesInQuery(root, { id, item, node }) {
  if (node.requestBody || !/^(?:POST|PUT) /.test(id)) return [];
  const declared = [...(item.parameters ?? []), ...(node.parameters ?? [])].map((each) => follow(root, each));
  return declared.filter((each) => each.in === 'query' && isFile(root, [each.schema]));
}

export function bodyOf(root, operation) {
  const files = filesInQuery(root, operation);
  const properties = Object.fromEntries(files.map(({ name, schema }) => [name, schema]));
  const ofFiles = files.length > 0 ? { 'multipart/form-data': { schema: { type: 'object', properties } } } : {};
  const content = follow(root, operation.node.requestBody)?.content ?? ofFiles;
  const upload = Object.keys(content).find((type) => /^multipart\//i.test(type) && hasFileField(root, content[type]));
  if (upload !== undefined) return { ...content[upload], kind: 'multipart', mediaType: upload };
  for (const [kind, pattern] of MEDIA_TYPES) {
    const mediaType = Object.keys(content).find((type) => pattern.test(type));
    if (mediaType !== undefined) return { ...content[mediaType], kind, mediaType };
  }
  return undefined;
}

/** The path's key, in which a declared `:id` is written `{id}`. */
export function plainKey(root, { key, item, node }) {
  const declared = [...(item.parameters ?? []), ...(node.parameters ?? [])].map((each) => follow(root, each));
  const isVariable = (name) =>
    !key.includes(`{${name}}`) && declared.some((each) => each.in === 'path' && each.name === name);
  return key.replace(/(?<=\/):(\w+)/g, (written, name) => (isVariable(name) ? `{${name}}` : written));
}
