// The two ways in which a provider announces itself. Anyone may write to a registry, so what cannot be read is passed over.
import { unescape as percentDecode } from 'node:querystring';
import { asText, isObject, type Json, type JsonObject, tryParseExact } from '../../../model/json.js';
import type { Address } from '../../../wire/sockets.js';
import { type Provider, versionOf } from '../provider.js';

export interface Registration extends Provider {
  /** `dubbo`, or one that is not spoken here, such as `tri`. */
  protocol: string;
  /** Its application would not say what it exports, so its version and group are unknown. */
  isGuessed?: boolean;
}

const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const textOf = (value: Json | undefined): string => (value === undefined || value === null ? '' : asText(value));
const parsed = (value: Json | undefined): Json | undefined => tryParseExact(textOf(value));
const textsOf = (value: Json | undefined): [string, string][] =>
  Object.entries(objectOf(value)).map(([key, each]) => [key, textOf(each)]);

/** By interface: the name of a node under `providers` is a whole URL, escaped. */
export function parseProviderUrl(nodeName: string, service: string): Registration | undefined {
  const url = URL.parse(percentDecode(nodeName));
  if (!url?.hostname || !url.port) return undefined;
  // Before 2.7, a provider's defaults have this prefix, and the service's own value wins.
  const written = [...url.searchParams];
  const defaults = written
    .filter(([key]) => key.startsWith('default.'))
    .map(([key, value]): [string, string] => [key.slice('default.'.length), value]);
  const parameters = new Map([...defaults, ...written]);
  return {
    protocol: url.protocol.slice(0, -1),
    host: url.hostname.replace(/[[\]]/g, ''),
    port: Number(url.port),
    path: percentDecode(url.pathname.slice(1)) || service,
    version: versionOf(parameters.get('version')),
    group: parameters.get('group') ?? '',
    parameters,
  };
}

/** By application, in Dubbo 3: one running process. What it exports is told apart, under its `revision`. */
export interface Instance extends Address {
  application: string;
  revision: string;
  /** What it exports is stored in the registry. If not, it must be asked. */
  hasStoredMetadata: boolean;
  /** Where it can be asked. */
  metadataService: Provider;
  /** The port of each protocol. */
  ports: ReadonlyMap<string, number>;
  metadata: readonly [string, string][];
}

export const METADATA_SERVICE = 'org.apache.dubbo.metadata.MetadataService';

export function parseInstance(content: Buffer, application: string): Instance | undefined {
  const { address: host, port, payload } = objectOf(tryParseExact(content.toString()));
  if (typeof host !== 'string' || typeof port !== 'number') return undefined;
  const metadata = objectOf(objectOf(payload).metadata);
  const endpoints = parsed(metadata['dubbo.endpoints']);
  const ports = (Array.isArray(endpoints) ? endpoints : [{ protocol: 'dubbo', port }]).map(objectOf);
  const asked = objectOf(parsed(metadata['dubbo.metadata-service.url-params']));
  return {
    host,
    port,
    application,
    revision: textOf(metadata['dubbo.metadata.revision']),
    hasStoredMetadata: metadata['dubbo.metadata.storage-type'] === 'remote',
    metadataService: {
      host,
      port: Number(asked.port ?? port),
      path: METADATA_SERVICE,
      version: textOf(asked.version) || '1.0.0',
      group: application,
      parameters: new Map(textsOf(asked)),
    },
    ports: new Map(ports.map((endpoint) => [textOf(endpoint.protocol), Number(endpoint.port)])),
    metadata: textsOf(metadata),
  };
}

/** An instance's exports of one interface. `info` is its MetadataInfo, if that could be had. */
export function exportsOf(instance: Instance, info: Json | undefined, service: string): Registration[] {
  const { host, ports, metadata } = instance;
  if (!isObject(info)) {
    const unknown = { host, path: service, version: '', group: '', parameters: new Map(metadata), isGuessed: true };
    return [...ports].map(([protocol, port]) => ({ ...unknown, protocol, port }));
  }
  return Object.values(objectOf(info.services))
    .map(objectOf)
    .filter(({ name }) => name === service)
    .map(({ protocol, port, path, version, group, params }) => ({
      protocol: textOf(protocol),
      host,
      // Instances that share a revision share this record, so the instance's own port counts first.
      port: ports.get(textOf(protocol)) ?? (Number(port) > 0 ? Number(port) : instance.port),
      path: textOf(path) || service,
      version: versionOf(textOf(version)),
      group: textOf(group),
      parameters: new Map([...textsOf(params), ...metadata]),
    }));
}
