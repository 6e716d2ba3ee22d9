import type { Schemas } from './schemas.js';
import {
  type AttributeDeclaration,
  type ComplexType,
  type ElementDeclaration,
  expandedName,
  type Occurrence,
  type Particle,
  type SimpleType,
} from './types.js';

/** The key of an element's simple content. */
export const TEXT_KEY = 'value';
/** The key that names a subtype, as `xsi:type` does on the wire. */
export const TYPE_KEY = 'xsi_type';

/** All places of one element in a type, taken together. */
export interface ElementField extends Occurrence {
  readonly key: string;
  readonly element: ElementDeclaration;
}

/** How the content of a complex type maps to the keys of a JSON object. */
export interface Fields {
  /** By key, in the schema's order. */
  readonly elements: ReadonlyMap<string, ElementField>;
  readonly attributes: ReadonlyMap<string, AttributeDeclaration>;
  readonly attributesByName: ReadonlyMap<string, { key: string; type: SimpleType }>;
  readonly byDeclaration: ReadonlyMap<ElementDeclaration, ElementField>;
  /** By the name on the wire, without its namespace. A group is found under the name of each member. */
  readonly byName: ReadonlyMap<string, readonly ElementField[]>;
  readonly hasWildcard: boolean;
}

const WILDCARD = '*';

/** How often each element can occur in a particle, by expanded name. */
function countElements(particle: Particle): Map<string, Occurrence> {
  const { min, max } = particle;
  if (particle.kind === 'wildcard') return new Map([[WILDCARD, { min, max }]]);
  if (particle.kind === 'element') return new Map([[expandedName(particle.element), { min, max }]]);
  const isChoice = particle.kind === 'choice';
  const totals = new Map<string, { min: number; max: number; members: number }>();
  for (const member of particle.particles) {
    for (const [name, count] of countElements(member)) {
      const total = totals.get(name);
      if (!total) totals.set(name, { members: 1, ...count });
      else {
        total.min = isChoice ? Math.min(total.min, count.min) : total.min + count.min;
        total.max = isChoice ? Math.max(total.max, count.max) : total.max + count.max;
        total.members++;
      }
    }
  }
  const counts = new Map<string, Occurrence>();
  for (const [name, total] of totals) {
    const canBeAvoided = isChoice && total.members < particle.particles.length;
    counts.set(name, { min: canBeAvoided ? 0 : total.min * min, max: total.max * max });
  }
  return counts;
}

/** The elements of a particle in the schema's order, once for each place. */
export function elementsIn(particle: Particle | undefined): ElementDeclaration[] {
  if (!particle || particle.kind === 'wildcard') return [];
  return particle.kind === 'element' ? [particle.element] : particle.particles.flatMap(elementsIn);
}

/** Whether a particle may be left out altogether. */
export function canBeEmpty(particle: Particle): boolean {
  if (particle.min === 0) return true;
  if (particle.kind === 'sequence') return particle.particles.every(canBeEmpty);
  return particle.kind === 'choice' && (particle.particles.length === 0 || particle.particles.some(canBeEmpty));
}

/** `wanted`, or with a number after it if it is among `taken`, which it then joins. */
function claim(wanted: string, taken: Set<string>): string {
  let key = wanted;
  for (let count = 2; taken.has(key); count++) key = `${wanted}_${count}`;
  taken.add(key);
  return key;
}

function namesOnWire(element: ElementDeclaration): string[] {
  const group = element.isGroup ? element.type : undefined;
  return group?.kind === 'complex' ? [...fieldsOf(group).byName.keys()] : [element.name];
}

function readFields({ content, attributes: declared, text }: ComplexType): Fields {
  const counts = content ? countElements(content) : new Map<string, Occurrence>();
  const taken = new Set(text ? [TYPE_KEY, TEXT_KEY] : [TYPE_KEY]);
  const byExpandedName = new Map<string, ElementField>();
  const byDeclaration = new Map<ElementDeclaration, ElementField>();
  const byName = new Map<string, ElementField[]>();
  for (const element of elementsIn(content)) {
    const name = expandedName(element);
    let field = byExpandedName.get(name);
    if (!field) {
      field = { min: 0, max: 1, ...counts.get(name), key: claim(element.name, taken), element };
      byExpandedName.set(name, field);
      for (const each of namesOnWire(element)) byName.set(each, [...(byName.get(each) ?? []), field]);
    }
    byDeclaration.set(element, field);
  }
  const keyOf = ({ name }: AttributeDeclaration): string => claim(taken.has(name) ? `${name}_attribute` : name, taken);
  const attributes = new Map(declared.map((attribute) => [keyOf(attribute), attribute]));
  return {
    elements: new Map([...byExpandedName.values()].map((field) => [field.key, field])),
    attributes,
    attributesByName: new Map([...attributes].map(([key, { name, type }]) => [name, { key, type }])),
    byDeclaration,
    byName,
    hasWildcard: counts.has(WILDCARD),
  };
}

const known = new WeakMap<ComplexType, Fields>();

export function fieldsOf(type: ComplexType): Fields {
  const fields = known.get(type) ?? readFields(type);
  known.set(type, fields);
  return fields;
}

export function declaresKey(type: ComplexType, key: string): boolean {
  const { elements, attributes } = fieldsOf(type);
  return elements.has(key) || attributes.has(key) || key === TYPE_KEY || (key === TEXT_KEY && type.text !== undefined);
}

/** The one element that a type holds, if it holds nothing else and no subtype could. */
export function loneField(type: ComplexType, schemas: Schemas): ElementField | undefined {
  const { elements, attributes, hasWildcard } = fieldsOf(type);
  if (elements.size !== 1 || attributes.size > 0 || hasWildcard || type.text) return undefined;
  return schemas.subtypesOf(type).length === 0 ? elements.values().next().value : undefined;
}

/** The repeated element of a type that is nothing but a wrapper around it. In JSON such a type is the list itself. */
export function listField(type: ComplexType, schemas: Schemas): ElementField | undefined {
  const field = loneField(type, schemas);
  return field && field.max > 1 ? field : undefined;
}

/** The content of a type that is nothing but text. In JSON such a type is that value itself. */
export function loneText(type: ComplexType, schemas: Schemas): SimpleType | undefined {
  const isPlain = type.text && !type.content && type.attributes.length === 0;
  return isPlain && schemas.subtypesOf(type).length === 0 ? type.text : undefined;
}

const knownVariants = new WeakMap<ComplexType, ReadonlyMap<string, ComplexType>>();

/** The types that a value of `type` can have on the wire, by what `xsi_type` calls them. The least derived is first. */
export function variantsOf(type: ComplexType, schemas: Schemas): ReadonlyMap<string, ComplexType> {
  let variants = knownVariants.get(type);
  if (!variants) {
    const concrete = [type, ...schemas.subtypesOf(type)].filter(({ isAbstract }) => !isAbstract);
    const taken = new Set<string>();
    const usable = concrete.length > 0 ? concrete : [type];
    variants = new Map(usable.map((variant) => [claim(variant.name?.name ?? '', taken), variant]));
    knownVariants.set(type, variants);
  }
  return variants;
}
