import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { unplacedKey } from '../../wire/credentials.js';
import { readTls } from '../../wire/tls.js';
import type { Caller } from './caller.js';
import { KeyPlaces } from './describe/security.js';
import { parseTarget, Servers } from './describe/servers.js';
import { Definition } from './document/definition.js';
import { loadDocuments } from './document/load-documents.js';
import { asNode, asText } from './document/node.js';
import { type Api, listOperations } from './http-operation.js';

function onlySpec({ name, specs }: ServiceSettings): string {
  const [spec, second] = specs;
  if (spec === undefined) {
    throw new SetupError('an HTTP service needs a definition', {
      place: name,
      remedy: 'Pass --spec with its OpenAPI file or URL, or use a grpc:// target for server reflection.',
    });
  }
  if (second === undefined) return spec;
  throw new SetupError(`an OpenAPI service has one definition, and ${specs.length} were given`, {
    place: name,
    remedy: 'Give the root file alone, or make each definition a service of its own in a config file.',
  });
}

/** Reads a Swagger 2.0 or OpenAPI 3 definition. The code that calls the service is loaded with the first call. */
export async function loadOpenApi(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const target = parseTarget(settings);
  await readTls(settings);
  const documents = await loadDocuments(onlySpec(settings), settings, context);
  const definition = new Definition(documents);
  const api: Api = {
    definition,
    servers: new Servers(definition, target),
    keyPlaces: new KeyPlaces(definition),
    configuredKey: settings.auth?.kind === 'apiKey' ? settings.auth.place : undefined,
  };
  if (settings.auth?.kind === 'apiKey' && !api.configuredKey && api.keyPlaces.all.length === 0) {
    throw unplacedKey(settings);
  }
  const warnings: string[] = [];
  const operations = listOperations(api, warnings);
  if (operations.length === 0) warnings.push(`${definition.locator.find('paths')}: the definition has no operations.`);

  let caller: Caller | undefined;
  const load = async (): Promise<Caller> => {
    const { Caller } = await import('./caller.js');
    caller ??= new Caller(operations, settings, context);
    return caller;
  };
  return {
    title: asText(asNode(definition.root.info).title),
    operations,
    resolveRef: definition.resolveRef,
    files: documents.files,
    warnings,
    keyPlaces(operation) {
      const own = operations.find(({ id }) => id === operation.id);
      const wanted = own?.api.keyPlaces.of(own.source.operation) ?? [];
      return wanted.length > 0 ? wanted : (own?.api.keyPlaces.all ?? []);
    },
    send: (operation, request, options) =>
      caller?.send(operation, request, options) ?? load().then((loaded) => loaded.send(operation, request, options)),
    preview: async (operation, request, options) => (await load()).preview(operation, request, options),
    follow: async (operation, token, options) => (await load()).follow(operation, token, options),
    cancelJob: async (operation, token, options) => (await load()).cancelJob(operation, token, options),
    preconnect: async () => (await load()).preconnect(),
    close: async () => caller?.close(),
  };
}
