import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../src/app/project.ts';
import { draftProposals, writeDraft } from '../../../src/commands/learn/apply.ts';
import { learn, planLearning } from '../../../src/commands/learn/index.ts';
import { inPath, inQuery, integer, load } from '../../support/spec.mjs';

export const ORDERS = Array.from({ length: 7 }, (_, n) => ({ id: `ZQ-${n}`, item: `teapot${n}` }));
const SHOP = {
  listOrders: { route: 'GET /orders', parameters: [inQuery('page', integer)] },
  getOrder: { route: 'GET /orders/{id}', parameters: [inPath('id')] },
  createOrder: { route: 'POST /orders' },
  deleteOrder: { route: 'DELETE /orders/{id}', parameters: [inPath('id')] },
};

/** An upstream's `answer` from a function of the path, the query and the request, which gives JSON or a whole `reply`. */
export const serving = (respond) => async (request) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const json = await respond(pathname, Object.fromEntries(searchParams), request);
  return json === undefined ? { status: 404, json: {} } : (json.reply ?? { json });
};

/** `good` and `bad` put data or a message in an envelope. */
export const shop = (good = (data) => ({ success: true, data }), bad = (message) => ({ success: false, message })) =>
  serving((path, { page = 1 }) => {
    if (path === '/orders') return good({ rows: ORDERS.slice(page * 3 - 3, page * 3) });
    const order = ORDERS.find(({ id }) => path === `/orders/${id}`);
    return order ? good(order) : bad('No such order');
  });

/** A project on which `run` learns and writes. Each use opens it anew, as a new command would. */
export async function learning(given) {
  const { folder, requests, upstream } = await load({ operations: SHOP, answer: shop(), ...given });
  const open = async () => {
    const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
    onTestFinished(() => project.close());
    await project.load();
    return project;
  };
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  return {
    ...{ folder, requests, upstream, open, read },
    files: () => Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)])),
    mapping: () => parse(read(given?.mapping ? 'mapping.yaml' : 'api.mapping.yaml')),
    async run(options, more) {
      const project = await open();
      const { proposals, services } = await learn(project, await planLearning(project, options), more);
      await writeDraft(project, await draftProposals(proposals));
      return { proposals, kinds: proposals.map(({ kind }) => kind), ...services[0] };
    },
    async call(name, args = {}) {
      const { result } = await (await open()).endpoint().callTool(name, args, {});
      return result.isError ? { error: result.content[0].text } : JSON.parse(result.content[0].text);
    },
  };
}
