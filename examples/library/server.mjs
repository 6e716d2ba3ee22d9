import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { defineTool, load } from 'rpc2mcp';
import * as z from 'zod';

const sumTotals = defineTool({
  name: 'sum_totals',
  description: 'Add up the totals of some orders.',
  annotations: { readOnlyHint: true },
  input: z.object({ ids: z.array(z.string()).max(50).describe('Ids of orders.') }),
  async run({ ids }, { signal, progress }) {
    let sum = 0;
    for (const [done, id] of ids.entries()) {
      const { status, content } = await gateway.callTool('get_order', { id }, { signal });
      if (status !== 'ok') throw new Error(`Order ${id}: ${content[0].text}`);
      sum += JSON.parse(content[0].text).total;
      progress({ progress: done + 1, total: ids.length });
    }
    return String(sum);
  },
});

const gateway = await load({
  service: {
    spec: fileURLToPath(new URL('orders.openapi.yaml', import.meta.url)),
    target: process.env.ORDERS_URL,
  },
  tools: [sumTotals],
});
const mcp = await gateway.httpHandler();

const server = createServer((request, response) => {
  if (request.url.startsWith('/mcp')) mcp(request, response);
  else response.end('The rest of your application\n');
});
server.listen(Number(process.env.PORT ?? 8080), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/mcp`);
});
process.once('SIGTERM', async () => {
  await gateway.close();
  server.close();
});
