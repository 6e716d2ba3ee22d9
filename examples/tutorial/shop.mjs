// The service of docs/tutorial.md. Like many old ones, it answers 200 to everything and wraps each reply.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const orders = new Map();

function addOrder(order) {
  const id = `A${orders.size + 1}`;
  orders.set(id, { id, state: 'open', ...order, rowVersion: 1 });
  return orders.get(id);
}

addOrder({ customer: { name: 'Ada', phone: '555-0100' }, lines: [{ product: { sku: 'TEA' }, quantity: 2 }] });
addOrder({ customer: { name: 'Bea', phone: '555-0101' }, lines: [{ product: { sku: 'MUG' }, quantity: 1 }] });
addOrder({ customer: { name: 'Cem', phone: '555-0102' }, lines: [{ product: { sku: 'TEA' }, quantity: 5 }] });

const PAGE_SIZE = 2;

function pageOf(query) {
  const start = (Number(query.get('page') ?? 1) - 1) * PAGE_SIZE;
  return [...orders.values()].slice(start, start + PAGE_SIZE);
}

async function answer(request) {
  if (request.method === 'POST') return addOrder(await json(request));
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  if (pathname === '/orders') return pageOf(searchParams);
  const id = pathname.split('/').at(-1);
  const order = orders.get(id);
  if (!order) throw new Error(`There is no order ${id}.`);
  if (request.method === 'DELETE') order.state = 'cancelled';
  return order;
}

const server = createServer(async (request, response) => {
  const reply = await answer(request).then(
    (data) => ({ success: true, data }),
    (error) => ({ success: false, message: error.message }),
  );
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
});
server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`The shop is at http://127.0.0.1:${server.address().port}`);
});
