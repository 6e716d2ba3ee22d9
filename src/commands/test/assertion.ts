import { TreeInterpreter } from '@jmespath-community/jmespath';
import { type Expression, type ExpressionNode, isTruthy, nodesOf } from '../../mapping/expression.js';
import { messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { head } from '../../results/cut.js';

const MAX_SHOWN_CHARS = 2000;

export function show(value: Json): string {
  const text = JSON.stringify(value);
  return text.length <= MAX_SHOWN_CHARS ? text : `${head(text, MAX_SHOWN_CHARS)}…`;
}

const valueAt = (node: ExpressionNode, data: Json): Json => TreeInterpreter.search(node, data) ?? null;

const isConstant = (node: ExpressionNode): boolean =>
  node.type === 'Literal' || (node.type === 'MultiSelectList' && node.children.every(isConstant));

/** What the part of an expression that does not hold has found, such as the left side of a comparison. */
function culprits(node: ExpressionNode, data: Json): Json[] {
  if (node.type === 'AndExpression') return culprits(isTruthy(valueAt(node.left, data)) ? node.right : node.left, data);
  const parts =
    node.type === 'Comparator' ? [node.left, node.right] : node.type === 'Function' ? node.children : [node];
  return parts
    .filter((part) => !isConstant(part) && part.type !== 'ExpressionReference')
    .map((part) => valueAt(part, data));
}

/** Why an expression does not hold of `data`, with what it read; `undefined` if it holds. `hide` guards what is shown. */
export function refute(
  key: string,
  { source, tree }: Expression,
  data: Json,
  hide: (value: Json) => Json,
): string | undefined {
  const shown = hide(data);
  let cause: string;
  try {
    if (isTruthy(valueAt(tree, data))) return undefined;
    // It is read again from what may be shown, since a value on its own has lost the key that hides it.
    cause = `found: ${culprits(tree, shown).map(show).join(' and ') || 'false'}`;
  } catch (error) {
    cause = `failed: ${messageOf(error)}`;
  }
  return `${key}: ${source}\n${cause}\nin: ${show(shown)}`;
}

/** Whether one of an expression's literals holds this text. */
export function mentions({ tree }: Expression, text: string): boolean {
  const holds = (value: unknown): boolean =>
    value === text || (typeof value === 'object' && value !== null && Object.values(value).some(holds));
  return nodesOf(tree).some((node) => node.type === 'Literal' && holds(node.value));
}
