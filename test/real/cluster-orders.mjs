import { setTimeout as sleep } from 'node:timers/promises';
import { startUpstream } from '../support/upstream.mjs';

/** The service of examples/cluster/orders.openapi.yaml. The test moves its one export along through `job`. */
export async function startOrders() {
  const job = { percent: 10, done: false };
  const upstream = await startUpstream(async ({ method, url, text }, _response, count) => {
    const [, kind, id, part] = url.split('/');
    if (kind === 'exports') return { json: id ? job : { job: 'j1' } };
    if (!part) return { json: { id, state: method === 'DELETE' ? 'cancelled' : 'paid' } };
    await sleep(count % 40);
    return { json: JSON.parse(text) };
  });
  return { ...upstream, job, sent: (method) => upstream.requests.filter((request) => request.method === method) };
}
