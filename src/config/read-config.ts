import { RuleReader } from '../mapping/rule-reader.js';
import { YamlFile } from '../mapping/yaml-file.js';
import { mapValues } from '../model/json.js';
import type { Toolset } from '../tools/toolset.js';
import { checkVarsRead } from './check-vars.js';
import { type Config, DEFAULT_CONFIG, type ReadContext, type ServiceConfig } from './config.js';
import { configFormat, configFormatFor, type ToolsetSection } from './format.js';
import { migrateConfig } from './migrate.js';
import { readService } from './read-service.js';
import { readKeeping, readStoreSettings, toCodeLimits, toServerSettings } from './server-section.js';

function readToolset(name: string, section: ToolsetSection, reader: RuleReader): Toolset {
  if (!/^[A-Za-z0-9][\w.-]*$/.test(name))
    throw reader.error(`${name} cannot be part of a URL`, 'Name a toolset with letters, digits, dots, dashes and _.');
  const vars = mapValues(section.vars ?? {}, (value, key) => reader.at('vars', key).asTyped(value));
  const { include, exclude = [], readOnly = false, allow, discovery, title, instructions } = section;
  return {
    ...{ include, exclude, readOnly, vars, discovery, title, instructions },
    allow: allow === undefined ? undefined : reader.condition('allow', allow, ['caller', 'vars']),
    placeOf: (...keys) => reader.at(...keys).placed.place,
  };
}

/** Reads a config file and its mappings. No definition is read yet. */
export async function readConfig(path: string, context: ReadContext): Promise<Config> {
  const file = await YamlFile.read(path, context.environment);
  file.noteSecretVariables(context.secrets);
  const reader = new RuleReader(file, [], context.secrets);
  const format = context.adapters ? configFormatFor(context.adapters) : configFormat;
  const written = file.parse(format, (content) => migrateConfig(content, reader));
  const services: ServiceConfig[] = [];
  for (const [name, section] of Object.entries(written.services))
    services.push(await readService(name, section, reader.at('services', name), path, context));
  if (services.length === 0) throw reader.at('services').error('there are no services', 'Add one, with its spec.');
  const server = written.server ?? {};
  const secrets = [
    server.secret,
    ...Object.values(server.auth?.tokens ?? {}).map((entry) => (typeof entry === 'string' ? entry : entry.token)),
    ...Object.values(server.tracing?.headers ?? {}),
  ];
  for (const secret of secrets) if (secret) context.secrets.addCredential(secret);
  const privateFiles = services.flatMap(({ accountsFile, settings }) =>
    [accountsFile ?? [], settings.tls?.key ?? []].flat(),
  );
  const config: Config = {
    file: path,
    services,
    toolsets: new Map(
      Object.entries(written.toolsets ?? {}).map(([name, section]) => [
        name,
        readToolset(name, section ?? {}, reader.at('toolsets', name)),
      ]),
    ),
    server: toServerSettings(server),
    store: readStoreSettings(server, reader.at('server'), context.secrets),
    keeping: readKeeping(server, reader.at('server'), path, privateFiles),
    discovery: server.discovery ?? DEFAULT_CONFIG.discovery,
    codeLimits: toCodeLimits(server),
    profile: server.profile ?? DEFAULT_CONFIG.profile,
    secret: server.secret || undefined,
    confirmDestructive: server.confirmDestructive ?? DEFAULT_CONFIG.confirmDestructive,
    overview: server.overview ?? DEFAULT_CONFIG.overview,
    handleAfterMs: server.handleAfter ?? DEFAULT_CONFIG.handleAfterMs,
    handleLifetimeMs: server.handleLifetime ?? DEFAULT_CONFIG.handleLifetimeMs,
    watch: server.watch ?? DEFAULT_CONFIG.watch,
    warnings: reader.warnings,
  };
  checkVarsRead(config, (name) => reader.at('toolsets', name, 'allow').placed.place);
  return config;
}
