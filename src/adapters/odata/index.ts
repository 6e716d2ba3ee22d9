import { unplacedKey, unplacedKeys } from '../../auth/entries.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { checkHttpSettings } from '../../wire/http-target.js';
import { operationFinder } from '../../wire/service-base.js';
import { displayLocation } from '../read-definition.js';
import { adviceOf } from './advice.js';
import { listCallables } from './csdl/callables.js';
import { loadCsdl } from './csdl/documents.js';
import { EdmModel } from './csdl/model.js';
import { containersOf, listResources } from './csdl/resources.js';
import { loggingInIfDenied } from './login.js';
import { listOperations } from './operation.js';
import { EdmSchemas } from './schemas.js';
import { ODataService } from './service.js';
import type { ODataApi } from './subject.js';

const METADATA = /\/(?:\$|%24)metadata\/?$/i;

/** The service root, with a slash at its end. Options such as `$format` were meant for the metadata alone. */
function rootOf({ origin, pathname, search }: URL): URL {
  const kept = search
    .slice(1)
    .split('&')
    .filter((pair) => !/^(?:\$|%24|$)/.test(pair));
  return new URL(
    `${origin}${pathname.replace(METADATA, '').replace(/\/?$/, '/')}${kept.length > 0 ? `?${kept.join('&')}` : ''}`,
  );
}

/** Reads CSDL of version 2 or 4. A further `spec` may add annotations to the first. */
export async function loadOData(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  if (unplacedKeys(settings.authEntries).length > 0) throw unplacedKey(settings);
  const target = await checkHttpSettings(settings);
  const served = settings.specs
    .map((spec) => (isUrl(spec) ? URL.parse(spec) : null))
    .find((url) => url && METADATA.test(url.pathname));
  const address = target ?? served;
  const root = address ? rootOf(address) : undefined;
  const specs =
    settings.specs.length > 0 ? settings.specs : root ? [`${root.origin}${root.pathname}$metadata${root.search}`] : [];
  const [spec] = specs;
  if (spec === undefined) {
    throw new SetupError('an OData service needs a definition or a target', {
      place: settings.name,
      remedy: 'Pass --spec with its URL that ends in /$metadata.',
    });
  }

  const documents = await loggingInIfDenied(root, settings, context, (given) => loadCsdl(specs, settings, given));
  const model = new EdmModel(documents);
  const containers = containersOf(model);
  if (containers.length === 0) {
    throw new SetupError('this metadata has no EntityContainer', {
      place: displayLocation(spec),
      remedy: "Give the service's own $metadata. A file of annotations may follow it.",
    });
  }
  const resources = listResources(model, containers);
  const api: ODataApi = {
    model,
    schemas: new EdmSchemas(model),
    resources: new Map(resources.map((resource) => [resource.id, resource])),
    mayHideETags: model.version === 4 && !resources.some(({ hasETags }) => hasETags),
    hasIfMatch: Object.keys(settings.headers).some((name) => name.toLowerCase() === 'if-match'),
  };
  const unresolved = documents.unread.map(({ error }) => error);
  const warnings = unresolved.map(({ message }) => message);
  const operations = listOperations(api, listCallables(model, containers, resources, warnings));
  return new ODataService(
    {
      title: containers[0]?.element.parent?.attributes.Namespace,
      operations,
      resolveRef: api.schemas.resolve,
      files: documents.files,
      warnings,
      unresolved,
      advice: adviceOf(operationFinder(operations, settings.name), Boolean(served)),
    },
    root,
    settings,
    context,
  );
}
