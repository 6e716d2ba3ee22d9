// The two ways in which a provider announces itself. Anyone may write to a registry, so what cannot be read is passed over.
import { asText, isObject, type Json, type JsonObject, tryParseExact } from '../../../model/json.js';
import { type Address, addressToString } from '../../../wire/sockets.js';
import { DUBBO2, type Provider, type ProviderPort, TRIPLE, versionOf } from '../provider.js';

export interface Registration extends Provider {
  /** The same for all that one process has registered. */
  process: string;
  application: string;
  /** Its application would not say what it exports, so its version and group are unknown. */
  isGuessed?: boolean;
}

export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const textOf = (value: Json | undefined): string => (value === undefined || value === null ? '' : asText(value));
const parsed = (value: Json | undefined): Json | undefined => tryParseExact(textOf(value));
export const textsOf = (value: Json | undefined): [string, string][] =>
  Object.entries(objectOf(value)).map(([key, each]) => [key, textOf(each)]);

/** By interface: a provider's URL, in its parts. */
export function registrationOf(port: ProviderPort, path: string, written: readonly [string, string][]): Registration {
  // Before 2.7, a provider's defaults have this prefix, and the service's own value wins.
  const defaults = written
    .filter(([key]) => key.startsWith('default.'))
    .map(([key, value]): [string, string] => [key.slice('default.'.length), value]);
  const parameters = new Map([...defaults, ...written]);
  return {
    ...port,
    process: `${port.host} ${parameters.get('pid')}`,
    application: parameters.get('application') ?? '',
    path,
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

const METADATA_SERVICE = 'org.apache.dubbo.metadata.MetadataService';
export const PROTOBUF_METADATA_SERVICE = `${METADATA_SERVICE}V2`;

export function instanceOf(application: string, { host, port }: Address, metadata: JsonObject): Instance {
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
      protocol: textOf(asked.protocol) || DUBBO2,
      host,
      port: Number(asked.port ?? port),
      path: asked.protocol === TRIPLE && asked.version === '2.0.0' ? PROTOBUF_METADATA_SERVICE : METADATA_SERVICE,
      version: textOf(asked.version) || '1.0.0',
      group: application,
      parameters: new Map(textsOf(asked)),
    },
    ports: new Map(ports.map((endpoint) => [textOf(endpoint.protocol), Number(endpoint.port)])),
    metadata: textsOf(metadata),
  };
}

const servicesIn = (info: Json | undefined): JsonObject[] =>
  Object.values(objectOf(objectOf(info).services)).map(objectOf);

export const interfacesIn = (info: Json | undefined): string[] => servicesIn(info).map(({ name }) => textOf(name));

/** An instance's exports of one interface. `info` is its MetadataInfo, if that could be had. */
export function exportsOf(instance: Instance, info: Json | undefined, service: string): Registration[] {
  const { host, ports, metadata, application } = instance;
  const process = addressToString(instance);
  if (!isObject(info)) {
    const unknown = {
      host,
      process,
      application,
      path: service,
      version: '',
      group: '',
      parameters: new Map(metadata),
      isGuessed: true,
    };
    return [...ports].map(([protocol, port]) => ({ ...unknown, protocol, port }));
  }
  return servicesIn(info)
    .filter(({ name }) => name === service)
    .map(({ protocol, port, path, version, group, params }) => ({
      protocol: textOf(protocol),
      process,
      application,
      host,
      // Instances that share a revision share this record, so the instance's own port counts first.
      port: ports.get(textOf(protocol)) ?? (Number(port) > 0 ? Number(port) : instance.port),
      path: textOf(path) || service,
      version: versionOf(textOf(version)),
      group: textOf(group),
      parameters: new Map([...textsOf(params), ...metadata]),
    }));
}
