import { createRequire } from 'node:module';
import type * as JmesPath from '@jmespath-community/jmespath';
import { messageOf, Rpc2McpError, SetupError } from '../model/errors.js';
import { isObject, type Json } from '../model/json.js';
import type { Reading } from '../model/reading.js';
import type { ReplyFacts } from '../model/reply.js';
import { suggest } from '../model/suggest.js';
import { addClock, setClock, timeUnitOf } from './clock.js';
import { mendComparisons, refuseFieldForText } from './comparisons.js';
import { TIME_UNITS } from './dates.js';

export type ExpressionNode = ReturnType<typeof JmesPath.compile>;

const requirePackage = createRequire(import.meta.url);

let loaded: typeof JmesPath | undefined;

/** Loaded with the first expression, since many services have none. */
function jmespath(): typeof JmesPath {
  if (loaded) return loaded;
  const library: typeof JmesPath = requirePackage('@jmespath-community/jmespath');
  addClock(library);
  loaded = library;
  return library;
}

export interface Expression extends Reading {
  tree: ExpressionNode;
  /** `null` where nothing is found. A failure throws an error that names the mapping's key. */
  evaluate(data: Json, reply?: ReplyFacts): Json;
  /** Whether it reads `$reply`, and so has something to say about a reply without a body. */
  readsReply: boolean;
  /** Whether it calls `now()`, and so differs between equal calls. */
  readsClock: boolean;
}

/** Inbound header names are lower case, so `headers.Host` becomes `headers.host`. */
export function withLowerCaseHeaders(source: string): string {
  let tokens: ReturnType<typeof JmesPath.tokenize>;
  try {
    tokens = jmespath().tokenize(source);
  } catch {
    return source; // `compileExpression` says what is wrong with it.
  }
  return tokens.reduceRight((text, { start }, index) => {
    const [owner, step, root, dot] = [4, 3, 2, 1].map((back) => tokens[index - back]);
    const isAtTop = step?.type !== 'Dot' || owner?.type === 'Root' || owner?.type === 'Current';
    if (dot?.type !== 'Dot' || root?.value !== 'headers' || !isAtTop) return text;
    const end = tokens[index + 1]?.start ?? source.length;
    return text.slice(0, start) + text.slice(start, end).toLowerCase() + text.slice(end);
  }, source);
}

const isNode = (value: unknown): value is ExpressionNode => isObject(value) && typeof value.type === 'string';

/** What a literal holds is data, even if it looks like a node. */
export function childrenOf(node: ExpressionNode): ExpressionNode[] {
  return node.type === 'Literal' ? [] : Object.values(node).flat().filter(isNode);
}

export const nodesOf = (node: ExpressionNode): ExpressionNode[] => [node, ...childrenOf(node).flatMap(nodesOf)];

function unknownFunctionIn(tree: ExpressionNode): string | undefined {
  const called = nodesOf(tree).flatMap((node) => (node.type === 'Function' ? node.name : []));
  return called.find((name) => !jmespath().getRegisteredFunctions().includes(name));
}

function checkTimeUnits(tree: ExpressionNode, key: string, place: string): void {
  for (const node of nodesOf(tree)) {
    if (node.type !== 'Function' || node.name !== 'date_add') continue;
    const [, , unit, ...others] = node.children;
    if (!unit || others.length > 0 || (unit.type === 'Literal' && !timeUnitOf(unit.value)))
      throw new SetupError(`${key} calls date_add() without a date, an amount and a known unit`, {
        place,
        remedy: `Write it like date_add(now(), \`2\`, 'hours'). The units are ${TIME_UNITS.join(', ')}.`,
      });
  }
}

const PATH_NODES = new Set<string>(['Field', 'Subexpression', 'IndexExpression', 'Index']);

export function compileExpression(source: string, key: string, place: string, warnings: string[]): Expression {
  const { compile, getRegisteredFunctions, tokenize, TreeInterpreter } = jmespath();
  let tree: ExpressionNode;
  let withReply: ExpressionNode | undefined;
  try {
    const mended = mendComparisons(source, tokenize(source), (message) =>
      warnings.push(`${place}: ${key}: ${message}`),
    );
    tree = compile(mended);
    // The library drops variables that are passed to a search, so the expression itself binds this one.
    if (nodesOf(tree).some((node) => node.type === 'Variable' && node.name === 'reply'))
      withReply = compile(`let $reply = reply in (data | (${mended}))`);
  } catch (error) {
    const remedy = 'Write text as \'text\', other literals as `1`, and odd field names as "x-name".';
    throw new SetupError(`${key} is not valid JMESPath (${messageOf(error)})`, { place, remedy });
  }
  refuseFieldForText(tokenize(source), key, place);
  checkTimeUnits(tree, key, place);
  const unknown = unknownFunctionIn(tree);
  if (unknown)
    throw new SetupError(`${key} calls an unknown function, ${unknown}()`, {
      place,
      remedy: suggest(unknown, getRegisteredFunctions()),
    });
  const readsClock = nodesOf(tree).some((node) => node.type === 'Function' && node.name === 'now');
  return {
    source,
    tree,
    paths: pathsIn(tree, []),
    isPath: nodesOf(tree).every(({ type }) => PATH_NODES.has(type)),
    readsReply: withReply !== undefined,
    readsClock,
    evaluate(data, reply) {
      if (readsClock) setClock(data);
      try {
        const found = withReply
          ? TreeInterpreter.search(withReply, { data, reply: reply ?? null })
          : TreeInterpreter.search(tree, data);
        // A field such as `constructor` finds what objects inherit.
        return found === undefined || typeof found === 'function' ? null : found;
      } catch (error) {
        throw new Rpc2McpError(`The mapping's ${key} failed (${source}): ${messageOf(error)}`);
      }
    },
  };
}

/** JMESPath's own truth, except that 0 is false, as flags and cursors mean it, and so are XML's `"0"` and `"false"`. */
export function isTruthy(value: Json): boolean {
  if (typeof value === 'string') return !/^(?:|0|false)$/i.test(value);
  if (typeof value !== 'object' || value === null) return Boolean(value);
  return Object.keys(value).length > 0;
}

/** The field that an expression reads first, if it starts with one. */
export function firstField(node: ExpressionNode): string | undefined {
  if (node.type === 'Field') return node.name;
  return 'left' in node ? firstField(node.left) : undefined;
}

type Path = readonly string[];

/** Where a node leads from `current`, if it does nothing but follow fields. */
function pathOf(node: ExpressionNode, current: Path | undefined): Path | undefined {
  if (node.type === 'Root') return [];
  if (node.type === 'Current' || node.type === 'Identity') return current;
  if (node.type === 'Field') return current && [...current, node.name];
  if (node.type === 'Subexpression' || node.type === 'Pipe') return pathOf(node.right, pathOf(node.left, current));
  return undefined;
}

/**
 * The paths from the top that a node reads. `current` is the path of `@`. It is `undefined` where `@` is a computed
 * value or an item of a list, from which only `$` leads back to the top.
 */
function pathsIn(node: ExpressionNode, current: Path | undefined): Path[] {
  const within = (...nodes: ExpressionNode[]): Path[] => nodes.flatMap((inner) => pathsIn(inner, current));
  switch (node.type) {
    case 'Subexpression':
    case 'Pipe': {
      const left = pathOf(node.left, current);
      const further = pathsIn(node.right, left);
      return left && further.length > 0 ? further : [...within(node.left), ...further];
    }
    case 'IndexExpression':
    case 'Projection':
    case 'ValueProjection':
      return [...within(node.left), ...pathsIn(node.right, undefined)];
    case 'FilterProjection':
      return [...within(node.left), ...pathsIn(node.condition, undefined), ...pathsIn(node.right, undefined)];
    case 'ExpressionReference':
      return pathsIn(node.child, undefined);
    case 'Literal':
      return [];
    default: {
      const path = pathOf(node, current);
      return path ? [path] : within(...childrenOf(node));
    }
  }
}
