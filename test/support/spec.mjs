import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { folderWith, withoutReader } from './cli.mjs';
import { startUpstream } from './upstream.mjs';

export const string = { type: 'string' };
export const integer = { type: 'integer' };
export const boolean = { type: 'boolean' };
export const listOf = (items) => ({ type: 'array', items });
export const refTo = (name) => ({ $ref: `#/components/schemas/${name}` });
export const inQuery = (name, schema = string, more = {}) => ({ in: 'query', name, schema, ...more });
export const inPath = (name, schema = string) => ({ in: 'path', name, schema, required: true });

/** An object schema. A key that ends in `!` is required. */
export function object(fields, more = {}) {
  const required = Object.keys(fields).flatMap((key) => (key.endsWith('!') ? key.slice(0, -1) : []));
  const properties = Object.fromEntries(Object.entries(fields).map(([key, schema]) => [key.replace(/!$/, ''), schema]));
  return { type: 'object', properties, ...(required.length > 0 && { required }), ...more };
}

/** An OpenAPI document from `{operationId: {route, body, reply, ...operation}}`. */
export function openApi(operations, schemas = {}) {
  const paths = {};
  const json = (schema) => ({ content: { 'application/json': { schema } } });
  for (const [operationId, { route = `POST /${operationId}`, body, reply, ...more }] of Object.entries(operations)) {
    const [method, path] = route.split(' ');
    const responses = { 200: { description: 'OK', ...(reply && json(reply)) } };
    paths[path] = {
      ...paths[path],
      [method.toLowerCase()]: { operationId, responses, ...(body && { requestBody: json(body) }), ...more },
    };
  }
  return { openapi: '3.1.0', info: { title: 'Test', version: '1' }, paths, components: { schemas } };
}

/**
 * Loads one service against a loopback upstream, in this process. `service` and `config` add to the config file;
 * `service` may be a function of the upstream's URL. `tool` is short for a mapping of the one operation `run`.
 */
export async function load({
  operations,
  schemas,
  tool,
  mapping = tool && { tools: { run: { operation: 'run', ...tool } } },
  answer,
  service,
  config,
  options,
}) {
  const upstream = await startUpstream(answer);
  const api = {
    spec: 'api.json',
    target: upstream.url,
    prefix: '',
    ...(mapping && { mapping: 'mapping.yaml' }),
    ...(typeof service === 'function' ? service(upstream.url) : service),
  };
  const folder = folderWith({
    'api.json': openApi(operations, schemas),
    'rpc2mcp.yaml': { services: { api }, ...config },
    ...(mapping && { 'mapping.yaml': mapping }),
  });
  const logged = [];
  const log = { enabled: () => true, write: (level, message) => level === 'warn' && logged.push(message) };
  const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml'), log, ...options });
  onTestFinished(() => project.close());
  await project.load();
  const endpoint = project.endpoint();
  const tools = withoutReader(await endpoint.listTools());
  const call = async (args = {}, { name = 'run', toolset, onProgress, ...request } = {}) => {
    request.observer = { progress: onProgress };
    const { result, ...outcome } = await project.endpoint(toolset).callTool(name, args, request);
    const [text, note] = result.content.map((block) => block.text);
    return { ...outcome, result, text, note, json: () => JSON.parse(text) };
  };
  /** The JSON body that a call sends. */
  const sent = async (args, context) => {
    const { status, text } = await call(args, context);
    if (status !== 'ok') throw new Error(text);
    return JSON.parse(upstream.requests.at(-1).text);
  };
  /** The text of a call that must be refused without a request. */
  const refusal = async (args, context) => {
    const before = upstream.requests.length;
    const { status, text } = await call(args, context);
    if (status !== 'refused' || upstream.requests.length > before) throw new Error(`not refused: ${status} ${text}`);
    return text;
  };
  const schema = tools.find(({ name }) => name === 'run')?.inputSchema;
  return {
    project,
    endpoint,
    tools,
    schema,
    call,
    sent,
    refusal,
    logged,
    folder,
    requests: upstream.requests,
    upstream,
  };
}

/** Loads the one operation `run` with this body. */
export const loadBody = (body, more = {}) => load({ operations: { run: { body, ...more.operation } }, ...more });
