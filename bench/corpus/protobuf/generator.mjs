// Makes each value twice: `given` as a caller writes it, and `plain` as protobufjs holds it.
import { requireReal } from '../../support/paths.mjs';
import { FILL, MADE_UP } from '../values.mjs';

const { Enum } = requireReal('protobufjs');
const MAX_DEPTH = 20;

const same = (value) => ({ given: value, plain: value });
const behaviours = (field) => (field.parsedOptions ?? []).flatMap((option) => option['(google.api.field_behavior)']);

function scalar(type, n) {
  if (type === 'string') return `v${n} "é字`;
  if (type === 'bytes') return `/+8A${String(n).padStart(8, '0')}`;
  if (type === 'bool') return true;
  if (type === 'float' || type === 'double') return n + 0.25;
  const sign = /^(?:u|fixed)/.test(type) || n % 2 ? 1 : -1;
  return type.endsWith('64') ? String(BigInt(sign) * (2n ** 60n + BigInt(n))) : sign * n;
}

const struct = (n) => ({
  given: { [`${MADE_UP}${n}`]: n },
  plain: { fields: { [`${MADE_UP}${n}`]: { numberValue: n } } },
});
const DURATION_URL = 'type.googleapis.com/google.protobuf.Duration';
const WELL_KNOWN = {
  Timestamp: (n) => ({
    given: new Date(1.7e12 + n * 1000 + 500).toISOString(),
    plain: { seconds: 1.7e9 + n, nanos: 5e8 },
  }),
  Duration: (n) => ({ given: `${n}.500s`, plain: { seconds: n, nanos: 5e8 } }),
  FieldMask: () => ({ given: 'displayName,author.id', plain: { paths: ['display_name', 'author.id'] } }),
  Struct: struct,
  Value: (n) => ({ given: struct(n).given, plain: { structValue: struct(n).plain } }),
  ListValue: (n) => ({ given: [n], plain: { values: [{ numberValue: n }] } }),
  // Bytes 8 and 3 are a Duration of three seconds.
  Any: () => ({
    given: { '@type': DURATION_URL, value: '3s' },
    plain: { type_url: DURATION_URL, value: Buffer.from([8, 3]) },
  }),
};

export class Generator {
  #serial = 0;
  #budget = 0;
  #path = [];

  /** `inUrl` has the fields that the method's HTTP rule names, such as `book.name`. A request needs them all. */
  constructor(random, inUrl) {
    Object.assign(this, { random, inUrl });
  }

  message(type, depth = 0) {
    const made = { given: {}, plain: {} };
    if (depth > MAX_DEPTH) return made;
    const isInUrl = ({ name }) => this.inUrl.some((path) => `${path}.`.startsWith([...this.#path, name, ''].join('.')));
    const isOffered = (field) => isInUrl(field) || !(field.declaringField || behaviours(field).includes('OUTPUT_ONLY'));
    const offered = type.fieldsArray.filter(isOffered);
    const isRequired = (field) => field.required || isInUrl(field) || behaviours(field).includes('REQUIRED');
    const takenOneofs = new Set();
    for (const field of this.random.shuffled(offered).sort((a, b) => isRequired(b) - isRequired(a))) {
      if (depth === 0) this.#budget = FILL.values;
      const isNeeded = isRequired(field) || (Object.keys(made.given).length === 0 && depth < MAX_DEPTH / 2);
      if (takenOneofs.has(field.partOf) || !(isNeeded || (depth < FILL.depth && this.#budget > 0))) continue;
      this.#path.push(field.name);
      const { given, plain } = this.#field(field.resolve(), depth + 1);
      this.#path.pop();
      // A message is set by its fields, unless it has none.
      const isUnset = JSON.stringify(given) === '{}' && field.resolvedType?.fieldsArray?.length > 0;
      if (isUnset && !isRequired(field)) continue;
      [made.given[field.name], made.plain[field.name]] = [given, plain];
      if (field.partOf) takenOneofs.add(field.partOf);
    }
    return made;
  }

  #field(field, depth) {
    const items = Array.from({ length: field.repeated && depth === 1 ? 2 : 1 }, () => this.#value(field, depth));
    const key = { string: `${MADE_UP}${this.#serial}`, bool: 'true' }[field.keyType] ?? String(this.#serial);
    const gather = (side) =>
      field.map ? { [key]: items[0][side] } : field.repeated ? items.map((item) => item[side]) : items[0][side];
    return { given: gather('given'), plain: gather('plain') };
  }

  #value({ type, resolvedType }, depth) {
    const n = ++this.#serial;
    this.#budget--;
    if (!resolvedType) return same(scalar(type, n));
    const { name, fullName } = resolvedType;
    const isWellKnown = fullName === `.google.protobuf.${name}`;
    if (resolvedType instanceof Enum) {
      const names = Object.keys(resolvedType.values);
      return same(this.random.pick(names.length > 1 ? names.slice(1) : names));
    }
    if (isWellKnown && Object.hasOwn(WELL_KNOWN, name)) return WELL_KNOWN[name](n);
    if (!isWellKnown || !name.endsWith('Value')) return this.message(resolvedType, depth);
    const value = scalar(resolvedType.fields.value.type, n);
    return { given: value, plain: { value } };
  }
}
