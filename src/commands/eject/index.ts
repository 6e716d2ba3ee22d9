import { readFile } from 'node:fs/promises';
import type { Project } from '../../app/project.js';
import { ANY_HEADER } from '../../auth/forwarded.js';
import type { ServiceConfig } from '../../config/config.js';
import type { JsonObject } from '../../model/json.js';
import type { ToolSource } from '../../tools/tool-source.js';
import { chooseTools } from '../choose-tools.js';
import { caveats } from './caveats.js';
import { type Code, sourceFile } from './code.js';
import { copyDefinition } from './copy-definition.js';
import { fileNames, identifiers } from './names.js';
import { PROJECT_VERSION, projectFiles } from './project-files.js';
import { type ServicePlace, serviceCode } from './service-code.js';
import { importFrom, list, literal, objectIfAny, quote } from './syntax.js';
import { toolFile } from './tool-file.js';
import { ValueWriter, type Variables } from './values.js';
import { asWritten, sectionOf, writtenIn } from './written-files.js';

export interface EjectOptions {
  /** Of the package and the server. */
  name: string;
  /** Globs of tool names, or `tag:NAME`. Empty for every tool. */
  globs: readonly string[];
  toolset?: string | undefined;
  onTool?: (done: number, total: number) => void;
}

export interface Ejected {
  /** Contents by path in the project. */
  files: Record<string, string | Buffer>;
  tools: string[];
  /** The environment variables that must be set. */
  variables: string[];
  notes: string[];
}

async function placeServices(
  sources: Iterable<ToolSource>,
  config: JsonObject,
  services: readonly ServiceConfig[],
): Promise<Map<ToolSource, ServicePlace>> {
  const [identifierOf, folderOf] = [identifiers('Service'), fileNames()];
  const places = new Map<ToolSource, ServicePlace>();
  for (const source of sources) {
    const { name } = source.settings;
    const folder = folderOf(name);
    places.set(source, {
      identifier: identifierOf(name),
      folder,
      section: sectionOf(config, 'services', name),
      protocol: services.find(({ settings }) => settings.name === name)?.settings.protocol,
      writtenAt: writtenIn(config, asWritten(source.mapping.text)),
      copied: await copyDefinition(source, folder),
    });
  }
  return places;
}

function servicesFile(places: readonly ServicePlace[], declarations: readonly Code[], helpers: string[]): string {
  const hasSpecs = places.some(({ copied }) => copied.files.size > 0);
  return sourceFile(
    [
      ...importFrom('node:path', hasSpecs ? ['join'] : []),
      ...importFrom('rpc2mcp/runtime', ['defineService', ...helpers]),
    ],
    hasSpecs ? ['const specs = join(import.meta.dirname, "../specs");'] : [],
    ...declarations.map((declaration) => [declaration]),
    [['export const services = ', list(places.map(({ identifier }) => identifier)), ';']],
  );
}

function toolsIndex(entries: readonly { identifier: string; file: string }[]): string {
  return sourceFile(
    [
      'import type { ToolDefinition } from "rpc2mcp/runtime";',
      ...entries.map(({ identifier, file }) => `import ${identifier} from ${quote(`./${file}.js`)};`),
    ],
    [['export const tools: ToolDefinition[] = ', list(entries.map(({ identifier }) => identifier)), ';']],
  );
}

/** What the server, which is the same in every project, needs to know of this one. */
function settingsFile(
  name: string,
  { waitsForJobs, vars, callerHeaders }: { waitsForJobs: boolean; vars: JsonObject; callerHeaders: string[] },
  values: ValueWriter,
): string {
  const options = objectIfAny([
    ['waitForJob', waitsForJobs ? 'true' : undefined],
    ['vars', Object.keys(vars).length > 0 ? values.field('', vars, vars) : undefined],
    ['callerHeaders', callerHeaders.length > 0 ? literal(callerHeaders) : undefined],
  ]);
  return sourceFile(
    importFrom('rpc2mcp/runtime', [...values.helpers]),
    [['export const serverInfo = ', literal({ name, version: PROJECT_VERSION }), ';']],
    [['export const toolOptions = ', options ?? '{}', ';']],
  );
}

/** Works out the files of a native server for some tools of a loaded project. It writes nothing. */
export async function eject(project: Project, { name, globs, toolset, onTool }: EjectOptions): Promise<Ejected> {
  const { file: configFile, confirmDestructive, server } = project.config;
  const state = await project.endpoint(toolset).state();
  const tools = chooseTools(state, globs, 'eject');
  const config = configFile === undefined ? {} : asWritten(new TextDecoder().decode(await readFile(configFile)));
  const places = await placeServices(new Set(tools.map(({ source }) => source)), config, project.config.services);
  const variables: Variables = new Map();
  const replaced = new Map<string, string>();
  const writerFor = (owner: string, writtenAt = writtenIn(config, {})): ValueWriter =>
    new ValueWriter(owner, variables, replaced, writtenAt);
  const files: Ejected['files'] = {};

  const helpers: string[] = [];
  const declarations = state.offers.flatMap((offer) => {
    const place = places.get(offer.source);
    if (!place) return [];
    for (const [path, bytes] of place.copied.files) files[`specs/${path}`] = bytes;
    const values = writerFor(offer.source.settings.name, place.writtenAt);
    const declaration = serviceCode(offer, place, values);
    helpers.push(...values.helpers);
    return [declaration];
  });
  files['src/services.ts'] = servicesFile([...places.values()], declarations, helpers);

  const [identifierOf, fileOf] = [identifiers('Tool'), fileNames()];
  let usesInt64 = false;
  const entries = tools.map((tool, done) => {
    const { identifier: service = '', writtenAt } = places.get(tool.source) ?? {};
    const written = toolFile(tool, { service, confirmDestructive }, writerFor(tool.source.settings.name, writtenAt));
    const file = fileOf(tool.name);
    files[`src/tools/${file}.ts`] = written.text;
    usesInt64 ||= written.usesInt64;
    onTool?.(done + 1, tools.length);
    return { identifier: identifierOf(tool.name), file };
  });
  files['src/tools/index.ts'] = toolsIndex(entries);

  const vars = toolset === undefined ? {} : sectionOf(config, 'toolsets', toolset, 'vars');
  const waits = tools.some(({ canWait }) => canWait);
  const callerHeaders = state.host.passedOn.filter((header) => header !== ANY_HEADER);
  files['src/settings.ts'] = settingsFile(name, { waitsForJobs: waits, vars, callerHeaders }, writerFor(toolset ?? ''));
  const moved = [...variables].flatMap(([variable, { replaces }]) =>
    replaces ? `The ${replaces} was not copied, as it may be a secret. Set ${variable} to it.` : [],
  );
  return {
    files: { ...projectFiles({ name, variables, usesInt64 }), ...files },
    tools: tools.map((tool) => tool.name),
    variables: [...variables].flatMap(([variable, { fallback }]) => (fallback === undefined ? variable : [])),
    notes: [...moved, ...caveats(state, tools, server.auth !== undefined)],
  };
}
