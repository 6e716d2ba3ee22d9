import { getOwn, type WireValue } from '../../../model/json.js';
import type { ClassPath } from '../java/class-path.js';
import { isJdkClass, type JavaField, type JavaMethod, type JavaType, type JavaVariable } from '../java/java-class.js';
import { parseJavadoc } from '../java/javadoc.js';
import { accessorName, accessorsOf, capitalised } from './accessors.js';
import { readAnnotations } from './annotations.js';
import { isPrimitive } from './basic-scalars.js';
import type { Bean, BeanMembers, BeanProperty, DataType, Property } from './data-type.js';
import { type Ancestor, substitute, type TypeArguments } from './generics.js';
import { ENUM_SET, SERIALIZABLE } from './jdk-classes.js';

export interface ClassLookup {
  readonly classPath: ClassPath;
  resolve(type: JavaType): DataType;
}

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

/** A generic invocation cannot make an EnumSet, nor a map whose class has one type argument. */
export function fitsGenericCall(type: DataType): boolean {
  if (type.kind === 'list') return type.made !== ENUM_SET && fitsGenericCall(type.item);
  return type.kind !== 'map' || (!type.hasOneArgument && fitsGenericCall(type.value));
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

const JDK_CONSTANTS: Record<string, WireValue> = { TRUE: true, FALSE: false, ZERO: 0, ONE: 1, TEN: 10 };

function initialOf({ initial }: JavaField, type: DataType): WireValue | undefined {
  if (!initial || (initial.kind === 'literal' && initial.value === null)) return null;
  if (initial.kind === 'new') return type.kind === 'list' && !type.isArray ? [] : type.kind === 'map' ? {} : undefined;
  if (type.kind === 'enum') return type.constants.find((name) => initial.kind === 'static' && name === initial.name);
  if (type.kind !== 'scalar') return undefined;
  let value: WireValue | undefined;
  if (initial.kind === 'static') value = getOwn(JDK_CONSTANTS, initial.name);
  else if (initial.kind === 'literal') value = initial.value;
  // The JVM keeps flags and characters as ints.
  if (typeof value === 'number' && type.scalar.schema.type === 'boolean') return value !== 0;
  if (typeof value === 'number' && type.scalar.schema.maxLength === 1) return String.fromCharCode(value);
  const fits = value !== undefined && type.scalar.write(value, { dialect: 'dubbo', isDeclared: true }) !== undefined;
  return fits ? value : undefined;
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
      const property = propertyOf({ ...field, annotations }, given, types);
      // Dubbo 3.3 makes the object without its constructor, which would have refused null.
      const isChecked = own?.checksArguments && annotations.some((each) => /\.Non[Nn]ull$/.test(each.name));
      properties.set(name, {
        name,
        ...property,
        annotated: isChecked ? { ...property.annotated, required: true } : property.annotated,
        initial: initialOf(field, property.type),
        doc: doc.text ?? doc.returns ?? ownDoc.parameters.get(name),
        genericKeys: genericKeysOf(field, declared !== own, methods).filter((key) => key === name || hasOwnAccessor),
      });
    }
  }
  const isOpen = classes.some(({ type, declared }) => !declared && !isJdkClass(type.name));
  // A class that is not in the definition may be what makes it Serializable.
  const isSerializable = !methods || isOpen || ancestors.some(({ type }) => type.name === SERIALIZABLE);
  // A generic invocation makes an object by giving null to its constructor.
  const mayNotBeBuilt = own?.kind === 'record' || (own?.checksArguments === true && isSerializable);
  return {
    properties,
    fieldsByGetter,
    transients,
    isOpen,
    isSerializable,
    mayNotBeBuilt,
    accessors: accessorsOf(ancestors),
    fitsGenericMap:
      !mayNotBeBuilt &&
      [...properties.values()].every(({ genericKeys, type }) => genericKeys.length > 0 && fitsGenericCall(type)),
    description: readAnnotations(own?.annotations ?? []).description ?? ownDoc.text,
  };
}

export function addedProperties(subclass: Bean, base: Bean): Map<string, BeanProperty> {
  const inherited = base.members().properties;
  return new Map([...subclass.members().properties].filter(([name]) => !inherited.has(name)));
}
