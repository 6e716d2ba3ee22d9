import type { Codec } from '../../mapping/codecs.js';
import { holdsDocument } from '../../mapping/codecs.js';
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
  return holdsDocument(spec) ? [{ root: '' }] : spec === 'csv' ? [['a', 'b']] : ['text'];
}

/** Whether the runtime, which checks a value against the definition, would pass this codec's output on unchanged. */
function passesCheck(codec: Codec, path: FieldPath, { wire }: InputPlan): boolean {
  const field = shapeAt(wire, path);
  if (!field) return true;
  return samplesFor(codec).every((sample) => {
    const encoded = codec.encode(sample, outlineOf(field).isBytes);
    const { value, issues } = new Conformer().check(encoded, field);
    return issues.length === 0 && typeof value !== 'object' && value === toFieldType(encoded, field);
  });
}

function wrapperOf({ spec }: Codec): InlineCodec['wrap'] {
  if (typeof spec === 'string') return (value) => callAround(`encode.${spec}`, value);
  if ('values' in spec) return (value) => callAround('encode.values', value, literal(spec.values));
  return (value) => call('encode.date', value, ...[spec.date, ...(spec.zone ? [spec.zone] : [])].map(quote));
}

/** Whether a pattern names a path, something above it or something below it. */
const touches = (pattern: FieldPath, path: FieldPath): boolean =>
  remainders(pattern, path).length > 0 ||
  path.some((_step, at) => remainders(pattern, path.slice(0, at)).some((rest) => rest.length === 0));

/** What a pattern names of a field: itself, the items of its list, or something that the code does not spell out. */
function matchOf(
  pattern: FieldPath,
  field: Field,
  isOpen: boolean,
  { outer }: InputPlan,
): 'field' | 'items' | 'hidden' | undefined {
  const { filling, path } = field;
  const left = remainders(pattern, path);
  const below = left.filter((rest) => rest.length > 0);
  if (below.length > 0 && (filling?.isOpaque || isOpen)) return 'hidden';
  const shape = filling && !filling.inside ? shapeAt(outer, path) : undefined;
  const inList = below.filter(([step]) => step === EACH || typeof step === 'number');
  if (inList.length > 0 && shape && outlineOf(shape).has('array')) {
    const isPlainList = filling?.argument && outlineOf(shape).facts.types?.length === 1;
    return isPlainList && inList.every((rest) => rest.length === 1 && rest[0] === EACH) ? 'items' : 'hidden';
  }
  if (below.length === left.length) return undefined;
  // A required object that no argument fills is made after the code has run.
  const isRequired = shapeAt(outer, path.slice(0, -1))?.parts.required.includes(String(path.at(-1)));
  return isRequired && !filling && !field.isAlwaysThere ? 'hidden' : 'field';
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
  const insides = new Map(
    [...root.all()].flatMap(({ filling }) => (filling?.inside ? [[filling.inside.root, filling.inside]] : [])),
  );
  const codecs = new Map<Field, InlineCodec>();
  for (const { path: pattern, codec } of plan.encode.filter((rule) => rule.codec.spec !== 'slashes')) {
    if (setLater.some((path) => touches(pattern, path))) return undefined;
    for (const field of root.all()) {
      const match = matchOf(pattern, field, insides.get(field)?.isOpen ?? false, plan);
      if (match === 'hidden') return undefined;
      // The inside of an object argument has the path of the argument, which takes the codec.
      const isTwin = insides.has(field) && field.path.at(-1) !== EACH;
      if (!match || isTwin || codecs.has(field)) continue;
      const target: FieldPath = match === 'items' ? [...field.path, EACH] : field.path;
      if (!passesCheck(codec, target, plan)) return undefined;
      const wire = shapeAt(plan.wire, target);
      // Only the runtime can give long decimals their digits before a document becomes base64.
      if (holdsDocument(codec.spec) && wire && outlineOf(wire).isBytes) return undefined;
      codecs.set(field, { isPerItem: match === 'items', wrap: wrapperOf(codec) });
    }
  }
  return codecs;
}
