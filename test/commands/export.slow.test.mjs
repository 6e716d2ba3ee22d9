import { expect, test } from 'vitest';
import { orders, project } from './orders.mjs';

function small() {
  const spec = orders();
  spec.paths['/ping'] = { get: { operationId: 'ping', summary: 'Ping.' } };
  return project({ 'api.json': spec, 'mapping.yaml': 'include: [getOrder, ping]' });
}

const about = { name: 'get_order', description: 'Read an order.' };
const schema = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
const strict = { ...about, parameters: { ...schema, additionalProperties: false }, strict: true };

test.each([
  ['mcp', { ...about, inputSchema: schema, annotations: { readOnlyHint: true } }],
  ['anthropic', { ...about, input_schema: schema }],
  ['openai', { type: 'function', function: strict }],
  ['openai-responses', { type: 'function', ...strict }],
  ['openai --profile portable', { type: 'function', function: { ...about, parameters: schema, strict: false } }],
  [
    'gemini',
    {
      functionDeclarations: [
        { ...about, parameters: schema },
        { name: 'ping', description: 'Ping.' },
      ],
    },
  ],
])('export --format %s', async (format, first) => {
  expect((await small().json(`export --format ${format}`)).tools[0]).toEqual(first);
});

test.each(['export', 'report'])('%s --out replaces a file only with --force', async (command) => {
  const here = project({ out: 'mine' });
  expect((await here.run(`${command} --out out`)).code).toBe(2);
  expect(here.read('out')).toBe('mine');
  expect(await here.run(`${command} --out out --force`)).toMatchObject({ code: 0, stderr: '' });
  expect(here.read('out')).toContain('create_order');
});
