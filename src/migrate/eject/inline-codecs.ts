import type { Codec } from '../../mapping/codecs.js';
import type { InputPlan } from '../../mapping/input-plan.js';
import { ANY_DEPTH, EACH, type FieldPath, startsWith } from '../../model/field-path.js';
import type { WireValue } from '../../model/json.js';
import { Conformer } from '../../schema/conform.js';
import { outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { toFieldType } from '../../schema/repair.js';
import type { Code } from './code.js';
import type { Field } from './request-tree.js';
import { call, callAround, literal, quote } from './syntax.js';

export interface InlineCodec {
  /** It applies to each item of the field's list. */
  isPerItem: boolean;
  wrap(value: Code): Code;
}

/** What may remain of a pattern once it has matched all of a path. */
function remainders(pattern: FieldPath, path: FieldPath): FieldPath[] {
  const [step, ...rest] = pattern;
  if (step === ANY_DEPTH)
    return [...remainders(rest, path), ...(path.length > 0 ? remainders(pattern, path.slice(1)) : [pattern])];
  if (path.length === 0) return [pattern];
  return step !== undefined && startsWith(path, [step]) ? remainders(rest, path.slice(1)) : [];
}

function samplesFor({ spec }: Codec): WireValue[] {
  if (typeof spec === 'object') return 'values' in spec ? Object.keys(spec.values) : ['2026-01-31T09:30:00Z'];
  return spec === 'json' ? [{}] : spec === 'csv' ? [['a', 'b']] : ['text'];
}

/** An encoded value is checked against the definition when it is sent, which must leave it as the mapping would. */
function passesCheck(codec: Codec, path: FieldPath, { wire }: InputPlan): boolean {
  const field = shapeAt(wire, path);
  if (!field) return true;
  return samplesFor(codec).every((sample) => {
    const encoded = codec.encode(sample, outlineOf(field).isBytes);
    const { value, issues } = new Conformer().check(encoded, field);
    return issues.length === 0 && typeof value !== 'object' && value === toFieldType(encoded, field);
  });
}

function wrapperOf({ spec }: Codec, asBytes: boolean): InlineCodec['wrap'] {
  if (spec === 'json' && asBytes) return (value) => callAround('encode.base64', callAround('encode.json', value));
  if (typeof spec === 'string') return (value) => callAround(`encode.${spec}`, value);
  if ('values' in spec) return (value) => callAround('encode.values', value, literal(spec.values));
  return (value) => call('encode.date', value, ...[spec.date, ...(spec.zone ? [spec.zone] : [])].map(quote));
}

/**
 * Each codec at the fields that it applies to, or `undefined` if one of them cannot be a call in the code. Codecs nest,
 * so they are then all left to the runtime. `setLater` names fields that are filled after the code has run.
 */
export function inlineCodecs(
  root: Field,
  plan: InputPlan,
  setLater: readonly FieldPath[],
): Map<Field, InlineCodec> | undefined {
  const fields = [...root.all()];
  const open = fields.flatMap(({ filling }) => (filling?.inside?.isOpen ? [filling.inside.root] : []));
  const items = new Set(fields.flatMap(({ filling }) => filling?.inside?.root ?? []));
  const codecs = new Map<Field, InlineCodec>();
  for (const { path: pattern, codec } of plan.encode) {
    if (codec.spec === 'slashes') continue;
    const mayBeSetLater = (path: FieldPath): boolean =>
      path.some((_step, at) => remainders(pattern, path.slice(0, at + 1)).some((rest) => rest.length === 0));
    if (setLater.some((path) => mayBeSetLater(path) || remainders(pattern, path).length > 0)) return undefined;
    for (const field of fields) {
      const { filling, path } = field;
      const left = remainders(pattern, path);
      if (left.some((rest) => rest.length > 0) && (filling?.isOpaque || open.includes(field))) return undefined;
      const shape = filling && !filling.inside ? shapeAt(plan.outer, path) : undefined;
      const inList =
        shape && outlineOf(shape).has('array')
          ? left.filter(([step]) => step !== ANY_DEPTH && typeof step !== 'string' && step !== undefined)
          : [];
      const isPerItem = inList.length > 0;
      const isPlainList = filling?.argument && shape && outlineOf(shape).facts.types?.length === 1;
      if (isPerItem && !(isPlainList && inList.every((rest) => rest.length === 1 && rest[0] === EACH)))
        return undefined;
      if (codecs.has(field) || !(isPerItem || left.some((rest) => rest.length === 0))) continue;
      if (items.has(field) && path.at(-1) !== EACH) continue;
      const target = isPerItem ? ([...path, EACH] satisfies FieldPath) : path;
      const parent = shapeAt(plan.outer, path.slice(0, -1));
      // A required object that no argument fills is made after the code has run.
      const isMadeLater = !filling && !field.isAlwaysThere && parent?.parts.required.includes(String(path.at(-1)));
      if (isMadeLater || !passesCheck(codec, target, plan)) return undefined;
      const wire = shapeAt(plan.wire, target);
      codecs.set(field, { isPerItem, wrap: wrapperOf(codec, wire !== undefined && outlineOf(wire).isBytes) });
    }
  }
  return codecs;
}
