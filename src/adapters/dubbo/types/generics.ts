import type { ClassPath } from '../java/class-path.js';
import {
  type ClassType,
  classType,
  type JavaClass,
  type JavaType,
  OBJECT,
  type TypeParameter,
} from '../java/java-class.js';

/** What each type variable stands for. */
export type TypeArguments = ReadonlyMap<string, JavaType>;

/** A field `Node<List<T>> next` gives a deeper type at each step. Cutting them here makes their number finite. */
const MAX_ARGUMENT_DEPTH = 8;

/** Replaces each variable by a wildcard of its argument, since the server knows neither at run time. */
export function substitute(type: JavaType, given: TypeArguments): JavaType {
  if (type.kind === 'variable') return { kind: 'wildcard', bound: given.get(type.name) ?? OBJECT };
  if (type.kind === 'array') return { kind: 'array', item: substitute(type.item, given) };
  if (type.kind === 'wildcard') return { kind: 'wildcard', bound: substitute(type.bound, given) };
  if (type.args.length === 0) return type;
  return { ...type, args: type.args.map((arg) => substitute(arg, given)) };
}

/** One spelling for all types that hold the same values: without wildcards, and of bounded depth. */
export function simplify(type: JavaType, depth = 0): JavaType {
  if (depth > MAX_ARGUMENT_DEPTH || type.kind === 'variable') return OBJECT;
  if (type.kind === 'wildcard') return simplify(type.bound, depth);
  if (type.kind === 'array') return { kind: 'array', item: simplify(type.item, depth + 1) };
  return { ...type, args: type.args.map((arg) => simplify(arg, depth + 1)) };
}

/** A parameter stands for its bound where its argument is absent or says nothing. */
export function bindArguments(
  parameters: readonly TypeParameter[],
  args: readonly JavaType[],
  outer: TypeArguments = new Map(),
): TypeArguments {
  if (parameters.length === 0) return outer;
  const given = new Map(outer);
  for (const [index, { name, bound }] of parameters.entries()) {
    const arg = simplify(args[index] ?? OBJECT);
    given.set(name, arg.kind === 'class' && arg.name === OBJECT.name ? simplify(substitute(bound, given)) : arg);
  }
  return given;
}

export interface Ancestor {
  type: ClassType;
  /** Absent for a class that is not in the definition. */
  declared: JavaClass | undefined;
  given: TypeArguments;
  /** It is the type itself or one of its superclasses, and so may have fields. */
  isSuperclass: boolean;
}

/** A type and all that it extends or implements, nearest first, each with its type arguments filled in. */
export function ancestorsOf(type: ClassType, classPath: ClassPath): Ancestor[] {
  const found = new Map<string, Ancestor>();
  const add = (next: ClassType, isSuperclass: boolean): void => {
    if (found.has(next.name) || next.name === OBJECT.name) return;
    const declared = classPath.classes.get(next.name);
    found.set(next.name, {
      type: next,
      declared,
      given: bindArguments(declared?.typeParameters ?? [], next.args),
      isSuperclass,
    });
  };
  add(type, true);
  // Iterating a map also visits what is added meanwhile.
  for (const { declared, given, isSuperclass } of found.values()) {
    for (const [index, { name, args }] of (declared?.supertypes ?? []).entries()) {
      const filledIn = args.map((arg) => simplify(substitute(arg, given)));
      add(classType(name, filledIn), isSuperclass && index === 0);
    }
  }
  return [...found.values()];
}
