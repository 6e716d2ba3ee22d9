import { fieldsOf } from './fields.js';
import type { Schemas } from './schemas.js';
import type { SchemaType } from './types.js';

/**
 * Every type that a value of one of `roots` can hold, subtypes included, each with a label: its key in `roots`, its
 * name, or else the way to it.
 */
export function reachableTypes(roots: Readonly<Record<string, SchemaType>>, schemas: Schemas): Map<SchemaType, string> {
  const reached = new Map(Object.entries(roots).map(([label, type]) => [type, label]));
  const reach = (type: SchemaType, way: string): void => {
    if (!reached.has(type)) reached.set(type, type.name?.name ?? way);
  };
  // The loop also visits the types that are reached on the way.
  for (const [type, label] of reached) {
    if (type.kind === 'array') reach(type.item.type, `${label}[]`);
    if (type.kind !== 'complex') continue;
    for (const subtype of schemas.subtypesOf(type)) reach(subtype, label);
    for (const { key, element } of fieldsOf(type).elements.values()) reach(element.type, `${label}.${key}`);
  }
  return reached;
}
