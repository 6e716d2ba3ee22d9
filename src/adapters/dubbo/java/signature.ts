// Descriptors and generic signatures, as in sections 4.3 and 4.7.9.1 of the JVM specification.
import { MalformedError } from '../../../wire/byte-reader.js';
import { type ClassType, classType, type JavaType, OBJECT, type TypeParameter } from './java-class.js';

const PRIMITIVES = new Map(
  Object.entries({
    B: 'byte',
    C: 'char',
    D: 'double',
    F: 'float',
    I: 'int',
    J: 'long',
    S: 'short',
    Z: 'boolean',
    V: 'void',
  }).map(([letter, name]) => [letter, classType(name)]),
);

/** The JVM allows an array this many dimensions, and no real type nests as deep. */
export const MAX_TYPE_NESTING = 255;

const NAME = /[^<;.:]+/y;

class SignatureReader {
  #at = 0;

  constructor(private readonly text: string) {}

  get isDone(): boolean {
    return this.#at >= this.text.length;
  }

  accept(character: string): boolean {
    if (this.text[this.#at] !== character) return false;
    this.#at++;
    return true;
  }

  expect(character: string): void {
    if (!this.accept(character)) throw this.#malformed();
  }

  type(depth = 0): JavaType {
    if (depth > MAX_TYPE_NESTING) throw new MalformedError(`a type nests deeper than ${MAX_TYPE_NESTING} levels`);
    if (this.accept('[')) return { kind: 'array', item: this.type(depth + 1) };
    if (this.text[this.#at] === 'L') return this.classType(depth);
    if (this.accept('T')) {
      const name = this.#name();
      this.expect(';');
      return { kind: 'variable', name };
    }
    const primitive = PRIMITIVES.get(this.text[this.#at++] ?? '');
    if (!primitive) throw this.#malformed();
    return primitive;
  }

  classType(depth = 0): ClassType {
    this.expect('L');
    let name = this.#name().replaceAll('/', '.');
    let args = this.#typeArguments(depth);
    while (this.accept('.')) {
      name += `$${this.#name()}`;
      args = this.#typeArguments(depth);
    }
    this.expect(';');
    return classType(name, args);
  }

  /** Of several bounds only the first is kept, which is the one that the JVM checks. */
  typeParameters(): TypeParameter[] {
    const parameters: TypeParameter[] = [];
    if (!this.accept('<')) return parameters;
    while (!this.accept('>')) {
      const name = this.#name();
      this.expect(':');
      const bounds = this.text[this.#at] === ':' ? [] : [this.type()];
      while (this.accept(':')) bounds.push(this.type());
      parameters.push({ name, bound: bounds[0] ?? OBJECT });
    }
    return parameters;
  }

  #typeArguments(depth: number): JavaType[] {
    const args: JavaType[] = [];
    if (!this.accept('<')) return args;
    while (!this.accept('>')) {
      if (this.accept('*')) args.push({ kind: 'wildcard', bound: OBJECT });
      // An Order fits `? super Order` as well as `? extends Order`, and says more than Object.
      else if (this.accept('+') || this.accept('-')) args.push({ kind: 'wildcard', bound: this.type(depth + 1) });
      else args.push(this.type(depth + 1));
    }
    return args;
  }

  #name(): string {
    NAME.lastIndex = this.#at;
    const name = NAME.exec(this.text)?.[0];
    if (name === undefined) throw this.#malformed();
    this.#at += name.length;
    return name;
  }

  #malformed(): MalformedError {
    return new MalformedError(`${JSON.stringify(this.text.slice(0, 80))} is no type signature`);
  }
}

export function parseFieldSignature(text: string): JavaType {
  return new SignatureReader(text).type();
}

export function parseClassSignature(text: string): { typeParameters: TypeParameter[]; supertypes: ClassType[] } {
  const reader = new SignatureReader(text);
  const typeParameters = reader.typeParameters();
  const supertypes: ClassType[] = [];
  while (!reader.isDone) supertypes.push(reader.classType());
  return { typeParameters, supertypes };
}

export interface MethodSignature {
  typeParameters: TypeParameter[];
  parameters: JavaType[];
  result: JavaType;
}

export function parseMethodSignature(text: string): MethodSignature {
  const reader = new SignatureReader(text);
  const typeParameters = reader.typeParameters();
  const parameters: JavaType[] = [];
  reader.expect('(');
  while (!reader.accept(')')) parameters.push(reader.type());
  return { typeParameters, parameters, result: reader.type() };
}

/** `[J` for `long[]`, and `Ljava/util/List;` for `java.util.List`. */
export function descriptorOf(erasure: string): string {
  if (erasure.endsWith('[]')) return `[${descriptorOf(erasure.slice(0, -2))}`;
  const [letter] = [...PRIMITIVES].find(([, { name }]) => name === erasure) ?? [];
  return letter ?? `L${erasure.replaceAll('.', '/')};`;
}
