// Reads the Hessian 2.0 serialization protocol. A class name stays text: nothing is looked up or run because of it.
import type { Limits } from '../../../model/service-settings.js';
import { ByteReader, MalformedError } from '../../../wire/byte-reader.js';
import { tooDeep } from '../../../wire/decode.js';
import { HessianList, HessianMap, HessianObject, type HessianValue } from './values.js';

const END = 'Z'.charCodeAt(0);
const CLASS_DEFINITION = 'C'.charCodeAt(0);

/** The values of one stream, which share their class definitions and references. Throws `MalformedError`. */
export class HessianReader {
  readonly #input: ByteReader;
  readonly #definitions: { type: string; fields: string[] }[] = [];
  readonly #types: string[] = [];
  readonly #references: (HessianList | HessianMap)[] = [];

  constructor(
    bytes: Buffer,
    private readonly limits: Limits,
  ) {
    this.#input = new ByteReader(bytes);
  }

  read(depth = 0): HessianValue {
    if (depth > this.limits.valueDepth) throw tooDeep(this.limits);
    const input = this.#input;
    let tag = input.uint8();
    for (; tag === CLASS_DEFINITION; tag = input.uint8()) this.#defineClass();
    // Outside the letters, a tag also holds the first bits of its value or length.
    if (tag >= 0x80) return this.#compactInteger(tag);
    if (tag >= 0x78) return this.#list(undefined, tag - 0x78, depth);
    if (tag >= 0x70) return this.#list(this.#type(), tag - 0x70, depth);
    if (tag >= 0x60) return this.#object(tag - 0x60, depth);
    if (tag < 0x20 || (tag >= 0x30 && tag < 0x34)) return this.#string(tag);
    if (tag < 0x38) return this.#bytes(tag);
    if (tag < 0x40) return BigInt(((tag - 0x3c) << 16) + input.uint16());
    return this.#lettered(tag, depth);
  }

  #lettered(tag: number, depth: number): HessianValue {
    const input = this.#input;
    switch (String.fromCharCode(tag)) {
      case 'N':
        return null;
      case 'T':
        return true;
      case 'F':
        return false;
      case 'I':
        return input.int32();
      case 'L':
        return input.int64();
      case 'Y':
        return BigInt(input.int32());
      case 'D':
        return input.double();
      case '[':
        return 0;
      case '\\':
        return 1;
      case ']':
        return input.take(1).readInt8();
      case '^':
        return input.take(2).readInt16BE();
      case '_':
        // The specification says a 32-bit float here, but every Java implementation writes thousandths.
        return 0.001 * input.int32();
      case 'J':
        return dateOf(input.int64());
      case 'K':
        return dateOf(BigInt(input.int32()) * 60_000n);
      case 'R':
      case 'S':
        return this.#string(tag);
      case 'A':
      case 'B':
        return this.#bytes(tag);
      case 'U':
        return this.#list(this.#type(), undefined, depth);
      case 'V':
        return this.#list(this.#type(), this.#count(), depth);
      case 'W':
        return this.#list(undefined, undefined, depth);
      case 'X':
        return this.#list(undefined, this.#count(), depth);
      case 'H':
        return this.#map(undefined, depth);
      case 'M':
        return this.#map(this.#type(), depth);
      case 'O':
        return this.#object(this.#count(), depth);
      case 'Q':
        return known(this.#references[this.#count()], 'value');
      default:
        throw unexpected(tag, 'a value');
    }
  }

  #compactInteger(tag: number): number | bigint {
    const input = this.#input;
    if (tag < 0xc0) return tag - 0x90;
    if (tag < 0xd0) return ((tag - 0xc8) << 8) + input.uint8();
    if (tag < 0xd8) return ((tag - 0xd4) << 16) + input.uint16();
    return BigInt(tag < 0xf0 ? tag - 0xe0 : ((tag - 0xf8) << 8) + input.uint8());
  }

  #count(): number {
    const tag = this.#input.uint8();
    if (tag !== 0x49 && (tag < 0x80 || tag >= 0xd8)) throw unexpected(tag, 'an int');
    const count = tag === 0x49 ? this.#input.int32() : Number(this.#compactInteger(tag));
    if (count < 0) throw new MalformedError('it holds a negative count');
    return count;
  }

  #string(firstTag: number): string {
    const input = this.#input;
    let text = '';
    let tag = firstTag;
    for (; tag === 0x52; tag = input.uint8()) text += input.javaText(input.uint16());
    if (tag < 0x20) return text + input.javaText(tag);
    if (tag >= 0x30 && tag < 0x34) return text + input.javaText(((tag - 0x30) << 8) + input.uint8());
    if (tag === 0x53) return text + input.javaText(input.uint16());
    throw unexpected(tag, 'a string');
  }

  #bytes(firstTag: number): Buffer {
    const input = this.#input;
    const chunks: Buffer[] = [];
    let tag = firstTag;
    for (; tag === 0x41; tag = input.uint8()) chunks.push(input.take(input.uint16()));
    if (tag >= 0x20 && tag < 0x30) chunks.push(input.take(tag - 0x20));
    else if (tag >= 0x34 && tag < 0x38) chunks.push(input.take(((tag - 0x34) << 8) + input.uint8()));
    else if (tag === 0x42) chunks.push(input.take(input.uint16()));
    else throw unexpected(tag, 'bytes');
    return Buffer.concat(chunks);
  }

  /** A name, or the number of one that came before. */
  #type(): string {
    const tag = this.#input.bytes[this.#input.at] ?? 0;
    if (tag >= 0x80 || tag === 0x49) return known(this.#types[this.#count()], 'type');
    const name = this.#string(this.#input.uint8());
    this.#types.push(name);
    return name;
  }

  #acceptEnd(): boolean {
    if (this.#input.bytes[this.#input.at] !== END) return false;
    this.#input.skip(1);
    return true;
  }

  /** Nothing is allocated for a declared length, so a false one costs no more than the bytes that follow it. */
  #list(type: string | undefined, length: number | undefined, depth: number): HessianList {
    const list = new HessianList([], type);
    this.#references.push(list);
    while (length === undefined ? !this.#acceptEnd() : list.items.length < length)
      list.items.push(this.read(depth + 1));
    return list;
  }

  #map(type: string | undefined, depth: number): HessianMap {
    const map = new HessianMap(new Map(), type);
    this.#references.push(map);
    while (!this.#acceptEnd()) map.entries.set(this.read(depth + 1), this.read(depth + 1));
    return map;
  }

  #defineClass(): void {
    const type = this.#string(this.#input.uint8());
    const fields: string[] = [];
    for (let left = this.#count(); left > 0; left--) fields.push(this.#string(this.#input.uint8()));
    this.#definitions.push({ type, fields });
  }

  #object(number: number, depth: number): HessianObject {
    const { type, fields } = known(this.#definitions[number], 'class');
    const object = new HessianObject(new Map(), type);
    this.#references.push(object);
    for (const field of fields) {
      const value = this.read(depth + 1);
      // A field that a subclass declares again comes twice, and usually only one of the two is in use.
      if ((object.entries.get(field) ?? null) === null) object.entries.set(field, value);
    }
    return object;
  }
}

/** Milliseconds stay a number where they are too many for a date, as with `new Date(Long.MAX_VALUE)`. */
function dateOf(milliseconds: bigint): Date | bigint {
  const date = new Date(Number(milliseconds));
  return Number.isNaN(date.getTime()) ? milliseconds : date;
}

function known<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new MalformedError(`it refers to a ${what} that it does not hold`);
  return value;
}

function unexpected(tag: number, expected: string): MalformedError {
  return new MalformedError(`it has the byte 0x${tag.toString(16)} in place of ${expected}`);
}
