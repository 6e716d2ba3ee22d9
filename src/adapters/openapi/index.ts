import { AWS_HEADERS, freePlaces, unplacedKey, unplacedKeys } from '../../auth/entries.js';
import { optionsOf } from '../../model/adapter.js';
import type { AuthEntry } from '../../model/auth.js';
import type { CredentialPlace } from '../../model/credential.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { checkHttpSettings } from '../../wire/http-target.js';
import { operationFinder, type ServiceDescription } from '../../wire/service-base.js';
import { OPENAPI_KEYS } from './declaration.js';
import { KeyPlaces } from './describe/security.js';
import { parseBasePath, Servers } from './describe/servers.js';
import { Definition } from './document/definition.js';
import { type Documents, loadDocuments, specIndexOf } from './document/load-documents.js';
import { asNode, asText } from './document/node.js';
import { type Api, type HttpOperation, listOperations } from './http-operation.js';
import type { OpenApiService } from './service.js';

/** The parameters that a credential fills whatever the security schemes say, and that are therefore no arguments. */
function filledBy(entry: AuthEntry): CredentialPlace[] {
  if (entry.kind === 'aws') return AWS_HEADERS.map((name) => ({ in: 'header', name }));
  return entry.kind === 'apiKey' && entry.place ? [entry.place] : [];
}

/** Reads Swagger 2.0 and OpenAPI 3 definitions. The code that calls the service is loaded with the first call. */
export async function loadOpenApi(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const { overlays = [], basePath: writtenBasePath } = optionsOf(OPENAPI_KEYS, settings);
  const target = await checkHttpSettings(settings);
  const basePath = parseBasePath(writtenBasePath, settings.name);
  return serviceOf(await loadDocuments(settings, overlays, context), { target, basePath }, settings, context);
}

function serviceOf(
  documents: readonly Documents[],
  { target, basePath }: { target: URL | undefined; basePath: string | undefined },
  settings: ServiceSettings,
  context: LoadContext,
): Service {
  const { name, authEntries } = settings;
  const { overlays = [] } = optionsOf(OPENAPI_KEYS, settings);
  // A type is read when a tool first needs it, which is when a reference is found to lead nowhere.
  const warnOfLoss = ({ message }: SetupError): void => context.log.write('warn', message, { service: name });
  const apis = documents.map((each): Api => {
    const definition = new Definition(each, warnOfLoss);
    return {
      definition,
      servers: new Servers(definition, target, basePath),
      keyPlaces: new KeyPlaces(definition),
      configuredKeys: authEntries.flatMap(filledBy),
    };
  });
  const [api] = apis;
  if (!api) {
    throw new SetupError('an HTTP service needs a definition', {
      place: name,
      remedy: 'Pass --spec with its OpenAPI file or URL.',
    });
  }
  const places = apis.flatMap(({ keyPlaces }) => keyPlaces.all);
  if (unplacedKeys(authEntries).length > freePlaces(places, authEntries).length) throw unplacedKey(settings);
  const warnings: string[] = [];
  if (basePath !== undefined && target && target.pathname !== '/') {
    warnings.push(`${name}: basePath has no effect, because the target has a path of its own.`);
  }
  const operations = listOperations(apis, warnings);
  const own = operationFinder(operations, name);
  const description: ServiceDescription<HttpOperation> = {
    title: asText(asNode(api.definition.root.info).title),
    operations,
    resolveRef: (ref) => (apis[specIndexOf(ref)] ?? api).definition.resolveRef(ref),
    files: [...new Set([...documents.flatMap(({ files }) => files), ...overlays.filter((file) => !isUrl(file))])],
    warnings,
    unresolved: apis.flatMap(({ definition }) => definition.unresolved()),
    advice: {
      replay: async (operation, written, token) =>
        (await import('./reply/replay.js')).replay(own(operation), written, token),
      learning: async () =>
        (await import('./learning.js')).learningHints(
          apis,
          api.definition.url ?? URL.parse(settings.specSource ?? '') ?? undefined,
          own,
          (other) => serviceOf(documents, { target, basePath: parseBasePath(other, name) }, settings, context),
        ),
      findings: async (use) => (await import('./findings.js')).findingsOf(operations, settings, use),
      starter: async () =>
        (await import('./starter.js')).starterHints(
          api.definition,
          operations.filter((each) => each.api === api),
        ),
    },
  };

  let service: OpenApiService | undefined;
  const load = async (): Promise<OpenApiService> => {
    const { OpenApiService } = await import('./service.js');
    service ??= new OpenApiService(description, settings, context);
    return service;
  };
  return {
    ...description,
    spellsOut: true,
    keyPlaces(operation) {
      const { api, source } = own(operation);
      const wanted = api.keyPlaces.of(source.operation);
      return wanted.length > 0 ? wanted : api.keyPlaces.all;
    },
    send: (operation, request, options) =>
      service?.send(operation, request, options) ?? load().then((loaded) => loaded.send(operation, request, options)),
    preview: async (operation, request, options) => (await load()).preview(operation, request, options),
    follow: async (operation, token, options) => (await load()).follow(operation, token, options),
    cancelJob: async (operation, token, options) => (await load()).cancelJob(operation, token, options),
    preconnect: async () => (await load()).preconnect(),
    close: async () => service?.close(),
  };
}
