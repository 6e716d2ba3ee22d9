import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { type AnyDefinition, load, type ServiceDefinition } from '@grpc/proto-loader';
import { getOwn } from '../model/json.js';
import { packageFile } from '../model/package-file.js';

const SHELF_MS = 200;
const UNITS_BY_SHELF: Readonly<Record<string, readonly number[]>> = {
  TEA: [12, 0, 30, 7, 0, 18, 24, 5],
  CUP: [0, 40, 0, 0, 16, 0, 0, 9],
};

interface ProductRequest {
  product?: { sku?: string };
}

const notFound = (sku: string): Partial<grpc.StatusObject> => ({
  code: grpc.status.NOT_FOUND,
  details: `no product ${sku}; there are ${Object.keys(UNITS_BY_SHELF).join(' and ')}`,
});
const level = (sku: string, shelves: readonly number[]): object => ({
  product: { sku },
  units: shelves.reduce((sum, units) => sum + units, 0),
});

const getLevel: grpc.handleUnaryCall<ProductRequest, object> = ({ request }, answer) => {
  const sku = request.product?.sku ?? '';
  const shelves = getOwn(UNITS_BY_SHELF, sku);
  if (shelves) answer(null, level(sku, shelves));
  else answer(notFound(sku));
};

async function count(call: grpc.ServerWritableStream<ProductRequest, object>): Promise<void> {
  const sku = call.request.product?.sku ?? '';
  const shelves = getOwn(UNITS_BY_SHELF, sku);
  if (!shelves) return void call.emit('error', notFound(sku));
  for (let done = 1; done <= shelves.length && !call.cancelled; done++) {
    const soFar = level(sku, shelves.slice(0, done));
    call.write({ shelf: `A${done}`, shelvesDone: done, shelvesTotal: shelves.length, soFar });
    await sleep(SHELF_MS);
  }
  call.end();
}

const isService = (definition: AnyDefinition): definition is ServiceDefinition => !('format' in definition);

/** The stock service of warehouse.proto, on loopback. */
export async function startWarehouse(): Promise<{ target: string; close(): void }> {
  const stock = (await load(packageFile('examples/demo/warehouse.proto')))['warehouse.v1.StockService'];
  if (!stock || !isService(stock)) throw new Error('warehouse.proto has no StockService');
  const server = new grpc.Server();
  server.addService(stock, { getLevel, count });
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', grpc.ServerCredentials.createInsecure());
  return { target: `grpc://127.0.0.1:${port}`, close: () => server.forceShutdown() };
}
