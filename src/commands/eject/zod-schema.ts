import { jsonSchemaToZod } from 'json-schema-to-zod';
import { getOwn, type Json, type JsonObject } from '../../model/json.js';
import type { Binding, Scope } from '../../schema/binding.js';
import { itemsOf } from '../../schema/branch.js';
import { descriptionWithout } from '../../schema/description.js';
import { outlineOf } from '../../schema/outline.js';
import { enumBinds, type Shape, type ValueType } from '../../schema/shape.js';
import type { Code } from './code.js';
import { call, callAround, chain, list, literal, object, prose, quote } from './syntax.js';
import { sectionOf } from './written-files.js';

/** The calls of a Zod chain, and the JSON Schema keywords that ride along in `.meta()`. */
interface Schema {
  head: 'z' | 'int64()';
  links: Code[];
  meta: JsonObject;
}

const CHECKED = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'minLength', 'maxLength'];
/** Zod's own checks of formats are stricter than services are. */
const DESCRIBED = ['format', 'uniqueItems'];
const MAX_NESTING = 5;

const zod = (...links: Code[]): Schema => ({ head: 'z', links, meta: {} });

function picked(schema: JsonObject, keywords: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}

function toCode({ head, links, meta }: Schema, ...last: Code[]): Code {
  const described = Object.keys(meta).length > 0 ? [callAround('.meta', literal(meta))] : [];
  return chain(head, [...links, ...described, ...last]);
}

/** The types that an argument takes at one depth of its lists. */
export function typesOf({ form }: Binding, outline: Shape, depth: number): readonly ValueType[] | undefined {
  const { types } = outline.facts;
  if (depth > 0) return types;
  if (form === 'alternative') return types?.filter((type) => type !== 'object');
  return form === 'folded' && outline.parts.fields.size > 0
    ? [...new Set(['object' as const, ...(types ?? [])])]
    : types;
}

/** Writes the Zod schema of a tool's arguments. `defaultOf` gives the default that Zod applies, if any. */
export class ZodWriter {
  usesInt64 = false;

  constructor(
    private readonly defaultOf: (binding: Binding) => Code | undefined,
    /** Arguments whose default comes from the environment, and is not shown. */
    private readonly referring: ReadonlyMap<Binding, unknown>,
  ) {}

  arguments(scope: Scope, published: JsonObject): Code {
    return toCode(this.#object(scope, published, false));
  }

  #object(scope: Scope, published: JsonObject, isOpen: boolean): Schema {
    const fields = scope.bindings.map(
      (binding) => [binding.name, this.#argument(binding, sectionOf(published, 'properties', binding.name))] as const,
    );
    return zod(callAround(isOpen ? '.looseObject' : '.strictObject', object(fields, fields.length > 0)));
  }

  #argument(binding: Binding, published: JsonObject): Code {
    const schema = this.#value(binding, outlineOf(binding.shape), published, 0);
    const applied = this.defaultOf(binding);
    if (applied !== undefined) schema.links.push(call('.default', applied));
    else if (!binding.required) schema.links.push('.optional()');
    const isShownOnly = applied === undefined && !this.referring.has(binding);
    Object.assign(schema.meta, picked(published, isShownOnly ? ['default', 'examples'] : ['examples']));
    // Zod has the types, and publishing the ejected tool describes them again.
    const description = descriptionWithout(published, 'null', 'type');
    return toCode(schema, ...(description ? [call('.describe', prose(description))] : []));
  }

  #value(binding: Binding, outline: Shape, published: JsonObject, depth: number): Schema {
    const types = typesOf(binding, outline, depth);
    if (!types || depth > MAX_NESTING) return zod(depth === 0 && binding.form === 'value' ? '.string()' : '.unknown()');
    if (types.length === 0) return zod('.null()');
    const { nullable } = outline.facts;
    const [only, ...others] = types
      .toSorted((a, b) => Number(b === published.type) - Number(a === published.type))
      .map((type) => this.#ofType(type, binding, outline, type === published.type ? published : {}, depth));
    const variants = [only ?? zod('.never()'), ...others];
    const schema =
      only && others.length === 0 ? only : zod(callAround('.union', list(variants.map((each) => toCode(each)))));
    if (!nullable) return schema;
    // Keywords after `.nullable()` would sit beside the union that it makes, and not on the type.
    const meta = Object.keys(schema.meta).length > 0 ? [callAround('.meta', literal(schema.meta))] : [];
    return { head: schema.head, links: [...schema.links, ...meta, '.nullable()'], meta: {} };
  }

  #ofType(type: ValueType, binding: Binding, outline: Shape, published: JsonObject, depth: number): Schema {
    const { inner } = binding;
    if (type === 'object' && inner?.listDepth === depth)
      return this.#object(inner.scope, published, inner.scope.dissolved[0]?.open ?? false);
    if (type === 'object') {
      const { type: values } = sectionOf(published, 'additionalProperties');
      return zod(`.record(z.string(), z.${values === 'string' || values === 'boolean' ? values : 'unknown'}())`);
    }
    if (type === 'array') {
      const items = this.#value(binding, outlineOf(itemsOf(outline)), sectionOf(published, 'items'), depth + 1);
      const bounds = (['min', 'max'] as const).flatMap((end) => {
        const count = published[`${end}Items`];
        return typeof count === 'number' ? `.${end}(${count})` : [];
      });
      return { ...zod(call('.array', toCode(items)), ...bounds), meta: picked(published, DESCRIBED) };
    }
    return this.#scalar(type, outline, published);
  }

  #scalar(type: ValueType, outline: Shape, published: JsonObject): Schema {
    const { enum: listed } = outline.facts;
    if (enumBinds(listed, type)) {
      const values: Json[] = listed.filter((value) => enumBinds([value], type));
      const isText = type === 'string' && values.length > 1;
      const [first = null] = values;
      return zod(
        values.length === 1
          ? call('.literal', literal(first))
          : callAround(isText ? '.enum' : '.literal', literal(values)),
      );
    }
    if (type === 'integer' && outline.is64Bit) {
      this.usesInt64 = true;
      return { head: 'int64()', links: [], meta: picked(published, CHECKED) };
    }
    const source = jsonSchemaToZod({ type, ...picked(published, CHECKED) }, { module: 'none' });
    const schema = { ...zod(...source.slice(1).split(/(?<=\))(?=\.)/)), meta: picked(published, DESCRIBED) };
    if (type === 'string' && outline.isBytes) schema.meta.format = 'byte';
    // json-schema-to-zod would compile a pattern without the `u` flag, which changes what some mean.
    const pattern = getOwn(published, 'pattern');
    if (typeof pattern === 'string') schema.links.push(call('.regex', call('new RegExp', quote(pattern), '"u"')));
    return schema;
  }
}

/** Whether flattening would take one of the tool's arguments apart. */
export const hasObjectArgument = ({ bindings }: Scope): boolean => bindings.some(({ inner }) => inner?.listDepth === 0);
