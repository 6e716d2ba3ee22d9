import { basename, extname } from 'node:path';
import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { chooseAdapter } from '../../app/load-definition.js';
import { readGivenService } from '../../config/read-service.js';
import { checkedTarget, noDefinition, schemeOf } from '../../config/service-checks.js';
import type { Adapter } from '../../model/adapter.js';
import type { DraftDefinition } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import type { Secrets } from '../../privacy/secrets.js';
import { snakeCase } from '../../tools/tool-names.js';

export type InitContext = LoadContext & { secrets: Secrets };

const MAX_NAME = 20;
/** Words that every definition's file or title may have, and that tell none from another. */
const FILLER = /^(spec|api|apis|rest|rpc|docs|service|services|index|the|www|json|ya?ml|collection|v?\d\w*)$/;
/** The names of the formats are such words too. */
const FORMAT_WORDS = BUILT_IN_ADAPTERS.flatMap(({ name, reads = '' }) => [
  name,
  ...(reads.match(/\b[A-Z]\w+|(?<=\.)[a-z]+/g) ?? []).map((word) => word.toLowerCase()),
]);

export interface Sources {
  specs: readonly string[];
  drafts: readonly DraftDefinition[];
  /** At most one for each protocol. */
  targets: readonly string[];
  headers: Readonly<Record<string, string>>;
  /** Further keys of a service. One that an adapter declares goes to that adapter's services only. */
  keys: Readonly<Record<string, unknown>>;
}

export interface PlannedService {
  settings: ServiceSettings;
  /** What was read of its definition to tell the protocol. */
  alreadyRead: NonNullable<LoadContext['alreadyRead']>;
  draft?: DraftDefinition | undefined;
}

interface Group extends Omit<PlannedService, 'settings'> {
  adapter: Adapter | undefined;
  specs: string[];
}

/** The targets by the adapter that owns their scheme. Those of a shared scheme are under `undefined`. */
function targetsByAdapter(targets: readonly string[]): Map<Adapter | undefined, string | undefined> {
  const byAdapter = new Map<Adapter | undefined, string | undefined>();
  for (const target of new Set(targets)) {
    const adapter = BUILT_IN_ADAPTERS.find(({ schemes }) => schemes?.includes(schemeOf(target)));
    if (byAdapter.has(adapter))
      throw new SetupError(`more than one is given for ${adapter?.name ?? 'HTTP'}`, {
        place: '--target',
        remedy: 'Give one for each protocol, and set the others in the config that is written.',
      });
    byAdapter.set(adapter, checkedTarget(target, '--target', BUILT_IN_ADAPTERS));
  }
  return byAdapter;
}

async function settingsOf(keys: object, { secrets }: InitContext): Promise<ServiceSettings> {
  const context = { environment: { variables: {}, needsSecrets: false }, secrets };
  return (await readGivenService('service', keys, 'init', context)).config.settings;
}

/** Each definition is a service, unless its adapter takes several such files together. */
async function groupSpecs(sources: Sources, shared: string | undefined, context: InitContext): Promise<Group[]> {
  const { specs, keys, headers } = sources;
  const groups: Group[] = [];
  const isAttached = (spec: string): boolean => BUILT_IN_ADAPTERS.some((adapter) => adapter.isAttachedFile?.(spec));
  // Files that come before their definition wait until the end.
  const first = Math.max(
    0,
    specs.findIndex((spec) => !isAttached(spec)),
  );
  for (const spec of new Set([...specs.slice(first), ...specs.slice(0, first)])) {
    const owner = groups.findLast(({ adapter }) => adapter?.isAttachedFile?.(spec));
    owner?.specs.push(spec);
    if (owner) continue;
    const alreadyRead: Group['alreadyRead'] = new Map();
    const settings = { ...(await settingsOf({ ...keys, spec }, context)), specs: [spec], target: shared, headers };
    const adapter = await chooseAdapter(settings, BUILT_IN_ADAPTERS, { ...context, alreadyRead });
    const joins = (file: string): boolean => adapter?.joinsOthers?.(file) ?? false;
    const group = joins(spec) && groups.find((other) => other.adapter === adapter && other.specs.every(joins));
    if (group) group.specs.push(spec);
    else groups.push({ adapter, specs: [spec], alreadyRead });
  }
  return groups.sort((a, b) => Number(isJoined(a)) - Number(isJoined(b)));
}

const isJoined = ({ adapter, specs }: Group): boolean => specs.some((spec) => adapter?.joinsOthers?.(spec));

export async function planServices(sources: Sources, context: InitContext): Promise<PlannedService[]> {
  const targets = targetsByAdapter(sources.targets);
  const shared = targets.get(undefined);
  const groups = await groupSpecs(sources, shared, context);
  for (const adapter of targets.keys())
    if (adapter && !groups.some((group) => group.adapter === adapter))
      groups.push({ adapter, specs: [], alreadyRead: new Map() });
  for (const draft of sources.drafts) {
    const location = snakeCase(draft.title) + draft.suffix;
    const alreadyRead = new Map([[location, { bytes: Buffer.from(draft.text), location }]]);
    groups.push({ adapter: undefined, specs: [location], alreadyRead, draft });
  }
  // With its protocol named, a service under a shared scheme may describe itself.
  if (groups.length === 0 && shared && sources.keys.protocol)
    groups.push({ adapter: undefined, specs: [], alreadyRead: new Map() });
  if (groups.length === 0) throw noDefinition(undefined, BUILT_IN_ADAPTERS);
  const planned: PlannedService[] = [];
  for (const { adapter, specs, alreadyRead, draft } of groups) {
    // Alone, a service of any protocol may be addressed by a shared scheme.
    const takesShared = !adapter?.schemes || groups.length === 1;
    const target = (adapter && targets.get(adapter)) ?? (takesShared ? shared : undefined);
    const isForOthers = (key: string): boolean =>
      !adapter?.keys?.[key] && groups.some((other) => other.adapter?.keys?.[key]);
    const keys = Object.fromEntries(Object.entries(sources.keys).filter(([key]) => !isForOthers(key)));
    const settings = await settingsOf({ ...keys, spec: specs, target }, context);
    planned.push({ settings: { ...settings, specs, headers: sources.headers }, alreadyRead, draft });
  }
  return planned;
}

function wordsOf(text: string): string {
  const words = snakeCase(text)
    .split('_')
    .filter((word) => !FILLER.test(word) && !FORMAT_WORDS.includes(word));
  return words.reduce(
    (name, word) => (name.length + word.length < MAX_NAME ? `${name}_${word}` : name),
    words.shift()?.slice(0, MAX_NAME) ?? '',
  );
}

/** A name from the definition's file, or else from its title. */
export function serviceName(spec: string | undefined = '', title: string, taken: readonly string[]): string {
  const file = isUrl(spec) ? spec.replace(/[?#].*/, '').replace(/^.*\/\/[^/]*/, '') : spec;
  const stem = wordsOf(basename(file, extname(file))) || wordsOf(title) || 'api';
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${stem}${count}`;
  return name;
}
