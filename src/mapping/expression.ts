import { createRequire } from 'node:module';
import type * as JmesPath from '@jmespath-community/jmespath';
import { messageOf, Rpc2McpError, SetupError } from '../model/errors.js';
import { isObject, type Json } from '../model/json.js';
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
  evaluate(data: Json): Json;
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

function unknownFunctionIn(node: unknown): string | undefined {
  if (typeof node !== 'object' || node === null || (isObject(node) && node.type === 'Literal')) return undefined;
  if (isObject(node) && node.type === 'Function' && !jmespath().getRegisteredFunctions().includes(String(node.name)))
    return String(node.name);
  return Object.values(node).map(unknownFunctionIn).find(Boolean);
}

export function compileExpression(source: string, key: string, place: string, warnings: string[]): Expression {
  const { compile, getRegisteredFunctions, TreeInterpreter } = jmespath();
  let tree: ExpressionNode;
  try {
    tree = compile(mendComparisons(source, (message) => warnings.push(`${place}: ${key}: ${message}`)));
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
    evaluate(data) {
      try {
        const found = TreeInterpreter.search(tree, data);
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
