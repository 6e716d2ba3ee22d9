// How a consumer reads an object, and how that differs from a generic invocation, which calls every `getX` and `isX`.
import { erasureOf, type JavaField, type JavaMethod } from '../java/java-class.js';
import type { Accessors } from './data-type.js';
import type { Ancestor } from './generics.js';
import { OPTIONAL } from './jdk-classes.js';

export const capitalised = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
export const uncapitalised = (name: string): string => name.charAt(0).toLowerCase() + name.slice(1);

/** The name that follows `get`, `is` and `set` in its accessors: by convention `isVip` has `isVip()` and `setVip()`. */
export function accessorName({ name, type }: JavaField): string {
  const isFlag = type.kind === 'class' && /^(?:boolean|java\.lang\.Boolean)$/.test(type.name) && /^is[A-Z]/.test(name);
  return uncapitalised(isFlag ? name.slice(2) : name);
}

/** The key under which a generic invocation gives what this method returns. Absent if it does not call it. */
function keyOf({ name }: JavaMethod): string | undefined {
  const rest = /^(?:get|is)(.+)/.exec(name)?.[1];
  return rest && uncapitalised(rest);
}

/** Calls that leave a text as good as it was. After any other, a getter may give a masked form of its field. */
const KEEPS_TEXT =
  /^(?:trim\w*|strip|intern|is(?:Not)?(?:Empty|Blank|Null)|of|ofNullable|orElse|default\w+|nullToEmpty|requireNonNull\w*|checkNotNull|throw\w+)$/;
const OF_OBJECT = ['toString', 'hashCode'];
const FAILS = /^(?:orElseThrow|requireNonNull|checkNotNull|checkState)$|^throw[A-Z]/;

function exposes(method: JavaMethod, field: JavaField): boolean {
  const { name, code } = method;
  if (code?.returnedField !== undefined) return code.returnedField === field.name;
  const isNamedSo = [field.name, accessorName(field)].some((each) =>
    [name, keyOf(method)].includes(uncapitalised(each)),
  );
  if (!isNamedSo || !code?.reads.includes(field.name)) return false;
  return erasureOf(field.type) !== 'java.lang.String' || code.calls.every((called) => KEEPS_TEXT.test(called));
}

/** By name, the code that runs: a class's before an interface's, and not an override that only calls `super`. */
function methodsWithoutParameters(ancestors: readonly Ancestor[]): Map<string, JavaMethod> {
  const classesFirst = ancestors.toSorted((a, b) => Number(b.isSuperclass) - Number(a.isSuperclass));
  const methods = new Map<string, JavaMethod>();
  for (const method of classesFirst.flatMap(({ declared }) => declared?.methods ?? [])) {
    const nearer = methods.get(method.name);
    const callsSuper = nearer?.code?.reads.length === 0 && nearer.code.calls.join() === method.name;
    if (method.parameters.length === 0 && (!nearer || callsSuper)) methods.set(method.name, method);
  }
  return methods;
}

/** `undefined` where the definition does not tell the methods. */
export function accessorsOf(ancestors: readonly Ancestor[]): Accessors | undefined {
  if (!ancestors[0]?.declared?.methods) return undefined;
  const methods = methodsWithoutParameters(ancestors);
  const readers = [...methods.values()].filter(
    ({ name, result }) => !OF_OBJECT.includes(name) && erasureOf(result) !== 'void',
  );
  const computed = new Set(readers.filter(keyOf));
  const shownAs = new Map<string, string>();
  const withoutGetter: string[] = [];

  for (const field of ancestors.flatMap(({ declared }) => declared?.fields ?? [])) {
    const own = readers.filter((method) => exposes(method, field));
    for (const method of own) computed.delete(method);
    if (field.isTransient || (!field.isPublic && own.length === 0)) continue;
    // A getter that wraps its field in an Optional gives a generic invocation only whether there is a value.
    const keys = own.flatMap((method) => (erasureOf(method.result) !== OPTIONAL && keyOf(method)) || []);
    const hasOwnName =
      field.isPublic || keys.some((key) => [uncapitalised(field.name), accessorName(field)].includes(key));
    shownAs.set(field.name, (hasOwnName ? undefined : keys[0]) ?? field.name);
    if (!field.isPublic && keys.length === 0 && erasureOf(field.type) !== OPTIONAL) withoutGetter.push(field.name);
  }

  const mayThrow = ({ name, code }: JavaMethod): boolean =>
    /Throw/.test(name) ||
    Boolean(code?.throws || code?.calls.some((called) => FAILS.test(called) || methods.get(called)?.code?.throws));
  return {
    shownAs,
    withoutGetter,
    hasComputed: computed.size > 0,
    hasThrowing: readers.filter(keyOf).some(mayThrow),
  };
}
