import { SetupError } from '../../model/errors.js';
import { EVERY_VALUE } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { outlineOf } from '../../schema/outline.js';
import { typeOf } from '../../schema/shape.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { groupBy } from '../survey.js';
import type { KeyJudge } from './reply-parts.js';

const MAX_DEPTH = 6;
const MAX_SAMPLES = 200;

/** Whether the definition says nothing of what is in a reply: it has no schema, or one of a bare object or list. */
export function lacksReplySchema({ source, operation }: ConvertedTool): boolean {
  try {
    const reply = outlineOf(source.normaliser.shapeOf(operation.output()));
    const { facts, parts } = reply.has('array') ? outlineOf(reply.itemAt(0)) : reply;
    return (
      parts.fields.size === 0 &&
      !(parts.extra || undefined)?.facts.types &&
      (facts.types ?? []).every((type) => type === 'object')
    );
  } catch (error) {
    if (error instanceof SetupError) return false;
    throw error;
  }
}

/** Names and types alone. A sample narrows nothing: no field is required, and a whole number is a number. */
export function schemaOf(samples: readonly Json[], judge: KeyJudge, key = '', depth = 0): JsonObject {
  const values = samples.filter((value) => value !== null).slice(0, MAX_SAMPLES);
  const [type, ...others] = new Set(values.map((value) => (typeof value === 'number' ? 'number' : typeOf(value))));
  if (type === undefined || others.length > 0) return {};
  if (depth >= MAX_DEPTH) return { type };
  if (type === 'array') return { type, items: schemaOf(values.flat(), judge, '', depth + 1) };
  const objects = values.filter((value) => isObject(value));
  // One object whose keys are data makes a map of all that stand in its place.
  const members = objects.flatMap((object) => judge.members(object, key));
  if (members.some(([step]) => step === EVERY_VALUE))
    return {
      type,
      additionalProperties: schemaOf(
        members.map(([, value]) => value),
        judge,
        '',
        depth + 1,
      ),
    };
  const properties = [...groupBy(members, ([step]) => String(step))].map(([name, found]) => [
    name,
    schemaOf(
      found.map(([, value]) => value),
      judge,
      name,
      depth + 1,
    ),
  ]);
  return properties.length > 0 ? { type, properties: Object.fromEntries(properties) } : { type };
}
