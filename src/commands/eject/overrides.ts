import type { InputPlan } from '../../mapping/input-plan.js';
import type { FieldPath } from '../../model/field-path.js';
import { outlineOf } from '../../schema/outline.js';
import { overlay, shapeAt } from '../../schema/overlay.js';
import { LOWER_BOUNDS, type Shape, UPPER_BOUNDS } from '../../schema/shape.js';
import type { Field } from './request-tree.js';

const CONSTRAINTS = ['types', 'enum', 'format', 'pattern', ...LOWER_BOUNDS, ...UPPER_BOUNDS] as const;

function isRequiredIn(input: Shape, path: FieldPath): boolean {
  const parent = shapeAt(input, path.slice(0, -1));
  return parent !== undefined && outlineOf(parent).parts.required.includes(String(path.at(-1)));
}

/**
 * The fields whose argument a mapping has changed so that the runtime's check could refuse or repair it.
 * `encoded` has the fields that the code encodes itself; without it, the runtime checks before it encodes.
 */
export function overriddenFields(
  root: Field,
  plan: InputPlan,
  encoded: ReadonlyMap<Field, unknown> | undefined,
): FieldPath[] {
  const checked = encoded
    ? plan.wire
    : plan.encode.reduceRight((shape, { path, codec }) => overlay(shape, path, codec.outer), plan.wire);
  const isOverridden = (field: Field): boolean => {
    const { path, filling } = field;
    const [defined, mapped] = [shapeAt(checked, path), shapeAt(plan.outer, path)];
    if (!filling?.argument || !defined || !mapped) return false;
    if (isRequiredIn(checked, path) && !isRequiredIn(plan.outer, path)) return true;
    const [before, after] = [outlineOf(defined).facts, outlineOf(mapped).facts];
    const differs = (key: (typeof CONSTRAINTS)[number]): boolean =>
      before[key] !== undefined && JSON.stringify(before[key]) !== JSON.stringify(after[key]);
    return !encoded?.has(field) && CONSTRAINTS.some(differs);
  };
  return [...root.all()].filter(isOverridden).map(({ path }) => path);
}
