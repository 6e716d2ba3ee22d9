import { outlineOf } from '../../schema/outline.js';
import { ANY, enumBinds, type Shape, typeOf, type ValueType } from '../../schema/shape.js';
import { structureWithin } from '../../schema/sketch.js';
import { arrayOf, literalsOf, propertyKey, scalarType, unionOf } from './typescript.js';

/** About 600 tokens. One reply can reach thousands of types, and code mostly reads the nearest. */
const ROOM_CHARS = 2400;
/** The result's own fields are shown even where they take more room, up to this many. */
const MAX_FIELDS = 400;
const MAX_ENUM_CHARS = 200;
/** Lists and maps can hold each other without end. */
const MAX_WRAPPERS = 6;

interface Structure {
  outline: Shape;
  /** The field that holds it first. */
  field: string;
  uses: number;
  isShown: boolean;
  name?: string | undefined;
}

/** A shape that a mapping has changed keeps its origin, so its fields are part of the key. */
const keyOf = (outline: Shape): Shape | string =>
  outline.origin ? `${outline.origin}\n${[...outline.parts.fields.keys()].join('\n')}` : outline;

function typeName(field: string): string {
  const words = field.match(/[A-Za-z][A-Za-z0-9]*/g) ?? ['item'];
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}

/** Writes the type of a result. Objects are shown nearest first while there is room, and one that recurs gets a name. */
export class ResultType {
  readonly text: string;
  /** The `type` statements that `text` needs. */
  readonly aliases: string[] = [];
  /** Some objects are written as `object`. */
  isPartial = false;
  readonly #structures = new Map<Shape | string, Structure>();
  /** It starts with the names that the declaration itself needs. */
  readonly #names = new Set(['Promise', 'Record', 'Result', 'Argument']);

  constructor(shape: Shape) {
    this.#choose(shape);
    this.text = this.#typeOf(shape, 0);
  }

  #choose(root: Shape): void {
    const meet = (shape: Shape, field: string): void => {
      const { structure: outline } = structureWithin(shape);
      if (!outline) return;
      const structure = this.#structures.get(keyOf(outline)) ?? { outline, field, uses: 0, isShown: false };
      structure.uses++;
      this.#structures.set(keyOf(outline), structure);
    };
    meet(root, 'item');
    let room = ROOM_CHARS;
    // A map's iterator also visits what is added on the way, which makes this breadth first.
    for (const structure of this.#structures.values()) {
      const { fields } = structure.outline.parts;
      const cost = [...fields.keys()].reduce((sum, name) => sum + name.length + ': string; '.length, 0);
      // A small envelope does not count as the result's own fields.
      structure.isShown = cost <= room || room > ROOM_CHARS * 0.75;
      if (!structure.isShown) continue;
      room -= cost;
      for (const [name, field] of fields) meet(field, name);
    }
  }

  #typeOf(shape: Shape, wrappers: number): string {
    const outline = outlineOf(shape);
    const { types = outline.parts.fields.size > 0 ? ['object'] : [], nullable, enum: values } = outline.facts;
    if (wrappers > MAX_WRAPPERS) return 'unknown';
    const write = (type: ValueType): string[] => {
      if (type === 'array') return [arrayOf(this.#typeOf(outline.parts.items ?? ANY, wrappers + 1))];
      if (type === 'object') return [this.#objectType(outline, wrappers)];
      const own = values?.filter((value) => scalarType(typeOf(value)) === scalarType(type)) ?? [];
      const literals = enumBinds(values, type) ? literalsOf(own) : [];
      return literals.length > 0 && literals.join().length <= MAX_ENUM_CHARS ? literals : [scalarType(type)];
    };
    return unionOf([...types.flatMap(write), ...(nullable && outline.facts.types ? ['null'] : [])]);
  }

  #objectType(outline: Shape, wrappers: number): string {
    const { fields, extra } = outline.parts;
    if (fields.size === 0) return `Record<string, ${this.#typeOf(extra || ANY, wrappers + 1)}>`;
    const structure = this.#structures.get(keyOf(outline));
    if (!structure?.isShown) {
      this.isPartial = true;
      return 'object';
    }
    if (structure.uses === 1) return this.#fieldsOf(structure);
    if (!structure.name) {
      let name = typeName(structure.field);
      while (this.#names.has(name)) name += '_';
      this.#names.add(name);
      structure.name = name;
      this.aliases.push(`type ${name} = ${this.#fieldsOf(structure)};`);
    }
    return structure.name;
  }

  #fieldsOf(structure: Structure): string {
    const { fields, required } = structure.outline.parts;
    // Whatever leads back here, by a way that was not counted, must find a name.
    structure.uses++;
    const written = [...fields]
      .slice(0, MAX_FIELDS)
      .map(([name, field]) => `${propertyKey(name)}${required.includes(name) ? '' : '?'}: ${this.#typeOf(field, 0)}`);
    return `{${[...written, ...(fields.size > MAX_FIELDS ? ['[more: string]: unknown'] : [])].join('; ')}}`;
  }
}
