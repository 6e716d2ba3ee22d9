// The JSON in which a Dubbo provider describes one interface. In the 3.x form a property is the name of its type.
// In the 2.7 form it is the type's whole description, or a `$ref` path to where that was first written.
import { SetupError } from '../../../model/errors.js';
import { getOwn, isObject, type Json, type JsonObject } from '../../../model/json.js';
import {
  classType,
  DEPRECATED,
  erasureOf,
  isJdkClass,
  type JavaClass,
  type JavaMethod,
  type JavaType,
  OBJECT,
} from './java-class.js';
import { MAX_TYPE_NESTING } from './signature.js';

export interface ServiceDefinition {
  service: JavaClass;
  types: JavaClass[];
  /** Of the provider that wrote it. Empty where it has none. */
  version: string;
  group: string;
}

const PRIMITIVE = /^(?:boolean|byte|char|short|int|long|float|double|void)$/;
/** The end of a name that, going by Java's conventions, is a class followed by the classes nested in it. */
const NESTED_NAME = /\.[A-Z][^.]*(?:\.[A-Z][^.]*)+$/;

const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
const textsOf = (value: Json | undefined): string[] => listOf(value).filter((item) => typeof item === 'string');
const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');
const constantsOf = (type: JsonObject): string[] => textsOf(type.enums ?? type.enum);

/** Dubbo lists an enum's constants by `toString()`, which may give labels, though it takes only their names. */
const areNames = (constants: readonly string[]): boolean =>
  new Set(constants).size === constants.length && constants.every((constant) => /^[A-Za-z_$][\w$]*$/.test(constant));

function emptyClass(name: string, kind: JavaClass['kind']): JavaClass {
  const members = { fields: [], constants: [], methods: undefined, annotations: [] };
  return { name, kind, isPublic: true, typeParameters: [], supertypes: [], ...members };
}

class DefinitionReader {
  /** By the name as it is written. */
  readonly #described = new Map<string, JsonObject>();

  constructor(private readonly root: JsonObject) {
    const pending = listOf(root.types).filter((type) => isObject(type));
    for (const type of pending) {
      const properties = Object.values(objectOf(type.properties));
      const name = textOf(type.type);
      if (properties.length > 0 || !this.#described.has(name)) this.#described.set(name, type);
      for (const inner of [...properties, ...listOf(type.items)]) if (isObject(inner)) pending.push(inner);
    }
  }

  service(): JavaClass {
    const methods = listOf(this.root.methods).map((method) => this.#method(objectOf(method)));
    return { ...emptyClass(this.#binaryName(textOf(this.root.canonicalName)), 'interface'), methods };
  }

  /** A type without properties is left out: it may as well be an interface or a map as an empty class. */
  types(): JavaClass[] {
    return [...this.#described].flatMap(([written, type]): JavaClass[] => {
      const name = this.#binaryName(written);
      const constants = constantsOf(type);
      if (constants.length > 0) return areNames(constants) ? [{ ...emptyClass(name, 'enum'), constants }] : [];
      const fields = Object.entries(objectOf(type.properties))
        .filter(([field]) => !field.startsWith('this$'))
        .map(([field, property]) => ({
          name: field,
          type: this.#parseType(this.#typeNameOf(property, type)),
          isPublic: false,
          isTransient: false,
          annotations: [],
          itemAnnotations: [],
        }));
      return fields.length === 0 || isJdkClass(name) ? [] : [{ ...emptyClass(name, 'class'), fields }];
    });
  }

  #method(method: JsonObject): JavaMethod {
    const isDeprecated = textsOf(method.annotations).some((text) => text.startsWith(`@${DEPRECATED.name}`));
    return {
      name: textOf(method.name),
      typeParameters: [],
      parameters: textsOf(method.parameterTypes).map((text) => {
        const type = this.#parseType(text);
        return { name: undefined, type, erasure: erasureOf(type), annotations: [], itemAnnotations: [] };
      }),
      result: this.#parseType(textOf(method.returnType)),
      annotations: isDeprecated ? [DEPRECATED] : [],
    };
  }

  #typeNameOf(property: Json, owner: JsonObject): string {
    if (!isObject(property)) return textOf(property);
    if (typeof property.type === 'string') return property.type;
    const path = textOf(property.$ref);
    if (path === '..') return textOf(owner.type);
    if (!path.startsWith('$')) return path;
    let target: Json | undefined = this.root;
    for (const step of path.slice(1).match(/(?:\\.|[^.[\]\\])+/g) ?? []) {
      target = Array.isArray(target) ? target[Number(step)] : getOwn(objectOf(target), step.replaceAll('\\', ''));
    }
    return textOf(objectOf(target).type);
  }

  /** A provider finds a nested class only as `Order$Line`, which the 3.x form always writes as `Order.Line`. */
  #binaryName(written: string): string {
    const described = this.#described.get(written);
    // The 2.7 form has the right name for all but enums.
    if (described?.typeBuilderName && constantsOf(described).length === 0) return written;
    return written.replace(NESTED_NAME, (tail, at: number) => {
      const names = tail.slice(1).split('.');
      const packageName = written.slice(0, at);
      // `com.acme.DTO.Order` is more likely a class in a package of capitals.
      const outerAt = names.findIndex((name) => /[a-z]/.test(name) || this.#described.has(`${packageName}.${name}`));
      if (outerAt < 0) return tail;
      return ['', ...names.slice(0, outerAt), names.slice(outerAt).join('$')].join('.');
    });
  }

  /** Reads a type as Java source writes it, such as `java.util.Map<K, ? extends com.acme.Order[]>`. */
  #parseType(text: string): JavaType {
    const tokens = text.match(/[^\s<>,?[\]]+|\[\]|\S/g) ?? [];
    let at = 0;
    const accept = (token: string): boolean => {
      if (tokens[at] !== token) return false;
      at++;
      return true;
    };
    const read = (depth: number): JavaType => {
      if (depth > MAX_TYPE_NESTING) return OBJECT;
      if (accept('?'))
        return { kind: 'wildcard', bound: accept('extends') || accept('super') ? read(depth + 1) : OBJECT };
      const name = tokens[at++] ?? OBJECT.name;
      const args: JavaType[] = [];
      if (accept('<')) {
        do args.push(read(depth + 1));
        while (accept(','));
        accept('>');
      }
      const isClass = name.includes('.') || PRIMITIVE.test(name) || this.#described.has(name);
      let type: JavaType = isClass ? classType(this.#binaryName(name), args) : { kind: 'variable', name };
      for (let left = MAX_TYPE_NESTING - depth; left > 0 && accept('[]'); left--) type = { kind: 'array', item: type };
      return type;
    };
    return read(0);
  }
}

export function readServiceDefinition(json: Json, place: string): ServiceDefinition {
  const root = objectOf(json);
  const hasNamedMethods = Array.isArray(root.methods) && root.methods.every((method) => textOf(objectOf(method).name));
  if (!textOf(root.canonicalName) || !hasNamedMethods) {
    throw new SetupError('this is no Dubbo service definition: it needs `canonicalName`, and `methods` with names', {
      place,
      remedy: 'Give the JSON that a provider stores under /dubbo/metadata, or the API jar.',
    });
  }
  const reader = new DefinitionReader(root);
  const { version, group } = objectOf(root.parameters);
  return { service: reader.service(), types: reader.types(), version: textOf(version), group: textOf(group) };
}
