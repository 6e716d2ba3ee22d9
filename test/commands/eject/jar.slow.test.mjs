import { expect, test } from 'vitest';
import { JAR, SOURCES } from '../../adapters/dubbo/support.mjs';
import { folderWith, serveStdio } from '../../support/cli.mjs';
import { hessianReply, startHessianServer, startProvider } from '../../support/dubbo-server.mjs';
import { resultFrame } from '../../support/dubbo-wire.mjs';
import { callEach, ejectAndBuild, startEjected } from './ejected.mjs';

async function expectAlike(clients, log, view, calls) {
  for (const [name, args] of calls) {
    const [served, ejected] = await callEach(clients, log, name, args, view);
    expect(served, JSON.stringify(served.content)).toMatchObject({ isError: false, sent: { length: 1 } });
    expect(ejected).toEqual(served);
  }
}

test('a project ejected from a jar compiles, and calls Dubbo and Hessian as the config does', async () => {
  const provider = await startProvider(() => resultFrame({ class: 'com.acme.model.Order', id: 7 }));
  const hessian = await startHessianServer(() => hessianReply(null));
  const services = {
    orders: { spec: [JAR, SOURCES], target: provider.target, prefix: '', dubbo: { version: '1.0.0' } },
    web: { protocol: 'hessian', spec: [JAR, SOURCES], target: `${hessian.url}/remoting/billing` },
  };
  const cwd = folderWith({ 'rpc2mcp.yaml': { version: 1, services } });
  const { folder } = await ejectAndBuild([], { cwd });
  const clients = [await serveStdio([], { cwd }), await startEjected(folder)];
  await expectAlike(clients, provider.calls, ({ method, version, types, args }) => ({ method, version, types, args }), [
    ['order_find_by_id', { id: '9007199254740993' }],
    ['order_create', { order_customer_name: 'Ada', order_status: 'PAID', order_lines: [{ sku: 'TEA', quantity: 2 }] }],
    ['order_delete', { ids: [1, 2] }],
    ['order_ping', {}],
  ]);
  await expectAlike(clients, hessian.calls, ({ bytes }) => bytes, [
    ['web_billing_charge_by_email_amount', { email: 'ada@example.com', amount: '19.90' }],
  ]);
}, 120_000);
