// Calls to the services of fixtures/orders, and what the implementations in test/real/java answer.
// Null fields are left out of the results, since a generic invocation drops some and Hessian none.

export const LINE = { sku: 'A1', quantity: 2 };

const FOUND = { isArchived: false, status: 'PAID', total: '19.90', placedAt: '2025-01-01T00:00:00.123Z' };

const SCALARS = {
  flag: true,
  tiny: -3,
  small: 300,
  count: 70_000,
  big: '9223372036854775807',
  ratio: 0.1,
  precise: 0.3,
  letter: 'é',
  text: 'Ann 😀 你好',
  bytes: 'AAH/',
  decimal: '1.10',
  huge: '-123456789012345678901234567890',
  uuid: 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6',
  locale: 'zh_CN',
};

export const TIMES = {
  date: '2025-01-31T01:30:00Z',
  timestamp: '2025-01-31T01:30:00.123Z',
  sqlDate: '2025-01-31T00:00:00Z',
  day: '2025-01-31',
  time: '09:30:05.000000001',
  local: '2025-01-31T09:30:07',
  instant: '2025-01-31T01:30:00.123456789Z',
  offset: '2025-01-31T09:30:00+08:00',
  offsetTime: '09:30:00-03:30',
  zoned: '2025-01-31T12:30:00+11:00[Pacific/Guadalcanal]',
  duration: '-PT1H1.250S',
  period: 'P1Y2M3D',
  year: 2025,
  month: '2025-01',
  birthday: '--02-29',
  zone: 'Etc/UTC',
  weekday: 'FRIDAY',
};

const CONTAINERS = {
  statuses: ['PAID'],
  groups: [[1, 2]],
  shorts: [3],
  byId: { 5: LINE },
  prices: { OPEN: ['1.50'] },
  lines: [LINE],
  names: ['a'],
  grid: [[1], [2]],
  bounded: [LINE],
  status: { success: true, data: 'PAID' },
  amount: { success: true, data: '2.50' },
  subclass: [LINE],
  stamped: { by: 'me' },
};

const ORDER = {
  customer: { id: 7, isArchived: true, name: 'Ann' },
  lines: [LINE],
  status: 'PAID',
  total: '19.90',
  labels: { a: 'b' },
};

const echo = (method, value) => ({ id: `com.acme.KitchenService/${method}`, body: { value }, result: value });

/** `dubboOnly` marks a result that Caucho's Hessian cannot write. */
export const SAMPLES = {
  'nested beans, with a link back': {
    id: 'com.acme.OrderService/create',
    body: { order: { ...ORDER, placedAt: '2025-01-01T08:00:00.5+08:00' } },
    result: {
      success: true,
      data: {
        ...ORDER,
        id: '9007199254740993',
        isArchived: false,
        customer: { ...ORDER.customer, orders: [null] },
        placedAt: '2025-01-01T00:00:00.500Z',
      },
    },
  },
  'one overload': { id: 'com.acme.OrderService/find(long)', body: { id: 5 }, result: { ...FOUND, id: 5 } },
  'another overload': {
    id: 'com.acme.OrderService/find(java.lang.String,com.acme.model.Status)',
    body: { customer: 'Ann', status: 'SHIPPED' },
    result: { success: true, data: [{ ...FOUND, id: 2 }] },
  },
  null: { id: 'com.acme.OrderService/find(long)', body: { id: 404 }, result: null },
  void: { id: 'com.acme.OrderService/delete', body: { ids: [1, 2] }, result: undefined },
  'a future': {
    id: 'com.acme.OrderService/countAsync',
    body: { filter: { any: ['PAID'] } },
    result: { success: true, data: -2 },
    dubboOnly: true,
  },
  'a nested class and an array': {
    id: 'com.acme.OrderService/cancel',
    body: { line: LINE, grid: [[2]] },
    result: true,
  },
  'a subclass': {
    id: 'com.acme.OrderService/pay',
    body: { id: 1, payment: { card: { number: '42' } } },
    result: { success: true, data: 'card 42' },
  },
  'a default method': { id: 'com.acme.OrderService/ping', body: {}, result: 'pong }' },
  'an inherited method': { id: 'com.acme.CustomerService/get', body: { key: 5 }, result: { id: 5, isArchived: false } },
  'a wildcard': { id: 'com.acme.CustomerService/saveAll', body: { items: [{ name: 'Ann' }] }, result: 3 },
  scalars: echo('scalars', SCALARS),
  containers: echo('containers', CONTAINERS),
  'dates as a type argument': {
    ...echo('containers', { ...CONTAINERS, days: { success: true, data: ['2025-01-31'] } }),
    dubboOnly: true,
  },
  times: { ...echo('times', TIMES), dubboOnly: true },
  'a record': {
    id: 'com.acme.KitchenService/origin',
    body: {},
    result: { x: 3, y: 4, label: 'home' },
    dubboOnly: true,
  },
  recursion: {
    id: 'com.acme.KitchenService/tree',
    body: { root: { value: 'a', children: [{ value: 'b' }] } },
    result: { value: 'a', children: [{ value: 'b' }] },
  },
  'free-form values': {
    id: 'com.acme.KitchenService/anything',
    body: { value: { a: [1, 2.5, 2 ** 40] }, extras: { k: 'v' } },
    result: [{ a: [1, 2.5, 2 ** 40] }, { k: 'v' }],
  },
  'a class that is not in the jar': {
    id: 'com.acme.KitchenService/redeem',
    body: { coupon: { code: 'X' } },
    result: { code: 'X' },
  },
};

export function withoutNullFields(value) {
  if (Array.isArray(value)) return value.map(withoutNullFields);
  if (value === null || typeof value !== 'object') return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(fields.map(([name, field]) => [name, withoutNullFields(field)]));
}
