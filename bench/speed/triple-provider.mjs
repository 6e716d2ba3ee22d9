// A Triple provider that echoes an order.
import { serveTriple } from '../../test/support/triple-wire.mjs';

process.on('disconnect', () => process.exit());

const { port } = await serveTriple(({ args: [id, customer, lines] }, reply) =>
  reply.result({ class: 'shop.Orders$Order', note: 'from upstream', id, customer, lines }),
);
process.send(port);
