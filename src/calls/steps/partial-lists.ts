import { type Expression, type ExpressionNode, nodesOf } from '../../mapping/expression.js';
import { Refusal } from '../../model/errors.js';
import { fieldsRead, reads } from '../../model/reading.js';

/** What `PartialLists` needs to go on in another call. */
export type SavedPartial = { counts: [string, number][]; used: string | null };

/** Whether a node picks from the first `count` items of its list, as `[0]` and `[:5]` do. */
function picksFromStart(node: ExpressionNode, count: number): boolean {
  if (node.type !== 'IndexExpression') return false;
  const { right } = node;
  if (right.type === 'Index') return right.value >= 0 && right.value < count;
  if (right.type !== 'Slice' || right.stop === null) return false;
  return (right.start ?? 0) >= 0 && (right.step ?? 1) > 0 && right.stop >= 0 && right.stop <= count;
}

const lastField = (node: ExpressionNode): string | undefined =>
  node.type === 'Field' ? node.name : node.type === 'Subexpression' ? lastField(node.right) : undefined;

function readsOnlyStart({ tree }: Expression, step: string, count: number): boolean {
  const nodes = nodesOf(tree);
  const picks = nodes.filter((node) => 'left' in node && picksFromStart(node, count) && lastField(node.left) === step);
  return picks.length === nodes.filter((node) => node.type === 'Field' && node.name === step).length;
}

const leftmost = (node: ExpressionNode): ExpressionNode[] => [node, ...('left' in node ? leftmost(node.left) : [])];

/** The steps whose pages stopped before the end. No write may rest on what one of them found. */
export class PartialLists {
  /** How many items each has. */
  readonly #counts: Map<string, number>;
  /** The first of them that an expression has read. */
  #used: string | undefined;

  constructor(saved?: SavedPartial) {
    this.#counts = new Map(saved?.counts);
    this.#used = saved?.used ?? undefined;
  }

  save(): SavedPartial {
    return { counts: [...this.#counts], used: this.#used ?? null };
  }

  /** A step whose own `select` takes only the first items has all that it wants. */
  add(step: string, count: number, select: Expression | undefined): void {
    const chain = select ? leftmost(select.tree) : [];
    const [first, start] = chain.slice(-2);
    const isSatisfied = first && start?.type === 'Identity' && picksFromStart(first, count);
    if (!isSatisfied) this.#counts.set(step, count);
  }

  noteRead(expression: Expression): void {
    if (this.#counts.size === 0 || !reads(expression, 'steps')) return;
    const named = fieldsRead(expression, 'steps');
    const readsAll = named.length === 0 || named.includes('');
    for (const [step, count] of this.#counts)
      if (readsAll || (named.includes(step) && !readsOnlyStart(expression, step, count))) this.#used ??= step;
  }

  refuseWrite(): void {
    const step = this.#used;
    if (step === undefined) return;
    throw new Refusal(
      `It was not sent, because step ${step} got only the first ${this.#counts.get(step)} items, and more remain. Narrow what that step asks for, or raise its paginate.max.`,
    );
  }
}
