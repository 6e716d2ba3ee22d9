// The entry of the process that `apart.ts` starts, built as dist/select-child.js. It answers one message at a time.
import type { ExpressionNode } from '../../mapping/expression.js';
import { evaluateWithin } from './evaluate.js';

const MAX_FOUND_CHARS = 128 * 1024 * 1024;

process.on('message', ({ tree, json }: { tree: ExpressionNode; json: string }) => {
  const answer = JSON.stringify(evaluateWithin(tree, JSON.parse(json), Number.POSITIVE_INFINITY));
  if (answer.length > MAX_FOUND_CHARS) process.exit(1);
  process.send?.(answer);
});
