// Makes each element twice: `given` as a caller writes it, and `leaves`, the `PATH=TEXT` of all that must arrive.
import { makeNumber, makeString } from '../openapi/scalars.mjs';
import { Failure, FILL, MADE_UP, NO_REQUEST } from '../values.mjs';
import { childOf, childrenOf, expand, XSD } from './documents.mjs';

const MAX_DEPTH = 30;
const PARTICLES = ['element', 'sequence', 'choice', 'all', 'group', 'any'];
const TEXTS = {
  dateTime: '2026-01-31T09:30:00Z',
  date: '2026-01-31',
  time: '09:30:00',
  duration: 'PT5S',
  base64Binary: '/+8A',
  hexBinary: '0FB7',
  language: 'en',
  anyURI: 'urn:example:a',
  decimal: '12345678901234567.25',
  long: '9007199254740993',
};
const FACETS = {
  minInclusive: 'minimum',
  maxInclusive: 'maximum',
  minExclusive: 'exclusiveMinimum',
  maxExclusive: 'exclusiveMaximum',
  minLength: 'minLength',
  maxLength: 'maxLength',
};

const least = ({ attributes }) => Number(attributes.minOccurs ?? 1);
const most = ({ attributes }) =>
  attributes.maxOccurs === 'unbounded' ? Number.POSITIVE_INFINITY : Number(attributes.maxOccurs ?? 1);
const derivationOf = (type) => childOf(childOf(type, 'complexContent', 'simpleContent'), 'extension', 'restriction');

export class Generator {
  #serial = 0;
  #budget = 0;

  /** Without `fillsOptional`, only what is required is made. */
  constructor(documents, subtypes, random, fillsOptional) {
    Object.assign(this, { documents, subtypes, random, fillsOptional });
  }

  /** For each type, those that derive from it at any remove. */
  static subtypesIn(documents) {
    const subtypes = new Map();
    const baseOf = (type) => derivationOf(type) && documents.follow('type', derivationOf(type), 'base');
    for (const type of documents.all('type')) {
      for (let base = baseOf(type); base; base = baseOf(base))
        subtypes.set(base, [...(subtypes.get(base) ?? []), type]);
    }
    return subtypes;
  }

  element(node, parentPath, depth) {
    const path = `${parentPath}/${node.attributes.name}`;
    if (depth > MAX_DEPTH) throw new Failure(NO_REQUEST, `${path} has no end`);
    if (depth <= 1) this.#budget = FILL.values;
    this.#budget--;
    const type = this.#typeOf(node, 'type');
    if (type?.tag === 'complexType') return this.#complex(type, path, depth);
    // A wrapper without a type holds nothing.
    return depth === 0 ? { given: {}, leaves: [] } : this.#leaf(type, node, path);
  }

  /** A node of a schema, or the name of one of XML Schema's own types. */
  #typeOf(node, attribute) {
    const written = node.attributes[attribute];
    if (written === undefined) return childOf(node, 'complexType', 'simpleType');
    const name = expand(node, written);
    return name.startsWith(`{${XSD}}`) ? name.split('}')[1] : this.documents.follow('type', node, attribute);
  }

  #leaf(type, { attributes: { fixed } }, path) {
    const given = fixed ?? this.#simple(type, []);
    return { given, leaves: [`${path}=${[given].flat().join(' ')}`] };
  }

  #simple(type, restrictions) {
    if (typeof type === 'object') {
      const inner = derivationOf(type) ?? childOf(type, 'restriction', 'list', 'union');
      if (inner.tag === 'list')
        return [this.#simple(this.#typeOf(inner, 'itemType'), [])].map((item) =>
          typeof item === 'string' ? item.replaceAll(' ', '') : item,
        );
      const first = inner.attributes.memberTypes?.trim().split(/\s+/)[0];
      const from = inner.tag === 'union' ? { ...inner, attributes: { base: first } } : inner;
      return this.#simple(this.#typeOf(from, 'base'), [...restrictions, inner]);
    }
    const valuesOf = (node, facet) => childrenOf(node, facet).map(({ attributes }) => attributes.value);
    const listed = restrictions.map((node) => valuesOf(node, 'enumeration')).find((values) => values.length > 0);
    if (listed) return this.random.pick(listed);
    const parts = restrictions.map((node) => ({
      ...Object.fromEntries(
        Object.entries(FACETS).flatMap(([facet, keyword]) =>
          valuesOf(node, facet).map((value) => [keyword, Number(value)]),
        ),
      ),
      pattern: valuesOf(node, 'pattern').map((pattern) => `^(?:${pattern})$`)[0],
    }));
    const isNarrowed = restrictions.some(
      ({ tag, children }) => tag === 'restriction' && children.some((child) => child.tag !== 'annotation'),
    );
    const serial = ++this.#serial;
    if (type === 'boolean') return serial % 2 === 0;
    if (/^(?:float|double|decimal)$|int$|integer|long|short|byte/i.test(type) && (isNarrowed || !TEXTS[type]))
      return makeNumber(parts, !/float|double|decimal/.test(type), serial);
    const suffix = type === 'string' ? ' <&="/+é字' : '';
    return TEXTS[type] ?? makeString(parts, { serial, suffix, random: this.random, canCarry: () => true });
  }

  /** The particles and attributes of a type, the inherited ones first. */
  #membersOf(type) {
    const own = derivationOf(type) ?? type;
    const base = own === type ? undefined : this.#typeOf(own, 'base');
    const inherited = base?.tag === 'complexType' ? this.#membersOf(base) : { particles: [], attributes: [] };
    const attributesIn = (node) => [
      ...childrenOf(node, 'attribute'),
      ...childrenOf(node, 'attributeGroup').flatMap((use) =>
        attributesIn(this.documents.follow('attributeGroup', use, 'ref')),
      ),
    ];
    return {
      particles: [...(own.tag === 'restriction' ? [] : inherited.particles), ...childrenOf(own, ...PARTICLES)],
      attributes: [...inherited.attributes, ...attributesIn(own)],
      hasText: childOf(type, 'simpleContent') !== undefined || inherited.hasText,
    };
  }

  #complex(declared, path, depth) {
    const family = [declared, ...(this.subtypes.get(declared) ?? [])];
    const type = this.random.pick(family.filter(({ attributes }) => attributes.abstract !== 'true')) ?? declared;
    const { particles, attributes, hasText } = this.#membersOf(type);
    const made = { given: {}, leaves: [], places: [] };
    if (family.length > 1) made.given.xsi_type = type.attributes.name;
    if (type !== declared) made.leaves.push(`${path}/@xsi:type=${type.attributes.name}`);
    for (const particle of particles) this.#particle(particle, made, path, depth, false);
    const add = (key, { given, leaves }) => {
      made.given[key] = given;
      made.leaves.push(...leaves);
    };
    if (hasText) add('value', this.#leaf(type, { attributes: {} }, path));
    for (const use of attributes) {
      const attribute = this.documents.follow('attribute', use, 'ref') ?? use;
      const { name } = attribute.attributes;
      if (!name || !(use.attributes.use === 'required' || this.#wantsMore(depth))) continue;
      const isTaken = made.places.some((place) => place.name === name) || (hasText && name === 'value');
      add(
        isTaken ? `${name}_attribute` : name,
        this.#leaf(this.#typeOf(attribute, 'type'), attribute, `${path}/@${name}`),
      );
    }
    const [only, second] = made.places;
    const holdsOneThing = depth > 0 && family.length === 1 && attributes.length === 0;
    if (holdsOneThing && hasText) return { ...made, given: made.given.value };
    return holdsOneThing && only?.isList && !second ? { ...made, given: made.given[only.name] ?? [] } : made;
  }

  #wantsMore(depth) {
    return this.fillsOptional && (depth === 0 || (depth < FILL.depth && this.#budget > 0));
  }

  /** Adds to `made`. A particle that `isLeftOut` only records its places. */
  #particle(node, made, path, depth, isRepeated, isLeftOut = false) {
    const isList = isRepeated || most(node) > 1;
    const isMade = !isLeftOut && most(node) > 0 && (least(node) > 0 || this.#wantsMore(depth));
    if (node.tag === 'any') {
      made.places.push({});
      if (!isMade || least(node) === 0) return;
      made.given[MADE_UP] = { '@xmlns': 'urn:example', '#text': 'v' };
      made.leaves.push(`${path}/${MADE_UP}=v`);
    } else if (node.tag === 'element') {
      const element = this.documents.follow('element', node, 'ref') ?? node;
      const { name } = element.attributes;
      made.places.push({ name, isList });
      const count = isMade ? Math.max(least(node), most(node) > 1 && depth === 0 ? 2 : 1) : 0;
      const items = Array.from({ length: count }, () => this.element(element, path, depth + 1));
      // An optional object is set by its fields.
      if (count === 0 || (least(node) === 0 && items.every(({ leaves }) => leaves.length === 0))) return;
      made.given[name] = isList ? items.map(({ given }) => given) : items[0].given;
      made.leaves.push(...items.flatMap(({ leaves }) => leaves));
    } else {
      const members = childrenOf(
        node.tag === 'group' ? this.documents.follow('group', node, 'ref') : node,
        ...PARTICLES,
      );
      const chosen = node.tag === 'choice' ? [this.random.pick(members)] : members;
      for (const member of members)
        this.#particle(member, made, path, depth, isList, !isMade || !chosen.includes(member));
    }
  }
}
