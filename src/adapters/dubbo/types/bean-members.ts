import type { ClassPath } from '../java/class-path.js';
import { isJdkClass, type JavaField, type JavaMethod, type JavaType, type JavaVariable } from '../java/java-class.js';
import { parseJavadoc } from '../java/javadoc.js';
import { readAnnotations } from './annotations.js';
import { isPrimitive } from './basic-scalars.js';
import type { BeanMembers, BeanProperty, DataType, Property } from './data-type.js';
import { type Ancestor, substitute, type TypeArguments } from './generics.js';

export interface ClassLookup {
  readonly classPath: ClassPath;
  resolve(type: JavaType): DataType;
}

export const capitalised = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
export const uncapitalised = (name: string): string => name.charAt(0).toLowerCase() + name.slice(1);

export function propertyOf(
  { type, annotations, itemAnnotations }: JavaVariable,
  given: TypeArguments,
  types: ClassLookup,
): Omit<Property, 'name' | 'doc'> {
  return {
    type: types.resolve(substitute(type, given)),
    isPrimitive: type.kind === 'class' && isPrimitive(type.name),
    annotated: readAnnotations(annotations),
    itemsAnnotated: readAnnotations(itemAnnotations),
  };
}

/** The name that follows `get`, `is` and `set` in its accessors: by convention `isVip` has `isVip()` and `setVip()`. */
function accessorName({ name, type }: JavaField): string {
  const isFlag = type.kind === 'class' && /^(?:boolean|java\.lang\.Boolean)$/.test(type.name) && /^is[A-Z]/.test(name);
  return uncapitalised(isFlag ? name.slice(2) : name);
}

/**
 * A generic invocation looks for a setter, then for a field of the class itself, then for an inherited public one.
 * It drops any other key without a word.
 */
function genericKeysOf(
  field: JavaField,
  isInherited: boolean,
  methods: ReadonlyMap<string, JavaMethod> | undefined,
): string[] {
  const names = [...new Set([field.name, accessorName(field)])];
  if (!methods) return names;
  const bySetter = names.find((name) => methods.has(`set${capitalised(name)}/1`));
  if (bySetter !== undefined) return [bySetter];
  return field.isPublic || !isInherited ? [field.name] : [];
}

/** The members of the first of `ancestors`, with inherited ones first. */
export function membersOf(ancestors: readonly Ancestor[], types: ClassLookup): BeanMembers {
  const own = ancestors[0]?.declared;
  const classes = ancestors.filter(({ isSuperclass }) => isSuperclass).reverse();
  const allMethods = ancestors.flatMap(({ declared }) => declared?.methods ?? []).reverse();
  const methods =
    own?.methods && new Map(allMethods.map((method) => [`${method.name}/${method.parameters.length}`, method]));
  const fieldNames = new Set(classes.flatMap(({ declared }) => declared?.fields.map(({ name }) => name) ?? []));
  const properties = new Map<string, BeanProperty>();
  const fieldsByGetter = new Map<string, string>();
  const transients = new Set<string>();
  const ownDoc = parseJavadoc(own && types.classPath.sourceOf(own.name)?.comment);

  for (const { declared, given } of classes) {
    const source = declared && types.classPath.sourceOf(declared.name);
    for (const field of declared?.fields ?? []) {
      const { name } = field;
      const accessor = accessorName(field);
      const hasOwnAccessor = accessor === name || !fieldNames.has(accessor);
      if (accessor !== name && hasOwnAccessor) fieldsByGetter.set(accessor, name);
      if (field.isTransient) transients.add(name);
      if (field.isTransient || name === 'class') continue;
      const getter = methods?.get(`get${capitalised(name)}/0`) ?? methods?.get(`is${capitalised(accessor)}/0`);
      const getterComment = source?.methods.find((method) => method.name === getter?.name)?.comment;
      const doc = parseJavadoc(source?.fields.get(name) ?? getterComment);
      const annotations = [...field.annotations, ...(getter?.annotations ?? [])];
      properties.set(name, {
        ...propertyOf({ ...field, annotations }, given, types),
        name,
        doc: doc.text ?? doc.returns ?? ownDoc.parameters.get(name),
        genericKeys: genericKeysOf(field, declared !== own, methods).filter((key) => key === name || hasOwnAccessor),
      });
    }
  }
  return {
    properties,
    fieldsByGetter,
    transients,
    isOpen: classes.some(({ type, declared }) => !declared && !isJdkClass(type.name)),
    fitsGenericMap:
      own?.kind !== 'record' && [...properties.values()].every(({ genericKeys }) => genericKeys.length > 0),
    description: readAnnotations(own?.annotations ?? []).description ?? ownDoc.text,
  };
}
