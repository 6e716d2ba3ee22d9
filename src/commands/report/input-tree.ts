import type { CodecSpec } from '../../mapping/codecs.js';
import type { FixedRule, ValueSource } from '../../mapping/rules.js';
import { ANY_DEPTH, EACH, type FieldPath, type PathStep, pathToString, startsWith } from '../../model/field-path.js';
import { getOwn, isObject, type Json, stringifyExact, type WireValue } from '../../model/json.js';
import { looksLikeCredential, MASK } from '../../privacy/secrets.js';
import { itemsOf } from '../../schema/branch.js';
import { complete } from '../../schema/complete.js';
import { fieldsOf, outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { ANY, type Shape } from '../../schema/shape.js';
import type { RequestRecipe } from '../../tools/request/request-recipe.js';
import type { ToolSource } from '../../tools/tool-source.js';
import type { Fate, InputField } from './report-format.js';
import type { ShownText } from './shown-text.js';

/** Fields shown of one input, beyond those on the way to something that is sent. */
const MAX_EXTRA_FIELDS = 60;
const MAX_DEPTH = 20;
const MAX_LIST_DEPTH = 4;

/** A field that is sent without an argument. */
interface Supply {
  path: FieldPath;
  fate: Fate;
  sent: string;
}

/** A list of items of several types is `(string | object)[]`. */
export function typeToText(types: readonly Json[], levels: FieldPath): string {
  const union = types.join(' | ');
  return `${types.length > 1 && levels.length > 0 ? `(${union})` : union}${pathToString(levels)}`;
}

/** An arrow points the way that the value goes. */
export function codecToText(spec: CodecSpec, way: 'encode' | 'decode'): string {
  if (typeof spec === 'string') return spec;
  if ('date' in spec) return `date ${spec.date}${spec.zone ? `, ${spec.zone}` : ''}`;
  return Object.entries(spec.values)
    .map(([name, code]) =>
      way === 'encode' ? `${name} → ${JSON.stringify(code)}` : `${JSON.stringify(code)} → ${name}`,
    )
    .join(', ');
}

function sentText(path: FieldPath, source: ValueSource, shown: ShownText): string {
  if (source.kind === 'from') return shown.value(`from ${source.expression.source}`);
  if (source.kind !== 'literal') return source.kind === 'uuid' ? 'a new UUID' : 'a hash of the call';
  if (source.isSecret || looksLikeCredential(String(path.at(-1)))) return MASK;
  const hidingCredentials = (key: string, value: unknown): unknown => (looksLikeCredential(key) ? MASK : value);
  return shown.value(JSON.stringify(source.value, hidingCredentials));
}

function suppliesOf({ plan }: RequestRecipe, source: ToolSource, shown: ShownText): Supply[] {
  const declared = outlineOf(shapeAt(plan.wire, ['header']) ?? ANY).parts.fields;
  const spelled = ([location = '', name, ...rest]: FieldPath): FieldPath => {
    const isSame = (other: string): boolean =>
      location === 'header' && other.toLowerCase() === String(name).toLowerCase();
    return name === undefined ? [location] : [location, [...declared.keys()].find(isSame) ?? name, ...rest];
  };
  const supplies = (fate: Fate, rules: readonly Pick<FixedRule, 'path' | 'source'>[]): Supply[] =>
    rules.map(({ path, source: value }) => ({ path: spelled(path), fate, sent: sentText(path, value, shown) }));
  const headers = Object.entries(source.settings.headers).map(([name, value]) => ({
    path: ['header', name],
    source: { kind: 'literal' as const, value },
  }));
  const { into, by } = plan.paginate ?? {};
  return [
    ...supplies('fixed', plan.fixed),
    ...(into ? [{ path: into, fate: 'paging' as const, sent: `each ${by} in turn` }] : []),
    ...supplies('login', source.login?.set ?? []),
    ...supplies('configured', [...headers, ...source.computedHeaders]),
  ];
}

/** Whether a rule's path, which may hold `[]` and `**`, names this field. */
function names([step, ...rest]: FieldPath, path: FieldPath): boolean {
  if (step === undefined) return path.every((left) => left === EACH);
  if (step === ANY_DEPTH) return path.some((_, skipped) => names(rest, path.slice(skipped)));
  return path.length > 0 && startsWith(path, [step]) && names(rest, path.slice(1));
}

/** A field whose inside is still to be shown. */
interface Holder {
  field: InputField;
  path: FieldPath;
  /** As the definition has it. */
  wire: Shape;
  /** As a caller fills it, with what a codec opens. */
  outer: Shape;
  /** Nothing of it is sent, or all of it is, so its own fields need no mark. */
  isSettled: boolean;
  within: readonly string[];
}

const childOf = (holder: Shape, step: PathStep): Shape | undefined =>
  typeof step === 'string'
    ? fieldsOf(holder).get(step)
    : typeof step === 'number'
      ? holder.itemAt(step)
      : itemsOf(holder);

/** The definition's own input, breadth first, with what becomes of each field. `reach` is what the arguments fill. */
export function inputTree(
  recipe: RequestRecipe,
  source: ToolSource,
  reach: readonly FieldPath[],
  shown: ShownText,
  prefix: FieldPath = [],
): InputField[] {
  const { plan } = recipe;
  const supplies = suppliesOf(recipe, source, shown);
  const targets = [...reach, ...supplies.map(({ path }) => path)];
  const stepsBelow = (base: FieldPath): PathStep[] =>
    targets.flatMap((target) => (startsWith(base, target.slice(0, base.length)) ? (target[base.length] ?? []) : []));

  /** A list shows the fields of its items directly, unless single positions of it are spoken of. */
  const isPlainList = (list: Shape, path: FieldPath): boolean =>
    list.facts.types?.[0] === 'array' &&
    !list.parts.positions?.size &&
    !stepsBelow(path).some((step) => typeof step === 'number');

  const holderAt = (parent: Holder, step: PathStep, implied: WireValue | undefined): Holder => {
    const own: FieldPath = [...parent.path, step];
    let [path, outer] = [own, outlineOf(childOf(parent.outer, step) ?? ANY)];
    let wire = outlineOf(childOf(parent.wire, step) ?? outer);
    while (path.length - own.length < MAX_LIST_DEPTH && isPlainList(wire, path))
      [path, wire, outer] = [[...path, EACH], outlineOf(itemsOf(wire)), outlineOf(itemsOf(outer))];
    const isLocation = parent.path.length === 0;
    const type = typeToText(wire.facts.types ?? ['any'], path.slice(own.length));
    const field: InputField = {
      name: typeof step === 'string' ? step : pathToString([step]),
      path: pathToString([...prefix, ...own]),
      type: isLocation && step !== 'body' ? '' : type,
    };
    const isRequired =
      typeof step === 'number'
        ? step < (parent.wire.facts.minItems ?? 0)
        : parent.wire.parts.required.includes(String(step));
    if (isRequired && !isLocation) field.required = true;

    const supply = supplies.find((each) => each.path.length >= own.length && names(each.path, own));
    const isFilled = reach.some((other) => startsWith(own, other));
    const leadsOn = stepsBelow(own).length > 0;
    if (supply) Object.assign(field, { fate: supply.fate, sent: supply.sent }, wire === ANY && { type: '' });
    else if (!parent.isSettled && !isFilled && !leadsOn) {
      const isConstant = implied !== undefined && (typeof implied !== 'object' || outer.constant !== undefined);
      if (isConstant) Object.assign(field, { fate: 'constant', sent: shown.prose(stringifyExact(implied)) });
      else if (implied === undefined && (!isLocation || (step === 'body' && fieldsOf(wire).size > 0)))
        field.fate = 'not offered';
    }
    const codec = plan.encode.find((rule) => names(rule.path, path) || names(rule.path, own))?.codec;
    if (codec && !parent.isSettled && field.fate !== 'not offered')
      field.codec = shown.prose(codecToText(codec.spec, 'encode'));
    const isSettled = parent.isSettled || field.fate !== undefined;
    return { field, path, wire, outer, isSettled, within: [...parent.within, parent.wire.origin] };
  };

  const root: InputField = { name: '', path: '', type: '' };
  const queue: Holder[] = [
    { field: root, path: [], wire: outlineOf(plan.wire), outer: outlineOf(plan.outer), isSettled: false, within: [] },
  ];
  let room = MAX_EXTRA_FIELDS;
  for (const holder of queue) {
    const { field, path, wire, outer, within } = holder;
    const needed = stepsBelow(path);
    const positions = [...(wire.parts.positions?.keys() ?? [])];
    const steps = [...new Set([...fieldsOf(wire).keys(), ...positions, ...needed])];
    if (steps.length === 0) continue;
    if (needed.length === 0 && path.length > 0) {
      room -= steps.length;
      if (room < 0 || path.length > MAX_DEPTH || (wire.origin !== '' && within.includes(wire.origin))) {
        field.more = true;
        continue;
      }
    }
    // What a call adds unasked to an empty value: required constants, and the objects that hold them.
    const implied = holder.isSettled ? null : complete(positions.length > 0 ? [] : {}, outer);
    const impliedAt = (step: PathStep): WireValue | undefined => {
      if (Array.isArray(implied)) return typeof step === 'number' ? implied[step] : undefined;
      return isObject(implied) ? getOwn(implied, String(step)) : undefined;
    };
    const children = steps.map((step) => holderAt(holder, step, impliedAt(step)));
    field.fields = children.map((child) => child.field);
    // The positions of a list keep their order.
    if (steps.every((step) => typeof step === 'string'))
      field.fields.sort((a, b) => Number(a.fate === 'not offered') - Number(b.fate === 'not offered'));
    queue.push(...children);
  }
  return root.fields ?? [];
}
