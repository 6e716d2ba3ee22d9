import type { GraphQLSchema } from 'graphql';
import { unplacedKey, unplacedKeys } from '../../auth/entries.js';
import { SetupError } from '../../model/errors.js';
import type { RefResolver } from '../../model/operation.js';
import type { DefinitionSession, LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { checkHttpSettings } from '../../wire/http-target.js';
import { isEndpoint } from './declaration.js';
import { fieldOperations } from './field-operation.js';
import { namedOperations } from './named-operation.js';
import { schemaIn } from './schema/build-schema.js';
import { InputSchemas } from './schema/input-schemas.js';
import { introspect } from './schema/introspect.js';
import { type GraphQlSources, readSources } from './schema/read-sources.js';
import { type GraphQlDefinition, GraphQlService } from './service.js';

/** Reads a schema from files, or else from the service, and the named operations beside it. */
export async function loadGraphQl(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  if (unplacedKeys(settings.authEntries).length > 0) throw unplacedKey(settings);
  const endpoint = settings.specs.find(isEndpoint);
  const target = await checkHttpSettings({ ...settings, target: settings.target ?? endpoint });
  const sources = await readSources(settings, context);
  const describer = endpoint ? await checkHttpSettings({ ...settings, target: endpoint }) : target;
  const definitionOf = (schema: GraphQLSchema): GraphQlDefinition => describe(schema, sources, target, settings);
  const given = schemaIn(sources);
  if (given) return new GraphQlService(definitionOf(given), settings, context);
  if (!describer || !target)
    throw new SetupError('there is no schema, and no target to ask for one', {
      place: settings.name,
      remedy: 'Add the schema to `spec`, as SDL or introspection JSON, or set `target`.',
    });
  const ask = (session?: DefinitionSession): Promise<GraphQLSchema> =>
    introspect(describer, target, settings, { ...context, session });
  const { login } = context;
  if (!login || describer.origin !== target.origin)
    return new GraphQlService(definitionOf(await ask()), settings, context);
  const { schemaAfterLogin } = await import('./login.js');
  const { schema, lacking, warnings } = await schemaAfterLogin(login, { ask, target, sources, settings, context });
  const own = definitionOf(schema);
  const resolveRef: RefResolver = (name) => (lacking && !schema.getType(name) ? lacking : own).resolveRef(name);
  const operations = [...own.operations, ...(lacking ? [lacking.operation] : [])];
  return new GraphQlService(
    { ...own, operations, resolveRef, warnings: [...own.warnings, ...warnings] },
    settings,
    context,
  );
}

function describe(
  schema: GraphQLSchema,
  sources: GraphQlSources,
  target: URL | undefined,
  settings: ServiceSettings,
): GraphQlDefinition {
  const inputs = new InputSchemas(schema);
  const warnings: string[] = [];
  const named = namedOperations(schema, sources.definitions, inputs, warnings);
  const operations = [...fieldOperations(schema, inputs, new Set(named.map(({ id }) => id))), ...named];
  if (operations.length === 0)
    throw new SetupError('the schema has no query and no mutation', {
      place: sources.files[0] ?? settings.name,
      remedy: 'Add the file that has `type Query` to `spec`. Subscriptions give no tools.',
    });
  return { operations, resolveRef: inputs.resolveRef, files: sources.files, warnings, target };
}
