import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { loadDubbo, loadHessian } from '../../../src/adapters/dubbo/index.js';
import { SILENT_LOGGER } from '../../../src/model/logger.js';
import { DEFAULT_LIMITS, DEFAULT_SERVICE_SETTINGS } from '../../../src/model/service-settings.js';
import { Secrets } from '../../../src/privacy/secrets.js';

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

export const JAR = fixture('orders-api.jar');
export const SOURCES = fixture('orders');

/**
 * What Apache Dubbo 2.7.23 and 3.1.11 sent and stored when they served test/real/java/Services.java. Frames are in
 * base64. A call's `request` is the body that this adapter sent, and its `response` is the provider's whole frame.
 */
export const RECORDED = ['2.7', '3.1'].map((release) => ({
  release,
  ...JSON.parse(readFileSync(fixture(`recorded/dubbo-${release}.json`), 'utf8')),
}));

export const definitionIn = ({ registry }) => Object.entries(registry).find(([path]) => path.includes('/provider/'))[1];

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

async function load(adapter, { limits, dubbo, ...settings }) {
  const secrets = new Secrets();
  const service = await adapter(
    {
      ...DEFAULT_SERVICE_SETTINGS,
      specs: [JAR, SOURCES],
      options: { dubbo },
      ...settings,
      limits: { ...DEFAULT_LIMITS, ...limits },
    },
    { log: SILENT_LOGGER, secrets, signal: new AbortController().signal },
  );
  onTestFinished(() => service.close());
  const operation = (name) => service.operations.find(({ id }) => id === name || id.endsWith(`/${name}`));
  const options = (given) => ({ signal: new AbortController().signal, timeoutMs: 30_000, ...given });
  /** Follows a `$ref`. */
  const open = (schema) => (schema.$ref ? service.resolveRef(schema.$ref) : schema);
  return Object.assign(service, {
    operation,
    options,
    open,
    registered: secrets,
    call: (name, body, { header, query, cookie, ...given } = {}) =>
      service.send(operation(name), { body, header, query, cookie }, options(given)),
    parameters: (name) => operation(name).input().properties.body,
    /** The schema of a method's one parameter. */
    bean: (name) => open(Object.values(operation(name).input().properties.body.properties)[0]),
  });
}

/** The adapter alone, for one test, on the fixtures unless `specs` says otherwise. */
export const openDubbo = (settings = {}) => load(loadDubbo, settings);
export const openHessian = (settings = {}) => load(loadHessian, settings);
