// A definition at a URL can change under a running server, so `init` saves a copy, which changes only when asked.
import { existsSync, readFileSync } from 'node:fs';
import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { type DefinitionBytes, displayLocation, readDefinition } from '../../adapters/read-definition.js';
import { loadDefinition } from '../../app/load-definition.js';
import { readConfig } from '../../config/read-config.js';
import { Rpc2McpError, SetupError } from '../../model/errors.js';
import type { Service } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { writeFiles } from '../write-files.js';
import type { InitContext, PlannedService } from './plan-services.js';

function nothingIfRefused(error: unknown): undefined {
  if (error instanceof Rpc2McpError) return undefined;
  throw error;
}

/** Whether the config that is about to be replaced reads this URL at each start. Its owner chose that. */
function isLiveIn(config: string, url: string): boolean {
  const lines = existsSync(config) ? readFileSync(config, 'utf8').split('\n') : [];
  return lines.some((line) => line.includes(displayLocation(url)) && /^[^#]*\bspec"?:|^\s*- /.test(line));
}

/** The bytes of a service's one URL. A fault is left for the load to report. */
export async function fetchForCopy(
  { settings, alreadyRead }: PlannedService,
  config: string,
  context: InitContext,
): Promise<DefinitionBytes | undefined> {
  const [url = '', ...others] = settings.specs;
  if (!isUrl(url) || others.length > 0 || isLiveIn(config, url)) return undefined;
  const read = await readDefinition(url, settings, { ...context, alreadyRead }).catch(nothingIfRefused);
  if (read) alreadyRead.set(url, read);
  return read;
}

export function extensionOf({ bytes, location }: DefinitionBytes): string {
  const head = new TextDecoder().decode(bytes.subarray(0, 200)).trimStart();
  const [own] = /\.(?!php|aspx?|asmx|svc|do|jsp|cgi)[a-z]{2,8}$/.exec(URL.parse(location)?.pathname ?? '') ?? [];
  return head.startsWith('{') ? '.json' : (own ?? (head.startsWith('<') ? '.xml' : '.yaml'));
}

/** What must not differ between a definition at its URL and its copy. */
async function factsOf({ operations, unresolved = [], warnings, advice }: Service): Promise<string> {
  const { address, hasAddress } = (await advice?.starter?.()) ?? {};
  return JSON.stringify([operations.map(({ id }) => id), unresolved.length, warnings.length, address, hasAddress]);
}

async function loadCopy<T>(
  settings: ServiceSettings,
  bytes: Buffer,
  context: InitContext,
  read: (service: Service) => T | Promise<T>,
): Promise<T> {
  const alreadyRead = new Map(settings.specs.map((location) => [location, { bytes, location }]));
  const { service } = await loadDefinition(settings, BUILT_IN_ADAPTERS, { ...context, alreadyRead });
  try {
    return await read(service);
  } finally {
    await service.close();
  }
}

/**
 * The settings under which a copy at `file` gives what the `live` service does. A definition that takes its address from
 * its URL gets a target. There are none if it refers to other files on the server.
 */
export async function settingsOfCopy(
  given: ServiceSettings,
  live: Service,
  { file, bytes }: { file: string; bytes: Buffer },
  context: InitContext,
): Promise<ServiceSettings | undefined> {
  const { address } = (await live.advice?.starter?.()) ?? {};
  const wanted = await factsOf(live);
  for (const target of new Set([
    given.target,
    given.target ?? URL.parse(address ?? '')?.origin,
    address ?? given.target,
  ])) {
    const settings = { ...given, specs: [file], specSource: given.specs[0], target };
    if ((await loadCopy(settings, bytes, context, factsOf).catch(nothingIfRefused)) === wanted) return settings;
  }
  return undefined;
}

export interface Renewed {
  file: string;
  changed: boolean;
}

/** Fetches each copy again. It replaces none unless all can be read. */
export async function renewCopies(config: string, context: InitContext): Promise<Renewed[]> {
  const environment = { variables: process.env, needsSecrets: false };
  const { services } = await readConfig(config, { environment, secrets: context.secrets });
  const files: Record<string, Buffer> = {};
  for (const { settings } of services) {
    const { name, specSource, specs } = settings;
    if (specSource === undefined) continue;
    const [file] = specs;
    if (file === undefined || isUrl(file) || specs.length > 1 || !isUrl(specSource))
      throw new SetupError('specSource must be a URL, and spec one file', { place: name, remedy: 'Correct them.' });
    const { bytes } = await readDefinition(specSource, { ...settings, specs: [specSource] }, context);
    if ((await loadCopy(settings, bytes, context, ({ operations }) => operations.length)) === 0)
      throw noTools(displayLocation(specSource), true);
    files[file] = bytes;
  }
  if (Object.keys(files).length === 0)
    throw new SetupError('no service has a specSource', {
      place: config,
      remedy: 'Beside `spec`, set it to the URL that the file is a copy of.',
    });
  const renewed = Object.entries(files).map(([file, bytes]) => ({
    file,
    changed: !existsSync(file) || !bytes.equals(readFileSync(file)),
  }));
  await writeFiles(files, { force: true });
  return renewed;
}

export function noTools(place: string, isRemote: boolean): SetupError {
  return new SetupError('the definition gives 0 tools', {
    place,
    remedy: isRemote
      ? "Does it need credentials? Some servers describe only what the caller may use. Pass them as in --header 'Authorization: Bearer TOKEN'."
      : 'Was it saved without credentials? Some servers describe only what the caller may use. `rpc2mcp check --spec` names broken operations.',
  });
}
