import {
  type DefinitionNode,
  type ExecutableDefinitionNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLNamedType,
  type GraphQLSchema,
  getNamedType,
  isInputType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
  stripIgnoredCharacters,
  TokenKind,
  typeFromAST,
  validate,
  valueFromAST,
  visit,
} from 'graphql';
import type { ReplyOptions } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import { getOwn, type JsonObject } from '../../model/json.js';
import type { Bounded, JsonSchema, Request, Traits } from '../../model/operation.js';
import { readableWordsOf } from '../../model/verbs.js';
import {
  type Found,
  type GraphQlOperation,
  keepingRedacted,
  type OperationKind,
  type QueryBody,
  traitsOf,
} from './operation.js';
import { Probes } from './probes.js';
import type { InputSchemas, InputValue } from './schema/input-schemas.js';
import { faultIn, placeOf } from './schema/read-sources.js';
import { fieldOf } from './select/connection.js';
import { valueSchema } from './select/output-schema.js';
import { BodyVariables } from './variables.js';

type Fragments = ReadonlyMap<string, FragmentDefinitionNode>;

/** The `#` lines directly above a definition. */
function commentAbove({ loc }: DefinitionNode): string {
  const lines: string[] = [];
  for (
    let below = loc?.startToken;
    below?.prev?.kind === TokenKind.COMMENT && below.prev.line === below.line - 1;
    below = below.prev
  )
    lines.unshift(below.prev.value.trim());
  // Bundlers read `#import` lines.
  return lines.filter((line) => !/^import\s+["']/.test(line)).join(' ');
}

/** A definition's own text. A description before it is left out, since most servers cannot read one there. */
function textOf({ loc, description }: ExecutableDefinitionNode): string {
  return loc?.source.body.slice(description?.loc?.end ?? loc.start, loc.end).trim() ?? '';
}

/** The operation, and each fragment that it uses. */
function withFragments(node: OperationDefinitionNode, fragments: Fragments): ExecutableDefinitionNode[] {
  const used = new Set<ExecutableDefinitionNode>([node]);
  for (const each of used)
    visit(each, {
      FragmentSpread({ name }) {
        const fragment = fragments.get(name.value);
        if (fragment) used.add(fragment);
      },
    });
  return [...used];
}

/** The text of an operation and of the fragments that it uses, unchecked. */
export function documentOf(node: OperationDefinitionNode, definitions: readonly DefinitionNode[]): string {
  const fragments = byName(definitions.filter((each) => each.kind === Kind.FRAGMENT_DEFINITION));
  return withFragments(node, fragments).map(textOf).join('\n');
}

/** An operation that a file defines. It is sent as it is written. */
class NamedOperation implements GraphQlOperation {
  readonly nameWords: string;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly traits: Traits;
  readonly rootKeys: readonly string[];
  readonly bounded: Bounded | undefined;
  readonly #text: string;
  readonly #variables: BodyVariables;
  readonly #probes: Probes;
  readonly #root: GraphQLNamedType;
  /** The key of its root field, if it has only one. The result is then that field's value. */
  readonly #loneKey: string | undefined;

  constructor(
    readonly id: string,
    private readonly kind: OperationKind,
    private readonly node: OperationDefinitionNode,
    private readonly shared: { schema: GraphQLSchema; fragments: Fragments; inputs: InputSchemas },
  ) {
    const { schema, fragments } = shared;
    const root = schema.getRootType(node.operation);
    const place = placeOf(node) ?? id;
    if (!root) throw new SetupError(`${id} is a ${kind}, and the schema has none`, { place, remedy: 'Remove it.' });
    const definitions = withFragments(node, fragments);
    const [fault] = validate(schema, { kind: Kind.DOCUMENT, definitions });
    if (fault) throw faultIn(fault, place, `Correct the operation ${id}.`);
    const fields = this.#fieldsIn(node.selectionSet, root).map(([field]) => field);
    const keys = new Set(fields.map(({ alias, name }) => (alias ?? name).value));
    const names = fields.map(({ name }) => name.value);
    const [lone] = keys.size === 1 ? names : [];
    this.nameWords = readableWordsOf(id).join(' ');
    this.description =
      node.description?.value || commentAbove(node) || (lone && fieldOf(root, lone)?.description) || undefined;
    this.tags = [kind];
    this.traits = traitsOf(kind, [id, ...names]);
    this.#text = definitions.map(textOf).join('\n');
    this.#variables = new BodyVariables(this.#declaredVariables(), kind);
    this.#probes = new Probes(kind);
    for (const each of this.#variables.values) this.#probes.addArgument(each);
    for (const each of definitions) this.#probes.addVariablesOf(each);
    const probes = this.#probes.fields;
    const check: Bounded['check'] = ({ body }, boundaries) => this.#probes.check(body, boundaries);
    this.bounded = probes.length > 0 ? { fields: [], probes, check } : undefined;
    this.#root = root;
    this.rootKeys = [...keys];
    this.#loneKey = lone && this.rootKeys[0];
  }

  otherNameWords(): readonly string[] {
    return [`${this.nameWords} ${this.kind}`];
  }

  input(): JsonSchema {
    return this.#variables.inputSchema(this.shared.inputs);
  }

  output(): JsonSchema | undefined {
    const properties = this.#propertiesOf([this.node.selectionSet], this.#root);
    return this.#loneKey ? getOwn(properties, this.#loneKey) : { type: 'object', properties };
  }

  /** `redact` names a field as the schema does, and an alias must not get it past that. */
  renamedInReply(): { name: string; key: string }[] {
    const renamed: { name: string; key: string }[] = [];
    for (const each of withFragments(this.node, this.shared.fragments))
      visit(each, { Field: ({ alias, name }) => void (alias && renamed.push({ name: name.value, key: alias.value })) });
    return renamed;
  }

  wireFormat(): Record<string, string> {
    return { document: stripIgnoredCharacters(this.#text) };
  }

  queryFor({ body }: Request, options: ReplyOptions): QueryBody {
    this.#probes.check(body, options.boundaries);
    return { query: this.#text, operationName: this.id, variables: this.#variables.of(body) };
  }

  findIn(data: JsonObject, _request: Request, options: ReplyOptions): Found {
    const key = this.#loneKey;
    return { value: key ? keepingRedacted(getOwn(data, key) ?? null, [key], options) : data };
  }

  #declaredVariables(): InputValue[] {
    return (this.node.variableDefinitions ?? []).flatMap(({ variable, type: written, defaultValue, description }) => {
      const type = typeFromAST(this.shared.schema, written);
      if (!isInputType(type)) return [];
      return {
        name: variable.name.value,
        type,
        defaultValue: valueFromAST(defaultValue, type),
        description: description?.value,
      };
    });
  }

  /** The fields of a selection and of its fragments, each with the type that has it. */
  #fieldsIn({ selections }: SelectionSetNode, type: GraphQLNamedType): [FieldNode, GraphQLNamedType][] {
    const { schema, fragments } = this.shared;
    return selections.flatMap((each): [FieldNode, GraphQLNamedType][] => {
      if (each.kind === Kind.FIELD) return [[each, type]];
      const fragment = each.kind === Kind.INLINE_FRAGMENT ? each : fragments.get(each.name.value);
      const on = fragment?.typeCondition && schema.getType(fragment.typeCondition.name.value);
      return fragment ? this.#fieldsIn(fragment.selectionSet, on ?? type) : [];
    });
  }

  #propertiesOf(sets: readonly SelectionSetNode[], type: GraphQLNamedType): Record<string, JsonSchema> {
    const all = sets.flatMap((set) => this.#fieldsIn(set, type));
    const keyOf = ({ alias, name }: FieldNode): string => (alias ?? name).value;
    const entries = [...new Map(all.map((each) => [keyOf(each[0]), each]))].map(([key, [{ name }, owner]]) => {
      const field = fieldOf(owner, name.value);
      if (!field) return [key, name.value === '__typename' ? { type: 'string' } : {}];
      const inner = all.flatMap(([node]) => (keyOf(node) === key && node.selectionSet) || []);
      const object = { type: 'object', properties: this.#propertiesOf(inner, getNamedType(field.type)) };
      return [key, { ...valueSchema(field.type, object), description: field.description }];
    });
    return Object.fromEntries(entries);
  }
}

/** By name. Throws for a name that stands for two different texts. */
function byName<Node extends ExecutableDefinitionNode>(nodes: readonly Node[]): Map<string, Node> {
  const named = new Map<string, Node>();
  for (const node of nodes) {
    const name = node.name?.value;
    const other = name === undefined ? undefined : named.get(name);
    if (other && stripIgnoredCharacters(textOf(other)) !== stripIgnoredCharacters(textOf(node)))
      throw new SetupError(`${name} is also defined at ${placeOf(other)}`, {
        place: placeOf(node),
        remedy: 'Rename one of them.',
      });
    if (name !== undefined) named.set(name, node);
  }
  return named;
}

/** The named queries and mutations among some definitions. One that does not fit the schema stops the load. */
export function namedOperations(
  schema: GraphQLSchema,
  definitions: readonly DefinitionNode[],
  inputs: InputSchemas,
  warnings: string[],
): GraphQlOperation[] {
  const fragments = byName(definitions.filter((each) => each.kind === Kind.FRAGMENT_DEFINITION));
  const nodes = definitions.filter((each) => each.kind === Kind.OPERATION_DEFINITION);
  for (const node of nodes.filter(({ name }) => !name))
    warnings.push(`${placeOf(node)}: an operation without a name gives no tool. Write it like \`query Name { … }\`.`);
  return [...byName(nodes)].flatMap(([name, node]) => {
    const kind: string = node.operation;
    if (kind === 'query' || kind === 'mutation')
      return new NamedOperation(name, kind, node, { schema, fragments, inputs });
    warnings.push(`${placeOf(node)}: ${name} is a subscription, which gives no tool.`);
    return [];
  });
}
