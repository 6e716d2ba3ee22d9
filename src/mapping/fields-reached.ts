import { childrenOf, type Expression, type ExpressionNode } from './expression.js';

type Path = readonly string[];

/** Where a node leads from `current`, with lists passed through. It adds to `found` each other path that it reads. */
function walk(node: ExpressionNode, current: Path | undefined, found: Path[]): Path | undefined {
  const read = (inner: ExpressionNode, from: Path | undefined): Path | undefined => {
    const path = walk(inner, from, found);
    if (path) found.push(path);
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
      return walk(node.child, current, found);
    case 'Subexpression':
    case 'Pipe':
    case 'IndexExpression':
    case 'Projection':
      return walk(node.right, walk(node.left, current, found), found);
    case 'FilterProjection': {
      const items = walk(node.left, current, found);
      read(node.condition, items);
      return walk(node.right, items, found);
    }
    case 'Function': {
      // In `sort_by(lines, &price)`, the reference reads the items of the other argument.
      const [items] = node.children.flatMap((each) =>
        each.type === 'ExpressionReference' ? [] : [read(each, current)],
      );
      for (const each of node.children) if (each.type === 'ExpressionReference') read(each.child, items);
      return /^(?:sort_by|reverse|m(?:in|ax)_by|to_array|not_null)$/.test(node.name) ? items : undefined;
    }
    default:
      for (const child of childrenOf(node)) read(child, current);
      return undefined;
  }
}

/** The fields that an expression names at any depth, inside lists too: `lines[?paid].sku` gives `lines.paid` and `lines.sku`. */
export function fieldsReached({ tree }: Expression): Path[] {
  const found: Path[] = [];
  const result = walk(tree, [], found);
  return [...(result ? [result] : []), ...found].filter((path) => path.length > 0);
}
