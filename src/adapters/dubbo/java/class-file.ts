// Reads the declarations of a class file, as in chapter 4 of the JVM specification.
import { ByteReader, MalformedError } from '../../../wire/byte-reader.js';
import { Attributes, times } from './attributes.js';
import { ConstantPool } from './constant-pool.js';
import {
  classType,
  erasureOf,
  type InitialValue,
  type JavaClass,
  type JavaField,
  type JavaMethod,
} from './java-class.js';
import { parseClassSignature, parseFieldSignature, parseMethodSignature } from './signature.js';

const MAGIC = 0xcafebabe;

const CONSTRUCTOR = '<init>';

const PUBLIC = 0x0001;
const STATIC = 0x0008;
const TRANSIENT = 0x0080;
const INTERFACE = 0x0200;
const ABSTRACT = 0x0400;
/** Made by the compiler, such as a bridge method or an inner class's link to its outer object. */
const SYNTHETIC = 0x1000;
const ANNOTATION = 0x2000;
const ENUM = 0x4000;

interface Member {
  flags: number;
  name: string;
  descriptor: string;
  attributes: Attributes;
}

function readMembers(file: ByteReader, pool: ConstantPool): Member[] {
  return times(file.uint16(), () => ({
    flags: file.uint16(),
    name: pool.text(file.uint16()),
    descriptor: pool.text(file.uint16()),
    attributes: new Attributes(file, pool),
  }));
}

function fieldOf({ flags, name, descriptor, attributes }: Member, initial: InitialValue | undefined): JavaField {
  return {
    name,
    type: parseFieldSignature(attributes.signature() ?? descriptor),
    isPublic: (flags & PUBLIC) !== 0,
    isTransient: (flags & TRANSIENT) !== 0,
    initial,
    annotations: attributes.annotations(),
    itemAnnotations: attributes.itemAnnotations()[0] ?? [],
  };
}

function methodOf({ name, descriptor, attributes }: Member): JavaMethod {
  const erased = parseMethodSignature(descriptor);
  const signature = attributes.signature();
  const generic = signature === undefined ? erased : parseMethodSignature(signature);
  const names = attributes.parameterNames();
  const annotations = attributes.parameterAnnotations();
  const itemAnnotations = attributes.itemAnnotations();
  // Other JVM languages add parameters that the signature leaves out.
  const types = generic.parameters.length === erased.parameters.length ? generic.parameters : erased.parameters;
  return {
    name,
    typeParameters: generic.typeParameters,
    parameters: erased.parameters.map((type, index) => ({
      name: names[index],
      type: types[index] ?? type,
      erasure: erasureOf(type),
      annotations: annotations[index] ?? [],
      itemAnnotations: itemAnnotations[index] ?? [],
    })),
    result: generic.result,
    annotations: attributes.annotations(),
    code: erased.parameters.length === 0 ? attributes.code() : undefined,
  };
}

/** A parameter that it does not store goes to another constructor, which may check it. */
function checksArguments({ descriptor, attributes }: Member): boolean {
  const count = parseMethodSignature(descriptor).parameters.length;
  const code = count > 0 ? attributes.code() : undefined;
  return (
    code !== undefined && (code.throws || code.writes.size < count || code.calls.some((name) => name !== CONSTRUCTOR))
  );
}

/** Every constructor runs the fields' initializers. What one with parameters stores beside literals is its arguments. */
function initialValuesOf(constructors: readonly Member[]): ReadonlyMap<string, InitialValue> {
  const plain = constructors.find(({ descriptor }) => descriptor.startsWith('()'));
  const writes = [...((plain ?? constructors[0])?.attributes.code()?.writes ?? [])];
  return new Map(writes.filter(([, { kind }]) => plain || kind !== 'unknown'));
}

function kindOf(flags: number, superclass: string | undefined): JavaClass['kind'] {
  if (flags & ANNOTATION) return 'annotation';
  if (flags & INTERFACE) return 'interface';
  if (flags & ENUM) return 'enum';
  if (superclass === 'java.lang.Record') return 'record';
  return flags & ABSTRACT ? 'abstract' : 'class';
}

/** Throws a `MalformedError` for a damaged file. */
export function readClassFile(bytes: Buffer): JavaClass {
  const file = new ByteReader(bytes);
  if (file.uint32() !== MAGIC) throw new MalformedError('it does not start like a class file');
  // The version is not checked: a newer one adds attributes, and those that are unknown are passed over.
  file.skip(4);
  const pool = new ConstantPool(file);
  const flags = file.uint16();
  const name = pool.className(file.uint16());
  const superIndex = file.uint16();
  const superclass = superIndex === 0 ? [] : [pool.className(superIndex)];
  const interfaces = times(file.uint16(), () => pool.className(file.uint16()));
  const fields = readMembers(file, pool);
  const methods = readMembers(file, pool);
  const attributes = new Attributes(file, pool);

  const signature = attributes.signature();
  const generic = signature === undefined ? undefined : parseClassSignature(signature);
  const constructors = methods.filter((method) => method.name === CONSTRUCTOR);
  const initials = initialValuesOf(constructors);
  const isOfInstance = (member: Member): boolean => (member.flags & (STATIC | SYNTHETIC)) === 0;
  return {
    name,
    kind: kindOf(flags, superclass[0]),
    isPublic: (flags & PUBLIC) !== 0,
    typeParameters: generic?.typeParameters ?? [],
    supertypes: generic?.supertypes ?? [...superclass, ...interfaces].map((supertype) => classType(supertype)),
    fields: fields.filter(isOfInstance).map((field) => fieldOf(field, initials.get(field.name))),
    constants: fields.filter((field) => field.flags & ENUM).map((field) => field.name),
    methods: methods
      .filter((method) => isOfInstance(method) && method.flags & PUBLIC && method.name !== CONSTRUCTOR)
      .map(methodOf),
    checksArguments: constructors.every(checksArguments),
    annotations: attributes.annotations(),
  };
}
