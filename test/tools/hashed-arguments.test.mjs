import { expect, test } from 'vitest';
import { load, string } from '../support/spec.mjs';

// Release 0.2.0 named `date<` date_9e720c.
const parameters = ['date<', 'date>', 'note'].map((name) => ({ name, in: 'query', schema: string }));
const operations = { run: { route: 'GET /r', parameters } };
const fixed = { 'query.note': { from: "args.date_9e720c || 'today'" } };
const asTool = (rules) => ({ tools: { run: { operation: 'run', ...rules } } });

test.each([
  ['an expression', asTool({ fixed })],
  ['a default', { defaults: { fixed } }],
  ['a group', { groups: [{ match: 'run', fixed }] }],
  ['a question', asTool({ confirm: 'Before {date_9e720c}?' })],
  ['a resource', { resources: { 'day://{date_9e720c}': 'run' } }],
  ['a step', { tools: { both: { steps: [{ name: 'first', operation: 'run', when: 'args.date_9e720c' }] } } }],
])('%s that reads an old hashed name is refused with its line', async (_, mapping) => {
  await expect(load({ operations, mapping })).rejects.toThrow(/mapping\.yaml:\d+.*date_9e720c/);
});

test('declaring the old name mends the mapping', async () => {
  const { call, requests } = await load({ operations, tool: { fixed, args: { date_9e720c: 'query["date<"]' } } });
  await call({ date_9e720c: 'May' });
  expect(requests[0].url).toContain('note=May');
});

test('an example that shows it gets a warning', async () => {
  const { logged } = await load({ operations, tool: { examples: [{ date_9e720c: 'May' }] } });
  expect(logged.join('\n')).toMatch(/mapping\.yaml:\d+: an example shows date_9e720c/);
});

test('a default question that shows it gets a warning', async () => {
  const { logged } = await load({ operations, mapping: { defaults: { confirm: 'Before {date_9e720c}?' } } });
  expect(logged.join('\n')).toMatch(/mapping\.yaml:\d+: the question shows date_9e720c/);
});
