import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ProgressLine, table } from '../cli/output.js';
import { type JsonObject, parseExact } from '../model/json.js';
import { VERSION } from '../model/version.js';
import type { SeenRequest } from './order-gateway.js';
import { heading, oneLine, print, sideBySide } from './screen.js';

/** How an MCP host starts the server. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

const ORDER = {
  customer: 'Ada Lovelace',
  phone: '555-0199',
  city: 'Hangzhou',
  items: [{ sku: 'TEA', qty: 2 }],
  shipping: 'express',
  deliver_by: '2030-03-01T09:30Z',
  gift: true,
};

/** The text of a tool's result, after showing its progress. Any outcome but the expected one ends the tour. */
async function call(client: Client, name: string, args: JsonObject, shouldFail = false): Promise<string> {
  const progress = new ProgressLine(process.stdout);
  const { content, isError = false } = await client.callTool({ name, arguments: args }, { onprogress: progress.show });
  progress.end(true);
  const text = content[0]?.type === 'text' ? content[0].text : '';
  if (isError !== shouldFail) throw new Error(`${name} gave ${text}`);
  return text;
}

async function showCall(client: Client, name: string, args: JsonObject): Promise<void> {
  print(`> ${name} ${oneLine(args)}`);
  print(oneLine(parseExact(await call(client, name, args))));
}

async function showScenes(client: Client, exchanges: readonly SeenRequest[]): Promise<void> {
  const { tools } = await client.listTools();
  await heading('1. The tools that an MCP client sees');
  print(table(tools.map(({ name, description = '' }) => [name, description.replace(/\. .*/s, '.')])));

  await heading('2. A flat call becomes the nested request that the service wants');
  const placed = parseExact(await call(client, 'place_order', ORDER));
  const { path, request, reply } = exchanges.at(-1) ?? {};
  sideBySide({ title: 'place_order', value: ORDER }, { title: `POST ${path}`, value: request });
  print('');
  sideBySide({ title: 'The result', value: placed }, { title: "The service's reply", value: reply });

  await heading('3. A person is asked first, and a failure inside HTTP 200 is a tool error');
  const shipped = { id: 'SO1001' };
  print(`> cancel_order ${oneLine(shipped)}`);
  print(`Error: ${await call(client, 'cancel_order', shipped, true)}`);

  await heading('4. A job is polled to its end, with its own figures as progress');
  await showCall(client, 'export_orders', { status: 'shipped' });

  await heading('5. A gRPC stream is progress too');
  await showCall(client, 'count_stock', { sku: 'TEA' });

  await heading('6. One tool makes two calls, and passes on a number that it never shows');
  const before = exchanges.length;
  await showCall(client, 'repeat_order', { id: 'SO1002' });
  const methods = exchanges.slice(before).flatMap(({ path }) => /^\/OrderFacade\/(.+)/.exec(path)?.[1] ?? []);
  print(`The service got ${[...new Set(methods)].join(', then ')}.`);
}

/** Calls the demo's tools through the official MCP client. `exchanges` grows as the order service is called. */
export async function showTour(launch: Launch, exchanges: readonly SeenRequest[]): Promise<void> {
  const client = new Client({ name: 'rpc2mcp-demo', version: VERSION }, { capabilities: { elicitation: {} } });
  client.setRequestHandler('elicitation/create', ({ params }) => {
    print(`${params.message} (The demo says yes.)`);
    return { action: 'accept', content: {} };
  });
  try {
    await client.connect(new StdioClientTransport({ ...launch, args: [...launch.args, '--log-level', 'warn'] }));
    await showScenes(client, exchanges);
  } finally {
    await client.close();
  }
}
