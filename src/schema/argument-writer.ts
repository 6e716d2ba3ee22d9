import type { JsonObject } from '../model/json.js';
import type { Binding, Scope } from './binding.js';
import { isTuple, itemsOf, primaryType } from './branch.js';
import { expectedOf, formsOf, listValues } from './constraints.js';
import type { SchemaSentence } from './description.js';
import { DETAIL, type Detail, meaningsOf, proseOf } from './detail.js';
import { outlineOf } from './outline.js';
import { portablePattern } from './pattern.js';
import { clip } from './prose.js';
import { type Bound, enumBinds, type Shape, type ValueType } from './shape.js';
import { sketchFields } from './sketch.js';

const NUMBER_BOUNDS: readonly Bound[] = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'];
const BOUNDS_OF: Readonly<Record<ValueType, readonly Bound[]>> = {
  string: ['minLength', 'maxLength'],
  integer: NUMBER_BOUNDS,
  number: NUMBER_BOUNDS,
  array: ['minItems', 'maxItems'],
  object: [],
  boolean: [],
};
/** Formats that tell a model how to write a string. Hosts refuse some others. */
const FORMATS = new Set(['date-time', 'date', 'time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uuid']);
const MAX_NESTING = 5;
export const SEE_MORE = 'see describe_tool.';

/** Writes the portable schema of one argument, gathering what the schema cannot say into sentences. */
export class ArgumentWriter {
  readonly sentences: SchemaSentence[] = [];

  constructor(
    private readonly binding: Binding,
    private readonly detail: Detail,
    private readonly writeScope: (scope: Scope, detail: Detail) => JsonObject,
  ) {}

  write(outline: Shape, types: readonly ValueType[] | undefined, depth: number): JsonObject {
    const { form, inner, name } = this.binding;
    if (!types || depth > MAX_NESTING) {
      if (form === 'json') this.#say('type', 'Any value, as JSON text.');
      else if (depth > 0) this.#say('type', 'Each item is any value, as JSON text.');
      return { type: 'string' };
    }
    const isInner = inner?.listDepth === depth;
    const type = isInner ? 'object' : primaryType(outline, depth > 0 ? this.#plainItemTypes(types) : types);
    const isHint = outline.facts.format === 'int-or-string';
    if ((types.length > 1 || outline.facts.nullable) && !(isHint && this.detail.isBare))
      this.#mentionOtherForms(outline, types, type, depth);
    const meanings = meaningsOf(outline, this.detail);
    if (meanings) this.#say('meaning', meanings);
    if (!type) return { type: 'null' };
    if (isInner) {
      const isOpen = form === 'value' && outline.parts.extra && inner.scope.dissolved[0]?.open;
      if (isOpen && !this.detail.isBare) this.#say('type', `${depth > 0 ? 'An item' : 'It'} may have further fields.`);
      return this.writeScope(inner.scope, this.detail);
    }
    const isId = type === 'integer' && outline.is64Bit && /ids?$/i.test(name);
    if (isId) return { type: 'string', ...(outline.facts.enum && { enum: outline.facts.enum.map(String) }) };
    const schema: JsonObject = { type };
    if (type === 'array' && isTuple(outline)) schema.items = this.#writeTuple(outline);
    else if (type === 'array') {
      const items = outlineOf(itemsOf(outline));
      schema.items = this.write(items, items.facts.types, depth + 1);
    }
    const values = type === 'object' && outline.parts.extra ? outlineOf(outline.parts.extra) : undefined;
    const valueTypes = values?.facts.types;
    if (
      values &&
      valueTypes?.length === 1 &&
      !values.has('object') &&
      !values.has('array') &&
      outline.parts.fields.size === 0
    ) {
      schema.additionalProperties = { type: valueTypes[0] ?? 'string' };
    }
    if (outline.has(type)) this.#addConstraints(schema, outline, type);
    return schema;
  }

  /** Of the forms that a list's item takes, a model is shown the plain one: a text before a list of token numbers. */
  #plainItemTypes(types: readonly ValueType[]): readonly ValueType[] {
    const isScalarFirst = types[0] !== 'object' && types[0] !== 'array';
    const prefersText = types.includes('string') && !this.binding.inner && this.binding.form !== 'folded';
    return types.filter((type) => !(type === 'object' && isScalarFirst) && !(type === 'array' && prefersText));
  }

  #say(about: SchemaSentence['about'], text: string): void {
    this.sentences.push({ about, text });
  }

  /** The portable profile has one schema for all items, so the positions are told in words. */
  #writeTuple({ parts }: Shape): JsonObject {
    const positions = [...(parts.positions?.values() ?? [])].map(outlineOf);
    const room = (this.detail.sketch * 2) / positions.length;
    const told = positions.map((position, index) => {
      const what =
        position.parts.fields.size > 0
          ? `{${sketchFields(position, room, this.detail.isBare)}}`
          : position.isBytes
            ? 'base64'
            : expectedOf(position);
      const about = proseOf(position, DETAIL.phrase);
      return `[${index}] ${what}${about && ` (${about.replace(/\.$/, '')})`}`;
    });
    const [type, ...others] = new Set(
      [...positions, ...(parts.items ? [outlineOf(parts.items)] : [])].map((item) => primaryType(item)),
    );
    const isUniform = type !== undefined && type !== 'array' && others.length === 0;
    this.#say(
      'meaning',
      `Items in order${isUniform ? '' : ', as JSON text where they are not strings'}: ${told.join('; ')}.`,
    );
    return { type: isUniform ? type : 'string' };
  }

  #mentionOtherForms(outline: Shape, types: readonly ValueType[], type: ValueType | undefined, depth: number): void {
    const isMixedText =
      type === 'string' && types.length > 1 && types.every((each) => each !== 'object' && each !== 'array');
    const others = isMixedText
      ? types
      : types.filter((each) => each !== type && !(each === 'integer' && type === 'number'));
    const forms = [...formsOf(outline, others), ...(type && outline.facts.nullable && depth === 0 ? ['null'] : [])];
    if (forms.length === 0) return;
    const lead =
      depth > 0 ? (isMixedText ? 'Each item is' : 'An item may also be') : isMixedText ? 'Takes' : 'Also takes';
    const about = forms.length === 1 && forms[0] === 'null' ? 'null' : 'type';
    this.#say(about, `${lead} ${clip(forms.join(' or '), this.detail.constraint)}.`);
  }

  #addConstraints(schema: JsonObject, outline: Shape, type: ValueType): void {
    const { facts } = outline;
    const isMixedText =
      type === 'string' && facts.types?.some((each) => each === 'integer' || each === 'number' || each === 'boolean');
    if (isMixedText) return;
    if (enumBinds(facts.enum, type)) {
      const values =
        facts.types?.length === 1 ? Array.from(facts.enum) : facts.enum.filter((value) => enumBinds([value], type));
      if (JSON.stringify(values).length <= this.detail.constraint) schema.enum = values;
      else this.#say('type', `One of ${listValues(values, 5)}; ${SEE_MORE}`);
      return;
    }
    for (const bound of BOUNDS_OF[type]) {
      const limit = facts[bound];
      const saysNothing =
        limit === undefined ||
        Math.abs(limit) >= (bound === 'maxLength' && this.detail !== DETAIL.full ? 1000 : 2 ** 31 - 1) ||
        (limit === 0 && /^min[LI]/.test(bound)) ||
        (bound === 'minLength' && facts.note !== undefined);
      if (!saysNothing) schema[bound] = limit;
    }
    if (type === 'array' && facts.uniqueItems) schema.uniqueItems = true;
    if ((type === 'integer' || type === 'number') && facts.multipleOf) schema.multipleOf = facts.multipleOf;
    if (type !== 'string') return;
    if (outline.isBytes) this.#say('type', 'Base64, or text:PLAIN TEXT.');
    if (facts.format && FORMATS.has(facts.format)) schema.format = facts.format;
    const pattern =
      facts.pattern && facts.pattern.length <= this.detail.constraint / 5 && portablePattern(facts.pattern);
    if (pattern) schema.pattern = pattern;
  }
}
