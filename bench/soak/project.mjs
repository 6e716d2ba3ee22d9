import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const TOOLS = ['web', 'rpc'].flatMap((service) =>
  ['read', 'write', 'stream'].map((name) => `${service}_echo_${name}`),
);

export const TENANTS = ['north', 'south'];

function openapi(revision) {
  const parameters = ['token', 'fault', 'tenant'].map((name) => ({ name, in: 'query', schema: { type: 'string' } }));
  const operation = (operationId) => ({ operationId, summary: `Revision ${revision}`, parameters, responses: {} });
  const paths = {
    '/login': { post: operation('logIn') },
    '/read': { get: operation('echoRead') },
    '/write': { post: operation('echoWrite') },
    '/stream': { get: operation('echoStream') },
  };
  return JSON.stringify({ openapi: '3.0.3', info: { title: 'Echo', version: '1' }, paths });
}

const proto = (revision) => `syntax = "proto3";
service Echo {
  // Revision ${revision}
  rpc Read(Note) returns (Note) { option idempotency_level = NO_SIDE_EFFECTS; }
  rpc Write(Note) returns (Note);
  rpc Stream(Note) returns (stream Note);
}
message Note { string token = 1; string fault = 2; }`;

function replaceFile(file, text) {
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}

/** A server that is running on these files reloads both services. */
export function writeDefinitions(folder, revision) {
  replaceFile(join(folder, 'echo.json'), openapi(revision));
  replaceFile(join(folder, 'echo.proto'), proto(revision));
}

/** Retries are on, to show that they spare writes. Waits are short, so that a run soon comes to rest. */
export function writeConfig(folder, web, rpc) {
  const settings = {
    timeout: '1s',
    idle: '500ms',
    retry: { attempts: 2, backoff: '5ms' },
    breaker: { cooldown: '50ms' },
  };
  const identity = {
    auth: { login: { operation: 'logIn' } },
    headers: { 'X-Tenant': { from: 'vars.tenant' } },
    forgetAfter: '1s',
  };
  const toolsets = Object.fromEntries(TENANTS.map((tenant) => [tenant, { vars: { tenant } }]));
  const services = {
    web: { spec: 'echo.json', target: `http://127.0.0.1:${web.port}`, ...settings, ...identity },
    rpc: { spec: 'echo.proto', target: `grpc://127.0.0.1:${rpc.port}`, ...settings },
  };
  const file = join(folder, 'rpc2mcp.json');
  writeFileSync(file, JSON.stringify({ version: 1, services, toolsets, server: { limits: { idle: '1s' } } }));
  return file;
}
