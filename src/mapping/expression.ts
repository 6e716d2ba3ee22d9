import { createRequire } from 'node:module';
import type * as JmesPath from '@jmespath-community/jmespath';
import { messageOf, Rpc2McpError, SetupError } from '../model/errors.js';
import { isObject, type Json } from '../model/json.js';
import type { ReplyFacts } from '../model/reply.js';
import { suggest } from '../model/suggest.js';

export type ExpressionNode = ReturnType<typeof JmesPath.compile>;

const requirePackage = createRequire(import.meta.url);

/** Loaded with the first expression, since many services have none. */
function jmespath(): typeof JmesPath {
  return requirePackage('@jmespath-community/jmespath');
}

export interface Expression {
  source: string;
  tree: ExpressionNode;
  /** `null` where nothing is found. A failure throws an error that names the mapping's key. */
  evaluate(data: Json, reply?: ReplyFacts): Json;
  /** Whether it reads `$reply`, and so has something to say about a reply without a body. */
  readsReply: boolean;
}

const COMPARATORS = new Set<string>(['EQ', 'NE', 'GT', 'GTE', 'LT', 'LTE']);
const BARE_LITERAL = /^(?:-?\d+(?:\.\d+)?|true|false|null)(?![\w.[(])/;

/** JMESPath reads `== true` as a field and refuses `== 0`. Their meaning is certain, so they are mended. */
function mendComparisons(source: string, warn: (message: string) => void): string {
  const tokens = jmespath().tokenize(source);
  let mended = source;
  for (const [index, token] of [...tokens.entries()].reverse()) {
    if (!COMPARATORS.has(tokens[index - 1]?.type ?? '')) continue;
    const literal = BARE_LITERAL.exec(source.slice(token.start))?.[0];
    const type: string = token.type;
    if (literal) {
      warn(`in JMESPath a literal needs backticks. ${literal} is read as \`${literal}\`; write it so.`);
      mended = `${mended.slice(0, token.start)}\`${literal}\`${mended.slice(token.start + literal.length)}`;
    } else if (
      type === 'QuotedIdentifier' ||
      (type === 'UnquotedIdentifier' && /^[A-Z_]+$/.test(String(token.value)))
    ) {
      warn(`this compares with a field named ${token.value}. For text, write '${token.value}' in single quotes.`);
    }
  }
  return mended;
}

/** Every node of a tree. What a literal holds is data, and is left out. */
function nodesOf(node: unknown): Record<string, unknown>[] {
  if (Array.isArray(node)) return node.flatMap(nodesOf);
  if (!isObject(node)) return [];
  return node.type === 'Literal' ? [node] : [node, ...Object.values(node).flatMap(nodesOf)];
}

function unknownFunctionIn(tree: ExpressionNode): string | undefined {
  const called = nodesOf(tree).flatMap(({ type, name }) => (type === 'Function' ? String(name) : []));
  return called.find((name) => !jmespath().getRegisteredFunctions().includes(name));
}

export function compileExpression(source: string, key: string, place: string, warnings: string[]): Expression {
  const { compile, getRegisteredFunctions, TreeInterpreter } = jmespath();
  let tree: ExpressionNode;
  let withReply: ExpressionNode | undefined;
  try {
    const mended = mendComparisons(source, (message) => warnings.push(`${place}: ${key}: ${message}`));
    tree = compile(mended);
    // The library drops variables that are passed to a search, so the expression itself binds this one.
    if (nodesOf(tree).some((node) => node.type === 'Variable' && node.name === 'reply'))
      withReply = compile(`let $reply = reply in (data | (${mended}))`);
  } catch (error) {
    const remedy = 'Write text as \'text\', other literals as `1`, and odd field names as "x-name".';
    throw new SetupError(`${key} is not valid JMESPath (${messageOf(error)})`, { place, remedy });
  }
  const unknown = unknownFunctionIn(tree);
  if (unknown)
    throw new SetupError(`${key} calls an unknown function, ${unknown}()`, {
      place,
      remedy: suggest(unknown, getRegisteredFunctions()),
    });
  return {
    source,
    tree,
    readsReply: withReply !== undefined,
    evaluate(data, reply) {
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

/** In these, only the left side reads the object that the whole expression is given. */
const CHAINS = new Set([
  'Subexpression',
  'IndexExpression',
  'Pipe',
  'Projection',
  'FilterProjection',
  'ValueProjection',
]);

/** The first two fields of each path that starts at the top. */
function readsOf(node: unknown): (readonly [unknown, unknown])[] {
  if (Array.isArray(node)) return node.flatMap(readsOf);
  if (!isObject(node) || node.type === 'Literal') return [];
  if (node.type === 'Field') return [[node.name, '']];
  const { type, left, right } = node;
  if (type !== 'ExpressionReference' && !CHAINS.has(String(type))) return Object.values(node).flatMap(readsOf);
  // Further in, `$` leads back to the top.
  const isRooted = (inner: Record<string, unknown>): boolean => isObject(inner.left) && inner.left.type === 'Root';
  const rooted = nodesOf(node).flatMap((inner) => (isRooted(inner) ? readsOf(inner.right) : []));
  if (type !== 'Subexpression' || !isObject(left) || left.type !== 'Field') return [...readsOf(left), ...rooted];
  const names = readsOf(right).map(([name]) => name);
  return [...(names.length > 0 ? names : ['']).map((name) => [left.name, name] as const), ...rooted];
}

/** The fields of `root` that an expression reads, as `find` in `steps.find.id`. Reading all of it gives `''`. */
export function fieldsRead({ tree }: Expression, root: string): string[] {
  return readsOf(tree).flatMap(([first, second]) => (first === root ? String(second) : []));
}

/** The fields at the top that an expression reads, as `steps` and `args` in `[steps.find, args.id]`. */
export function rootsRead({ tree }: Expression): string[] {
  return readsOf(tree).map(([first]) => String(first));
}
