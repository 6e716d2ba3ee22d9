// A shop whose orders take several steps, and a customer who follows each order to its end. The soak and the test of
// the promises both judge by what the shop really received.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const CALLERS = ['ada', 'bob'];
const PASSWORD = 'the-shop-password';
const tokenOf = (caller) => `${caller}-`.repeat(10);
const recordOf = (name) => ({ name, card: `4242-${name}-4242`, dsn: `db://${PASSWORD}@host`, lines: [1, 2], note: '' });
// A task's UUID may have those digits too.
const HIDDEN = new RegExp(`4242-(?![\\da-f]{4}-|[\\da-f]{12})|${PASSWORD}`);

/** A job takes `polls` polls. `disturb(kind, request)` hears of each request on its arrival. It may give `refuse`, `reset` or `ignore`. */
export async function startShop({ polls, disturb = () => {} }) {
  const records = new Map(CALLERS.map((name) => [name, recordOf(name)]));
  /** The bodies of the writes of each order. */
  const writes = new Map();
  const pollsOf = new Map();
  const server = createServer(async (request, response) => {
    const [, kind, id] = request.url.split('/');
    const body = JSON.parse((await readText(request).catch(() => '')) || '{}');
    const verdict = await disturb(kind, request);
    if (verdict === 'ignore' || (request.method !== 'GET' && !body.order && !body.name))
      return request.socket.destroy();
    const answer = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    if (verdict === 'refuse') return answer(403, { error: 'not now' });
    if (request.method === 'PUT') records.set(id, body);
    if (kind === 'customers') return answer(200, records.get(id));
    if (kind === 'polls') {
      pollsOf.set(id, (pollsOf.get(id) ?? 0) + 1);
      return answer(200, { done: pollsOf.get(id) >= polls });
    }
    writes.set(body.order, [...(writes.get(body.order) ?? []), body]);
    if (verdict === 'reset') return request.socket.destroy();
    answer(200, { ...body, job: `${body.order}-${body.step}` });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const altered = () =>
    [...records].flatMap(([name, { note, ...rest }]) =>
      JSON.stringify({ ...rest, note: '' }) === JSON.stringify(recordOf(name)) ? [] : JSON.stringify(rest),
    );
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, records, writes, altered, stop };
}

function definition() {
  const string = { type: 'string' };
  const parameters = [{ name: 'id', in: 'path', required: true, schema: string }];
  const taking = (properties) => ({ content: { 'application/json': { schema: { type: 'object', properties } } } });
  const record = taking({ name: string, card: string, dsn: string, lines: { type: 'array', items: {} }, note: string });
  const write = taking({ order: string, step: string, line: { type: 'integer' }, card: string, owner: string });
  const operation = (operationId, more) => ({ operationId, responses: {}, ...more });
  const paths = {
    '/customers/{id}': {
      get: operation('getCustomer', { parameters }),
      put: operation('putCustomer', { parameters, requestBody: record }),
    },
    '/writes': { post: operation('write', { requestBody: write }) },
    '/polls/{id}': { get: operation('poll', { parameters }) },
  };
  return { openapi: '3.0.3', info: { title: 'Shop', version: '1' }, paths };
}

const READ = { operation: 'getCustomer', fixed: { 'path.id': { from: 'caller.sub' } } };

/** A step of the kind `read`, `write`, `job` or `each`. A write passes on the card, which no caller may see. */
function stepOf(kind, index) {
  const name = `${kind}${index}`;
  if (kind === 'read') return { name, ...READ };
  const fixed = {
    'body.order': { from: 'args.order' },
    'body.step': name,
    'body.card': { from: 'steps.find.card' },
    'body.owner': { from: 'caller.sub' },
    ...(kind === 'each' && { 'body.line': { from: 'item' } }),
  };
  const wait = { operation: 'poll', with: { 'path.id': { from: 'reply.job' } }, until: 'done', every: '50ms' };
  return {
    name,
    operation: 'write',
    fixed,
    ...(kind === 'job' && { wait }),
    ...(kind === 'each' && { each: 'steps.find.lines' }),
  };
}

/** Gives the config's path. A replica names itself to the shop by `REPLICA`, and has `DRAIN` to stop. */
export function writeProject(folder, shop, kinds, server) {
  const write = (name, value) => writeFileSync(join(folder, name), JSON.stringify(value));
  const steps = [{ name: 'find', ...READ }, ...kinds.map(stepOf)];
  const editing = { 'body.note': { from: 'args.note' }, 'path.id': { from: 'caller.sub' } };
  for (const key of ['name', 'card', 'dsn', 'lines']) editing[`body.${key}`] = { from: `steps.find.${key}` };
  write('shop.json', definition());
  write('mapping.json', {
    version: 1,
    defaults: { result: { redact: ['card'] } },
    tools: {
      order: { description: 'Order.', args: { order: { type: 'string' } }, steps },
      set_note: {
        description: 'Change the note.',
        args: { note: { type: 'string' } },
        steps: [steps[0], { name: 'put', operation: 'putCustomer', fixed: editing }],
      },
    },
  });
  const variable = (name) => `\${${name}}`;
  const service = { spec: 'shop.json', mapping: 'mapping.json', target: shop.url, prefix: '' };
  write('rpc2mcp.json', {
    version: 1,
    services: { shop: { ...service, headers: { 'X-Replica': variable('REPLICA') }, auth: { bearer: PASSWORD } } },
    toolsets: { tools: {}, code: { discovery: 'code' } },
    server: {
      secret: 'both replicas of the shop are sealed with this',
      auth: { tokens: Object.fromEntries(CALLERS.map((name) => [name, tokenOf(name)])) },
      drain: variable('DRAIN'),
      ...server,
    },
  });
  return join(folder, 'rpc2mcp.json');
}

const textOf = ({ content = [] }) => content.map((block) => block.text).join('\n');
const handleIn = (text) => /handle"?: ?"([\w-]{40,})"/.exec(text)?.[1];

/** One caller of revision 2026-07-28. `origin()` gives a replica for each request. */
export class Customer {
  /** Results that showed a hidden value. */
  leaks = [];
  /** Of the requests under way. */
  lines = new Set();

  constructor(name, origin) {
    Object.assign(this, { name, origin });
  }

  /** Gives `undefined` where no answer came. */
  async request(method, params, { toolset = 'tools', tasks = false } = {}) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': tasks
        ? { extensions: { 'io.modelcontextprotocol/tasks': {} } }
        : {},
    };
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      authorization: `Bearer ${tokenOf(this.name)}`,
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      'mcp-name': params.taskId ?? params.name,
    };
    const line = new AbortController();
    this.lines.add(line);
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } });
    const text = await fetch(`${await this.origin()}/mcp/${toolset}`, {
      method: 'POST',
      headers,
      body,
      signal: line.signal,
    })
      .then((response) => (response.status === 503 ? '' : response.text()))
      .catch(() => '');
    this.lines.delete(line);
    if (HIDDEN.test(text)) this.leaks.push(text);
    const json = text.match(/^(?:data: )?\{.*\}$/gm)?.at(-1);
    if (!json) return undefined;
    const { result, error } = JSON.parse(json.replace(/^data: /, ''));
    return result ?? { isError: true, content: [{ text: error.message }], error };
  }

  call(name, args, options) {
    return this.request('tools/call', { name, arguments: args }, options);
  }

  /** Gives `undefined` if the task is unknown. */
  async #resultOf(answer, order) {
    if (answer?.resultType !== 'task') return answer;
    order.tasks.push(answer.taskId);
    for (; ; await sleep(30)) {
      const task = await this.request('tasks/get', { taskId: answer.taskId }, { tasks: true });
      if (task?.status === 'completed') return task.result;
      if (task?.status === 'failed') return { isError: true, content: [{ text: task.error.message }] };
      if (task?.error?.code === -32602) return undefined;
    }
  }

  /** Places an order by `call`, `task` or `code`, and follows its handles. Without an answer it has no `text`. */
  async order(order, way) {
    const tasks = way === 'task';
    const args = { order: order.id };
    const code = `return await tools.order(${JSON.stringify(args)});`;
    let answer = await (way === 'code'
      ? this.call('run_code', { code }, { toolset: 'code' })
      : this.call('order', args, { tasks }));
    for (;;) {
      const result = await this.#resultOf(answer, order);
      const text = result && textOf(result);
      const handle = result ? handleIn(text) : order.handles.at(-1);
      if (!handle) return Object.assign(order, { text, isOk: result !== undefined && !result.isError });
      order.handles.push(handle);
      answer = await this.call('wait_for_job', { handle }, { tasks });
    }
  }

  /** Reads the own record, and writes it back with a new note by `call` or `code`. Only `steps` may succeed. */
  async edit(note, way) {
    if (way === 'steps') return this.call('set_note', { note });
    const id = this.name;
    const code = `const id = '${id}'; return tools.put_customer({ ...(await tools.get_customer({ id })), id, note: '${note}' });`;
    if (way === 'code') return this.call('run_code', { code }, { toolset: 'code' });
    const read = await this.call('get_customer', { id });
    return read && !read.isError ? this.call('put_customer', { ...JSON.parse(read.content[0].text), id, note }) : read;
  }
}

export const newOrder = (id, caller) => ({ id, caller, handles: [], tasks: [] });

/** What is wrong with an order that has ended, by the kind of fault. Each list should be empty. */
export function judgeOrder({ id, caller, text, isOk }, shop, kinds) {
  const arrived = shop.writes.get(id) ?? [];
  const keys = arrived.map(({ step, line }) => `${step} ${line}`);
  const expected = kinds.reduce((sum, kind) => sum + ({ read: 0, each: 2 }[kind] ?? 1), 0);
  const saidDone = /went through.*/.exec(text)?.[0].match(/(?:write|job|each)\d+/g) ?? [];
  const isNamed = ({ step }) => text.includes(step) || text.includes('What it had sent may have taken effect');
  const isMisreported = isOk
    ? new Set(keys).size !== expected
    : text !== undefined &&
      !(arrived.every(isNamed) && saidDone.every((name) => arrived.some(({ step }) => step === name)));
  const report = (isFault) => (isFault ? [`${id}: ${text} after ${JSON.stringify(arrived)}`] : []);
  return {
    repeatedWrites: report(new Set(keys).size < keys.length),
    misreported: report(isMisreported),
    crossed: report(arrived.some(({ owner }) => owner !== caller)),
    altered: report(arrived.some(({ card }) => card !== recordOf(caller).card)),
  };
}
