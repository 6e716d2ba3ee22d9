import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { NOW } from '../../src/mapping/clock.ts';
import { compileExpression } from '../../src/mapping/expression.ts';
import { CLI } from '../support/cli.mjs';

const { prepareTools } = await import(join(dirname(CLI), 'runtime.js'));

test('two copies of the package in one process each keep their clock', async () => {
  const now = compileExpression('now()', 'from', 'here', []);
  const allow = "contains(now(), '2001') == `false` && contains(now(), '1970') == `false`";
  const [built] = prepareTools([{ name: 'a', description: 'A.', input: { type: 'object' }, allow, run: () => 'ok' }]);
  expect(now.evaluate({ [NOW]: 1e12 })).toBe('2001-09-09T01:46:40.000Z');
  expect((await built.call({})).result.content[0].text).toBe('ok');
});
