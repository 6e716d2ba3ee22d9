import { type ExpressionNode, nodesOf } from '../mapping/expression.js';
import type { AllowRule } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { type Json, tryParseExact } from '../model/json.js';
import { nearMiss } from '../model/near-miss.js';
import { outlineOf } from '../schema/outline.js';
import { type Shape, typeOf } from '../schema/shape.js';

// `args.port != '22'` always holds for a number, and so does `args.env != 'PROD'` where the value is `prod`.

type Scalar = string | number | boolean;

const isScalar = (value: unknown): value is Scalar => ['string', 'number', 'boolean'].includes(typeof value);

function argumentIn(node: ExpressionNode): string | undefined {
  if (node.type !== 'Subexpression') return undefined;
  const { left, right } = node;
  return left.type === 'Field' && left.name === 'args' && right.type === 'Field' ? right.name : undefined;
}

function comparisonsIn({ tree }: AllowRule): [name: string, value: Scalar][] {
  return nodesOf(tree).flatMap((node): [string, Scalar][] => {
    if (node.type !== 'Comparator' || (node.name !== 'EQ' && node.name !== 'NE')) return [];
    const name = argumentIn(node.left) ?? argumentIn(node.right);
    const literal = [node.left, node.right].find((side) => side.type === 'Literal');
    return name !== undefined && isScalar(literal?.value) ? [[name, literal.value]] : [];
  });
}

const written = (value: Json): string => (typeof value === 'string' ? `'${value}'` : `\`${JSON.stringify(value)}\``);

/** What `value` was meant to be, if an argument of this shape can never equal it. */
function meantFor(shape: Shape, value: Scalar): Json | undefined {
  if (shape.admits(typeOf(value))) {
    const listed = (shape.facts.enum ?? []).filter((each) => typeof each === 'string');
    return typeof value === 'string' && !listed.includes(value) ? nearMiss(value, listed) : undefined;
  }
  // An integer too large for a number is text to an expression, and stays text here.
  const other = typeof value === 'string' ? tryParseExact(value) : String(value);
  return isScalar(other) && shape.admits(typeOf(other)) ? other : undefined;
}

/** Refuses a rule that compares an argument with a slip for one of its values. */
export function checkCompared(rule: AllowRule, shapesOf: (name: string) => Shape[]): void {
  for (const [name, value] of comparisonsIn(rule)) {
    const meant = shapesOf(name).map((shape) => meantFor(outlineOf(shape), value));
    const [first] = meant;
    if (first === undefined || meant.includes(undefined)) continue;
    throw new SetupError(`allow: ${name} is never ${written(value)}`, {
      place: rule.place,
      remedy: `Did you mean ${written(first)}? If it is meant as it stands, compare not_null(args.${name}).`,
    });
  }
}
