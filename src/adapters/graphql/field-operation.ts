import { type GraphQLSchema, getNamedType, getNullableType } from 'graphql';
import type { ReplyOptions } from '../../model/advice.js';
import { getOwn, isObject, type Json, type JsonObject, type WireObject } from '../../model/json.js';
import type {
  Boundaries,
  Bounded,
  JsonSchema,
  OwnPaging,
  RenamedField,
  Request,
  Traits,
} from '../../model/operation.js';
import { readableWordsOf } from '../../model/verbs.js';
import {
  type Found,
  type GraphQlOperation,
  keepingRedacted,
  type OperationKind,
  type QueryBody,
  traitsOf,
} from './operation.js';
import { ConnectionPages } from './pages.js';
import { Probes } from './probes.js';
import { describe, type InputSchemas, type InputValue } from './schema/input-schemas.js';
import { compositeOf, connectionOf, fieldsOf, isList, type OutputField } from './select/connection.js';
import { DefaultSelections } from './select/default-selection.js';
import { listSchema, selectionSchema, valueSchema } from './select/output-schema.js';
import { FIELDS, ResultFields } from './select/result-fields.js';
import { INNER_ITEMS, writeSelection } from './select/write-selection.js';
import { BodyVariables } from './variables.js';

/** What the operations of one schema share. */
interface SchemaParts {
  inputs: InputSchemas;
  defaults: DefaultSelections;
  /** The names of the operations that files define. */
  namedInFiles: ReadonlySet<string>;
}

/** Stands for the boundaries where there are none, as in a login. */
const UNBOUNDED = {};

/** A root field, or a list one level below a query's object. */
export class FieldOperation implements GraphQlOperation {
  readonly id: string;
  readonly alias: string | undefined;
  readonly nameWords: string;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly deprecated: boolean;
  readonly traits: Traits;
  readonly paging: OwnPaging | undefined;
  readonly bounded: Bounded | undefined;
  /** The operations one level below it. */
  readonly parts: FieldOperation[] = [];
  readonly #pages: ConnectionPages | undefined;
  readonly #probes: Probes;
  readonly #resultFields = new WeakMap<object, ResultFields>();
  #variables: BodyVariables | undefined;

  constructor(
    private readonly kind: OperationKind,
    readonly field: OutputField,
    private readonly shared: SchemaParts,
    readonly partOf?: FieldOperation,
  ) {
    const path = partOf ? `${partOf.field.name}.${field.name}` : field.name;
    const connection = connectionOf(field);
    this.id = `${kind === 'query' ? 'Query' : 'Mutation'}.${path}`;
    this.alias = shared.namedInFiles.has(path) ? undefined : path;
    this.nameWords = path.split('.').flatMap(readableWordsOf).join(' ');
    this.description = describe(field);
    this.tags = [kind];
    this.deprecated = field.deprecationReason != null || partOf?.deprecated === true;
    this.traits = traitsOf(kind, [field.name]);
    this.#pages = connection && new ConnectionPages(connection, field, (name) => this.#nameInBody(name), kind);
    this.paging = this.#pages?.paging;
    this.#probes = new Probes(kind);
    const result = {
      type: connection?.node ?? getNamedType(field.type),
      isMany: Boolean(connection) || isList(field.type),
    };
    for (const each of partOf?.field.args ?? []) this.#probes.addArgument(each);
    for (const each of field.args) this.#probes.addArgument(each, this.#nameInBody(each.name), result);
    const probes = this.#probes.fields;
    const fields = compositeOf(field) ? [FIELDS] : [];
    const check = ({ body, query }: Request, boundaries: Boundaries): void => {
      this.#probes.check(body, boundaries);
      this.#fieldsUnder(boundaries)?.selectionFor(query?.fields);
    };
    this.bounded = fields.length + probes.length > 0 ? { fields, probes, check } : undefined;
  }

  get rootKeys(): string[] {
    return [(this.partOf ?? this).field.name];
  }

  /** Where names meet, a query's root field keeps its own. */
  otherNameWords(): readonly string[] {
    const { nameWords, kind, partOf, field } = this;
    if (partOf) return [`list ${nameWords}`];
    const hasTwin = kind === 'mutation' && this.shared.defaults.schema.getQueryType()?.getFields()[field.name];
    return [...(hasTwin ? [] : [nameWords]), `${nameWords} ${kind}`];
  }

  input(_contentType?: string, boundaries?: Boundaries): JsonSchema {
    return this.#arguments.inputSchema(this.shared.inputs, this.#fieldsUnder(boundaries)?.schema);
  }

  output(boundaries?: Boundaries): JsonSchema {
    const selection = this.#fieldsUnder(boundaries)?.declared;
    if (selection && this.#pages) return listSchema(selection);
    return valueSchema(this.field.type, selection && selectionSchema(selection));
  }

  /** Whether SDL puts this directive on the field. */
  extension(name: string): boolean {
    const directives = this.field.astNode?.directives ?? [];
    return (
      directives.some((each) => each.name.value === name.replace(/^@/, '')) || this.partOf?.extension(name) === true
    );
  }

  /** A connection is read as a list, so `redact` may name a field with or without the way through its nodes. */
  renamedInReply(): readonly RenamedField[] {
    return ['nodes', 'edges', 'node'].map((name) => ({ name, key: '' }));
  }

  wireFormat(): Record<string, string> {
    return {};
  }

  queryFor({ body, query }: Request, options: ReplyOptions): QueryBody {
    const { field, partOf } = this;
    this.#probes.check(body, options.boundaries);
    const given = this.#arguments.of(body);
    const variables = this.#pages ? this.#pages.withSize(given, options) : given;
    const declarations: string[] = [];
    const callOf = ({ name, args }: OutputField, nameOf: (argument: string) => string): string => {
      const used = args.filter((each) => Object.hasOwn(variables, nameOf(each.name)));
      declarations.push(...used.map((each) => `$${nameOf(each.name)}: ${each.type}`));
      return name + inBrackets(used.map((each) => `${each.name}: $${nameOf(each.name)}`));
    };
    const selection = this.#fieldsUnder(options.boundaries)?.selectionFor(query?.fields);
    const fields = selection && writeSelection(selection).text;
    const selected = fields && (this.#pages ? this.#pages.selection(fields, variables) : fields);
    const outer = partOf && callOf(partOf.field, (name) => name);
    const inner = callOf(field, (name) => this.#nameInBody(name)) + (selected ? ` ${selected}` : '');
    return {
      query: `${this.kind}${inBrackets(declarations)} { ${outer ? `${outer} { ${inner} }` : inner} }`,
      variables,
    };
  }

  findIn(data: JsonObject, request: Request, options: ReplyOptions): Found {
    const found = this.#resultIn(data, request, options);
    const keys = [this.partOf?.field.name ?? [], this.field.name].flat();
    return { ...found, value: keepingRedacted(found.value, keys, options) };
  }

  #resultIn(data: JsonObject, { body, query }: Request, options: ReplyOptions): Found {
    const { field, partOf } = this;
    const holder: Json | undefined = partOf ? getOwn(data, partOf.field.name) : data;
    if (!isObject(holder))
      return { value: null, remarks: [`The service found no ${partOf?.field.name} for these arguments.`] };
    const value = getOwn(holder, field.name) ?? null;
    const given: WireObject = isObject(body) ? body : {};
    const found: Found = this.#pages ? this.#pages.pageIn(value, given, options) : { value };
    const selection = this.#fieldsUnder(options.boundaries)?.selectionFor(query?.fields);
    const reshape = selection && writeSelection(selection).reshape;
    if (!reshape) return found;
    const cut = new Set<string>();
    const reshaped = reshape(found.value, cut);
    const remarks = [...cut].map(
      (name) => `Inside this result, ${name} stops at ${INNER_ITEMS} items, and the service has more.`,
    );
    return { ...found, value: reshaped, remarks: [...(found.remarks ?? []), ...remarks] };
  }

  /** An argument whose name the root field has too is called after its own field, as in `issues_name`. */
  #nameInBody(argument: string): string {
    const isTaken = this.partOf?.field.args.some(({ name }) => name === argument);
    return isTaken ? `${this.field.name}_${argument}` : argument;
  }

  get #arguments(): BodyVariables {
    const own = (argument: InputValue): InputValue => {
      const isPageSize = this.#pages && argument.name === 'first';
      // A page size is always sent, so a caller need not give one.
      return {
        ...argument,
        name: this.#nameInBody(argument.name),
        ...(isPageSize && { type: getNullableType(argument.type) }),
      };
    };
    this.#variables ??= new BodyVariables([...(this.partOf?.field.args ?? []), ...this.field.args.map(own)], this.kind);
    return this.#variables;
  }

  /** `undefined` for a result that has no fields. */
  #fieldsUnder(boundaries: Boundaries | undefined): ResultFields | undefined {
    if (!this.bounded) return undefined;
    const known = this.#resultFields.get(boundaries ?? UNBOUNDED);
    if (known) return known;
    const connection = this.#pages?.connection;
    const type = connection?.node ?? compositeOf(this.field);
    const excluded = this.parts.filter((part) => boundaries?.excludes(part));
    const from = { connection, isPayload: this.kind === 'mutation', excluded: excluded.map(({ field }) => field.name) };
    const fields = type && new ResultFields({ type, ...from }, this.shared.defaults, boundaries);
    if (fields) this.#resultFields.set(boundaries ?? UNBOUNDED, fields);
    return fields;
  }
}

const inBrackets = (items: readonly string[]): string => (items.length > 0 ? `(${items.join(', ')})` : '');

/** An operation for each root field, and for each list or connection of a query's object. Subscriptions give none. */
export function fieldOperations(
  schema: GraphQLSchema,
  inputs: InputSchemas,
  namedInFiles: ReadonlySet<string>,
): FieldOperation[] {
  const shared = { inputs, defaults: new DefaultSelections(schema), namedInFiles };
  const [queries = [], mutations = []] = [schema.getQueryType(), schema.getMutationType()].map((root) =>
    root ? fieldsOf(root) : [],
  );
  const isMany = (field: OutputField): boolean => isList(field.type) || connectionOf(field) !== undefined;
  const ofQuery = (field: OutputField): FieldOperation[] => {
    const root = new FieldOperation('query', field, shared);
    const type = compositeOf(field);
    const lists = type && !isMany(field) && !shared.defaults.isRoot(type) ? fieldsOf(type).filter(isMany) : [];
    root.parts.push(...lists.map((list) => new FieldOperation('query', list, shared, root)));
    return [root, ...root.parts];
  };
  return [...queries.flatMap(ofQuery), ...mutations.map((field) => new FieldOperation('mutation', field, shared))];
}
