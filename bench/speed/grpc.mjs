import { StdioClient } from '../support/clients.mjs';
import { interleaved, ratioRow, table } from '../support/figures.mjs';
import { Program, startServer, using } from '../support/program.mjs';
import { assertFromUpstream, script, serve, throughput } from './load.mjs';

const CALLS = 6000;
const lines = [1, 2, 3].map((quantity) => ({ sku: `A${quantity}`, quantity }));

export const placeOrders = (specs, target) =>
  using(serve(...specs.flatMap((spec) => ['--spec', spec]), '--target', target), async (program) => {
    const client = await new StdioClient(program).initialize();
    const args = { id: '42', customer_name: 'Ada', customer_city: 'Oslo', lines };
    return throughput(program, CALLS, async () => assertFromUpstream(await client.call('orders_place', args)));
  });

const throughTools = (port) => placeOrders([script('orders.proto')], `grpc://127.0.0.1:${port}`);

const direct = (port) =>
  using(new Program([script('grpc-ends.mjs'), String(port)], { ipc: true }), async (program) => {
    const order = { id: '42', customer: { name: 'Ada', city: 'Oslo' }, lines };
    const batch = CALLS / 2;
    const { perSecond, cpuMicros } = await throughput(program, 2, () => program.ask({ count: batch, order }), 1);
    return { perSecond: perSecond * batch, cpuMicros: cpuMicros / batch };
  });

export async function grpc(rounds = 5) {
  const [ours, bare] = await using(startServer(script('grpc-ends.mjs')), ({ port }) =>
    interleaved(rounds, [throughTools, direct], (measure) => measure(port)),
  );
  return table(
    ['Measure', 'rpc2mcp on stdio', 'grpc-js directly', 'Ratio'],
    [
      ratioRow('Calls a second', ours.perSecond, bare.perSecond),
      ratioRow('CPU time a call, µs', ours.cpuMicros, bare.cpuMicros),
    ].map((row) => row.slice(0, 4)),
  );
}
