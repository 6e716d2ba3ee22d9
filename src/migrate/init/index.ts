import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { grpc } from '../../adapters/grpc/declaration.js';
import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { BEFORE_HOST_TIMEOUT_MS } from '../../config/config.js';
import { loadDefinition } from '../../config/load-definition.js';
import { checkHeader } from '../../config/service-checks.js';
import { NO_MAPPING } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { looksLikeCredential } from '../../model/secrets.js';
import type { LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { buildTools } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { schemaFiles } from '../json-schemas.js';
import { faultOf, type OnProgress, withProgress } from '../survey.js';
import { counted } from '../wording.js';
import { writeFiles } from '../write-files.js';
import { declaredAuth, secretHeaders } from './credentials.js';
import { planServices, type Sources, serviceName } from './plan-services.js';
import { type StarterService, starterConfig, variablesIn } from './starter-config.js';
import { starterMapping } from './starter-mapping.js';

/** Copies lie in the project, so that editors find them offline and however rpc2mcp was installed. */
const SCHEMA_FOLDER = '.rpc2mcp';

export interface InitOptions extends Sources {
  /** The config file to write. The others go beside it. */
  config: string;
  /** Names of the services, in order. */
  names: readonly string[];
  force: boolean;
  onProgress?: OnProgress | undefined;
}

export interface ServiceSummary {
  name: string;
  mapping: string;
  tools: number;
  spelledOut: number;
  broken: number;
}

export interface Initialised {
  files: string[];
  services: ServiceSummary[];
  /** Environment variables that calls need. */
  variables: string[];
}

function workingTools(
  service: Service,
  settings: ServiceSettings,
  prefix: string,
  onProgress: OnProgress | undefined,
): ConvertedTool[] {
  const rules = { settings, prefix, mapping: NO_MAPPING, computedHeaders: [], streamMs: BEFORE_HOST_TIMEOUT_MS };
  const working: ConvertedTool[] = [];
  for (const tool of withProgress(buildTools(service, rules).tools, onProgress)) if (!faultOf(tool)) working.push(tool);
  return working;
}

function checkOptions({ names, headers }: InitOptions, services: number, { secrets }: LoadContext): void {
  if (names.length > services)
    throw new SetupError(`there are ${names.length} names for ${counted(services, 'service')}`, {
      place: '--name',
      remedy: 'Give at most one for each service. All .proto files together are one service.',
    });
  const wrong = names.find((name, index) => !/^[A-Za-z]\w{0,29}$/.test(name) || names.indexOf(name) < index);
  if (wrong !== undefined)
    throw new SetupError(`${wrong} cannot name a service`, {
      place: '--name',
      remedy: 'Give each service one name of its own: a letter, then up to 29 letters, digits and _.',
    });
  for (const [name, value] of Object.entries(headers)) {
    checkHeader(name, value, '--header');
    if (looksLikeCredential(name)) secrets.addCredential(value);
  }
}

/** Writes a config, a starter mapping for each service, and the schemas that they point at; or else nothing. */
export async function initProject(options: InitOptions, context: LoadContext): Promise<Initialised> {
  const { config, names, force, onProgress } = options;
  const folder = dirname(config);
  const planned = planServices(options);
  checkOptions(options, planned.length, context);
  const files: Record<string, string> = {};
  const starters: StarterService[] = [];
  const services: ServiceSummary[] = [];
  for (const [index, given] of planned.entries()) {
    const { service, settings: unnamed } = await loadDefinition(given, BUILT_IN_ADAPTERS, context);
    try {
      const title = service.title ?? service.operations[0]?.tags[0] ?? '';
      const name = names[index] ?? serviceName(unnamed, title, [...names, ...services.map((each) => each.name)]);
      const settings = { ...unnamed, name };
      const prefix = planned.length === 1 ? '' : name;
      const automatic = workingTools(service, settings, prefix, onProgress);
      const secret = secretHeaders(automatic);
      const headers = { ...settings.headers, ...Object.fromEntries(secret.map((header) => [header, ''])) };
      const tools = secret.length > 0 ? workingTools(service, { ...settings, headers }, prefix, onProgress) : automatic;
      const { text, spelledOut } = starterMapping(title || name, tools, `../${SCHEMA_FOLDER}/mapping.schema.json`);
      const mappingFile = `mappings/${name}.yaml`;
      const mapping = join(folder, mappingFile);
      files[mapping] = text;
      starters.push({
        settings,
        isGrpc: settings.protocol === grpc.name,
        prefix,
        mappingFile,
        auth: await declaredAuth(settings, context),
        secretHeaders: secret,
      });
      services.push({
        name,
        mapping,
        tools: tools.length,
        spelledOut,
        broken: service.operations.length - tools.length,
      });
    } finally {
      await service.close();
    }
  }
  const configText = starterConfig(starters, folder, `${SCHEMA_FOLDER}/config.schema.json`);
  const schemas = Object.entries(schemaFiles()).map(
    ([name, text]) => [join(folder, SCHEMA_FOLDER, name), text] as const,
  );
  // A copy that an earlier run left is no obstacle while it is current.
  const needed = schemas.filter(([path, text]) => !existsSync(path) || readFileSync(path, 'utf8') !== text);
  const all = { [config]: configText, ...files, ...Object.fromEntries(needed) };
  await writeFiles(all, { force });
  return { files: Object.keys(all), services, variables: variablesIn(configText) };
}
