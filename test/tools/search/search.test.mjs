import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { HttpRoute } from '../../../src/adapters/openapi/address.ts';
import { createSearchIndex } from '../../../src/tools/search/index.ts';

const tool = (name, operationId = `shop.Shop/${name}`, summary = '', description = '') => ({
  name,
  operationId,
  route: operationId.includes(' /') ? new HttpRoute(operationId) : undefined,
  summary,
  description,
  tags: [],
  readOnly: operationId.startsWith('GET '),
});

function searcher(tools) {
  const index = createSearchIndex(tools);
  return (query, limit = 5) => index.search(query, limit).map((position) => tools[position].name);
}

const SHOP = [
  tool('delete_customer_address', 'DELETE /customers/{id}/address', 'Delete the address of a customer'),
  tool('get_customer', 'GET /customers/{id}', 'Get a customer'),
  tool('list_customers', 'GET /customers', 'List customers'),
  tool('create_customer', 'POST /customers', 'Create a customer'),
  tool('update_customer', 'PATCH /customers/{id}', 'Update a customer'),
  tool('delete_customer', 'DELETE /customers/{id}', 'Delete a customer'),
  tool('get_org', 'GET /orgs/{org}', 'Get an org'),
  tool('get_order', 'GET /orders/{id}', 'Get an order', 'Includes the <b>tracking</b> [number](https://x.test/zebra).'),
  tool('cancel_order', 'POST /orders/{id}/cancel', 'Cancel an order'),
  tool('post_giftcards', 'POST /giftcards'),
  tool('list_price_rules', 'GET /price-rules'),
  tool('list_stock_keeping_units', 'GET /units'),
  tool('add_pin', 'POST /pins'),
  tool('remove_pin', 'POST /pins/remove'),
  tool('lamp_turn_on', 'POST /lamp/on'),
  tool('lamp_turn_off', 'POST /lamp/off'),
  tool('follow_shop', 'PUT /follows'),
  tool('unfollow_shop', 'DELETE /follows'),
  tool('get_partnership', 'GET /partnership'),
  tool('get_logs', 'GET /logs'),
  tool('login', 'POST /session'),
  tool('get_menu', 'GET /menu', 'Menu du café'),
];

describe('English', () => {
  const search = searcher(SHOP);

  test.each([
    ['a verb synonym', 'get rid of a customer', 'delete_customer'],
    ['a verb and a noun synonym', 'edit a client', 'update_customer'],
    ['a polite opening', 'How do I add a customer?', 'create_customer'],
    ['a plural', 'show the customers', 'list_customers'],
    ['a singular', 'show a customer', 'get_customer'],
    ['keywords', 'customer remove', 'delete_customer'],
    ['the narrower tool', "erase a customer's address", 'delete_customer_address'],
    ['a stem', 'cancelling orders', 'cancel_order'],
    ['an abbreviation in the query', 'del cust addr', 'delete_customer_address'],
    ['an abbreviation in the definition, and British spelling', 'organisation', 'get_org'],
    ['words that the definition joins', 'gift card', 'post_giftcards'],
    ['words that the query joins', 'pricerules', 'list_price_rules'],
    ['initials', 'list SKUs', 'list_stock_keeping_units'],
    ['a typo', 'create a custoemr', 'create_customer'],
    ['a prefix', 'giftc', 'post_giftcards'],
    ['an un- verb', 'unpin it', 'remove_pin'],
    ['"stop" before a verb', 'stop following a shop', 'unfollow_shop'],
    ['a word built on the one asked', 'partner', 'get_partnership'],
    ['a particle', 'turn the lamp off', 'lamp_turn_off'],
    ['a phrasal verb', 'log in', 'login'],
    ['a noun before a preposition', 'logs in the shop', 'get_logs'],
    ['the description', 'tracking number', 'get_order'],
    ['accents and full-width letters', 'ＣＡＦＥ', 'get_menu'],
    ['an operation id', 'PATCH /customers/{id}', 'update_customer'],
    ['a name in another case', '`getOrder`', 'get_order'],
  ])('understands %s', (_, query, name) => {
    expect(search(query)[0]).toBe(name);
  });

  test.each(['', '  ', '?!', 'the', 'xylophone', 'zebra', 'constructor', '__proto__'])(
    'finds nothing for %j',
    (query) => {
      expect(search(query)).toEqual([]);
    },
  );

  test('reads the action of a method that has only a name', () => {
    const names = ['workflow_delete_schedule', 'workflow_describe_schedule', 'workflow_list_schedules'];
    const byName = searcher(names.map((name) => tool(name)));
    expect(['drop a schedule', 'view a schedule', 'which schedules exist'].map((query) => byName(query)[0])).toEqual(
      names,
    );
  });

  test('does not take a listing or a setting for a verb', () => {
    const byName = searcher(
      ['create_car_listing', 'describe_car', 'describe_cars', 'car_settings', 'update_car'].map((name) => tool(name)),
    );
    expect(['list cars', 'set a car'].map((query) => byName(query)[0])).toEqual(['describe_cars', 'update_car']);
  });

  test('puts a deprecated tool after its successor', () => {
    const tools = [tool('a', 'GET /a', 'Get a team', '**Deprecated.** Use b.'), tool('b', 'GET /b', 'Get a team')];
    expect(searcher(tools)('get a team')).toEqual(['b', 'a']);
  });

  test("does not hold a name's hash against it", () => {
    expect(searcher([tool('get_team_photo', 'a.B/C'), tool('get_team_9f3a1c', 'a.B/D')])('team')[0]).toBe(
      'get_team_9f3a1c',
    );
  });
});

describe('Chinese', () => {
  const search = searcher([
    tool('op_1', 'POST /a', '新增订单'),
    tool('op_2', 'POST /b', '根据ID查询订单详情'),
    tool('op_3', 'POST /c', '作废订单'),
    tool('op_4', 'POST /d', '分页查询订单列表'),
    tool('op_5', 'POST /e', '疫苗接种预约'),
    tool('op_6', 'POST /f', '体检预约'),
  ]);

  test.each([
    ['帮我创建一个订单', 'op_1'],
    ['查看订单的详细信息', 'op_2'],
    ['把订单取消', 'op_3'],
    ['有哪些订单', 'op_4'],
    ['我想预约打疫苗', 'op_5'],
    ['预约体检', 'op_6'],
    ['cancel an order', 'op_3'],
  ])('%s finds %s', (query, name) => {
    expect(search(query)[0]).toBe(name);
  });

  test('finds an English definition', () => {
    expect(searcher(SHOP)('删除客户的地址')[0]).toBe('delete_customer_address');
  });
});

describe('any input', () => {
  test('an exact name comes first, even one of stop words', () => {
    const tools = [...SHOP, tool('the'), tool('Get_Customer'), tool('customer', 'GET /x', 'Something else')];
    const search = searcher(tools);
    for (const { name } of tools) expect(search(name)[0]).toBe(name);
  });

  test('equal tools keep their order, up to the limit', () => {
    const index = createSearchIndex(['x', 'y', 'z'].map((name) => tool(name, 'GET /pets', 'List pets')));
    expect([0, 2, 9].map((limit) => index.search('pets', limit))).toEqual([[], [0, 1], [0, 1, 2]]);
  });

  test('only the start of a huge query or description is read', () => {
    const search = searcher([...SHOP, tool('wordy', 'GET /w', '', `Walrus. ${'<a '.repeat(1e6)} narwhal`)]);
    expect(search(`walrus ${'?'.repeat(1e7)} customer`)).toEqual(['wordy']);
    expect(search('narwhal')).toEqual([]);
  });

  test('gives distinct positions, the same each time', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string(),
      fc.lorem(),
      fc.constantFrom('list ABCs', '查 un'),
    );
    const tools = fc.array(fc.tuple(text, text, text, text).map((fields) => tool(...fields)));
    const property = fc.property(tools, text, (documents, query) => {
      const found = createSearchIndex(documents).search(query, 5);
      expect(new Set(found.filter((position) => position in documents)).size).toBe(found.length);
      expect(createSearchIndex(documents).search(query, 5)).toEqual(found);
    });
    fc.assert(property, { seed: 5, numRuns: 200 });
  });
});

test('everyday verbs find the ones that a scheduler uses', () => {
  const search = searcher(
    Object.entries({
      get_jobs: 'GET /jobs',
      register_job: 'POST /jobs',
      get_job: 'GET /job/{name}',
      post_job: 'POST /job/{name}',
      delete_job: 'DELETE /job/{name}',
      post_job_dispatch: 'POST /job/{name}/dispatch',
      post_job_plan: 'POST /job/{name}/plan',
      get_job_summary: 'GET /job/{name}/summary',
      post_allocation_stop: 'POST /allocation/{id}/stop',
      delete_namespace: 'DELETE /namespace/{name}',
      create_namespace: 'POST /namespace',
      get_nodes: 'GET /nodes',
    }).map(([name, id]) => tool(name, id)),
  );
  expect(search('submit job', 1)).toEqual(['register_job']);
  expect(search('stop a job', 1)).toEqual(['delete_job']);
  expect(search('stop an allocation', 1)).toEqual(['post_allocation_stop']);
});
