import { randomUUID } from 'node:crypto';
import { packageFile } from '../model/package-file.js';
import { type SeenRequest, startOrderGateway } from './order-gateway.js';
import { startWarehouse } from './warehouse.js';

export interface DemoServices {
  config: string;
  /** The variables that `config` reads. */
  env: { ORDERS_TARGET: string; ORDERS_PASSWORD: string; WAREHOUSE_TARGET: string };
  close(): void;
}

/** Starts both services on free loopback ports. `onExchange` sees what the order service is sent and answers. */
export async function startServices(onExchange: (exchange: SeenRequest) => void = () => {}): Promise<DemoServices> {
  const password = randomUUID();
  const [orders, warehouse] = await Promise.all([startOrderGateway(password, onExchange), startWarehouse()]);
  return {
    config: packageFile('examples/demo/rpc2mcp.yaml'),
    env: { ORDERS_TARGET: orders.target, ORDERS_PASSWORD: password, WAREHOUSE_TARGET: warehouse.target },
    close() {
      orders.close();
      warehouse.close();
    },
  };
}
