import { expect, test } from 'vitest';
import { toolsOf } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { inTurn } from '../support/upstream.mjs';
import { fieldsOf, serveMapped } from './mapped-service.mjs';

const env = { STRIPE_SUCCESS_URL: 'https://shop.example/thanks' };
const stripe = (answer, more) => serveMapped({ mapping: 'stripe.yaml', spec: 'stripe.com.json', env, answer, ...more });
const REFUND = { id: 're_1', status: 'succeeded', amount: 1250, currency: 'usd' };

test('the mapping fits the definition and gives portable tools', async () => {
  const tools = await toolsOf((await stripe()).client);
  expect(tools).toHaveLength(5);
  expect(tools.flatMap(portableFaults)).toEqual([]);
});

test('a checkout session comes from a price and a quantity', async () => {
  const session = { id: 'cs_1', url: 'https://pay.example/cs_1', currency: 'usd' };
  const { call, requests } = await stripe(() => ({ json: { ...session, amount_total: 900, expires_at: 1769851800 } }));
  expect(await call('create_checkout_session', { price: 'price_1', quantity: 3 })).toEqual({
    ...session,
    total: 900,
    expires: '2026-01-31T09:30:00Z',
  });
  expect(requests).toMatchObject([
    {
      method: 'POST',
      url: '/v1/checkout/sessions',
      headers: { 'content-type': 'application/x-www-form-urlencoded', authorization: 'Bearer test-secret' },
    },
  ]);
  expect(fieldsOf(requests[0].text)).toEqual({
    'line_items[0][price]': 'price_1',
    'line_items[0][quantity]': '3',
    mode: 'payment',
    success_url: env.STRIPE_SUCCESS_URL,
  });
});

test('a checkout for a metered price sends no quantity', async () => {
  const { call, requests } = await stripe(() => ({ json: { id: 'cs_1' } }));
  await call('create_checkout_session', { price: 'price_1', mode: 'subscription' });
  expect(Object.keys(fieldsOf(requests[0].text)).sort()).toEqual(['line_items[0][price]', 'mode', 'success_url']);
});

test('a refund is confirmed, and only an identical one shares its idempotency key', async () => {
  const { call, requests, questions } = await stripe(() => ({ json: { ...REFUND, object: 'refund' } }));
  for (const amount of [1250, 1250, 99]) {
    expect(await call('refund_payment', { payment: 'pi_1', amount })).toEqual(REFUND);
  }
  expect(questions).toHaveLength(3);
  expect(questions[0]).toMatch(/Refund 1250 .* of payment pi_1\?/);
  expect(fieldsOf(requests[0].text)).toEqual({
    payment_intent: 'pi_1',
    amount: '1250',
    reason: 'requested_by_customer',
  });
  const [first, repeated, other] = requests.map(({ headers }) => headers['idempotency-key']);
  expect(first).toMatch(/^[\w-]{16,255}$/);
  expect(repeated).toBe(first);
  expect(other).not.toBe(first);
});

test('a declined refund sends nothing', async () => {
  const { raw, requests } = await stripe(undefined, { agrees: false });
  expect(await raw('refund_payment', { payment: 'pi_1', amount: 1250 })).toMatchObject({ isError: true });
  expect(requests).toEqual([]);
});

test("an error shows Stripe's reason without the objects attached to it", async () => {
  const error = { type: 'invalid_request_error', code: 'charge_already_refunded', param: null, message: 'Refunded.' };
  const { raw } = await stripe(() => ({ status: 400, json: { error: { ...error, payment_intent: { id: 'pi_1' } } } }));
  const { isError, content } = await raw('refund_payment', { payment: 'pi_1', amount: 1 });
  expect(isError).toBe(true);
  expect(JSON.parse(content[0].text.split('\n')[1])).toEqual(error);
});

test('customers are gathered across pages', async () => {
  const customer = (id) => ({ id, name: id.toUpperCase(), email: `${id}@example.com` });
  const page = (has_more, ...ids) => ({
    json: { has_more, data: ids.map((id) => ({ ...customer(id), created: 1769851800, balance: 0 })) },
  });
  const { call, requests } = await stripe(inTurn(page(true, 'cus_3', 'cus_2'), page(false, 'cus_1')));
  expect(await call('list_customers', { created_since: '2026-01-01' })).toEqual(
    ['cus_3', 'cus_2', 'cus_1'].map((id) => ({ ...customer(id), created: '2026-01-31T09:30:00Z' })),
  );
  const query = { 'created[gte]': '1767225600', limit: '100' };
  expect(requests.map(({ url }) => fieldsOf(url))).toEqual([query, { ...query, starting_after: 'cus_2' }]);
});

test('prices name their product, and payments their status', async () => {
  const recurring = { interval: 'month', interval_count: 3, usage_type: 'metered' };
  const price = { id: 'price_1', product: { name: 'Tea' }, unit_amount: 300, currency: 'usd', recurring };
  const payment = { id: 'pi_1', amount: 900, currency: 'usd', status: 'succeeded', description: null };
  const { call, requests } = await stripe(
    inTurn({ json: { data: [price] } }, { json: { data: [{ ...payment, created: 0, client_secret: 'pi_1_secret' }] } }),
  );
  expect(await call('list_prices', {})).toEqual([
    { id: 'price_1', product: 'Tea', amount: 300, currency: 'usd', ...recurring },
  ]);
  expect(await call('list_payments', { customer: 'cus_1' })).toEqual([{ ...payment, created: '1970-01-01T00:00:00Z' }]);
  expect(requests.map(({ url }) => fieldsOf(url))).toEqual([
    { active: 'true', 'expand[0]': 'data.product', limit: '100' },
    { customer: 'cus_1', limit: '100' },
  ]);
});
