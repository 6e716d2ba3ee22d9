import { unplacedKey, unplacedKeys } from '../../auth/entries.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { checkHttpSettings } from '../../wire/http-target.js';
import { isEndpoint } from './declaration.js';
import { fieldOperations } from './field-operation.js';
import { namedOperations } from './named-operation.js';
import { schemaIn } from './schema/build-schema.js';
import { InputSchemas } from './schema/input-schemas.js';
import { introspect } from './schema/introspect.js';
import { readSources } from './schema/read-sources.js';
import { GraphQlService } from './service.js';

/** Reads a schema from files, or else from the service, and the named operations beside it. */
export async function loadGraphQl(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  if (unplacedKeys(settings.authEntries).length > 0) throw unplacedKey(settings);
  const endpoint = settings.specs.find(isEndpoint);
  const target = await checkHttpSettings({ ...settings, target: settings.target ?? endpoint });
  const sources = await readSources(settings, context);
  const describer = endpoint ? await checkHttpSettings({ ...settings, target: endpoint }) : target;
  const schema = schemaIn(sources) ?? (describer && (await introspect(describer, target, settings, context)));
  if (!schema)
    throw new SetupError('there is no schema, and no target to ask for one', {
      place: settings.name,
      remedy: 'Add the schema to `spec`, as SDL or introspection JSON, or set `target`.',
    });
  const inputs = new InputSchemas(schema);
  const warnings: string[] = [];
  const named = namedOperations(schema, sources.definitions, inputs, warnings);
  const operations = [...fieldOperations(schema, inputs, new Set(named.map(({ id }) => id))), ...named];
  if (operations.length === 0)
    throw new SetupError('the schema has no query and no mutation', {
      place: sources.files[0] ?? settings.name,
      remedy: 'Add the file that has `type Query` to `spec`. Subscriptions give no tools.',
    });
  return new GraphQlService({ operations, inputs, files: sources.files, warnings, target }, settings, context);
}
