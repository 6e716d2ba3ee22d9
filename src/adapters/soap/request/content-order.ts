import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import type { WireObject, WireValue } from '../../../model/json.js';
import { canBeEmpty, declaresKey, type ElementField, elementsIn, type Fields, fieldsOf } from '../xsd/fields.js';
import type { ComplexType, ElementParticle, Group, Particle, Wildcard } from '../xsd/types.js';

interface Item {
  key: string;
  value: WireValue;
  path: FieldPath;
}

/** A value with the place in its parent that it takes. */
export interface PlacedElement extends Item {
  place: ElementParticle | Wildcard;
}

/** Puts the values of one object into the places of its content model, from first to last. */
class Arrangement {
  readonly placed: PlacedElement[] = [];
  /** What is still to be placed, last first. Values for a wildcard are under `undefined`. */
  readonly #waiting = new Map<ElementField | undefined, Item[]>();

  constructor(
    private readonly fields: Fields,
    private readonly pathOf: (key: string) => FieldPath,
  ) {}

  add(key: string, value: WireValue, field: ElementField | undefined): void {
    const path = this.pathOf(key);
    const isList = Array.isArray(value) && (!field || field.max > 1);
    if (value === null && !(field?.element.isNillable && field.max === 1)) return;
    const items = isList
      ? value.map((item, index) => ({ key, value: item, path: [...path, index] }))
      : [{ key, value, path }];
    this.#waiting.set(field, items.reverse().concat(this.#waiting.get(field) ?? []));
  }

  fill(particle: Particle): void {
    if (particle.kind === 'element' || particle.kind === 'wildcard') {
      this.#fillPlace(particle);
      return;
    }
    for (let round = 0; round < particle.max; round++) {
      if (this.#countWaiting(particle) === 0 && (round >= particle.min || canBeEmpty(particle))) return;
      const before = this.placed.length;
      for (const member of particle.kind === 'choice' ? [this.#chooseBranch(particle)] : particle.particles)
        this.fill(member);
      if (this.placed.length === before) return;
    }
  }

  /** Throws for a value that found no place. */
  finish(): void {
    for (const [field, items] of this.#waiting) {
      const item = items.at(-1);
      if (!item) continue;
      const isSurplus = !field || this.placed.some(({ key }) => key === item.key);
      const reason = isSurplus
        ? 'the schema has no room for this many'
        : 'it cannot go with the other fields that were given';
      throw new FieldError(item.path, reason);
    }
  }

  #fieldAt(place: ElementParticle | Wildcard): ElementField | undefined {
    return place.kind === 'element' ? this.fields.byDeclaration.get(place.element) : undefined;
  }

  #fillPlace(place: ElementParticle | Wildcard): void {
    const field = this.#fieldAt(place);
    const waiting = this.#waiting.get(field);
    let count = 0;
    for (; count < place.max; count++) {
      const item = waiting?.pop();
      if (!item) break;
      this.placed.push({ ...item, place });
    }
    if (!field || count >= place.min) return;
    const { key, element } = field;
    const path = this.pathOf(key);
    if (place.min > 1) throw new FieldError(path, `expected at least ${place.min} items`);
    if (element.fixed === undefined && !element.isNillable)
      throw new FieldError(path, 'it is required with the other fields that were given');
    this.placed.push({ key, path, place, value: element.fixed ?? null });
  }

  /** How many places in a particle have a value waiting. */
  #countWaiting(particle: Particle): number {
    if (particle.kind === 'element' || particle.kind === 'wildcard') {
      return this.#waiting.get(this.#fieldAt(particle))?.length ? 1 : 0;
    }
    return particle.particles.reduce((sum, member) => sum + this.#countWaiting(member), 0);
  }

  #canFill(particle: Particle): boolean {
    if (particle.kind === 'wildcard' || particle.min === 0) return true;
    if (particle.kind === 'element') return particle.element.isNillable || this.#countWaiting(particle) > 0;
    const canFill = (member: Particle): boolean => this.#canFill(member);
    return particle.kind === 'choice' ? particle.particles.some(canFill) : particle.particles.every(canFill);
  }

  /** The branch that takes the most values. Among equals, one that lacks nothing. */
  #chooseBranch(choice: Group): Particle {
    const scores = choice.particles.map((branch) => 2 * this.#countWaiting(branch) + (this.#canFill(branch) ? 1 : 0));
    const best = scores.reduce((a, b) => Math.max(a, b), 0);
    const branch = choice.particles[scores.indexOf(best)];
    if (branch && best > 0) return branch;
    const [first = '', ...others] = new Set(
      elementsIn(choice).map((each) => this.fields.byDeclaration.get(each)?.key ?? ''),
    );
    throw new FieldError(this.pathOf(first), `it is required, or else one of ${others.slice(0, 8).join(', ')}`);
  }
}

/** The child elements of an object, in the schema's order whatever the caller's. */
export function arrangeContent(
  type: ComplexType,
  object: WireObject,
  pathOf: (key: string) => FieldPath,
): PlacedElement[] {
  const fields = fieldsOf(type);
  const arrangement = new Arrangement(fields, pathOf);
  for (const [key, value] of Object.entries(object)) {
    const field = fields.elements.get(key);
    if (!field && (declaresKey(type, key) || key.startsWith('@'))) continue;
    // An open place must not be a second way to write a declared element, which the operator may have fixed.
    if (!field && (!fields.hasWildcard || fields.byName.has(key)))
      throw new FieldError(pathOf(key), 'the schema has no such field');
    arrangement.add(key, value, field);
  }
  if (type.content) arrangement.fill(type.content);
  arrangement.finish();
  return arrangement.placed;
}
