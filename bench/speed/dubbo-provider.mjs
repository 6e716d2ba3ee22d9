// A Dubbo provider that echoes an order.
import { resultFrame, serveDubbo } from '../../test/support/dubbo-wire.mjs';

process.on('disconnect', () => process.exit());

const { port } = await serveDubbo(({ args: [id, customer, lines] }) =>
  resultFrame({ class: 'shop.Orders$Order', note: 'from upstream', id, customer, lines }),
);
process.send(port);
