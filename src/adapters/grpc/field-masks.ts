import type { DescField, DescMessage, DescMethod } from '@bufbuild/protobuf';
import { protoSnakeCase } from '@bufbuild/protobuf/reflect';
import { hasCustomJsonRepresentation } from '@bufbuild/protobuf/wkt';
import type { FieldPath } from '../../model/field-path.js';
import { isObject, type WireObject, type WireValue } from '../../model/json.js';
import { behaviorsOf, httpRuleOf, pathFieldsOf, verbOf } from './options.js';
import { fieldNamed, valueOfField } from './registry.js';
import { mismatch } from './write-scalar.js';

/** A method that changes those fields of `resource` that `mask` names (AIP-134). */
interface MaskedUpdate {
  mask: DescField;
  resource: DescField & { message: DescMessage };
  /** Dotted paths in the resource that say which one is meant, and are not changed. */
  keys: ReadonlySet<string>;
}

const UPDATING_NAME = /(?:Update|Patch|Modify|Edit)(?![a-z])/;
const MASK_NAME = /^(?:update_?|field_?)?mask$/i;

const updates = new WeakMap<DescMethod, MaskedUpdate | undefined>();

export const isFieldMask = ({ message }: DescField): boolean => message?.typeName === 'google.protobuf.FieldMask';

/** One message whose own fields a path can go on into. */
function isNested(field: DescField): field is DescField & { fieldKind: 'message' } {
  return field.fieldKind === 'message' && !hasCustomJsonRepresentation(field.message);
}

/** The path with each field spelled as `type` spells it, or `undefined` when it is no path in `type`. */
function spelledAs(type: DescMessage | undefined, [part, ...rest]: readonly string[]): string[] | undefined {
  if (part === undefined) return [];
  const plain = (name: string): string => name.replaceAll('_', '').toLowerCase();
  const field = type && (fieldNamed(type, part) ?? type.fields.find(({ name }) => plain(name) === plain(part)));
  if (!field) return undefined;
  // What follows a map is one of its keys, and the same goes for all that is inside a Struct.
  const isKeyed = field.fieldKind === 'map' || rest[0] === '*';
  const keys = field.message && hasCustomJsonRepresentation(field.message) ? rest : rest.slice(0, isKeyed ? 1 : 0);
  const below = spelledAs(field.message, rest.slice(keys.length));
  return below && [field.name, ...keys, ...below];
}

/**
 * A mask's paths go on the wire as the definition spells their fields. They start in one of `holders` or in a message
 * directly inside it. A path that fits none of those gets the usual spelling, snake_case.
 */
export function fieldMaskFields(
  value: WireValue,
  path: FieldPath,
  holders: readonly (DescMessage | undefined)[] = [],
): WireObject {
  if (typeof value !== 'string') throw mismatch(path, 'field paths joined with commas', value);
  const roots = holders.flatMap((holder) => [...(holder?.fields.map(({ message }) => message) ?? []), holder]);
  const usual = (part: string): string => (/^[a-z][a-zA-Z\d]*$/.test(part) ? protoSnakeCase(part) : part);
  const paths = (value.match(/(?:`[^`]*`|[^,])+/g) ?? []).map((text) => {
    // A part in backticks is a map key, which may hold dots and commas.
    const parts = text.trim().match(/`[^`]*`|[^.]+/g) ?? [];
    const spellings = roots.map((root) => spelledAs(root, parts)?.join('.'));
    const exact = spellings.find((spelling) => spelling === parts.join('.'));
    return exact ?? spellings.find(Boolean) ?? parts.map(usual).join('.');
  });
  return { paths: paths.filter(Boolean) };
}

function resourceOf(method: DescMethod, mask: DescField): MaskedUpdate['resource'] | undefined {
  const others = method.input.fields.filter((field) => field !== mask);
  const candidates = others.filter(isNested);
  const inBody = candidates.find(({ name }) => name === httpRuleOf(method).body);
  if (inBody) return inBody;
  const subject = method.name.toLowerCase();
  const named = candidates
    .filter(({ name, message }) =>
      [name.replaceAll('_', ''), message.name].some((end) => subject.endsWith(end.toLowerCase())),
    )
    .sort((a, b) => b.name.length - a.name.length);
  // In a request with further values, the mask may name those, and not the fields of its one message.
  const isAlone =
    candidates.length === 1 &&
    others.every((field) => isNested(field) || /(?:^|_)id$|^(?:parent|validate_only|allow_missing)$/.test(field.name));
  return named[0] ?? (isAlone ? candidates[0] : undefined);
}

function keysOf(method: DescMethod, { name, message }: MaskedUpdate['resource']): Set<string> {
  const inPath = pathFieldsOf(method).flat();
  const marked = message.fields.filter((field) => behaviorsOf(field).includes('IDENTIFIER')).map((field) => field.name);
  const keys = [
    ...marked,
    ...inPath.flatMap((key) => (key.startsWith(`${name}.`) ? [key.slice(name.length + 1)] : [])),
  ];
  const isIdentifiedOutside = method.input.fields.some((field) =>
    /^(?!request_id$)(?:name|id|\w+_id)$/.test(field.name),
  );
  // Without annotations, a resource goes by its `id`, or else by its `name`.
  if (keys.length === 0 && fieldNamed(message, 'id')) keys.push('id');
  else if (keys.length === 0 && inPath.length === 0 && !isIdentifiedOutside) keys.push('name');
  return new Set([...keys, 'etag']);
}

export function maskedUpdateOf(method: DescMethod): MaskedUpdate | undefined {
  if (!updates.has(method)) {
    const isUpdate = UPDATING_NAME.test(method.name) || verbOf(httpRuleOf(method)) === 'patch';
    const mask = method.input.fields.find((field) => isFieldMask(field) && MASK_NAME.test(field.name));
    const resource = isUpdate && mask?.fieldKind === 'message' ? resourceOf(method, mask) : undefined;
    updates.set(method, mask && resource && { mask, resource, keys: keysOf(method, resource) });
  }
  return updates.get(method);
}

/** The innermost fields that are given, so that a change to one leaves its siblings alone. */
function givenPaths(type: DescMessage, value: WireObject): string[] {
  return Object.entries(value).flatMap(([name, member]) => {
    const field = fieldNamed(type, name);
    if (!field || member === null || behaviorsOf(field).includes('OUTPUT_ONLY')) return [];
    if (!isNested(field) || !isObject(member) || Object.keys(member).length === 0) return [field.name];
    return givenPaths(field.message, member).map((path) => `${field.name}.${path}`);
  });
}

/**
 * An update's request, with a mask of the fields that it gives unless it has one. Without a mask, a server cannot tell
 * `false`, `0` or `""` from a field that was left out.
 */
export function withUpdateMask(method: DescMethod, request: WireValue): WireValue {
  const update = maskedUpdateOf(method);
  if (!update || !isObject(request) || valueOfField(request, update.mask)) return request;
  const { mask, resource, keys } = update;
  const given = valueOfField(request, resource);
  const paths = isObject(given) ? givenPaths(resource.message, given).filter((path) => !keys.has(path)) : [];
  return paths.length === 0 ? request : { ...request, [mask.jsonName]: null, [mask.name]: paths.join(',') };
}
