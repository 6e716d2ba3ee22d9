import { SetupError } from '../model/errors.js';
import { pathToString } from '../model/field-path.js';
import { type Json, type JsonObject, quoteBigIntegers, stringifyExact, type WireValue } from '../model/json.js';
import { Conformer } from '../schema/conform.js';
import { explainIssue } from '../schema/explain.js';
import { Normaliser } from '../schema/normalise.js';
import { outlineOf } from '../schema/outline.js';
import { shapeAt } from '../schema/overlay.js';
import { toFieldType } from '../schema/repair.js';
import { ANY, Shape } from '../schema/shape.js';
import { isUnexpanded } from './environment.js';
import type { FixedRule, ValueSource } from './rules.js';

const inline = new Normaliser((ref) => {
  throw new SetupError(`a mapping cannot refer to ${ref}`, { remedy: 'Write the schema out.' });
});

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
  return field.withFacts({ ...constraints, ...(others.enum && { types }), withheld: false });
}

/** A literal of a mapping, repaired for its field. One that the field refuses is an error at load. */
export function literalFor(
  literal: { value: Json; typed?: string | undefined },
  field: Shape,
  what: string,
  place: string,
): WireValue {
  const wantsText = outlineOf(field).has('string') && !outlineOf(field).admits('integer');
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
  const isText = path[0] !== 'body' && source.typed !== undefined && !shapeAt(outer, path);
  const value = isText
    ? String(source.typed)
    : literalFor(source, shapeAt(outer, path) ?? ANY, `the fixed value of ${pathToString(path)}`, place);
  return { kind: 'literal', value: quoteBigIntegers(value) };
}
