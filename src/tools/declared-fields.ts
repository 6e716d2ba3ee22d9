import { SetupError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import type { JsonSchema, Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';

// Which fields a definition declares. Schemas are read as they are written, since normalising every reply of a large
// definition would slow the start.

type Schema = Readonly<Record<string, unknown>>;

/** A broken operation is reported by name when the tools are listed. */
function unlessBroken(read: () => JsonSchema | undefined): JsonSchema | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}

/** A schema, and those that describe the same value or its items. References in `seen` are not followed again. */
export function* partsOf(service: Service, root: unknown, seen = new Set<string>()): Generator<Schema> {
  const queue = new Set([root]);
  for (const schema of queue) {
    if (!isObject(schema)) continue;
    yield schema;
    const { $ref, items, prefixItems, allOf, anyOf, oneOf } = schema;
    if (typeof $ref === 'string' && !seen.has($ref) && seen.add($ref))
      queue.add(unlessBroken(() => service.resolveRef($ref)));
    for (const each of [items, prefixItems, allOf, anyOf, oneOf].flat()) queue.add(each);
  }
}

export function propertiesOf({ properties }: Schema): [name: string, schema: unknown][] {
  return isObject(properties) ? Object.entries(properties) : [];
}

/** The fields at any depth of some operations' requests or replies. It reads no further than it is asked to. */
export function* declaredFields(
  service: Service,
  operations: Iterable<Operation>,
  side: 'input' | 'output',
): Generator<[name: string, schema: unknown]> {
  const seen = new Set<string>();
  for (const operation of operations) {
    const queue = new Set<unknown>([unlessBroken(() => operation[side]())]);
    for (const root of queue)
      for (const part of partsOf(service, root, seen)) {
        queue.add(part.additionalProperties);
        for (const field of propertiesOf(part)) {
          yield field;
          queue.add(field[1]);
        }
      }
  }
}
