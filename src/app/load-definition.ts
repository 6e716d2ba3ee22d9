import { statSync } from 'node:fs';
import { displayLocation, readDefinition } from '../adapters/read-definition.js';
import { noDefinition, schemeOf } from '../config/service-checks.js';
import type { Adapter, DefinitionSample } from '../model/adapter.js';
import { SetupError } from '../model/errors.js';
import type { LoadContext, Service } from '../model/service.js';
import { isUrl, type ServiceSettings } from '../model/service-settings.js';
import { suggest } from '../model/suggest.js';

const HEAD_BYTES = 4096;

export interface LoadedDefinition {
  /** With the protocol that was settled on. */
  settings: ServiceSettings;
  service: Service;
}

/** The adapter that the settings point to without anything being read. */
function namedAdapter(settings: ServiceSettings, adapters: readonly Adapter[]): Adapter | undefined {
  const { name, protocol, target, specs } = settings;
  if (protocol !== undefined) {
    const named = adapters.find((adapter) => adapter.name === protocol);
    if (named) return named;
    const known = adapters.map((adapter) => adapter.name);
    throw new SetupError(`${protocol} is not a protocol`, { place: name, remedy: suggest(protocol, known) });
  }
  const names = specs.flatMap((spec) => (isUrl(spec) ? [spec.replace(/[?#].*/, ''), spec] : spec));
  return (
    adapters.find((adapter) => adapter.accepts?.(settings)) ??
    adapters.find(({ schemes }) => schemes?.includes(schemeOf(target))) ??
    adapters.find(({ fileNames }) => names.some((each) => fileNames?.test(each)))
  );
}

function isFolder(location: string): boolean {
  try {
    return statSync(location).isDirectory();
  } catch {
    return false;
  }
}

async function sampleOf(location: string, settings: ServiceSettings, context: LoadContext): Promise<DefinitionSample> {
  if (isFolder(location)) return { location, isFolder: true, bytes: Buffer.alloc(0), head: '' };
  const read = await readDefinition(location, settings, context);
  context.alreadyRead?.set(location, read);
  const head = new TextDecoder().decode(read.bytes.subarray(0, HEAD_BYTES)).trimStart();
  return { location, isFolder: false, bytes: read.bytes, head };
}

/** The adapter that claims a service, if one does. What had to be read for that waits in `context.alreadyRead`. */
export async function chooseAdapter(
  settings: ServiceSettings,
  adapters: readonly Adapter[],
  context: LoadContext,
): Promise<Adapter | undefined> {
  const [spec] = settings.specs;
  const named = namedAdapter(settings, adapters);
  if (named || spec === undefined) return named;
  const sample = await sampleOf(spec, settings, context);
  return adapters.find((adapter) => adapter.recognises?.(sample));
}

/** A sentence that lists what each protocol is read from. */
export function whatIsRead(adapters: readonly Adapter[]): string {
  const kinds = adapters.map(({ name, reads }) => (reads ? `${name} (${reads})` : name));
  return `The protocols are ${new Intl.ListFormat('en').format(kinds)}.`;
}

function needsSpec({ accepts, schemes = [], selfDescribing = [] }: Adapter, target: string | undefined): boolean {
  if (accepts) return false;
  const scheme = schemeOf(target);
  return schemes.includes(scheme) ? !selfDescribing.includes(scheme) : selfDescribing.length === 0;
}

function refuseForeignKeys(adapter: Adapter, { name, options }: ServiceSettings): void {
  for (const key of Object.keys(options)) {
    if (adapter.keys?.[key] ?? adapter.authKinds?.[key]) continue;
    const reason = `${key} has no effect on a service of the protocol ${adapter.name}`;
    throw new SetupError(reason, { place: name, remedy: 'Remove it, or set `protocol`.' });
  }
}

/** Chooses a service's adapter and has it read the definition. */
export async function loadDefinition(
  given: ServiceSettings,
  adapters: readonly Adapter[],
  { log, secrets, signal, login, alreadyRead = new Map() }: LoadContext,
): Promise<LoadedDefinition> {
  const context = { log, secrets, signal, login, alreadyRead };
  for (const [location, bytes] of given.documents ?? []) alreadyRead.set(location, { bytes, location });
  const [spec] = given.specs;
  const chosen = await chooseAdapter(given, adapters, context);
  if (spec === undefined && (!chosen || needsSpec(chosen, given.target))) throw noDefinition(given.name, adapters);
  const adapter = chosen ?? adapters.find(({ isFallback }) => isFallback);
  const place = displayLocation(spec ?? given.name);
  if (!adapter) throw new SetupError('no adapter reads this definition', { place, remedy: whatIsRead(adapters) });
  const settings = { ...given, protocol: adapter.name };
  try {
    refuseForeignKeys(adapter, settings);
    return { settings, service: await adapter.load(settings, context) };
  } catch (error) {
    if (chosen || !(error instanceof SetupError)) throw error;
    const remedy = [error.remedy, whatIsRead(adapters)].filter(Boolean).join(' ');
    throw new SetupError(error.reason, { place: error.place ?? place, remedy });
  } finally {
    alreadyRead.clear();
  }
}
