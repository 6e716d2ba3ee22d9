// `diff --format mapping`: the mapping under which a service's tools keep what a lock says of them.
import type { Project, ProjectOptions } from '../../../app/project.js';
import type { Config, ServiceConfig } from '../../../config/config.js';
import { parseMapping } from '../../../mapping/read-mapping.js';
import type { Mapping } from '../../../mapping/rules.js';
import { SetupError } from '../../../model/errors.js';
import { getOwn } from '../../../model/json.js';
import { suggest } from '../../../model/suggest.js';
import { Secrets } from '../../../privacy/secrets.js';
import { buildTools, toolsOf } from '../../../tools/build-tools.js';
import { withDistinctName } from '../../../tools/catalog.js';
import type { ToolSource } from '../../../tools/tool-source.js';
import { buildSoundTools } from '../../check/stale-mapping.js';
import { mergeYaml, type YamlEntry } from '../../merge-yaml.js';
import { compareArguments } from '../compare-arguments.js';
import { diffLocks } from '../diff.js';
import type { ArgumentChange, Change, ChangeKind, Lock } from '../format.js';
import { type LockFileOptions, narrowLock, scopeOf } from '../index.js';
import { recordTools } from '../record.js';
import { argumentEntries } from './argument-entries.js';
import { type DraftTool, draftTools } from './draft.js';
import { ToolEntries } from './tool-entries.js';

/** A name that is given back can displace another, so entries are added in passes. Each goes one level of lists deeper. */
const MAX_PASSES = 12;
const NEW_MAPPING = 'version: 1\n';
const MISNAMED: readonly ChangeKind[] = [
  'argument-removed',
  'argument-renamed',
  'argument-required',
  'binding-changed',
];

/** Loads a project whose mappings still speak of names that only the lock has. */
export const DESPITE_STALE_MAPPINGS: Pick<ProjectOptions, 'buildTools'> = {
  buildTools: (service, rules) => buildSoundTools(service, rules, () => {}),
};

export interface RestoredMapping {
  text: string;
  /** What would still break callers under it. */
  remaining: Change[];
  /** Why it does not load, where an entry that was there needs mending by hand. */
  fault: SetupError | undefined;
}

/** A text of the mapping, with the tools that it gives. */
interface Version {
  mapping: Mapping;
  drafts: DraftTool[];
}

const merged = (text: string, entries: readonly YamlEntry[]): string =>
  mergeYaml(text, entries, { shorthandFor: 'to' });

/** A change outweighs all those further in, since to restore an argument brings the changes inside it to light. */
function faultsIn(changes: readonly ArgumentChange[]): number {
  return changes
    .filter(({ kind, breaking }) => breaking && MISNAMED.includes(kind))
    .reduce((sum, { argument = '' }) => sum + 1000 ** -argument.split('.').length, 0);
}

class Restorer {
  readonly #entries: ToolEntries;

  /** `lock` has the tools of this service only, and `foreign` the names of all others. */
  constructor(
    private readonly config: Config,
    private readonly service: ServiceConfig,
    private readonly source: ToolSource,
    private readonly foreign: ReadonlySet<string>,
    private readonly lock: Lock,
  ) {
    this.#entries = new ToolEntries(source);
  }

  restore(scope: LockFileOptions): RestoredMapping {
    const named = this.#withNames(this.service.mapping.text || NEW_MAPPING);
    const { mapping, drafts } = this.#withNames(this.#withArguments(named));
    const now = narrowLock(this.#record(mapping, drafts), [this.lock.only, scopeOf(scope)]);
    const remaining = diffLocks(this.lock, now).filter(({ breaking }) => breaking);
    return { text: mapping.text, remaining, fault: this.#faultOf(mapping) };
  }

  get #file(): string {
    return this.service.mappingFile ?? 'the new mapping';
  }

  #read(text: string): Version {
    const mapping = parseMapping(this.#file, text, { variables: process.env, needsSecrets: false }, new Secrets());
    return { mapping, drafts: draftTools(this.source, mapping, this.foreign) };
  }

  #record(mapping: Mapping, drafts: readonly DraftTool[]): Lock {
    const tools = drafts.flatMap(({ name, tool }) => (tool?.name === name ? tool : tool ? withDistinctName(tool) : []));
    return recordTools(tools, { ...this.config, services: [{ ...this.service, mapping }] });
  }

  /** Tool names, operations and media types come first, since arguments depend on them. */
  #withNames(text: string): Version {
    let version = this.#read(text);
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const entries = this.#entries.missing(this.lock, version.drafts);
      if (entries.length === 0) break;
      version = this.#read(merged(version.mapping.text, entries));
    }
    return version;
  }

  /** To declare an argument can fold another or make it required, so each tool keeps only its passes up to the best. */
  #withArguments(start: Version): string {
    const tried = new Map<string, YamlEntry[]>();
    const best = new Map<string, { faults: number; entries: YamlEntry[] }>();
    let { mapping, drafts } = start;
    for (let pass = 0, open = Object.keys(this.lock.tools); open.length > 0 && pass < MAX_PASSES; pass++) {
      const found = this.#entries.draftsNamed(open, drafts);
      const recorded = this.#record(mapping, [...found.values()]);
      const next = new Map<string, YamlEntry[]>();
      for (const [name, draft] of found) {
        const [before, now] = [getOwn(this.lock.tools, name), getOwn(recorded.tools, draft.name)];
        if (!before) continue;
        const changes = now && compareArguments(before.arguments, now.arguments, this.lock.types, recorded.types);
        const faults = changes ? faultsIn(changes) : Infinity;
        const entries = tried.get(name) ?? [];
        if (faults < (best.get(name)?.faults ?? Infinity)) best.set(name, { faults, entries });
        if (faults === 0) continue;
        const ofArguments = argumentEntries(draft, { before, now }, { before: this.lock.types, now: recorded.types });
        const more = this.#entries.under(draft, name, ofArguments);
        if (more.length > 0) next.set(name, more);
        tried.set(name, [...entries, ...more]);
      }
      open = [...next.keys()];
      if (open.length > 0) ({ mapping, drafts } = this.#read(merged(mapping.text, [...next.values()].flat())));
    }
    return merged(
      start.mapping.text,
      [...best.values()].flatMap(({ entries }) => entries),
    );
  }

  #faultOf(mapping: Mapping): SetupError | undefined {
    try {
      buildTools(this.source.service, { ...this.service, settings: this.source.settings, mapping });
      return undefined;
    } catch (error) {
      if (error instanceof SetupError) return error;
      throw error;
    }
  }
}

function chosenService({ services }: Config, name: string | undefined): ServiceConfig {
  const names = services.map(({ settings }) => settings.name);
  const service = services[name === undefined && names.length === 1 ? 0 : names.indexOf(name ?? '')];
  if (service) return service;
  if (name !== undefined) throw new SetupError(`there is no service ${name}`, { remedy: suggest(name, names) });
  throw new SetupError('each service has a mapping of its own', {
    remedy: `Choose one with --service: ${names.join(', ')}.`,
  });
}

/** The project must have been opened with `DESPITE_STALE_MAPPINGS`. */
export async function restoreMapping(
  project: Project,
  lock: Lock,
  options: LockFileOptions & { service?: string | undefined },
): Promise<RestoredMapping> {
  const service = chosenService(project.config, options.service);
  const { name } = service.settings;
  const { offers } = await project.endpoint().state();
  const own = offers.find(({ source }) => source.settings.name === name);
  if (!own) throw new SetupError(`${name} has not loaded`, { remedy: 'See why with `rpc2mcp check`.' });
  const foreign = offers.flatMap((offer) => (offer === own ? [] : toolsOf(offer).map((tool) => tool.name)));
  // A service that the lock does not know was renamed, if just one locked service is gone.
  const locked = new Set(Object.values(lock.tools).flatMap((tool) => tool.service ?? []));
  const gone = [...locked].filter((each) => !offers.some(({ source }) => source.settings.name === each));
  const lockedName = (!locked.has(name) && gone.length === 1 && gone[0]) || name;
  const ofService = narrowLock(lock, [scopeOf(options)], (tool) => tool.service === lockedName);
  return new Restorer(project.config, service, own.source, new Set(foreign), ofService).restore(options);
}
