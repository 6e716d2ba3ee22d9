// What ten times the input costs. Each figure is net of the same run at the least size, so start-up hides nothing.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClient } from '../support/clients.mjs';
import { atMost, interleaved, table } from '../support/figures.mjs';
import { withFolder } from '../support/paths.mjs';
import { using } from '../support/program.mjs';
import { assertFromUpstream, repeat, serve, startUpstream } from './load.mjs';

/** Linear is 10 and quadratic 100. The rest is room for the collector, whose work grows with the heap. */
const LINEAR = atMost(15);

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const fields = (count, value) => Object.fromEntries(range(count, (index) => [`field${index}`, value]));
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const TEXT = { type: 'string', description: 'Some text of the record.', maxLength: 100 };

function definition(operations, width) {
  const schema = object({
    ...fields(width, TEXT),
    lines: { type: 'array', items: object({ item: object({ TEXT }) }) },
  });
  const post = (index) => ({
    operationId: `create${index}`,
    summary: `Create a record of kind ${index}`,
    requestBody: { content: { 'application/json': { schema } } },
    responses: { 200: { description: 'The record' } },
  });
  const paths = Object.fromEntries(range(operations, (index) => [`/records${index}`, { post: post(index) }]));
  return { openapi: '3.0.3', info: { title: 'Records', version: '1' }, paths };
}

const CASES = [
  ['Operations, all listed', 1000, (size) => ({ operations: size, calls: 1 })],
  ['Arguments of a tool, 200 calls', 300, (size) => ({ width: size, calls: 200 })],
  ['List items in a call, 20 calls', 5000, (size) => ({ items: size, calls: 20 })],
  ['Reply bytes, 10 calls', 2_000_000, (size) => ({ replyBytes: size, calls: 10 })],
];

function measure(folder, { operations = 1, width = 8, items = 1, replyBytes = 1, calls }) {
  const spec = join(folder, 'records.json');
  writeFileSync(spec, JSON.stringify(definition(operations, width)));
  const args = { ...fields(width, 'text'), lines: range(items, () => ({ item_TEXT: 'text' })) };
  return using(startUpstream(replyBytes), ({ url }) =>
    using(serve('--spec', spec, '--target', url, '--discovery', 'list'), async (program) => {
      const client = await new StdioClient(program).initialize();
      const { tools } = await client.request('tools/list', {});
      assert.ok(tools.length >= operations);
      await repeat(calls, async () => assertFromUpstream(await client.call(tools[0].name, args)), 1);
      return { cpuMs: program.cpuMs, peakMb: program.peakMb };
    }),
  );
}

export const growth = (rounds = 3) =>
  withFolder(async (folder) => {
    const rows = [];
    for (const [label, size, inputOf] of CASES) {
      const [least, usual, large] = await interleaved(rounds, [1, size, size * 10], (n) => measure(folder, inputOf(n)));
      for (const [key, name] of Object.entries({ cpuMs: 'CPU time, ms', peakMb: 'Peak memory, MB' })) {
        const [once, tenfold] = [usual[key] - least[key], large[key] - least[key]];
        rows.push([label, size, name, once, tenfold, tenfold / once, LINEAR(tenfold / once)]);
      }
    }
    return table(['What grows', 'Size', 'Measure', 'At that size', 'At ten times', 'Ratio', 'Goal'], rows);
  });
