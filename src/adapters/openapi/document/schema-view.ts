import { getOwn, isObject } from '../../../model/json.js';
import type { RefResolver } from '../../../model/operation.js';
import { asList, asNode, asTexts, type Node } from './node.js';

const SAYS_NO_TYPE = /^(?:\$ref|allOf|title|description|deprecated|writeOnly|x-.*)$/;

/** A schema together with all that it refers to or is composed of, read for how a value goes on the wire. */
export class SchemaView {
  readonly #parts = new Set<Node>();
  readonly #resolveRef: RefResolver;

  constructor(schemas: readonly unknown[], resolveRef: RefResolver) {
    this.#resolveRef = resolveRef;
    for (const schema of schemas) if (isObject(schema)) this.#parts.add(schema);
    for (const { $ref, allOf, oneOf, anyOf } of this.#parts) {
      const target = typeof $ref === 'string' ? resolveRef($ref) : undefined;
      for (const part of [target, ...asList(allOf), ...asList(oneOf), ...asList(anyOf)]) {
        if (isObject(part)) this.#parts.add(part);
      }
    }
  }

  /** Each part's value for a keyword, the nearest first. */
  all(keyword: string): unknown[] {
    return [...this.#parts].map((part) => part[keyword]).filter((value) => value !== undefined);
  }

  has(keyword: string, value: unknown): boolean {
    return this.all(keyword).flat().includes(value);
  }

  get items(): SchemaView {
    return new SchemaView(this.all('items'), this.#resolveRef);
  }

  /** The schema of a list's item, which `prefixItems` may fix by its position. */
  itemAt(index: number): SchemaView {
    const fixed = this.all('prefixItems').flatMap((schemas) => asList(schemas)[index] ?? []);
    return fixed.length > 0 ? new SchemaView(fixed, this.#resolveRef) : this.items;
  }

  /** Nothing says what the value is: every part has only remarks or other parts. */
  get isUntyped(): boolean {
    return [...this.#parts].every((part) => Object.keys(part).every((keyword) => SAYS_NO_TYPE.test(keyword)));
  }

  get propertyNames(): string[] {
    return [...new Set(this.all('properties').flatMap((properties) => Object.keys(asNode(properties))))];
  }

  declares(name: string): boolean {
    return this.all('properties').some((properties) => Object.hasOwn(asNode(properties), name));
  }

  property(name: string): SchemaView {
    const declared = this.all('properties').flatMap((properties) => getOwn(asNode(properties), name) ?? []);
    return new SchemaView(declared.length > 0 ? declared : this.all('additionalProperties'), this.#resolveRef);
  }

  get isStructured(): boolean {
    return this.has('type', 'object') || this.has('type', 'array') || this.all('properties').length > 0;
  }

  /** Raw bytes, as each version of OpenAPI spells them. */
  get isFile(): boolean {
    if (this.has('format', 'binary') || this.has('type', 'file')) return true;
    const isRaw = (type: string): boolean => !/^text\/|json|xml/.test(type);
    return this.all('contentEncoding').length === 0 && asTexts(this.all('contentMediaType')).some(isRaw);
  }
}
