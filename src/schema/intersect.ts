import { ANY, type Facts, LOWER_BOUNDS, NO_PARTS, type Parts, Shape, UPPER_BOUNDS, type ValueType } from './shape.js';

/** Where members contradict each other the definition is wrong, and one of them is kept usable. */
function common<T>(
  a: readonly T[] | undefined,
  b: readonly T[] | undefined,
  fallback = a ?? b,
): readonly T[] | undefined {
  const shared = a && b ? a.filter((value) => b.includes(value)) : undefined;
  return shared?.length ? shared : fallback;
}

function commonTypes(a: Facts, b: Facts): Pick<Facts, 'types' | 'guessed'> {
  if (!a.types || (a.guessed && b.types && !b.guessed)) return { types: b.types, guessed: b.guessed };
  if (!b.types || (b.guessed && !a.guessed)) return { types: a.types, guessed: a.guessed };
  const narrow = (own: readonly ValueType[], other: readonly ValueType[]): ValueType[] =>
    own.map((type) => (type === 'number' && other.includes('integer') && !other.includes('number') ? 'integer' : type));
  return {
    types: common(narrow(a.types, b.types), narrow(b.types, a.types), b.types.length > 0 ? b.types : a.types),
    guessed: a.guessed,
  };
}

/** The tighter of each constraint. For descriptions and other notes, `a` wins. */
export function intersectFacts(a: Facts, b: Facts): Facts {
  // On Node 20, several spreads in one object are slow, and a large definition comes here often.
  const facts: Facts = Object.assign({}, b, a, commonTypes(a, b));
  if (a.enum && b.enum) facts.enum = common(a.enum, b.enum);
  for (const bound of LOWER_BOUNDS)
    if (a[bound] !== undefined && b[bound] !== undefined) facts[bound] = Math.max(a[bound], b[bound]);
  for (const bound of UPPER_BOUNDS)
    if (a[bound] !== undefined && b[bound] !== undefined) facts[bound] = Math.min(a[bound], b[bound]);
  return facts;
}

/** Gathers the shapes that several maps hold under each key, and combines them. */
export function mergeMaps<K>(
  maps: readonly (ReadonlyMap<K, Shape> | undefined)[],
  combine: (shapes: Shape[]) => Shape,
): Map<K, Shape> {
  const gathered = new Map<K, Shape[]>();
  for (const [key, shape] of maps.flatMap((map) => [...(map ?? [])])) {
    const shapes = gathered.get(key);
    if (shapes) shapes.push(shape);
    else gathered.set(key, [shape]);
  }
  return new Map([...gathered].map(([key, shapes]) => [key, combine(shapes)]));
}

/** A closed member is read as closed over the fields of all members, which is what its author meant. */
export function intersectParts(members: readonly Parts[]): Parts {
  const all = members.filter((parts) => parts !== NO_PARTS);
  if (all.length <= 1) return all[0] ?? NO_PARTS;
  const extras = all.flatMap(({ extra }) => extra || []);
  const items = all.flatMap((parts) => parts.items ?? []);
  return {
    fields: mergeMaps(
      all.map(({ fields }) => fields),
      intersect,
    ),
    required: [...new Set(all.flatMap(({ required }) => required))],
    extra: extras.length ? intersect(extras) : all.some(({ extra }) => extra === false) ? false : undefined,
    aliases: new Map(all.flatMap(({ aliases }) => [...(aliases ?? [])])),
    groups: all.flatMap(({ groups }) => groups ?? []),
    items: items.length ? intersect(items) : undefined,
    positions: mergeMaps(
      all.map(({ positions }) => positions),
      intersect,
    ),
    unions: [...new Set(all.flatMap(({ unions }) => unions))],
  };
}

export function combinedOrigin(shapes: readonly Shape[]): string {
  return [...new Set(shapes.flatMap(({ origin }) => (origin ? origin.split(' ') : [])))].sort().join(' ');
}

/** The shape of values that fit all of `shapes`, as `allOf` has it. */
export function intersect(shapes: readonly Shape[]): Shape {
  const members = [...new Set(shapes)];
  if (members.length <= 1) return members[0] ?? ANY;
  const facts = members.map((shape): Facts => shape.facts).reduce(intersectFacts);
  return new Shape(facts, () => intersectParts(members.map((shape) => shape.parts)), combinedOrigin(members));
}
