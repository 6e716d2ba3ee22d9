import { childrenOf, type Expression, type ExpressionNode } from './expression.js';

type Path = readonly string[];

/**
 * Where a node leads from `current`, with lists passed through. Each other path that it reads is added to `given`, or
 * to `used` if it only serves to test, sort or count.
 */
function walk(node: ExpressionNode, current: Path | undefined, given: Path[], used: Path[]): Path | undefined {
  const next = (inner: ExpressionNode, from: Path | undefined): Path | undefined => walk(inner, from, given, used);
  const read = (inner: ExpressionNode, from: Path | undefined, into = given): Path | undefined => {
    const path = walk(inner, from, into, used);
    if (path) into.push(path);
    return path;
  };
  switch (node.type) {
    case 'Root':
      return [];
    case 'Current':
    case 'Identity':
    case 'Index':
    case 'Slice':
      return current;
    case 'Field':
      return current && [...current, node.name];
    case 'Flatten':
      return next(node.child, current);
    case 'Subexpression':
    case 'Pipe':
    case 'IndexExpression':
    case 'Projection':
      return next(node.right, next(node.left, current));
    case 'FilterProjection': {
      const items = next(node.left, current);
      read(node.condition, items, used);
      return next(node.right, items);
    }
    case 'Function': {
      const passesOn = /^(?:sort_by|reverse|m(?:in|ax)_by|to_array|not_null)$/.test(node.name);
      const [first, ...others] = node.children.filter((each) => each.type !== 'ExpressionReference');
      const items = first && next(first, current);
      if (items) (passesOn || node.name === 'length' || node.name === 'map' ? used : given).push(items);
      for (const each of others) read(each, current);
      // In `sort_by(lines, &price)`, the reference reads the items of the other argument.
      for (const each of node.children)
        if (each.type === 'ExpressionReference') read(each.child, items, passesOn ? used : given);
      return passesOn ? items : undefined;
    }
    default:
      // A literal after `||` stands in for a value that is missing.
      if (node.type === 'OrExpression' && node.right.type === 'Literal') return next(node.left, current);
      for (const child of childrenOf(node)) read(child, current, node.type === 'Comparator' ? used : given);
      return undefined;
  }
}

/** The fields that an expression names at any depth, inside lists too: `lines[?paid].sku` gives `lines.paid` and `lines.sku`. */
export function fieldsReached({ tree }: Expression): Path[] {
  const found: Path[] = [];
  const result = walk(tree, [], found, found);
  return [...(result ? [result] : []), ...found].filter((path) => path.length > 0);
}

/** The fields whose values an expression gives: `lines[?paid].sku` gives `lines.sku`. The empty path stands for all. */
export function fieldsShown({ tree }: Expression): Path[] {
  const given: Path[] = [];
  const result = walk(tree, [], given, []);
  return result ? [result, ...given] : given;
}
