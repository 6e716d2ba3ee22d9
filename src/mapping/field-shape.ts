import { Rpc2McpError, SetupError } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { type Json, type JsonObject, quoteBigIntegers, stringifyExact, type WireValue } from '../model/json.js';
import { Conformer } from '../schema/conform.js';
import { explainIssue } from '../schema/explain.js';
import { Normaliser } from '../schema/normalise.js';
import { outlineOf } from '../schema/outline.js';
import { overlay, shapeAt } from '../schema/overlay.js';
import { toFieldType } from '../schema/repair.js';
import { ANY, type Facts, LOWER_BOUNDS, type Parts, Shape, UPPER_BOUNDS } from '../schema/shape.js';
import { isUnexpanded } from './placeholders.js';
import { type ArgumentRule, CODE, type CodecRule, type FixedRule, type ValueSource } from './rules.js';

const inline = new Normaliser((ref) => {
  throw new SetupError(`a mapping cannot refer to ${ref}`, { remedy: 'Write the schema out.' });
}, 'mapping');

/** A field with a mapping's keywords in place of the definition's. Another type starts afresh. */
export function fieldShape(field: Shape, keywords: JsonObject): Shape {
  const { type, ...others } = keywords;
  const { facts } = outlineOf(field);
  const kept = { description: facts.description, note: facts.note };
  if (type === 'json') return new Shape({ ...kept, ...inline.shapeOf({ description: others.description }).facts });
  const isSameType = type === undefined || (facts.types?.length === 1 && facts.types[0] === type);
  const written = inline.shapeOf({ ...others, type: type ?? (others.enum ? facts.types : undefined) });
  const { types, guessed, ...constraints } = written.facts;
  if (!isSameType || !facts.types || others.items || others.properties)
    return new Shape({ ...kept, ...written.facts }, written.parts, written.origin);
  return withBounds(field, constraints).withFacts({ ...constraints, ...(others.enum && { types }), withheld: false });
}

/** A bound that a mapping sets replaces that of each variant too. */
function withBounds(shape: Shape, facts: Facts, depth = 0): Shape {
  const bounds = [...LOWER_BOUNDS, ...UPPER_BOUNDS].filter((bound) => facts[bound] !== undefined);
  if (bounds.length === 0 || depth > 3) return shape;
  return shape.withFacts(Object.fromEntries(bounds.map((bound) => [bound, facts[bound]]))).withParts(({ unions }) => ({
    unions: unions.map((union) =>
      union.condition
        ? union
        : { ...union, variants: union.variants.map((variant) => withBounds(variant, facts, depth + 1)) },
    ),
  }));
}

/** A fixed tag leaves only the variants that have it. */
export function narrowTo(shape: Shape, { path, source }: FixedRule): Shape {
  const name = path.at(-1);
  if (source.kind !== 'literal' || typeof name !== 'string') return shape;
  const allows = (variant: Shape): boolean =>
    outlineOf(shapeAt(variant, [name]) ?? ANY).facts.enum?.includes(source.value) ?? true;
  const narrow = ({ unions }: Parts): Partial<Parts> => ({
    unions: unions.map((union) =>
      union.condition || !union.variants.some(allows) ? union : { ...union, variants: union.variants.filter(allows) },
    ),
  });
  return overlay(shape, path.slice(0, -1), (parent) => parent.withParts(narrow));
}

/** Runs codecs on the mapping's own literals, so that a wrong date fails at load. */
export function checkEncodable(
  fixed: readonly FixedRule[],
  args: readonly { paths: readonly FieldPath[]; rule: ArgumentRule }[],
  encode: readonly CodecRule[],
): void {
  const literals = [
    ...fixed.flatMap(({ path, place, source }) =>
      source.kind === 'literal' ? { path, place, value: source.value } : [],
    ),
    ...args.flatMap(({ paths, rule: { place, default: given } }) =>
      given ? paths.map((path) => ({ path, place, value: given.value })) : [],
    ),
  ];
  for (const { path, place, value } of literals) {
    try {
      if (!isUnexpanded(stringifyExact(value)))
        encode.find((rule) => pathToString(rule.path) === pathToString(path))?.codec.encode(value, false);
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
      throw new SetupError(`the value for ${pathToString(path)} cannot be encoded: expected ${error.reason}`, {
        place,
        remedy: 'Correct the value.',
      });
    }
  }
}

/** A literal of a mapping, repaired for its field. One that the field refuses is an error at load. */
export function literalFor(
  literal: { value: Json; typed?: string | undefined },
  field: Shape,
  what: string,
  place: string,
): WireValue {
  const outline = outlineOf(field);
  const wantsText = outline.admits('string') && (!outline.admits('integer') || CODE.test(literal.typed ?? ''));
  const value = wantsText && literal.typed !== undefined ? literal.typed : toFieldType(literal.value, field);
  const verdict = new Conformer().check(value, field);
  // Fields that are still missing may come from elsewhere.
  const issue = verdict.issues.find(({ kind }) => kind !== 'missing');
  if (!issue || isUnexpanded(stringifyExact(value))) return verdict.value;
  const { name, text } = explainIssue(issue, { bindings: [], dissolved: [] }, () => false);
  throw new SetupError(`${what} does not fit its field: ${name} ${text}`.replace('  ', ' '), {
    place,
    remedy: 'Correct the value.',
  });
}

export function checkedLiteral({ source, path, place }: FixedRule, outer: Shape): ValueSource {
  if (source.kind !== 'literal') return source;
  const isText = path[0] !== 'body' && path.length === 2 && source.typed !== undefined && !shapeAt(outer, path);
  const value = isText
    ? String(source.typed)
    : literalFor(source, shapeAt(outer, path) ?? ANY, `the fixed value of ${pathToString(path)}`, place);
  return { kind: 'literal', value: quoteBigIntegers(value), ...(source.isSecret && { isSecret: true }) };
}
