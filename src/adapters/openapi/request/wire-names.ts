// A field's name in a request is not always its name on the wire: an exploded object spreads its keys among the
// parameters, and servers read `a[b]`, `a.b` and `A_B` alike. So what a caller may not set is judged here once more.
import { FieldError } from '../../../model/errors.js';
import { ANY_DEPTH, type FieldPath, type PathStep } from '../../../model/field-path.js';
import { asText, getOwn, isObject, type WireValue } from '../../../model/json.js';
import type { RefResolver, Request } from '../../../model/operation.js';
import type { RequestLayout, Style } from '../describe/layout.js';
import { fieldStyle, styleOf } from '../describe/parameters.js';
import { SchemaView } from '../document/schema-view.js';

type NamedLocation = 'query' | 'header' | 'cookie' | 'body';

/** A name on the wire, and the field below the location that it came from. */
export interface WireName {
  key: string;
  path: readonly (string | number)[];
}

type Comparison = (step: PathStep, segment: string) => boolean;

const lax = (name: string): string => name.replace(/[\s\p{P}\p{C}]/gu, '').toLowerCase();
/** `[]` and other wildcards stand for any one segment, and an empty segment for any index. */
const exactly: Comparison = (step, segment) =>
  typeof step === 'symbol' || String(step) === segment || (typeof step === 'number' && segment === '');
const laxly: Comparison = (step, segment) => exactly(step, segment) || lax(String(step)) === lax(segment);

/** `a[b][0]` and `a.b.0` are both `a`, `b`, `0`. */
const segmentsOf = (key: string): string[] => key.replaceAll(']', '').split(/[[.]/);
const splitSteps = (path: FieldPath): PathStep[] =>
  path.flatMap((step): PathStep[] => (typeof step === 'string' ? segmentsOf(step) : [step]));

/** Whether `segments` name the field of `pattern`, or something inside it. */
function reaches(pattern: FieldPath, segments: readonly string[], same: Comparison): boolean {
  const [step, ...rest] = pattern;
  if (step === undefined) return true;
  if (step === ANY_DEPTH) return segments.some((_, at) => reaches(rest, segments.slice(at), same));
  return segments[0] !== undefined && same(step, segments[0]) && reaches(rest, segments.slice(1), same);
}

/** Whether `segments` name something that holds the field of `pattern`, and so could replace it. */
const encloses = (pattern: FieldPath, segments: readonly string[], same: Comparison): boolean =>
  !pattern.includes(ANY_DEPTH) && reaches(pattern.slice(0, segments.length), segments, same);

/** Its members go on the wire under their own names, and its own name does not. */
const spreads = (style: Style | undefined): boolean =>
  style?.explode === true && style.style !== 'deepObject' && !style.mediaType;

const cookieNames = (header: WireValue): string[] =>
  asText(header)
    .split(';')
    .map((cookie) => cookie.replace(/=.*/s, '').trim());

/** Refuses the names of one request that would set another field than their own. */
export class NameGuard {
  constructor(
    private readonly layout: RequestLayout,
    private readonly request: Request,
    private readonly locked: readonly FieldPath[],
    private readonly resolveRef: RefResolver,
  ) {}

  check(location: NamedLocation, names: readonly WireName[]): void {
    const reserved = this.locked.length > 0 ? this.#reservedIn(location) : [];
    // Many servers merge the query with the fields of a form.
    const twin = location === 'body' ? 'query' : location === 'query' && this.#isForm ? 'body' : undefined;
    const nearby = twin && this.locked.length > 0 ? this.#reservedIn(twin) : [];
    for (const name of names) {
      const { key, path } = name;
      if (reserved.length + nearby.length > 0 && !this.#isLocked([location, ...path])) {
        const isDeclared = this.#declares(location, path);
        const hit = (isDeclared ? reserved : [...reserved, ...nearby]).find((each) =>
          collides(each, location, name, isDeclared),
        );
        if (hit) throw refusal(location, name, `it would be sent as ${key}, which cannot be set by the caller`);
      }
      if (location !== 'body' && typeof path[1] === 'string') this.#refuseDouble(location, name);
    }
  }

  /** A `Cookie` header is a second way to send cookies. */
  checkCookieHeader(name: string, value: WireValue): void {
    if (this.locked.length === 0 || this.#isLocked(['header', name])) return;
    const reserved = this.#reservedIn('cookie');
    const key = cookieNames(value).find((key) =>
      reserved.some((each) => collides(each, 'header', { key, path: [name] }, false)),
    );
    if (key !== undefined) throw new FieldError(['header', name], `it holds ${key}, which cannot be set by the caller`);
  }

  get #isForm(): boolean {
    return ['form', 'multipart'].includes(this.layout.sentBody.kind);
  }

  #isLocked(path: readonly (string | number)[]): boolean {
    return this.locked.some((pattern) => reaches(pattern, path.map(String), exactly));
  }

  /** A member of an object must not pass for a parameter, whose own checks it would escape. */
  #refuseDouble(location: NamedLocation, name: WireName): void {
    const { key, path } = name;
    const isDeclared = this.#declares(location, path);
    const isNamed = (other: string): boolean =>
      isDeclared
        ? other === key
        : [key, key.replace(/\[\d*\]$/, '')].some((each) => each.toLowerCase() === other.toLowerCase());
    if (location === 'query' && this.layout.fixedQuery.some((pair) => isNamed(pair.replace(/=.*/s, '')))) {
      throw refusal(location, name, `it would be sent as ${key}, which the operation itself sets`);
    }
    const other = this.layout.parameters.find(
      (each) =>
        each.in === location &&
        each.name !== path[0] &&
        isNamed(each.name) &&
        !(spreads(each) && this.#viewOf(location, each.name).has('type', 'object')),
    );
    // Where the definition itself offers both ways, either will do, but not both at once.
    if (!other || (isDeclared && (this.#valueOf(location, other.name) ?? null) === null)) return;
    throw refusal(location, name, `it would be sent as ${key}, which is a parameter of its own; give it only there`);
  }

  /** The names that locked fields have, or would have, on the wire. */
  #reservedIn(location: NamedLocation): Reserved[] {
    return this.locked.flatMap((source): Reserved[] => {
      const [first, field, ...inner] = source;
      const reserve = (names: readonly FieldPath[]): Reserved[] =>
        names.map((name) => ({ source, name: splitSteps(name) }));
      if (first === ANY_DEPTH) return reserve([source]);
      if (location === 'cookie' && first === 'header' && String(field).toLowerCase() === 'cookie') {
        const header = this.#valueOf('header', String(field));
        return header ? reserve(cookieNames(header).map((name) => [name])) : [];
      }
      if (first !== location || field === undefined) return [];
      const own: FieldPath = [field, ...inner];
      if (typeof field !== 'string' || !spreads(this.#styleOf(location, field))) return reserve([own]);
      if (inner.length > 0) return reserve([typeof inner[0] === 'string' || inner[0] === ANY_DEPTH ? inner : own]);
      const value = this.#valueOf(location, field);
      const members = [...this.#viewOf(location, field).propertyNames, ...(isObject(value) ? Object.keys(value) : [])];
      return reserve([own, ...members.map((member) => [member])]);
    });
  }

  #valueOf(location: NamedLocation, field: string): WireValue | undefined {
    const fields = this.request[location];
    return isObject(fields) ? getOwn(fields, field) : undefined;
  }

  /** The form that a location is sent as, if it is one. */
  #formOf(location: NamedLocation): RequestLayout['body'] {
    const { sentBody, querystring } = this.layout;
    return location === 'body'
      ? sentBody
      : location === 'query' && querystring?.kind === 'form'
        ? querystring
        : undefined;
  }

  #styleOf(location: NamedLocation, field: string): Style | undefined {
    const form = this.#formOf(location);
    if (form) return fieldStyle(form.encoding, field);
    const parameter = this.layout.parameters.find((each) => each.in === location && each.name === field);
    return parameter ?? styleOf({}, location === 'body' ? 'query' : location);
  }

  #fieldsOf(location: NamedLocation): SchemaView {
    const here = this.layout.parameters.filter((parameter) => parameter.in === location);
    const properties = Object.fromEntries(here.map(({ name, schema }) => [name, schema]));
    return new SchemaView([this.#formOf(location)?.schema, { properties }], this.resolveRef);
  }

  #viewOf(location: NamedLocation, field: string): SchemaView {
    return this.#fieldsOf(location).property(field);
  }

  /** Whether the definition names each step. A field that it names is its own, however like another it is spelled. */
  #declares(location: NamedLocation, path: WireName['path']): boolean {
    let view = this.#fieldsOf(location);
    for (const step of path) {
      if (typeof step === 'string' && !view.declares(step)) return false;
      view = typeof step === 'string' ? view.property(step) : view.items;
    }
    return true;
  }
}

interface Reserved {
  /** The locked field. */
  source: FieldPath;
  name: FieldPath;
}

function collides(
  { source, name }: Reserved,
  location: NamedLocation,
  { key, path }: WireName,
  isDeclared: boolean,
): boolean {
  // A value that holds the locked field, such as JSON text, is sent whole under its own name.
  if (encloses(source, [location, ...path].map(String), exactly)) return false;
  const segments = segmentsOf(key);
  if (isDeclared) return segments.length === name.length && reaches(name, segments, exactly);
  const isSameText = name.every((step) => typeof step !== 'symbol') && lax(name.join('')) === lax(key);
  return isSameText || reaches(name, segments, laxly) || encloses(name, segments, laxly);
}

const refusal = (location: NamedLocation, { path }: WireName, reason: string): FieldError =>
  new FieldError([location, ...path], reason);
