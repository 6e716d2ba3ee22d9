import { groupBy } from '../../../model/group-by.js';
import { isObject, type JsonObject, tryParseWire } from '../../../model/json.js';
import { JSON_RPC } from '../json-rpc/envelope.js';
import type { SampleCall, SampleContent } from './calls.js';
import { withoutPrivate } from './private-values.js';
import { headerOf, type Part } from './sample.js';
import { isDataKey, mapNamedBy, type SampleKind, schemaOf, schemaOfTexts } from './schemas.js';
import type { Supplies } from './supplies.js';

const BINARY = { type: 'string', format: 'binary' };
const TEXT_MAP = { type: 'object', additionalProperties: { type: 'string' } };
const IN_BRACKETS = { style: 'deepObject', explode: true };

type Calls = readonly [SampleCall, ...SampleCall[]];

/** A field of a query or a form, with what each call that has it gives for it. */
interface Field {
  name: string;
  given: Part[][];
  /** It stands for names such as `filter[alice]`, whose keys are left to the caller. */
  isMap: boolean;
}

const asParts = (pairs: Iterable<[string, string]>): Part[] =>
  [...pairs].map(([name, value]) => ({ name, value, isFile: false }));

/** Writes one operation from all the calls for it. */
class OperationWriter {
  readonly #kind: SampleKind;

  constructor(
    private readonly calls: Calls,
    private readonly supplies: Supplies,
  ) {
    const origins = calls.map(({ sample }) => sample.origin);
    this.#kind = origins.find((origin) => origin !== 'typed') ?? 'typed';
  }

  #fields(calls: readonly (readonly Part[])[]): Field[] {
    const isDescribed = (name: string): boolean => this.calls.some(({ sample }) => sample.about?.get(name));
    const nameOf = ({ name }: Part): string => (isDescribed(name) ? name : (mapNamedBy(name) ?? name));
    const groups = calls.flatMap((parts) => [...groupBy(parts, nameOf).values()]);
    return [...groupBy(groups, ([first]) => nameOf(first))]
      .filter(([name]) => name !== '' && !isDataKey(name))
      .map(([name, given]) => ({ name, given, isMap: given.flat().some((part) => part.name !== name) }));
  }

  #prose(key: string, texts: readonly (string | undefined)[]): JsonObject {
    const text = withoutPrivate(texts.find(Boolean) ?? '', this.supplies.secrets);
    return text ? { [key]: text } : {};
  }

  #about(name: string): JsonObject {
    return this.#prose(
      'description',
      this.calls.map(({ sample }) => sample.about?.get(name)),
    );
  }

  #fieldSchema({ name, given, isMap }: Field): JsonObject {
    if (isMap) return TEXT_MAP;
    const all = given.flat();
    const repeats = name.endsWith('[]') || given.some(({ length }) => length > 1);
    if (all.some(({ isFile }) => isFile)) return repeats ? { type: 'array', items: BINARY } : BINARY;
    const texts = given.map((parts) => parts.map(({ value }) => value));
    if (!all.some(({ type }) => type?.includes('json'))) return schemaOfTexts(texts, name, this.#kind);
    return schemaOf(
      all.map(({ value }) => tryParseWire(value) ?? {}),
      name,
      this.#kind,
    );
  }

  #form(calls: readonly (readonly Part[])[]): JsonObject {
    const { action } = this.calls[0];
    const fields = this.#fields(calls);
    const properties = fields.map((field) => [field.name, { ...this.#fieldSchema(field), ...this.#about(field.name) }]);
    const schema = { type: 'object', properties: Object.fromEntries(properties) };
    // A file's type follows from its content, so one sample does not fix it.
    const encoding = fields.flatMap(({ name, given, isMap }): [string, JsonObject][] => {
      if (isMap) return [[name, IN_BRACKETS]];
      const contentType = given.flat().find(({ type, isFile }) => type && !isFile)?.type;
      return contentType ? [[name, { contentType }]] : [];
    });
    if (action?.in === 'body') schema.properties[action.field] = { type: 'string', enum: [action.name] };
    return {
      schema: { ...schema, ...(action?.in === 'body' && { required: [action.field] }) },
      ...(encoding.length > 0 && { encoding: Object.fromEntries(encoding) }),
    };
  }

  #media(contents: readonly [SampleContent, ...SampleContent[]]): JsonObject {
    const [{ kind }] = contents;
    if (kind === 'fields') return this.#form(contents.map((each) => (each.kind === 'fields' ? each.parts : [])));
    if (kind !== 'json') return { schema: kind === 'text' ? { type: 'string' } : BINARY };
    const values = contents.map((each) => (each.kind === 'json' ? each.value : null));
    return { schema: schemaOf(values, '', this.#kind) };
  }

  #parameters(place: 'query' | 'header', pairsOf: (call: SampleCall) => Iterable<[string, string]>): JsonObject[] {
    const { action } = this.calls[0];
    return this.#fields(this.calls.map((call) => asParts(pairsOf(call))))
      .filter(({ name }) => !this.supplies.has(place, name) && !(action?.in === place && action.field === name))
      .map((field) => ({
        name: field.name,
        in: place,
        ...this.#about(field.name),
        ...(field.isMap && IN_BRACKETS),
        schema: place === 'header' ? { type: 'string' } : this.#fieldSchema(field),
      }));
  }

  /** The reply's media type is what calls send as `Accept`, by which some services pick a version. */
  #responses(): JsonObject {
    const replies = this.calls.flatMap((call) => call.replies);
    const accepted = this.calls
      .map(({ sample }) => headerOf(sample, 'accept')?.split(',')[0]?.trim() ?? '')
      .find(
        (type) => /^[\w.+-]+\/[\w.+-]+(?:;[\w =.;-]*)?$/.test(type) && !/^(?:application\/json|text\/html)$/.test(type),
      );
    if (replies.length === 0 && !accepted) return { default: { description: 'The reply.' } };
    const media: JsonObject = replies.length > 0 ? { schema: schemaOf(replies, '', 'reply') } : {};
    return { 200: { description: 'The reply.', content: { [accepted ?? 'application/json']: media } } };
  }

  #rpc(): JsonObject {
    const [{ action, rpc }] = this.calls;
    if (!action || !rpc) return {};
    const beside = [...new Set(this.calls.flatMap((call) => call.rpc?.beside ?? []))];
    const names = this.calls.flatMap(({ content }) =>
      content?.kind === 'json' && isObject(content.value) ? Object.keys(content.value) : [],
    );
    const positional = [...new Set(names)]
      .filter((name) => !beside.includes(name))
      .sort((a, b) => Number(b === 'secret') - Number(a === 'secret'));
    return {
      [JSON_RPC]: {
        method: action.name,
        ...(rpc.isOld && { version: '1.0' }),
        ...(this.calls.every((call) => call.rpc?.isPositional) && { positional }),
        ...(beside.length > 0 && { beside }),
      },
    };
  }

  write(variables: readonly string[]): JsonObject {
    const samples = this.calls.map(({ sample }) => sample);
    const [{ action }] = this.calls;
    const tags = [...new Set(samples.flatMap(({ tags = [] }) => tags))];
    const parameters = [
      ...variables.map((name) => ({
        name,
        in: 'path',
        required: true,
        ...this.#about(name),
        schema: { type: 'string' },
      })),
      ...this.#parameters('query', ({ sample }) => sample.query),
      ...this.#parameters('header', ({ sample }) => sample.headers.map(([name, value]) => [name.toLowerCase(), value])),
    ];
    const contents = groupBy(
      this.calls.flatMap(({ content }) => content ?? []),
      ({ type }) => type,
    );
    const content = Object.fromEntries([...contents].map(([type, same]) => [type, this.#media(same)]));
    return {
      ...(action && { operationId: action.name }),
      summary: '',
      ...this.#prose(
        'summary',
        samples.map(({ summary }) => summary),
      ),
      ...this.#prose(
        'description',
        samples.map(({ description }) => description),
      ),
      ...(tags.length > 0 && { tags: tags.map((tag) => withoutPrivate(tag, this.supplies.secrets)) }),
      ...this.#rpc(),
      ...(parameters.length > 0 && { parameters }),
      ...(contents.size > 0 && { requestBody: { content } }),
      responses: this.#responses(),
    };
  }
}

export function operationOf(calls: Calls, variables: readonly string[], supplies: Supplies): JsonObject {
  return new OperationWriter(calls, supplies).write(variables);
}
