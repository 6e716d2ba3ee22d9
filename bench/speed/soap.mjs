// rpc2mcp on stdio beside a bare client of the `soap` package, which has no MCP hop and validates nothing.
import assert from 'node:assert/strict';
import { filesOf } from '../corpus/wsdl/index.mjs';
import { StdioClient } from '../support/clients.mjs';
import { atLeast, atMost, interleaved, ratioRow, table } from '../support/figures.mjs';
import { Program, startServer, using } from '../support/program.mjs';
import { assertFromUpstream, repeat, script, serve, throughput } from './load.mjs';

const ORDERS = script('orders.wsdl');
const [VSPHERE] = filesOf('7.0/pbmService.wsdl');
const CALLS = 6000;
const LARGE_REPLY = { bytes: 1_000_000, calls: 10 };

const lines = [1, 2, 3].map((quantity) => ({ sku: `A${quantity}`, quantity }));
const order = { id: '42', customer: { name: 'Ada', city: 'Oslo' }, lines };
const flatOrder = { id: '42', customer_name: 'Ada', customer_city: 'Oslo', lines };

/** Each loads a WSDL in a new process, and gives `use` that process and a function that makes some calls. */
const CONTENDERS = [
  (wsdl, url, use) =>
    using(serve('--spec', wsdl, '--target', url, '--discovery', 'list'), async (program) => {
      const client = await new StdioClient(program).initialize();
      assert.ok((await client.request('tools/list', {})).tools.length > 0);
      const place = async () => assertFromUpstream(await client.call('place', flatOrder));
      return use(program, (count, inFlight) => repeat(count, place, inFlight));
    }),
  (wsdl, url, use) =>
    using(new Program([script('soap-ends.mjs'), wsdl, url], { ipc: true }), async (program) => {
      await program.ask();
      return use(program, (count, inFlight) => program.ask({ count, order, inFlight }));
    }),
];

/** The medians of `use` for each contender, against a server whose replies have `replyBytes`. */
const compare = (rounds, wsdl, replyBytes, use) =>
  using(startServer(script('soap-ends.mjs'), String(replyBytes)), ({ port }) =>
    interleaved(rounds, CONTENDERS, (open) => open(wsdl, `http://127.0.0.1:${port}/orders`, use)),
  );

const loading = ({ elapsedMs, cpuMs }) => ({ elapsedMs, cpuMs });

async function calling(program, place) {
  const batch = CALLS / 2;
  const { perSecond, cpuMicros } = await throughput(program, 2, () => place(batch), 1);
  return { perSecond: perSecond * batch, cpuMicros: cpuMicros / batch };
}

async function reading(program, place) {
  await place(LARGE_REPLY.calls, 1);
  return { cpuMs: program.cpuMs, peakMb: program.peakMb };
}

export async function soap(rounds = 5) {
  const row = (label, [ours, theirs], key, goal) => ratioRow(label, ours[key], theirs[key], goal);
  const small = await compare(rounds, ORDERS, 1, loading);
  const large = await compare(rounds, VSPHERE, 1, loading);
  const calls = await compare(rounds, ORDERS, 1000, calling);
  const least = await compare(rounds, ORDERS, 1, reading);
  const once = await compare(rounds, ORDERS, LARGE_REPLY.bytes, reading);
  const tenfold = await compare(rounds, ORDERS, LARGE_REPLY.bytes * 10, reading);
  const growthRow = (label, key) => {
    const [ours, theirs] = least.map((base, at) => (tenfold[at][key] - base[key]) / (once[at][key] - base[key]));
    return [`The same, as a multiple of ${label} for 1 MB`, ours, theirs, '', atMost(15)(ours)];
  };
  return table(
    ['Measure', 'rpc2mcp on stdio', '`soap` directly', 'Ratio', 'Goal'],
    [
      row('Spawn to a loaded WSDL of one operation, ms', small, 'elapsedMs', atMost(1)),
      row("Spawn to vSphere's WSDL loaded, ms", large, 'elapsedMs', atMost(1)),
      row('CPU time until then, ms', large, 'cpuMs'),
      row('Calls a second', calls, 'perSecond', atLeast(1)),
      row('CPU time a call, µs', calls, 'cpuMicros'),
      row('CPU time for 10 replies of 10 MB, ms', tenfold, 'cpuMs'),
      growthRow('the time', 'cpuMs'),
      row('Peak memory for them, MB', tenfold, 'peakMb', atMost(1.5)),
      growthRow('the memory', 'peakMb'),
    ],
  );
}
