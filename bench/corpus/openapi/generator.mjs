import { FILL, isObject, MADE_UP } from '../values.mjs';
import { fieldSchemas, isReadOnly, partsOf, subtypesOf } from './document.mjs';
import { all, least, makeNumber, makeString, most } from './scalars.mjs';

const MAX_DEPTH = 20;
/** Characters that each place must escape. List delimiters are absent, because no style can escape them all. */
const SUFFIXES = { path: '&=/?é', query: '&=+/#é', header: '&=/+', cookie: '', body: ' <&="/+é字' };
const CARRIES = {
  path: (text) => !/^\.\.?$/.test(text),
  header: (text) => /^[!-~](?:[ -~]*[!-~])?$/.test(text),
};

/** OpenAPI 3.0 has no null type, so `anyOf: [{$ref}, {type: object, nullable: true}]` is how a reference is made nullable. */
const isOnlyForNull = ({ type, nullable, ...rest }) =>
  type === 'null' || (nullable === true && type === 'object' && Object.keys(rest).length === 0);

function typeOf(parts, random) {
  const has = (...keywords) => keywords.some((keyword) => all(parts, keyword).length > 0);
  // OpenAPI 3.0 ignores a type beside `$ref`.
  const lists = parts.flatMap(({ type, $ref }) => (type && !$ref ? [[type].flat()] : []));
  const allows = (list, type) => list.includes(type) || (type === 'integer' && list.includes('number'));
  const types = lists.flat().filter((type) => type !== 'null' && lists.every((list) => allows(list, type)));
  if (lists.length > 0) return random.pick(types);
  if (has('properties', 'additionalProperties') || all(parts, 'required').some(Array.isArray)) return 'object';
  if (has('items')) return 'array';
  const [format = ''] = all(parts, 'format');
  if (/^u?int|^float$|^double$/.test(format) || has('minimum', 'maximum')) return 'integer';
  return 'string';
}

const fitsType = (value, type) =>
  ({ object: isObject(value), array: Array.isArray(value), integer: Number.isInteger(value) })[type] ??
  typeof value === type;

/** Makes values for schemas. `undefined` means that it found none. */
export class Generator {
  /** For each object and list that was made, the schema parts of each member. */
  partsByMember = new WeakMap();
  #serial = 0;
  #budget = 0;

  /** Without `fillsOptional`, only what is required is made. */
  constructor(root, random, fillsOptional) {
    Object.assign(this, { root, random, fillsOptional });
  }

  /** Gives the value and the parts of the schema that it was made for. */
  make(schemas, place, depth = 0) {
    const choose = (variants, chosen) =>
      variants.find(
        (variant) =>
          variant.$ref &&
          partsOf(this.root, [variant])
            .slice(1, 2)
            .some((part) => chosen.has(part)),
      ) ?? this.random.pick(variants.every(isOnlyForNull) ? variants : variants.filter((each) => !isOnlyForNull(each)));
    const base = partsOf(this.root, schemas, choose);
    const parts = [...new Set([...this.#subtypeParts(base, choose), ...base])];
    if (depth <= 1) this.#budget = FILL.values;
    this.#budget--;
    return {
      parts,
      value: depth > MAX_DEPTH || schemas.includes(false) ? undefined : this.#value(parts, place, depth),
    };
  }

  /** A discriminator without variants stands for the schemas that extend its own, and one of them is made. */
  #subtypeParts(parts, choose) {
    if (parts.some(({ oneOf, anyOf }) => oneOf || anyOf)) return [];
    const holder = parts.find(({ discriminator }) => discriminator);
    const subtypes = holder ? subtypesOf(this.root, holder) : [];
    if (subtypes.length === 0 || subtypes.some(({ schema }) => parts.includes(schema))) return [];
    return partsOf(this.root, [{ $ref: this.random.pick(subtypes).ref }], choose);
  }

  #value(parts, place, depth) {
    const type = typeOf(parts, this.random);
    const canCarry = CARRIES[place] ?? (() => true);
    const [listed, ...others] = [...all(parts, 'const').map((value) => [value]), ...all(parts, 'enum')];
    if (listed) {
      const isTyped = all(parts, 'type').length > 0;
      const fits = (value) => value !== null && (!isTyped || fitsType(value, type)) && canCarry(String(value));
      const choices = listed.filter((value) => fits(value) && others.every((list) => list.includes(value)));
      const filled = choices.filter((value) => value !== '');
      if (choices.length > 0) return this.random.pick(filled.length > 0 ? filled : choices);
      // Many definitions list numbers for a string, or the reverse, and mean them in the declared type.
      const meant = listed
        .filter((value) => value !== null)
        .map((value) => (type === 'string' ? String(value) : Number(value)));
      return meant.find((value) => fitsType(value, type) && !Number.isNaN(value) && others.length === 0);
    }
    const serial = ++this.#serial;
    if (type === 'object') return this.#object(parts, place, depth);
    if (type === 'array') return this.#list(parts, place, depth);
    if (type === 'boolean') return serial % 2 === 0;
    if (type === 'integer' || type === 'number') return makeNumber(parts, type === 'integer', serial);
    return type && makeString(parts, { serial, suffix: SUFFIXES[place], random: this.random, canCarry });
  }

  #list(parts, place, depth) {
    const fewest = most(parts, 'minItems', 0);
    const count = least(parts, 'maxItems', Math.max(fewest, depth <= 1 ? 2 : 1));
    const mustDiffer = all(parts, 'uniqueItems').includes(true);
    const made = [];
    for (let tries = 0; made.length < count && tries < count + fewest * 3; tries++) {
      const schemas = parts.flatMap(({ prefixItems, items }) => prefixItems?.[made.length] ?? items ?? []);
      const item = this.make(schemas, place, depth + 1);
      const isRepeat = mustDiffer && made.some(({ value }) => JSON.stringify(value) === JSON.stringify(item.value));
      if (item.value !== undefined && !isRepeat) made.push(item);
    }
    if (made.length < fewest) return undefined;
    const list = made.map(({ value }) => value);
    this.partsByMember.set(
      list,
      made.map((item) => item.parts),
    );
    return list;
  }

  /** The discriminator's field, with the name of the most specific schema among the parts. */
  #tagOf(parts) {
    const holder = parts.find(({ discriminator }) => discriminator?.propertyName);
    if (!holder) return undefined;
    const { propertyName, mapping = {} } = holder.discriminator;
    const variants = (holder.oneOf ?? holder.anyOf ?? []).filter((variant) => parts.includes(variant));
    const refs = all([...variants, ...parts], '$ref');
    const nameOf = (ref) => ref.split('/').at(-1);
    const mapped = refs.flatMap((ref) => Object.keys(mapping).filter((tag) => nameOf(mapping[tag]) === nameOf(ref)));
    const [tag] = [...mapped, ...all(parts, 'x-ms-discriminator-value'), ...refs.map(nameOf)];
    return tag && { name: propertyName, tag };
  }

  #object(parts, place, depth) {
    const required = new Set(all(parts, 'required').filter(Array.isArray).flat());
    const declared = new Set(all(parts, 'properties').flatMap(Object.keys));
    const extras = all(parts, 'additionalProperties');
    const discriminator = this.#tagOf(parts);
    if (discriminator && declared.has(discriminator.name)) required.add(discriminator.name);
    const [object, members] = [{}, {}];
    const size = () => Object.keys(object).length;
    const add = (name) => {
      const own = fieldSchemas(parts, name);
      if (isReadOnly(this.root, own)) return true;
      const made = this.make(own.length > 0 ? own : extras, place, depth + 1);
      const allowsTag = name === discriminator?.name && typeof made.value === 'string';
      if (allowsTag && all(made.parts, 'enum').every((list) => list.includes(discriminator.tag)))
        made.value = discriminator.tag;
      const isEmpty = typeof made.value === 'object' && Object.keys(made.value).length === 0;
      if (made.value === undefined || (isEmpty && !required.has(name))) return false;
      [object[name], members[name]] = [made.value, made.parts];
      return true;
    };
    if (![...required].every(add)) return undefined;

    const optional = this.random.shuffled([...declared].filter((name) => !required.has(name)));
    const fewest = most(parts, 'minProperties', depth < MAX_DEPTH / 2 ? 1 : 0);
    const isOpen = !extras.includes(false) && (declared.size === 0 || extras.some(isObject));
    const madeUp = isOpen ? Array.from({ length: Math.max(1, fewest) }, () => `${MADE_UP}${++this.#serial}`) : [];
    for (const name of [...optional, ...madeUp]) {
      const hasRoom = this.fillsOptional && (depth === 0 || (depth < FILL.depth && this.#budget > 0));
      if (size() < least(parts, 'maxProperties', Number.POSITIVE_INFINITY) && (hasRoom || size() < fewest)) add(name);
    }
    const names = [...new Set([...declared, ...Object.keys(object)])].filter((name) => Object.hasOwn(object, name));
    const inOrder = Object.fromEntries(names.map((name) => [name, object[name]]));
    this.partsByMember.set(inOrder, members);
    return inOrder;
  }
}
