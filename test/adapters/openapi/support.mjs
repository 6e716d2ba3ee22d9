import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { loadOpenApi } from '../../../src/adapters/openapi/index.ts';
import { Authenticator } from '../../../src/auth/authenticator.ts';
import { Client } from '../../../src/client/client.ts';
import { ANONYMOUS } from '../../../src/model/identity.ts';
import { SILENT_LOGGER } from '../../../src/model/logger.ts';
import { DEFAULT_LIMITS, DEFAULT_SERVICE_SETTINGS } from '../../../src/model/service-settings.ts';
import { Secrets } from '../../../src/privacy/secrets.ts';
import { folderWith } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';

export const STRING = { type: 'string' };

export const settingsWith = (settings = {}) => ({
  ...DEFAULT_SERVICE_SETTINGS,
  authEntries: settings.auth ? [settings.auth] : [],
  ...settings,
  limits: { ...DEFAULT_LIMITS, ...settings.limits },
});

export const sendOptions = (options) => ({ signal: new AbortController().signal, timeoutMs: 30_000, ...options });

/** Loads the definition at a path or URL for one test. */
export async function loadSpec(spec, settings) {
  const secrets = new Secrets();
  const logged = [];
  const log = { ...SILENT_LOGGER, write: (_level, message) => logged.push(message) };
  const context = { log, secrets, signal: new AbortController().signal };
  const service = await loadOpenApi(settingsWith({ specs: [spec], ...settings }), context);
  onTestFinished(() => void service.close());
  return Object.assign(service, { logged, secrets });
}

/** Loads the first of these files. */
export const loadFiles = (files, settings) => loadSpec(join(folderWith(files), Object.keys(files)[0]), settings);

/** A definition whose first operation is `route`. `root` adds to the document. */
export function specWith({ route = 'POST /run', root, ...operation } = {}) {
  const [method, path] = route.split(' ');
  const paths = { [path]: { [method.toLowerCase()]: operation }, ...root?.paths };
  return { ...(root?.swagger ? {} : { openapi: '3.1.0' }), ...root, paths };
}

export const bodyOf = (mediaType, schema, more) => ({ requestBody: { content: { [mediaType]: { schema, ...more } } } });

/** One operation in front of a loopback server that gives `answer`. */
export async function serviceWith(definition, answer, settings) {
  const upstream = await startUpstream(answer);
  const service = await loadFiles({ 'api.json': specWith(definition) }, { target: upstream.url, ...settings });
  const [operation] = service.operations;
  const all = settingsWith(settings);
  const client = new Client(service, all, new Authenticator(service, all, { secrets: service.secrets }));
  const outgoing = (request, options) => ({ operation, request, identity: ANONYMOUS, options: sendOptions(options) });
  // Credentials come from the client.
  const send = (request = {}, options = {}) =>
    settings?.auth ? client.open(outgoing(request, options)) : service.send(operation, request, sendOptions(options));
  const follow = (token) =>
    settings?.auth ? client.follow(outgoing({}), token) : service.follow(operation, token, sendOptions());
  const preview = (request = {}) => client.preview(outgoing(request));
  return { service, operation, upstream, requests: upstream.requests, send, follow, preview };
}

/** What the server receives for one request. */
export async function sent(definition, request, options) {
  const { send, requests } = await serviceWith(definition);
  await send(request, options);
  return requests[0];
}

export async function collect(messages) {
  const all = [];
  for await (const message of messages) all.push(message);
  return all;
}
