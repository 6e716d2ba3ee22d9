import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { adapterOf, BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { displayLocation } from '../../adapters/read-definition.js';
import { loadDefinition } from '../../app/load-definition.js';
import { BEFORE_HOST_TIMEOUT_MS } from '../../config/config.js';
import { checkHeaderFlags } from '../../config/service-checks.js';
import { NO_MAPPING } from '../../mapping/rules.js';
import type { DraftDefinition } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import type { Service } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { buildTools } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { schemaFiles } from '../json-schemas.js';
import { faultOf, type OnProgress, withProgress } from '../survey.js';
import { counted } from '../wording.js';
import { writeFiles } from '../write-files.js';
import { extensionOf, fetchForCopy, noTools, settingsOfCopy } from './copy-definition.js';
import { type InitContext, type PlannedService, planServices, type Sources, serviceName } from './plan-services.js';
import { type StarterService, starterConfig, variablesIn } from './starter-config.js';
import { MAX_TOOLS, type MappingPlan, starterMapping } from './starter-mapping.js';
import { secretHeaders } from './suggestions.js';
import { draftText } from './yaml-text.js';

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
  /** The copy that was saved of its definition, if that came from a URL. */
  copy?: string;
  tools: number;
  spelledOut: number;
  broken: number;
}

export interface Initialised {
  files: string[];
  services: ServiceSummary[];
  /** Environment variables that calls need. */
  variables: string[];
  notes: string[];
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

/** One service, read and ready to be written. */
interface Prepared {
  starter: StarterService;
  mapping: MappingPlan;
  summary: Omit<ServiceSummary, 'spelledOut'>;
  /** Its definition, if that is written too. */
  files: Record<string, string | Buffer>;
  notes: string[];
}

/** Flags win over what the sample calls had. */
function withDraft(settings: ServiceSettings, draft: DraftDefinition, file: string): ServiceSettings {
  const { name, target = draftText(draft.target, name) } = settings;
  const given = Object.keys(settings.headers).map((header) => header.toLowerCase());
  const drafted = Object.entries(draft.headers).filter(([header]) => !given.includes(header.toLowerCase()));
  const headers = Object.fromEntries(drafted.map(([header, value]) => [header, draftText(value, name)]));
  return { ...settings, specs: [file], target, headers: { ...headers, ...settings.headers } };
}

async function prepare(
  planned: PlannedService,
  { config, onProgress }: InitOptions,
  naming: { given: string | undefined; taken: readonly string[]; isAlone: boolean },
  context: InitContext,
): Promise<Prepared> {
  const { settings: given, alreadyRead, draft } = planned;
  const folder = dirname(config);
  const [spec = given.target ?? ''] = given.specs;
  const fetched = await fetchForCopy(planned, config, context);
  const { service, settings: unnamed } = await loadDefinition(given, BUILT_IN_ADAPTERS, { ...context, alreadyRead });
  try {
    const title = service.title ?? service.operations[0]?.tags[0] ?? '';
    const name = naming.given ?? serviceName(draft ? undefined : unnamed.specs[0], title, naming.taken);
    const settings = { ...unnamed, name };
    const hints = (await service.advice?.starter?.()) ?? {};
    const prefix = naming.isAlone ? '' : name;
    const automatic = workingTools(service, settings, prefix, onProgress);
    if (automatic.length === 0) throw noTools(displayLocation(spec), isUrl(spec) || given.specs.length === 0);
    const filled = hints.auth?.fills ?? [];
    const secret = secretHeaders(automatic).filter((header) => !filled.includes(header.toLowerCase()));
    const supplied = [...secret, ...filled];
    const headers = { ...settings.headers, ...Object.fromEntries(supplied.map((header) => [header, ''])) };
    const tools = supplied.length > 0 ? workingTools(service, { ...settings, headers }, prefix, onProgress) : automatic;

    const file = join(folder, 'specs', name + (fetched ? extensionOf(fetched) : (draft?.suffix ?? '')));
    const named = { ...given, name };
    const copied = fetched && (await settingsOfCopy(named, service, { file, bytes: fetched.bytes }, context));
    const content = copied ? fetched.bytes : draft?.text;
    const mappingFile = `mappings/${name}.yaml`;
    const fixed = draft?.fixed ?? [];
    return {
      starter: {
        settings: draft ? withDraft(named, draft, file) : (copied ?? named),
        adapter: adapterOf(settings),
        hints,
        prefix,
        mappingFile,
        title: service.title || name,
        tags: tools.flatMap(({ tags }) => tags),
        knownAuth: draft?.auth,
        secretHeaders: secret,
        hasFixedSecret: fixed.length > 0,
      },
      mapping: { service: name, title: title || name, tools, hints, fixed },
      summary: {
        name,
        mapping: join(folder, mappingFile),
        ...(draft && { draft: file }),
        ...(copied && { copy: file }),
        tools: tools.length,
        broken: service.operations.length - tools.length,
      },
      files: content === undefined ? {} : { [file]: content },
      notes:
        fetched && !copied
          ? [`${name} is read from its URL at each start, since a copy of that one file would not work alike.`]
          : [],
    };
  } finally {
    await service.close();
  }
}

/** Writes a config, a starter mapping for each service, and the schemas that they point at; or else nothing. */
export async function initProject(options: InitOptions, context: InitContext): Promise<Initialised> {
  const { config, names, force } = options;
  const folder = dirname(config);
  checkHeaderFlags(options.headers, context.secrets);
  const planned = await planServices(options, context);
  checkNames(names, planned.length);
  const prepared: Prepared[] = [];
  for (const [index, service] of planned.entries()) {
    const taken = [...names, ...prepared.map(({ summary }) => summary.name)];
    prepared.push(
      await prepare(service, options, { given: names[index], taken, isAlone: planned.length === 1 }, context),
    );
  }
  const written = (shortensNames: boolean) =>
    prepared.map((each) => ({
      ...each,
      ...starterMapping(each.mapping, shortensNames, `../${SCHEMA_FOLDER}/mapping.schema.json`),
    }));
  // One server has one style of names. Short ones in snake case are used only if they can be given to every argument.
  const short = prepared.every(({ summary }) => summary.tools <= MAX_TOOLS) ? written(true) : undefined;
  const mappings = short?.every(({ isAllSnakeCase }) => isAllSnakeCase) ? short : written(false);
  const files = Object.fromEntries(
    mappings.flatMap(({ files, summary, text }) => [...Object.entries(files), [summary.mapping, text] as const]),
  );
  const services = mappings.map(({ summary, spelledOut }) => ({ ...summary, spelledOut }));
  const starters = prepared.map(({ starter }) => starter);
  const configText = starterConfig(starters, folder, `${SCHEMA_FOLDER}/config.schema.json`);
  const schemas = Object.entries(schemaFiles()).map(
    ([name, text]) => [join(folder, SCHEMA_FOLDER, name), text] as const,
  );
  // A copy that an earlier run left is no obstacle while it is current.
  const needed = schemas.filter(([path, text]) => !existsSync(path) || readFileSync(path, 'utf8') !== text);
  const all = { [config]: configText, ...files, ...Object.fromEntries(needed) };
  await writeFiles(all, { force });
  const variables = variablesIn([configText, ...mappings.map(({ text }) => text)].join('\n'));
  return { files: Object.keys(all), services, variables, notes: prepared.flatMap(({ notes }) => notes) };
}
