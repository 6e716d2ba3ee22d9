import { once } from 'node:events';
import { dirname } from 'node:path';
import type { SeenRequest } from './order-gateway.js';
import { heading, print } from './screen.js';
import { type DemoServices, startServices } from './services.js';
import { type Launch, showTour } from './tour.js';

export interface DemoFlags {
  services?: boolean;
}

function launchOf({ config, env }: DemoServices): Launch {
  return { command: process.execPath, args: [...process.argv.slice(1, 2), 'serve', '--config', config], env };
}

async function tour(): Promise<void> {
  const exchanges: SeenRequest[] = [];
  const services = await startServices((exchange) => exchanges.push(exchange));
  try {
    print(
      'Two legacy services are up on loopback, with `rpc2mcp serve` in front of them:',
      `  orders     ${services.env.ORDERS_TARGET}  Java methods behind a login (OpenAPI)`,
      `  warehouse  ${services.env.WAREHOUSE_TARGET}  stock counts (gRPC)`,
    );
    await showTour(launchOf(services), exchanges);
    await heading('Next');
    print(
      `Read the mappings that did this:  ${dirname(services.config)}`,
      'Use these tools in your own host: rpc2mcp demo --services',
      'See your own service as tools:    rpc2mcp tools --spec api.yaml',
    );
  } finally {
    services.close();
  }
}

/** Only the snippet goes to stdout, so that it can be saved to a file. */
async function keepServices(): Promise<void> {
  const services = await startServices();
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  process.stderr.write("The demo's services run until Ctrl-C. Add this to the config of an MCP host:\n\n");
  print(JSON.stringify({ mcpServers: { demo: launchOf(services) } }, null, 2));
  await stopped;
  services.close();
}

export function runDemo(flags: DemoFlags): Promise<void> {
  return flags.services ? keepServices() : tour();
}
