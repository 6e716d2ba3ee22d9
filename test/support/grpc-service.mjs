import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { loadGrpc } from '../../src/adapters/grpc/index.js';
import { SILENT_LOGGER } from '../../src/model/logger.js';
import { DEFAULT_LIMITS, DEFAULT_SERVICE_SETTINGS } from '../../src/model/service-settings.js';
import { Secrets } from '../../src/privacy/secrets.js';
import { folderWith } from './cli.mjs';

/** The gRPC adapter alone, for one test, with shorthands that take a method's bare name. */
export async function loadService({ limits, ...settings }) {
  const service = await loadGrpc(
    { ...DEFAULT_SERVICE_SETTINGS, ...settings, limits: { ...DEFAULT_LIMITS, ...limits } },
    { log: SILENT_LOGGER, secrets: new Secrets(), signal: new AbortController().signal },
  );
  onTestFinished(() => service.close());
  const operation = (name) => service.operations.find(({ id }) => id.endsWith(`/${name}`));
  const options = (given) => ({ signal: new AbortController().signal, timeoutMs: 30_000, ...given });
  return Object.assign(service, {
    operation,
    options,
    call: (name, body, { header, ...given } = {}) => service.send(operation(name), { body, header }, options(given)),
    bodySchema: (name) => operation(name).input().properties.body,
  });
}

/** Loads the first of these `.proto` texts, with the others beside it. */
export function loadProtos(protos, settings) {
  return loadService({ specs: [join(folderWith(protos), Object.keys(protos)[0])], ...settings });
}

export async function collect(messages) {
  const all = [];
  for await (const message of messages) all.push(message);
  return all;
}
