import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { boolean, inQuery, load, object, string } from '../support/spec.mjs';

const contact = object({ fax: string, home_street: string });
const customer = object({ contact, phone: string, email: string, card_number: string, status: string, line1: string });
const operations = {
  getCustomer: { route: 'GET /v1/customers', tags: ['customers'], reply: object({ customer, paid: boolean }) },
  deleteAll: { route: 'DELETE /v1/admin/data/all', tags: ['admin'], 'x-internal': true },
  getMeta: { route: 'GET /v1/meta' },
};
const redacting = (...redact) => ({ mapping: { defaults: { result: { redact } } } });
const excluding = (entry) => ({ mapping: { exclude: [entry] } });
const inToolset = (entry) => ({ config: { toolsets: { desk: { exclude: [entry] } } }, service: { prefix: 'crm' } });
const checking = (ok) => ({ mapping: { tools: { get_customer: { result: { ok } } } } });
const steps = (when) => [
  { name: 'find', operation: 'getCustomer' },
  { name: 'wipe', operation: 'deleteAll', when },
];

test.each([
  [redacting('phoen'), /mapping\.yaml:\d+: redact: .*phoen\. Did you mean phone\?.*'"phoen"'/],
  [redacting('custmer.email'), /Did you mean customer/],
  [redacting('card'), /Did you mean card_number/],
  [redacting('customer.fax'), /Did you mean customer\.contact\.fax/],
  [{ mapping: { tools: { get_customer: { result: { redact: 'street' } } } } }, /Did you mean home_street/],
  [redacting('crad_*'), /Did you mean card_number/],
  [redacting('customer/phone'), /Did you mean customer\.phone/],
  [redacting('phone email'), /Did you mean \[phone, email\]/],
  [redacting('phone|email'), /is a pattern.*'"phone\|email"'/],
  [redacting('*'), /names no key/],
  [excluding('* /admn/**'), /Did you mean DELETE \/v1\/admin\/data\/all\?.*'"\* \/admn\/\*\*"'/],
  [excluding('* /v1/admin/*'), /protects nothing/],
  [excluding('/v1/admin/**'), /protects nothing/],
  [excluding('delete_*'), /Did you mean deleteAll/],
  [excluding('delte*'), /Did you mean deleteAll/],
  [excluding('tag:admn*'), /Did you mean tag:admin/],
  [excluding('ext:x-intrenal'), /Did you mean ext:x-internal/],
  [{ mapping: { groups: [{ match: 'GET /v1/custmers*', confirm: true }] } }, /Did you mean GET \/v1\/customers/],
  [inToolset('deleteAll'), /rpc2mcp\.yaml:\d+: no tool matches deleteAll.*Did you mean crm_delete_all/],
  [inToolset('delete_*'), /Did you mean crm_delete_all/],
  [inToolset('tag:admins'), /Did you mean tag:admin/],
  [checking('customer.status != "ERROR"'), /write 'ERROR' in single quotes.*@\."ERROR"/],
  [checking('customer.status != ERROR'), /a field named ERROR/],
  [checking('"error" != customer.status'), /a field named error/],
  [checking('!contains(customer.status, "ERR")'), /a field named ERR/],
  [checking('!contains(["ERROR", "GONE"], customer.status)'), /a field named ERROR/],
  [checking("customer.stauts != 'ERROR'"), /ok: .*stauts\. Did you mean status/],
  [{ mapping: { tools: { both: { steps: steps('!(steps.find.piad)') } } } }, /when: .*piad\. Did you mean paid/],
])('%j stops the load', (more, message) => expect(load({ operations, ...more })).rejects.toThrow(message));

test.each([
  redacting('"phoen"', 'ssn', 'line2', 'card_*', 'customer.EMAIL'),
  redacting('phone', 'phones'),
  redacting('customer."fax"'),
  redacting('customer.fax', 'fax'),
  excluding('"* /admn/**"'),
  inToolset('"deleteAll"'),
  inToolset('crm_export*'),
  checking('customer.status != @."ERROR" && "x-state" == \'ok\' && contains("x-tags", \'a\')'),
])('%j loads as it stands', async (more) => expect((await load({ operations, ...more })).logged).toEqual([]));

test.each([
  excluding('* /internal/**'),
  excluding('* /v2/**'),
  excluding('PUT /v1/customers*'),
  excluding('*Beta*'),
  { mapping: { groups: [{ match: 'GET /v1/custmers*', timeout: '5s' }] } },
])('%j, which is near nothing or protects nothing, gets a warning', async (more) =>
  expect((await load({ operations, ...more })).logged).toEqual([expect.stringContaining('no operation matches')]),
);

test('a shared folder may not hold the accounts, also behind a link', async () => {
  const shared = folderWith({ 'accounts.yaml': { ada: { password: 'made-up-9316' } } });
  const files = join(folderWith({}), 'link');
  symlinkSync(shared, files);
  const service = { accounts: join(shared, 'accounts.yaml') };
  await expect(load({ operations, service, config: { server: { files } } })).rejects.toThrow(/holds .*accounts\.yaml/);
});

test('a default that keeps a field from callers must cover its other spellings', async () => {
  const spelled = { one: { parameters: [inQuery('tenantId')] }, two: { parameters: [inQuery('tenant_id')] } };
  const loading = (more) => {
    const fixed = { 'query.tenantId': { from: 'caller.tenant' }, ...more.fixed };
    return load({ operations: spelled, mapping: { defaults: { ...more, fixed } } });
  };
  await expect(loading({})).rejects.toThrow(/query\.tenantId does not cover query\.tenant_id of two/);
  for (const more of [{ fixed: { 'query.tenant_id': { from: 'caller.tenant' } } }, { args: { t: 'query.tenant_id' } }])
    expect((await loading(more)).logged).toEqual([]);
});
