// The attributes of a class, field or method, as in section 4.7 of the JVM specification.
import { ByteReader, MalformedError } from '../../../wire/byte-reader.js';
import { readCode } from './code.js';
import type { ConstantPool } from './constant-pool.js';
import { type Annotation, type AnnotationValue, DEPRECATED, erasureOf, type JavaCode } from './java-class.js';
import { parseFieldSignature } from './signature.js';

const MAX_ANNOTATION_NESTING = 32;

const FIELD_TARGET = 0x13;
const PARAMETER_TARGET = 0x16;
/** The size of the `target_info` of a type annotation, for each target that a field or a method can have. */
const TARGET_SIZES = new Map([
  [0x01, 1],
  [0x12, 2],
  [FIELD_TARGET, 0],
  [0x14, 0],
  [0x15, 0],
  [PARAMETER_TARGET, 1],
  [0x17, 2],
]);
/** The type path of a first type argument. */
const FIRST_TYPE_ARGUMENT = Buffer.of(3, 0);

export function times<T>(count: number, read: () => T): T[] {
  const values: T[] = [];
  for (let i = 0; i < count; i++) values.push(read());
  return values;
}

export class Attributes {
  readonly #contents = new Map<string, Buffer>();

  constructor(
    file: ByteReader,
    private readonly pool: ConstantPool,
  ) {
    for (let left = file.uint16(); left > 0; left--) {
      this.#contents.set(pool.text(file.uint16()), file.take(file.uint32()));
    }
  }

  signature(): string | undefined {
    const content = this.#open('Signature');
    return content && this.pool.text(content.uint16());
  }

  code(): JavaCode | undefined {
    const content = this.#open('Code');
    // The sizes of its stack and its variables come first.
    content?.skip(4);
    return content && readCode(new ByteReader(content.take(content.uint32())), this.pool);
  }

  /** Javadoc's `@deprecated` leaves an attribute, which counts as the annotation. */
  annotations(): Annotation[] {
    const written = this.#bothKinds('Annotations').flatMap((content) => this.#annotationList(content));
    return this.#contents.has('Deprecated') ? [...written, DEPRECATED] : written;
  }

  /** They are there only if the class was compiled with `-parameters`. */
  parameterNames(): (string | undefined)[] {
    const content = this.#open('MethodParameters');
    if (!content) return [];
    return times(content.uint8(), () => {
      const index = content.uint16();
      content.skip(2);
      return index === 0 ? undefined : this.pool.text(index);
    });
  }

  parameterAnnotations(): Annotation[][] {
    const [visible = [], invisible = []] = this.#bothKinds('ParameterAnnotations').map((content) =>
      times(content.uint8(), () => this.#annotationList(content)),
    );
    return visible.map((annotations, index) => [...annotations, ...(invisible[index] ?? [])]);
  }

  /** The annotations on the first type argument of each parameter. A field's are at index 0. */
  itemAnnotations(): Annotation[][] {
    const found: Annotation[][] = [];
    const content = this.#open('RuntimeVisibleTypeAnnotations');
    for (let left = content?.uint16() ?? 0; content && left > 0; left--) {
      const target = content.uint8();
      const size = TARGET_SIZES.get(target);
      // Some compilers misplace those of a method's code here. Its length is unknown, so nothing after it can be read.
      if (size === undefined) break;
      const [index = 0] = content.take(size);
      const path = content.take(content.uint8() * 2);
      const annotation = this.#annotation(content, 0);
      if ((target === FIELD_TARGET || target === PARAMETER_TARGET) && path.equals(FIRST_TYPE_ARGUMENT)) {
        found[index] ??= [];
        found[index].push(annotation);
      }
    }
    return found;
  }

  #open(name: string): ByteReader | undefined {
    const content = this.#contents.get(name);
    return content && new ByteReader(content);
  }

  #bothKinds(name: string): ByteReader[] {
    if (this.#contents.size === 0) return [];
    return [this.#open(`RuntimeVisible${name}`), this.#open(`RuntimeInvisible${name}`)].filter(
      (content) => content !== undefined,
    );
  }

  #annotationList(content: ByteReader): Annotation[] {
    return times(content.uint16(), () => this.#annotation(content, 0));
  }

  #annotation(content: ByteReader, depth: number): Annotation {
    const name = this.#typeName(content.uint16());
    const values = new Map<string, AnnotationValue>();
    for (let left = content.uint16(); left > 0; left--) {
      values.set(this.pool.text(content.uint16()), this.#value(content, depth + 1));
    }
    return { name, values };
  }

  #typeName(index: number): string {
    return erasureOf(parseFieldSignature(this.pool.text(index)));
  }

  #value(content: ByteReader, depth: number): AnnotationValue {
    if (depth > MAX_ANNOTATION_NESTING) throw new MalformedError('its annotations nest too deep');
    const tag = String.fromCharCode(content.uint8());
    if (tag === '@') return this.#annotation(content, depth);
    if (tag === '[') return times(content.uint16(), () => this.#value(content, depth + 1));
    const index = content.uint16();
    switch (tag) {
      case 's':
        return this.pool.text(index);
      case 'e':
        return this.pool.text(content.uint16());
      case 'c':
        return this.#typeName(index);
      case 'Z':
        return this.pool.number(index, 'int') !== 0;
      case 'J':
        return this.pool.number(index, 'long');
      case 'F':
        return this.pool.number(index, 'float');
      case 'D':
        return this.pool.number(index, 'double');
      default:
        return this.pool.number(index, 'int');
    }
  }
}
