import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { adapterOf, BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { loadDefinition } from '../../app/load-definition.js';
import { BEFORE_HOST_TIMEOUT_MS } from '../../config/config.js';
import { checkHeaderFlags } from '../../config/service-checks.js';
import { NO_MAPPING } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import type { Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { buildTools } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { schemaFiles } from '../json-schemas.js';
import { faultOf, type OnProgress, withProgress } from '../survey.js';
import { counted } from '../wording.js';
import { writeFiles } from '../write-files.js';
import { type InitContext, planServices, type Sources, serviceName } from './plan-services.js';
import { type StarterService, starterConfig, variablesIn } from './starter-config.js';
import { starterMapping } from './starter-mapping.js';
import { secretHeaders } from './suggestions.js';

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
  /** The definition that was written for it, if it had none. */
  draft?: string;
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

function checkNames(names: readonly string[], services: number): void {
  if (names.length > services)
    throw new SetupError(`there are ${names.length} names for ${counted(services, 'service')}`, {
      place: '--name',
      remedy: 'Give at most one for each service. Several files may be one service together.',
    });
  const wrong = names.find((name, index) => !/^[A-Za-z]\w{0,29}$/.test(name) || names.indexOf(name) < index);
  if (wrong !== undefined)
    throw new SetupError(`${wrong} cannot name a service`, {
      place: '--name',
      remedy: 'Give each service one name of its own: a letter, then up to 29 letters, digits and _.',
    });
}

/** Writes a config, a starter mapping for each service, and the schemas that they point at; or else nothing. */
export async function initProject(options: InitOptions, context: InitContext): Promise<Initialised> {
  const { config, names, force, onProgress } = options;
  const folder = dirname(config);
  checkHeaderFlags(options.headers, context.secrets);
  const planned = await planServices(options, context);
  checkNames(names, planned.length);
  const files: Record<string, string> = {};
  const starters: StarterService[] = [];
  const services: ServiceSummary[] = [];
  for (const [index, { settings: given, alreadyRead, draft }] of planned.entries()) {
    const { service, settings: unnamed } = await loadDefinition(given, BUILT_IN_ADAPTERS, { ...context, alreadyRead });
    try {
      const title = service.title ?? service.operations[0]?.tags[0] ?? '';
      const name =
        names[index] ??
        serviceName(draft ? undefined : unnamed.specs[0], title, [...names, ...services.map((each) => each.name)]);
      const settings = { ...unnamed, name };
      const hints = (await service.advice?.starter?.()) ?? {};
      const specs = draft ? [join(folder, 'specs', name + draft.suffix)] : settings.specs;
      if (draft) for (const spec of specs) files[spec] = draft.text;
      const prefix = planned.length === 1 ? '' : name;
      const automatic = workingTools(service, settings, prefix, onProgress);
      const filled = hints.auth?.fills ?? [];
      const secret = secretHeaders(automatic).filter((header) => !filled.includes(header.toLowerCase()));
      const supplied = [...secret, ...filled];
      const headers = { ...settings.headers, ...Object.fromEntries(supplied.map((header) => [header, ''])) };
      const tools =
        supplied.length > 0 ? workingTools(service, { ...settings, headers }, prefix, onProgress) : automatic;
      const { text, spelledOut } = starterMapping(
        title || name,
        tools,
        hints,
        `../${SCHEMA_FOLDER}/mapping.schema.json`,
      );
      const mappingFile = `mappings/${name}.yaml`;
      const mapping = join(folder, mappingFile);
      files[mapping] = text;
      starters.push({
        settings: { ...settings, specs, protocol: given.protocol },
        adapter: adapterOf(settings),
        hints,
        prefix,
        mappingFile,
        title: service.title || name,
        tags: tools.flatMap(({ tags }) => tags),
        knownAuth: draft?.auth,
        secretHeaders: secret,
      });
      services.push({
        name,
        mapping,
        ...(draft && { draft: specs.join() }),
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
