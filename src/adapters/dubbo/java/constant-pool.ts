import { ByteReader, MalformedError } from '../../../wire/byte-reader.js';

const TAGS = {
  text: 1,
  int: 3,
  float: 4,
  long: 5,
  double: 6,
  class: 7,
  string: 8,
  field: 9,
  method: 10,
  interfaceMethod: 11,
  nameAndType: 12,
};

/** The size of each kind of entry after its tag, from section 4.4 of the JVM specification. Text gives its own. */
const SIZES = new Map(
  [
    { size: 2, tags: [7, 8, 16, 19, 20] },
    { size: 3, tags: [15] },
    { size: 4, tags: [3, 4, 9, 10, 11, 12, 17, 18] },
    { size: 8, tags: [5, 6] },
  ].flatMap(({ size, tags }) => tags.map((tag) => [tag, size])),
);

/** The constants of a class file. Most serve only its code, so each is decoded when it is asked for. */
export class ConstantPool {
  readonly #starts: number[] = [];
  readonly #texts: string[] = [];
  readonly #entry: ByteReader;

  /** Leaves `file` just after the pool. */
  constructor(file: ByteReader) {
    this.#entry = new ByteReader(file.bytes);
    const count = file.uint16();
    for (let index = 1; index < count; index++) {
      this.#starts[index] = file.at;
      const tag = file.uint8();
      const size = tag === TAGS.text ? file.uint16() : SIZES.get(tag);
      if (size === undefined) throw new MalformedError(`its constant ${index} is of the unknown kind ${tag}`);
      file.skip(size);
      if (tag === TAGS.long || tag === TAGS.double) index++;
    }
  }

  text(index: number): string {
    this.#texts[index] ??= this.#readText(index);
    return this.#texts[index];
  }

  className(index: number): string {
    return this.text(this.#open(index, 'class').uint16()).replaceAll('/', '.');
  }

  /** The name of the field or method that an instruction refers to. */
  memberName(index: number): string {
    const reference = this.#open(index, 'field', 'method', 'interfaceMethod');
    reference.skip(2);
    return this.text(this.#open(reference.uint16(), 'nameAndType').uint16());
  }

  /** A string or a number that code loads. `undefined` for another constant, and for a long that would lose digits. */
  literal(index: number): string | number | undefined {
    const tag = this.#entry.bytes[this.#starts[index] ?? -1];
    if (tag === TAGS.string) return this.text(this.#open(index, 'string').uint16());
    const kind = (['int', 'long', 'float', 'double'] as const).find((each) => TAGS[each] === tag);
    const number = kind && this.number(index, kind);
    return kind === 'long' && !Number.isSafeInteger(number) ? undefined : number;
  }

  number(index: number, kind: 'int' | 'long' | 'float' | 'double'): number {
    const entry = this.#open(index, kind);
    if (kind === 'int') return entry.int32();
    if (kind === 'long') return Number(entry.int64());
    return kind === 'double' ? entry.double() : entry.take(4).readFloatBE();
  }

  #readText(index: number): string {
    const entry = this.#open(index, 'text');
    const length = entry.uint16();
    return entry.javaText(length, entry.at + length);
  }

  #open(index: number, ...kinds: (keyof typeof TAGS)[]): ByteReader {
    const start = this.#starts[index];
    if (start === undefined || !kinds.some((kind) => this.#entry.bytes[start] === TAGS[kind])) {
      throw new MalformedError(`its constant ${index} is no ${kinds.join(' or ')}`);
    }
    this.#entry.at = start + 1;
    return this.#entry;
  }
}
