// Without a port, a gRPC server that echoes an order. With one, a grpc-js client that makes as many calls as it is asked for.
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { assertFromUpstream, repeat, script } from './load.mjs';

const { Orders } = grpc.loadPackageDefinition(loadSync(script('orders.proto'), { longs: String })).shop;
const [port] = process.argv.slice(2);
process.on('disconnect', () => process.exit());

if (port) {
  const client = new Orders(`127.0.0.1:${port}`, grpc.credentials.createInsecure());
  const place = (order) =>
    new Promise((resolve, reject) => client.Place(order, (error, reply) => (error ? reject(error) : resolve(reply))));
  process.on('message', async ({ count, order }) => {
    await repeat(count, async () => assertFromUpstream((await place(order)).note));
    process.send('done');
  });
} else {
  const server = new grpc.Server();
  server.addService(Orders.service, {
    Place: ({ request }, done) => done(null, { ...request, note: 'from upstream' }),
  });
  server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, bound) => process.send(bound));
}
