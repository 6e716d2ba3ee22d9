import { createRequire } from 'node:module';
import type * as JmesPath from '@jmespath-community/jmespath';
import type { ExpressionNode } from '../../mapping/expression.js';
import { messageOf } from '../../model/errors.js';
import { groupBy } from '../../model/group-by.js';
import { getOwn, isObject, type Json } from '../../model/json.js';

/**
 * `missed` are the fields that the expression looked for, and that nothing had. `unlike` is the type with which one of
 * its comparisons met only texts, so that it could never hold.
 */
export type Selection = { found: Json; missed: string[]; unlike: string | undefined } | { failure: string };

type Interpreter = typeof JmesPath.TreeInterpreter;
type Visited = ReturnType<Interpreter['visit']>;
type NodeOf<Type> = Extract<ExpressionNode, { type: Type }>;

/** The cost of these is that of reading the top level of their arguments. Any other may read all of them. */
const SHALLOW = new Set(
  'contains ends_with group_by items keys length map max_by merge min_by not_null sort_by starts_with to_array type values'.split(
    ' ',
  ),
);
/** These can build far more than they are given. */
const UNBOUNDED = /^(?:pad_|replace$|trim)/;
/** In a filter over real data, these meet a null sooner or later. */
const TAKES_NULL = new Set(['contains', 'ends_with', 'starts_with', 'length', 'lower', 'upper', 'join']);
/** Reading this many characters costs about as much as one step of the interpreter. */
const CHARS_PER_STEP = 16;
const MAX_FAILURE_CHARS = 300;

class OverBudget extends Error {}

const lengthOf = (value: unknown): number => {
  if (typeof value === 'string') return value.length / CHARS_PER_STEP;
  if (Array.isArray(value)) return value.length;
  return isObject(value) ? Object.keys(value).length : 0;
};

const requirePackage = createRequire(import.meta.url);

/** The library exports no class, only the interpreter that mappings share. */
function newInterpreter(): Interpreter {
  const { TreeInterpreter }: typeof JmesPath = requirePackage('@jmespath-community/jmespath');
  return Reflect.construct(TreeInterpreter.constructor, []);
}

/**
 * One run of a caller's expression. It counts the work, notes the fields that were not there, and differs from the
 * library where that would give a wrong answer in silence: texts such as dates compare in order, and numbers sort by value.
 */
class Evaluation {
  /** Whether each field of the expression was found at least once. */
  readonly #fields = new Map<NodeOf<'Field'>, boolean>();
  /** For each comparison, that type, or `undefined` once it has had two values of one type. */
  readonly #unlike = new Map<NodeOf<'Comparator'>, string | undefined>();

  constructor(private steps: number) {}

  run(tree: ExpressionNode, value: Json): Selection {
    const found = this.#adopt(newInterpreter()).search(tree, value) ?? null;
    // `[@, @]` is cheap to build and doubles what must be written out.
    this.#spendOnAll(found);
    const missed = [...this.#fields].flatMap(([{ name }, wasFound]) => (wasFound ? [] : name));
    return { found, missed: [...new Set(missed)], unlike: [...this.#unlike.values()].find(Boolean) };
  }

  #spend(steps: number): void {
    this.steps -= steps;
    if (this.steps < 0) throw new OverBudget();
  }

  #spendOnAll(value: unknown): void {
    if (this.steps === Number.POSITIVE_INFINITY) return;
    this.#spend(typeof value === 'string' ? 1 + lengthOf(value) : 1);
    if (Array.isArray(value)) for (const item of value) this.#spendOnAll(item);
    else if (isObject(value))
      for (const key in value) {
        this.#spend(lengthOf(key));
        this.#spendOnAll(value[key]);
      }
  }

  #adopt(interpreter: Interpreter): Interpreter {
    const [visit, withScope] = [interpreter.visit.bind(interpreter), interpreter.withScope.bind(interpreter)];
    interpreter.withScope = (scope) => {
      // The library builds its table of functions anew for each `let`.
      this.#spend(1000);
      return this.#adopt(withScope(scope));
    };
    interpreter.visit = (node, value) => {
      this.#spend(1);
      switch (node.type) {
        case 'Field':
          return this.#field(node, value);
        case 'Comparator':
          return this.#compare(node, interpreter.visit(node.left, value), interpreter.visit(node.right, value), visit);
        case 'Function':
          return this.#call(
            interpreter,
            node.name,
            node.children.map((child) => interpreter.visit(child, value)),
          );
        case 'Flatten': {
          const list = interpreter.visit(node.child, value);
          if (!Array.isArray(list)) return null;
          for (const item of list) this.#spend(Array.isArray(item) ? 1 + item.length : 1);
          return list.flat();
        }
        case 'Slice':
          this.#spend(typeof value === 'string' ? value.length : lengthOf(value));
          return visit(node, value);
        default:
          return visit(node, value);
      }
    };
    return interpreter;
  }

  #field(node: NodeOf<'Field'>, value: Visited): Visited {
    const found = isJsonObject(value) ? getOwn(value, node.name) : undefined;
    if (found !== undefined) this.#fields.set(node, true);
    else if (value !== null && !this.#fields.has(node)) this.#fields.set(node, false);
    if (typeof found === 'string') this.#spend(lengthOf(found));
    return found ?? null;
  }

  #compare(node: NodeOf<'Comparator'>, left: Visited, right: Visited, visit: Interpreter['visit']): Visited {
    const other = typeof left === 'string' ? typeof right : typeof right === 'string' ? typeof left : undefined;
    if (typeof left === typeof right) {
      this.#spendOnAll(left);
      this.#unlike.set(node, undefined);
    } else if ((other === 'number' || other === 'boolean') && !this.#unlike.has(node)) this.#unlike.set(node, other);
    const isOrdering = node.name !== 'EQ' && node.name !== 'NE';
    const pair =
      isOrdering && typeof left === 'string' && typeof right === 'string' ? [order(left, right), 0] : [left, right];
    return visit({ type: 'Comparator', name: node.name, left: FIRST, right: SECOND }, Object.assign([], pair));
  }

  /** The library groups only by texts, and fails at the first number or null. */
  #groupOf(key: Visited): string {
    this.#spendOnAll(key);
    return typeof key === 'string' ? key : JSON.stringify(key);
  }

  #call(interpreter: Interpreter, name: string, args: Visited[]): Visited {
    if (UNBOUNDED.test(name) && this.steps !== Number.POSITIVE_INFINITY) throw new OverBudget();
    for (const arg of args) SHALLOW.has(name) ? this.#spend(lengthOf(arg)) : this.#spendOnAll(arg);
    const [first, second] = args;
    if (TAKES_NULL.has(name) && (name === 'join' ? second : first) === null) return null;
    if (name === 'join') this.#spend(lengthOf(first) * lengthOf(second));
    // The library takes a text apart into its letters for these.
    if (typeof first === 'string' && /^(?:length|reverse|split)$/.test(name)) this.#spend(first.length);
    if (name === 'sort' && args.length === 1 && Array.isArray(first) && first.every((item) => typeof item === 'number'))
      return first.toSorted((a, b) => a - b);
    if (name === 'group_by' && args.length === 2 && Array.isArray(first) && isReference(second))
      return Object.fromEntries(groupBy(first, (item) => this.#groupOf(interpreter.visit(second, item))));
    const found = interpreter.runtime.callFunction(name, args);
    if (found !== null || (name !== 'max_by' && name !== 'min_by')) return found;
    // The library finds no extreme among texts.
    const sorted = interpreter.runtime.callFunction('sort_by', args);
    return (Array.isArray(sorted) && sorted.at(name === 'max_by' ? -1 : 0)) || null;
  }
}

const FIRST: ExpressionNode = { type: 'Index', value: 0 };
const SECOND: ExpressionNode = { type: 'Index', value: 1 };
const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
const isReference = (value: unknown): value is ExpressionNode => isObject(value) && value.expref === true;
const isJsonObject = (value: Visited): value is Record<string, Json> => isObject(value);

/** Gives `undefined` for an expression that needs more than `steps`, which is about one for each value that it reads. */
export function evaluateWithin(tree: ExpressionNode, value: Json, steps: number): Selection | undefined {
  try {
    return new Evaluation(steps).run(tree, value);
  } catch (error) {
    return error instanceof OverBudget ? undefined : { failure: messageOf(error).slice(0, MAX_FAILURE_CHARS) };
  }
}
