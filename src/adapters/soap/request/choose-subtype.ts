import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { asText, getOwn, type WireObject } from '../../../model/json.js';
import { declaresKey, fieldsOf, TYPE_KEY, variantsOf } from '../xsd/fields.js';
import type { Schemas } from '../xsd/schemas.js';
import type { ComplexType } from '../xsd/types.js';

const MAX_NAMED = 8;

function hasRequiredFields(type: ComplexType, object: WireObject): boolean {
  const { elements, attributes } = fieldsOf(type);
  for (const { key, min, element } of elements.values()) {
    if (min > 0 && !element.isNillable && element.fixed === undefined && !Object.hasOwn(object, key)) return false;
  }
  return [...attributes].every(
    ([key, { isRequired, fixed }]) => !isRequired || fixed !== undefined || Object.hasOwn(object, key),
  );
}

function derivesFromAny({ base }: ComplexType, others: ReadonlySet<ComplexType>): boolean {
  return base !== undefined && (others.has(base) || derivesFromAny(base, others));
}

/** The type to send an object as: the one that it names, or else the least derived one that its fields fit. */
export function chooseSubtype(
  declared: ComplexType,
  object: WireObject,
  path: FieldPath,
  schemas: Schemas,
): ComplexType {
  const variants = variantsOf(declared, schemas);
  const refusal = (lead: string, names: readonly string[]): FieldError =>
    new FieldError(
      [...path, TYPE_KEY],
      `${lead} ${names.slice(0, MAX_NAMED).join(', ')}${names.length > MAX_NAMED ? ', …' : ''}`,
    );
  const named = getOwn(object, TYPE_KEY) ?? undefined;
  if (named !== undefined) {
    const type = variants.get(asText(named));
    if (type) return type;
    throw refusal('expected one of', [...variants.keys()]);
  }

  let candidates = [...variants];
  const keys = Object.keys(object);
  const tests = [
    (type: ComplexType): boolean => fieldsOf(type).hasWildcard || keys.every((key) => declaresKey(type, key)),
    (type: ComplexType): boolean => hasRequiredFields(type, object),
    (type: ComplexType): boolean => keys.every((key) => declaresKey(type, key)),
  ];
  // A test that none passes is skipped, so that writing the nearest type can name the field at fault.
  for (const test of candidates.length > 1 ? tests : []) {
    const passing = candidates.filter(([, type]) => test(type));
    if (passing.length > 0) candidates = passing;
  }
  const fitting = new Set(candidates.map(([, type]) => type));
  const nearest = candidates.filter(([, type]) => !derivesFromAny(type, fitting));
  if (nearest.length <= 1) return nearest[0]?.[1] ?? declared;
  throw refusal(
    'it is required here, since the other fields fit each of',
    nearest.map(([name]) => name),
  );
}
