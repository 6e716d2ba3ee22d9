// One service as OData 4 and as OpenAPI, both served by rpc2mcp with its defaults.
import { StdioClient } from '../support/clients.mjs';
import { atLeast, interleaved, ratioRow, table } from '../support/figures.mjs';
import { using } from '../support/program.mjs';
import { assertFromUpstream, script, serve, startUpstream, throughput } from './load.mjs';

const CALLS = 6000;
const READ = ['get_issues', { number: 7, fields: ['title', 'labels'] }];
const WRITE = ['create_issues', { title: 'A bug', labels: [1, 2].map((id) => ({ id, name: `label-${id}` })) }];

const measure = (spec, target) =>
  using(serve('--spec', script(spec), '--target', target), async (program) => {
    const client = await new StdioClient(program).initialize();
    return throughput(program, CALLS, async (index) =>
      assertFromUpstream(await client.call(...(index % 2 ? WRITE : READ))),
    );
  });

export async function odata(rounds = 5) {
  const [ours, rest] = await using(startUpstream(), ({ url }) =>
    interleaved(rounds, ['issues.edmx', 'issues.openapi.yaml'], (spec) => measure(spec, url)),
  );
  const row = (label, key, goal) => ratioRow(label, ours[key], rest[key], goal);
  return table(
    ['Measure', 'OData', 'OpenAPI', 'Ratio', 'Goal'],
    [row('Calls a second', 'perSecond', atLeast(0.8)), row('CPU time a call, µs', 'cpuMicros')],
  );
}
