import { arrayTypeName } from '../hessian/values.js';
import type { ClassPath } from '../java/class-path.js';
import {
  type ClassType,
  classType,
  erasureOf,
  isJdkClass,
  type JavaClass,
  type JavaType,
  OBJECT,
  simpleName,
  typeToString,
} from '../java/java-class.js';
import { uncapitalised } from './accessors.js';
import { membersOf } from './bean-members.js';
import type { Bean, BeanMembers, DataKind, DataType } from './data-type.js';
import { ancestorsOf, simplify } from './generics.js';
import { CLASS, COLLECTIONS, JDK_ENUMS, MAPS, OPEN_TYPES, SCALARS, VOIDS } from './jdk-classes.js';

export const ANY_VALUE: DataType = { kind: 'free', name: undefined, isErased: true };

/** A concrete class with more is a base of unrelated ones, such as `BaseRequest`, and they would swamp its tools. */
const MAX_SUBCLASSES = 8;

const isConcrete = ({ kind }: JavaClass): boolean => kind === 'class' || kind === 'record';

/** Turns the Java types of one definition into data types. */
export class DataTypes {
  readonly #kinds = new Map<string, DataKind>();
  readonly #beans = new Map<string, Bean>();
  #subclasses: Map<string, JavaClass[]> | undefined;

  constructor(readonly classPath: ClassPath) {}

  /** `type` holds no variables. */
  resolve(type: JavaType): DataType {
    if (type.kind === 'variable') return ANY_VALUE;
    if (type.kind === 'wildcard') return { ...this.resolve(type.bound), isErased: true };
    if (type.kind === 'array') return { ...this.#array(type.item), isErased: false };
    // On Node 20, a spread with keys after it is slow, and this runs for every field.
    return Object.assign({}, this.#class(type), { isErased: false, hasOneArgument: type.args.length === 1 });
  }

  /** The type of a class that a reply names, if the definition holds it. */
  named(name: string): DataType | undefined {
    return this.classPath.classes.has(name) || JDK_ENUMS.has(name) ? this.resolve(classType(name)) : undefined;
  }

  /** The named classes and records that can stand for a class or an interface. */
  subclassesOf(name: string): readonly JavaClass[] {
    if (!this.#subclasses) {
      this.#subclasses = new Map();
      for (const declared of this.classPath.classes.values()) {
        if (!isConcrete(declared) || /\$\d/.test(declared.name)) continue;
        for (const { type } of ancestorsOf(classType(declared.name), this.classPath).slice(1)) {
          if (!this.#subclasses.has(type.name)) this.#subclasses.set(type.name, []);
          this.#subclasses.get(type.name)?.push(declared);
        }
      }
    }
    const subclasses = this.#subclasses.get(name) ?? [];
    const declared = this.classPath.classes.get(name);
    if (!declared || !isConcrete(declared)) return subclasses;
    // The subclass of a generic class may have chosen other type arguments.
    return subclasses.length <= MAX_SUBCLASSES && declared.typeParameters.length === 0 ? subclasses : [];
  }

  #array(item: JavaType): DataKind {
    const name = `${erasureOf(item)}[]`;
    const scalar = SCALARS.get(name);
    if (scalar) return { kind: 'scalar', scalar, name };
    return { kind: 'list', item: this.resolve(item), made: arrayTypeName(name), isArray: true };
  }

  #class(type: ClassType): DataKind {
    const { name, args } = type;
    const scalar = SCALARS.get(name);
    if (scalar) return { kind: 'scalar', scalar, name };
    if (COLLECTIONS.has(name) || MAPS.has(name))
      return this.#container(name, args, COLLECTIONS.get(name) ?? MAPS.get(name));
    if (name === CLASS) return { kind: 'class' };
    if (OPEN_TYPES.has(name) || VOIDS.has(name)) return ANY_VALUE;
    const declared = this.classPath.classes.get(name);
    const constants = declared?.kind === 'enum' ? declared.constants : JDK_ENUMS.get(name);
    if (constants) return { kind: 'enum', name, constants };
    if (!declared) return { kind: 'free', name: isJdkClass(name) ? undefined : name };

    const simple = classType(
      name,
      args.map((arg) => simplify(arg, 1)),
    );
    const key = typeToString(simple);
    let kind = this.#kinds.get(key);
    if (!kind) {
      // In `class Tree extends ArrayList<Tree>`, the class is asked for again before it is known.
      this.#kinds.set(key, ANY_VALUE);
      kind = this.#declaredClass(simple, declared);
      this.#kinds.set(key, kind);
    }
    return kind;
  }

  #container(name: string, [first, second]: readonly JavaType[], made: string | undefined): DataKind {
    const unknown: JavaType = { kind: 'wildcard', bound: OBJECT };
    if (COLLECTIONS.has(name)) return { kind: 'list', item: this.resolve(first ?? unknown), made, isArray: false };
    return { kind: 'map', key: this.resolve(first ?? unknown), value: this.resolve(second ?? unknown), made };
  }

  #declaredClass(type: ClassType, declared: JavaClass): DataKind {
    const container = ancestorsOf(type, this.classPath)
      .map((ancestor) => ancestor.type)
      // A page that can be iterated is still sent by its fields.
      .find(({ name }) => (COLLECTIONS.has(name) && name !== 'java.lang.Iterable') || MAPS.has(name));
    if (container) {
      const args = container.args.map((bound): JavaType => ({ kind: 'wildcard', bound }));
      return this.#container(container.name, args, isConcrete(declared) ? type.name : undefined);
    }
    if (isConcrete(declared)) return { kind: 'bean', bean: this.#bean(type) };
    const options = this.#subclassesByKey(type.name, []);
    return options.size === 0 ? ANY_VALUE : { kind: 'choice', bean: this.#bean(type), options };
  }

  #subclassesByKey(base: string, takenKeys: readonly string[]): Map<string, Bean> {
    const options = new Map<string, Bean>();
    for (const { name } of this.subclassesOf(base).toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const short = uncapitalised(simpleName(name));
      const isTaken = options.has(short) || short === 'class' || takenKeys.includes(short);
      options.set(isTaken ? `${short}${options.size + 1}` : short, this.#bean(classType(name)));
    }
    return options;
  }

  #bean(type: ClassType): Bean {
    const key = typeToString(type);
    let members: BeanMembers | undefined;
    let subclasses: Map<string, Bean> | undefined;
    const bean: Bean = this.#beans.get(key) ?? {
      name: type.name,
      key,
      isRecord: this.classPath.classes.get(type.name)?.kind === 'record',
      members: () => {
        members ??= membersOf(ancestorsOf(type, this.classPath), this);
        return members;
      },
      subclasses: () => {
        subclasses ??= this.#subclassesByKey(type.name, [...bean.members().properties.keys()]);
        return subclasses;
      },
    };
    this.#beans.set(key, bean);
    return bean;
  }
}
