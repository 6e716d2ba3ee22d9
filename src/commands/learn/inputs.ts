import { asText, getOwn, isObject, type Json, type JsonObject } from '../../model/json.js';
import { effectOf, wordsOf } from '../../model/verbs.js';
import { REDACTED } from '../../privacy/redact.js';
import type { Binding } from '../../schema/binding.js';
import { outlineOf } from '../../schema/outline.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { stemOf } from '../../tools/search/words.js';
import { snakeCase } from '../../tools/tool-names.js';
import { namesSecret } from '../survey.js';
import { fieldOf, type Inputs, type Sighting } from './prober.js';
import { listsOf, named, PAGING } from './reply-parts.js';

const PAGE_SIZE = 20;
const RECORDS_OF_A_LIST = 3;
/** Names that say which one, and not of what. */
const GENERIC = /^(?:id|uid|uuid|guid|key|name|slug|number|no|index|code|path|arg_?\d*)$/;
const BY_ID = ['id', 'uid', 'uuid', 'key', 'no', 'number', 'code', 'name', 'slug'];
const BY_NAME = ['name', 'login', 'username', 'slug', 'key', 'id'];
const FILLER_WORDS = /^(?:by|all|page|pages|info|details?|service|facade|api|v\d+)$/;

/** One thing in a reply, whose fields may be another read's ids. */
interface Thing {
  /** The stems of what it is called. */
  nouns: readonly string[];
  /** By name in snake case. */
  fields: ReadonlyMap<string, Json>;
  /** What was asked for to get it, by the same kind of name. An issue's number means nothing without its repository. */
  context: ReadonlyMap<string, Json>;
  /** The id of the operation that gave it, which in HTTP is its route. */
  route: string;
}

const wordOf = ({ name, paths: [path] }: Binding): string =>
  snakeCase(typeof path.at(-1) === 'string' ? String(path.at(-1)) : name);

/** The last noun of a name, as `order` in `getOrderById` and in `/orders`. */
function nounsIn(text: string): string[] {
  const words = wordsOf(text).filter(
    (word) => !FILLER_WORDS.test(word) && !GENERIC.test(word) && effectOf(word) !== 'reads',
  );
  return words.slice(-1).map(stemOf);
}

const nounsOfTool = ({ operation }: ConvertedTool): string[] => nounsIn(operation.route?.path ?? operation.nameWords);

/** What an argument names one of: by its own name, or by the part of the route before it. */
function nounsOfArgument(binding: Binding, tool: ConvertedTool): string[] {
  const own = nounsIn(wordOf(binding));
  const at = tool.operation.id.indexOf(`{${String(binding.paths[0].at(-1))}}`);
  if (at === -1) return own.length > 0 ? own : nounsOfTool(tool);
  return [...own, ...nounsIn(/[^/]*(?=\/$)/.exec(tool.operation.id.slice(0, at))?.[0].replace(/{.*}/, '') ?? '')];
}

function fits(value: Json | undefined, { shape }: Binding): value is string | number {
  if (
    typeof value !== 'number' &&
    (typeof value !== 'string' || value === '' || value === REDACTED || value.length > 200)
  )
    return false;
  return outlineOf(shape).admits('string') || /^-?\d+$/.test(String(value));
}

/** A reply may give as a number what a request takes as text. */
const inTypeOf = ({ shape }: Binding, id: Json): Json =>
  typeof id === 'number' && !outlineOf(shape).admits('integer') ? String(id) : id;

/** A read may take a verb as an argument, as in `action=delete`. */
const isHarmless = (value: Json): boolean => (effectOf(asText(value)) ?? 'reads') === 'reads';

/** A value that needs no earlier reply: a page, a size, a flag, or one that the definition lists. */
function plainValue(binding: Binding): Json | undefined {
  const shape = outlineOf(binding.shape);
  const { default: usual, enum: listed, minimum = 0, maximum = PAGE_SIZE } = shape.facts;
  const word = wordOf(binding);
  if (usual !== undefined && isHarmless(usual)) return usual;
  if (listed) return listed.find(isHarmless);
  if (shape.has('boolean')) return false;
  if (shape.has('object') && shape.parts.required.length === 0) return {};
  if (binding.paths[0][0] === 'path') return undefined;
  if (named(PAGING.page, word)) return Math.max(minimum, 1);
  if (named(PAGING.size, word)) return Math.min(maximum, Math.max(minimum, PAGE_SIZE));
  return named(PAGING.offset, word) && shape.admits('integer') ? minimum : undefined;
}

const requiredOf = (tool: ConvertedTool): Binding[] => tool.flattened.scope.bindings.filter(({ required }) => required);

/**
 * The arguments that say which thing to read. Protocols without required fields, and RPC methods that take one id, need
 * theirs all the same.
 */
export function idArguments(tool: ConvertedTool): Binding[] {
  const required = requiredOf(tool).filter((binding) => plainValue(binding) === undefined);
  const { route, nameWords } = tool.operation;
  const getsOne = !route && wordsOf(nameWords).some((word) => /^(?:get|describe|read|find|lookup|fetch)$/.test(word));
  if (required.length > 0 || !getsOne) return required;
  const isId = (binding: Binding): boolean =>
    /(?:^|_)(?:id|no|key|name|code)$|^arg_?\d+$/.test(wordOf(binding)) && !outlineOf(binding.shape).has('object');
  return tool.flattened.scope.bindings.filter((binding) => binding.default === undefined && isId(binding)).slice(0, 1);
}

/** The segment of a route that stands before an argument, as `orders` in `/orders/{id}`. */
function segmentBefore({ paths: [path] }: Binding, route: string): string | undefined {
  const segments = route.split('/');
  const at = segments.indexOf(`{${String(path.at(-1))}}`);
  return at > 0 ? segments[at - 1] : undefined;
}

/** The `{id}` of `/shops/{id}` is not that of `/shops/{shop_id}/orders/{id}`. */
function namesAnother(binding: Binding, ...routes: string[]): boolean {
  const [one, other] = routes.map((route) => nounsIn(segmentBefore(binding, route) ?? '')[0]);
  return one !== undefined && other !== undefined && one !== other;
}

function valueFrom(thing: Thing, binding: Binding, wanted: readonly string[], tool: ConvertedTool): Json | undefined {
  const { nouns, fields, context, route } = thing;
  const word = wordOf(binding);
  const first = (keys: readonly string[], from: ReadonlyMap<string, Json>): Json | undefined =>
    keys.map((key) => from.get(key)).find((value) => fits(value, binding));
  const isGeneric = GENERIC.test(word);
  if (!isGeneric && context.has(word)) return context.get(word);
  const own = fields.get(word);
  if (!isGeneric && fits(own, binding)) return own;
  if (!isGeneric && isObject(own)) return first(BY_NAME, bySnakeCase(own));
  if (!wanted.some((noun) => nouns.includes(noun)))
    return isGeneric && !namesAnother(binding, route, tool.operation.id) ? context.get(word) : undefined;
  const kind = word.split('_').at(-1) ?? '';
  const usual = GENERIC.test(kind) && !/^(?:name|path|slug)$/.test(kind) ? BY_ID : BY_NAME;
  const qualified = [...fields.keys()].filter(
    (key) => BY_ID.includes(key.split('_').at(-1) ?? '') && nounsIn(key).some((noun) => wanted.includes(noun)),
  );
  return first(
    [kind === 'index' ? 'number' : kind, `${kind === 'id' ? 'id' : 'name'}`, ...qualified, ...usual],
    fields,
  );
}

const bySnakeCase = (object: JsonObject): Map<string, Json> =>
  new Map(Object.entries(object).flatMap(([key, value]) => (namesSecret(key) ? [] : [[snakeCase(key), value]])));

/** The things that earlier replies held. It finds a read's arguments among them. */
export class IdPool {
  readonly #things: Thing[] = [];

  /** What the mapping redacts is no id to pass on. */
  add({ tool, inputs, body }: Sighting): void {
    const shown = tool.redactor.apply(body);
    const context = new Map(
      idArguments(tool).flatMap((binding) => {
        const value = inputs.get(fieldOf(binding));
        return value === undefined ? [] : [[wordOf(binding), value] as const];
      }),
    );
    const own = nounsOfTool(tool);
    const lists = listsOf(shown);
    const inner = isObject(shown) ? Object.values(shown).filter((value) => isObject(value)) : [];
    const found = [
      ...lists.flatMap(({ path, items }) =>
        items.slice(0, RECORDS_OF_A_LIST).map((item) => ({ item, nouns: [...own, ...nounsIn(path.at(-1) ?? '')] })),
      ),
      ...(lists.length > 0 ? [] : [shown, ...inner.slice(0, RECORDS_OF_A_LIST)].map((item) => ({ item, nouns: own }))),
    ];
    for (const { item, nouns } of found)
      this.#things.push({
        nouns,
        context,
        route: tool.operation.id,
        fields: isObject(item) ? bySnakeCase(item) : new Map([['id', item]]),
      });
  }

  /** `undefined` while an id is missing. With `usesExamples`, an example stands in for one. */
  inputsFor(tool: ConvertedTool, usesExamples = false): Inputs | undefined {
    const inputs = plainInputs(tool);
    for (const binding of this.#fill(tool, idArguments(tool), inputs)) {
      const example = exampleOf(binding, tool);
      if (!usesExamples || (example === undefined && binding.required)) return undefined;
      if (example !== undefined) inputs.set(fieldOf(binding), example);
    }
    return inputs;
  }

  /**
   * For a read that gave nothing with its required arguments alone: also its optional ids, page size and examples. A
   * definition that was drafted from sample calls requires nothing. `undefined` if that adds no argument.
   */
  fullerInputs({ tool, inputs: tried }: Sighting): Inputs | undefined {
    const inputs = new Map(tried);
    const optional = tool.flattened.scope.bindings.filter(
      (each) => !inputs.has(fieldOf(each)) && each.default === undefined,
    );
    this.#fill(
      tool,
      optional.filter((each) => /(?:^|_)id$/.test(wordOf(each))),
      inputs,
    );
    for (const binding of optional.filter((each) => !inputs.has(fieldOf(each)))) {
      const word = wordOf(binding);
      const isCounted = [PAGING.size, PAGING.page, PAGING.offset].some((pattern) => pattern.test(word));
      const example = PAGING.cursor.test(word) ? undefined : exampleOf(binding, tool);
      const value = isCounted ? (plainValue(binding) ?? example) : example;
      if (value !== undefined) inputs.set(fieldOf(binding), value);
    }
    return inputs.size > tried.size ? inputs : undefined;
  }

  /** Sets the ids that it has, and gives the arguments that are left. The thing that has the most of them goes first. */
  #fill(tool: ConvertedTool, bindings: readonly Binding[], inputs: Map<string, Json>): readonly Binding[] {
    const wanted = bindings.map((binding) => ({ binding, nouns: nounsOfArgument(binding, tool) }));
    let best: [Binding, Json][] = [];
    for (const thing of wanted.length > 0 ? this.#things : []) {
      const given = wanted.flatMap(({ binding, nouns }): [Binding, Json][] => {
        const value = valueFrom(thing, binding, nouns, tool);
        return value === undefined ? [] : [[binding, value]];
      });
      if (given.length > best.length) best = given;
      if (best.length === wanted.length) break;
    }
    for (const [binding, value] of best) inputs.set(fieldOf(binding), inTypeOf(binding, value));
    const left = bindings.filter((binding) => !inputs.has(fieldOf(binding)));
    return best.length > 0 ? this.#fill(tool, left, inputs) : left;
  }
}

/** The mapping's example of an argument, or else the definition's. */
function exampleOf(binding: Binding, { rules }: ConvertedTool): Json | undefined {
  const shape = outlineOf(binding.shape);
  const shown = rules.examples?.map((args) => getOwn(args, binding.name)).find((value) => value !== undefined);
  const [item] = shape.has('array') ? (outlineOf(shape.itemAt(0)).facts.examples ?? []) : [];
  const example = shown ?? shape.facts.examples?.[0] ?? (item === undefined ? undefined : [item]);
  // A sample call may have switched on something that a read does not need, such as `purge=true`.
  return example !== undefined && example !== true && isHarmless(example) && isHarmless(wordOf(binding))
    ? example
    : undefined;
}

function plainInputs(tool: ConvertedTool): Map<string, Json> {
  return new Map(
    requiredOf(tool).flatMap((binding) => {
      const value = plainValue(binding);
      return value === undefined ? [] : [[fieldOf(binding), value]];
    }),
  );
}

/** Inputs that ask for a thing which does not exist. Each has another form of id, in case the tool refuses the first. */
export function inputsOfNothing(tool: ConvertedTool, real: Inputs | undefined): Inputs[] {
  const ids = idArguments(tool);
  const last = ids.at(-1);
  if (!last || (!real && ids.length > 1)) return [];
  const number = Math.min(outlineOf(last.shape).facts.maximum ?? Number.POSITIVE_INFINITY, 2_147_483_646);
  const known = String(real?.get(fieldOf(last)) ?? '');
  const lookalike = /\d{4}/.test(known) ? [known.replace(/\d/g, '9')] : [];
  const texts = [...lookalike, 'rpc2mcp-no-such-id', '00000000-0000-4000-8000-000000000000'];
  const values =
    /^\d+$/.test(known) || !outlineOf(last.shape).admits('string') ? [number, ...lookalike] : [...texts, number];
  return values.map((value) => new Map([...(real ?? plainInputs(tool)), [fieldOf(last), inTypeOf(last, value)]]));
}
