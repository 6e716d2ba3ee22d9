import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, runCli } from '../support/cli.mjs';

export const string = () => ({ type: 'string' });
export const object = (properties, ...required) => ({ type: 'object', properties, required });
export const json = (schema) => ({ content: { 'application/json': { schema } } });
export const parameter = (place, name, schema = string()) => ({ in: place, name, schema, required: place === 'path' });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });

/** A fresh definition that a test may change. `Rule` recurs, so a part of it is always folded. */
export function orders() {
  const responses = { 200: { description: 'OK' } };
  const id = () => [parameter('path', 'id')];
  return {
    openapi: '3.0.3',
    info: { title: 'Orders', version: '1' },
    paths: {
      '/orders': {
        get: {
          operationId: 'listOrders',
          summary: 'List orders.',
          parameters: [
            parameter('query', 'state', { type: 'string', enum: ['new', 'paid'] }),
            parameter('query', 'limit', { type: 'integer', maximum: 100 }),
            parameter('query', 'tags', { type: 'array', items: string() }),
          ],
          responses,
        },
        post: { operationId: 'createOrder', summary: 'Place an order.', requestBody: json(ref('Order')), responses },
      },
      '/orders/{id}': {
        get: { operationId: 'getOrder', summary: 'Read an order.', parameters: id(), responses },
        delete: { operationId: 'deleteOrder', summary: 'Delete an order.', parameters: id(), responses },
      },
    },
    components: {
      schemas: {
        Order: object(
          {
            customer: object({ name: string(), address: object({ city: string(), zipCode: string() }) }, 'name'),
            lines: { type: 'array', items: object({ product: object({ sku: string() }, 'sku') }, 'product') },
            channel: string(),
            rule: ref('Rule'),
          },
          'customer',
        ),
        Rule: object({ code: string(), next: ref('Rule') }),
      },
    },
  };
}

export const config = (rest = '') =>
  `services:\n  orders: { spec: api.json, mapping: mapping.yaml, prefix: "" }\n${rest}`;

/** A project folder for one test, with the means to change its files and run commands in it. */
export function project(files = {}, { bare = false } = {}) {
  const defaults = bare ? {} : { 'api.json': orders(), 'mapping.yaml': 'version: 1\n', 'rpc2mcp.yaml': config() };
  const cwd = folderWith({ ...defaults, ...files });
  const run = (args, env) => runCli(args.split(' '), { cwd, env });
  return {
    cwd,
    run,
    json: async (args, env) => JSON.parse((await run(`${args} --json`, env)).stdout),
    read: (name) => readFileSync(join(cwd, name), 'utf8'),
    write: (name, content) =>
      writeFileSync(
        join(cwd, name),
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      ),
  };
}
