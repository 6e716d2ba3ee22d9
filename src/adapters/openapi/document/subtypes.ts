import { asList, asNode, asText, type Node } from './node.js';

const SCHEMA_HOMES = [['definitions'], ['components', 'schemas']];

/** Which named schemas extend which by `allOf`. A base schema with a discriminator does not list them itself. */
export class Subtypes {
  readonly #children = new Map<string, [ref: string, schema: Node][]>();

  /** `documents` go by their file name in a `$ref`. */
  constructor(documents: Iterable<readonly [string, unknown]>) {
    for (const [file, document] of documents) {
      for (const home of SCHEMA_HOMES) {
        const schemas = home.reduce((node, key) => asNode(node[key]), asNode(document));
        for (const [name, schema] of Object.entries(schemas)) {
          const ref = `${file}#/${home.join('/')}/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`;
          this.#add(ref, asNode(schema));
        }
      }
    }
  }

  /** The schema with a discriminator mapping of itself and all that extend it; unchanged when nothing does. */
  withMapping(ref: string, schema: Node): Node {
    const family = new Map([[ref, schema]]);
    for (const [parent] of family) {
      for (const [child, childSchema] of this.#children.get(parent) ?? []) family.set(child, childSchema);
    }
    if (family.size === 1) return schema;
    const tagOf = (member: string, node: Node): string =>
      asText(node['x-ms-discriminator-value'] ?? node['x-discriminator-value']) ??
      member.slice(member.lastIndexOf('/') + 1);
    const mapping = Object.fromEntries([...family].map(([member, node]) => [tagOf(member, node), member]));
    const propertyName = asText(schema.discriminator) ?? asNode(schema.discriminator).propertyName;
    return { ...schema, discriminator: { propertyName, mapping } };
  }

  #add(ref: string, schema: Node): void {
    for (const { $ref: parent } of asList(schema.allOf).map(asNode)) {
      if (typeof parent !== 'string') continue;
      const children = this.#children.get(parent) ?? [];
      children.push([ref, schema]);
      this.#children.set(parent, children);
    }
  }
}

export function leavesSubtypesUnsaid({ discriminator, oneOf, anyOf }: Node): boolean {
  return Boolean(discriminator) && !oneOf && !anyOf && !asNode(discriminator).mapping;
}
