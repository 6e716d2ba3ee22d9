import { isJdkClass, type JavaType } from '../java/java-class.js';
import type { DataTypes } from './data-types.js';
import { CLASS } from './jdk-classes.js';

/**
 * The names of all classes that values of some types can hold, or inherit fields from. It goes by class and not by each generic use of it,
 * so its work is bounded by the size of the definition.
 */
export function reachedClasses(roots: readonly JavaType[], types: DataTypes): Set<string> {
  const reached = new Set<string>();
  const visited = new Set<string>();
  const superclasses = new Set<string>();
  const visit = (type: JavaType): void => {
    if (type.kind === 'array') visit(type.item);
    else if (type.kind === 'wildcard') visit(type.bound);
    else if (type.kind === 'class') {
      reached.add(type.name);
      if (type.name !== CLASS) type.args.forEach(visit);
    }
  };
  const visitFields = (name: string): void => {
    for (let next: string | undefined = name; next !== undefined && !visited.has(next); ) {
      visited.add(next);
      const declared = types.classPath.classes.get(next);
      if (!isJdkClass(next) && (!declared || declared.fields.length > 0)) superclasses.add(next);
      if (!declared || declared.kind === 'enum') return;
      for (const { type, isTransient } of declared.fields) if (!isTransient) visit(type);
      for (const { bound } of declared.typeParameters) visit(bound);
      declared.supertypes[0]?.args.forEach(visit);
      next = declared.supertypes[0]?.name;
    }
  };
  roots.forEach(visit);
  // Iterating a set also visits what is added meanwhile.
  for (const name of reached) {
    const kind = types.classPath.classes.get(name)?.kind;
    if (kind) visitFields(name);
    if (kind && kind !== 'enum') for (const subclass of types.subclassesOf(name)) reached.add(subclass.name);
  }
  return new Set([...reached, ...superclasses]);
}
