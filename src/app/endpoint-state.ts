import { LRUCache } from 'lru-cache';
import { ANY_HEADER } from '../auth/forwarded.js';
import type { CallHost } from '../calls/call.js';
import { type CodeTools, codeTools } from '../calls/code/code-tools.js';
import { HandleSealer } from '../calls/handles.js';
import { type BuiltInTools, builtInTools, readResultTool } from '../calls/local/built-in-tools.js';
import type { Config } from '../config/config.js';
import { headersPassedOn } from '../config/passed-on.js';
import { type AllowRule, allRulesOf, type Mapping } from '../mapping/rules.js';
import type { SetupError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import type { Secrets } from '../privacy/secrets.js';
import { READ_RESULT } from '../results/kept-results.js';
import type { Profile } from '../schema/profiles.js';
import type { Store } from '../store/store.js';
import { holds, readsArguments } from '../tools/allow.js';
import { type ServiceTools, toolsOf } from '../tools/build-tools.js';
import { Catalog, type Discovery, joinTools, type ListingMode, MAX_HOST_TOOLS } from '../tools/catalog.js';
import { RenamedTools } from '../tools/renamed-tools.js';
import type { PublishedTool, Tool } from '../tools/tool.js';
import { EVERY_TOOL, isInToolset, type Toolset } from '../tools/toolset.js';

/** What a command or a program chooses for all endpoints. It wins over the config. */
export interface EndpointOptions {
  discovery?: Discovery | undefined;
  profile?: Profile | undefined;
  readOnly?: boolean | undefined;
  /** The key of the account that calls use. It must not be set where callers differ. */
  account?: string | undefined;
  /** Overrides `server.handleAfter`. */
  handleAfterMs?: number | undefined;
  /** Overrides `server.keepResults`. */
  keepResultsMs?: number | undefined;
  localTools?: readonly Tool[] | undefined;
}

/** What the project is at one moment. */
export interface ProjectState {
  config: Config;
  /** Of the services that have loaded. */
  offers: readonly ServiceTools[];
  options: EndpointOptions;
  secrets: Secrets;
  /** Signs handles. */
  secret: () => string;
  store: Store;
  onBroken(tool: Tool, error: SetupError): void;
}

/** Tools that reach other tools look them up anew, because a call may outlast a reload. */
type NewestTools = Parameters<typeof builtInTools>[0] & Pick<CallHost, 'callTool'>;

/** Callers who see the same tools share a view. One that is dropped is made again, with its search index. */
const MAX_VIEWS = 64;

/** What an endpoint offers at one moment. A reload makes a new one. */
export class EndpointState {
  /** Missing once a reload has removed it. The endpoint then has no tools. */
  readonly toolset: Toolset | undefined;
  readonly offers: readonly ServiceTools[];
  /** Of every configured service, loaded or not. */
  readonly mappings: readonly Mapping[];
  readonly catalog: Catalog;
  readonly discovery: Discovery;
  readonly host: CallHost;
  readonly #config: Config;
  /** The rules that decide who sees a tool. */
  readonly #hiding: readonly AllowRule[];
  readonly #without: (broken: ReadonlySet<string>) => EndpointState;
  #views: LRUCache<string, EndpointState> | undefined;
  #builtInTools: BuiltInTools | undefined;
  #codeTools: CodeTools | undefined;
  #readResult: Tool | undefined;
  #listed: readonly PublishedTool[] | undefined;

  constructor(
    name: string | undefined,
    project: ProjectState,
    private readonly newest: NewestTools,
    /** The texts of the `allow` rules that the callers of this view fail. */
    broken?: ReadonlySet<string>,
  ) {
    const { config, offers, options, secrets, secret, store, onBroken } = project;
    const toolset = name === undefined ? EVERY_TOOL : config.toolsets.get(name);
    const converted = offers.flatMap(toolsOf);
    const all = joinTools(converted, options.localTools ?? []);
    const renamed = new RenamedTools(all);
    const isOffered = (tool: Tool): boolean =>
      toolset !== undefined && isInToolset(tool, toolset, renamed) && (!options.readOnly || tool.readOnly);
    const isHidden = (tool: Tool): boolean => Boolean(broken && tool.allow?.some(({ source }) => broken.has(source)));
    const tools = all.filter((tool) => isOffered(tool) && !isHidden(tool));
    const rules = [...offers.flatMap(({ source }) => allRulesOf(source.mapping)), ...(options.localTools ?? [])];
    const aboutCaller = rules.flatMap(({ allow = [] }) => allow).filter((rule) => !readsArguments(rule));
    this.#hiding = [...new Map(aboutCaller.map((rule) => [rule.source, rule])).values()];
    this.#without = (failed) => new EndpointState(name, project, newest, failed);
    const keeping = { ...config.keeping, lifetimeMs: options.keepResultsMs ?? config.keeping.lifetimeMs };
    this.#config = config;
    this.toolset = toolset;
    this.offers = offers;
    this.mappings = config.services.map(({ mapping }) => mapping);
    this.catalog = new Catalog(tools, options.profile ?? config.profile, onBroken);
    this.discovery = options.discovery ?? toolset?.discovery ?? config.discovery;
    this.host = {
      toolset: name,
      vars: toolset?.vars ?? {},
      account: options.account,
      passedOn: [...headersPassedOn(config.services), ...(options.localTools?.length ? [ANY_HEADER] : [])],
      secrets,
      handles: new HandleSealer(secret, config.handleLifetimeMs),
      store,
      keeping,
      canReadOn: keeping.lifetimeMs > 0 && !this.catalog.get(READ_RESULT),
      confirmDestructive: config.confirmDestructive,
      overview: config.overview,
      handleAfterMs: options.handleAfterMs ?? config.handleAfterMs,
      // A hand-written tool that calls its own name means the converted tool that it replaces.
      find: async (wanted, asker, claims) =>
        (wanted === asker && converted.find((tool) => tool.name === wanted && isOffered(tool))) ||
        newest.find(wanted, claims),
      callTool: (...wanted) => newest.callTool(...wanted),
    };
  }

  /** The same without the tools that `allow` hides from these claims. */
  seenBy(claims: JsonObject | undefined): EndpointState {
    if (this.#hiding.length === 0) return this;
    const applicant = { claims, vars: this.host.vars };
    const broken = this.#hiding.filter((rule) => !holds(rule, applicant)).map(({ source }) => source);
    if (broken.length === 0) return this;
    const key = JSON.stringify(broken);
    this.#views ??= new LRUCache({ max: MAX_VIEWS });
    const view = this.#views.get(key) ?? this.#without(new Set(broken));
    this.#views.set(key, view);
    return view;
  }

  /** What `tools/list` gives. */
  get listed(): readonly PublishedTool[] {
    if (this.#listed) return this.#listed;
    const listing = this.listing(this.catalog.modeFor(this.discovery));
    // `read_result` stays out of a list that it alone would make too long for some hosts.
    const reader = listing.length > 0 && listing.length !== MAX_HOST_TOOLS && this.builtIn(READ_RESULT);
    this.#listed = reader ? [...listing, reader.publish(this.catalog.profile)] : listing;
    return this.#listed;
  }

  /** Every tool, or the tools that find and call them, with the built-in tools that they need, except `read_result`. */
  listing(mode: ListingMode): PublishedTool[] {
    const { catalog } = this;
    const { search, describe, call, callRead, wait } = this.#builtIns();
    const publish = (...tools: (Tool | false)[]): PublishedTool[] =>
      tools.flatMap((tool) => (tool ? tool.publish(catalog.profile) : []));
    if (mode === 'list')
      return [...catalog.published, ...publish(catalog.hasFolds && describe, catalog.canWait && wait)];
    const { pinned } = catalog;
    if (mode === 'code') {
      // Code waits for a job to its end, and a tool that is called directly may not.
      const waits = catalog.tools.some((tool) => tool.listed && tool.canWait);
      return [...pinned, ...publish(search, ...Object.values(this.#forCode()), waits && wait)];
    }
    const writes = catalog.tools.some((tool) => !tool.readOnly);
    return [...pinned, ...publish(search, describe, writes && call, callRead, catalog.canWait && wait)];
  }

  /** A built-in tool, listed or not: a host may still hold an earlier list. */
  builtIn(name: string): Tool | undefined {
    if (name === READ_RESULT) {
      if (this.host.canReadOn) this.#readResult ??= readResultTool(this.host.keeping);
      return this.#readResult;
    }
    // Code runs only where the operator has asked for it.
    const forCode = this.discovery === 'code' ? this.#forCode() : {};
    return Object.values({ ...this.#builtIns(), ...forCode }).find((tool) => tool.name === name);
  }

  #forCode(): CodeTools {
    const { codeLimits, confirmDestructive } = this.#config;
    this.#codeTools ??= codeTools(
      this.catalog,
      (...wanted) => this.newest.find(...wanted),
      codeLimits,
      confirmDestructive,
    );
    return this.#codeTools;
  }

  #builtIns(): BuiltInTools {
    this.#builtInTools ??= builtInTools(this.newest, this.#summary());
    return this.#builtInTools;
  }

  /** As in `845 tools (GitHub v3 REST API)`. */
  #summary(): string {
    const { tools } = this.catalog;
    const names = new Set(tools.map(({ serviceName }) => serviceName));
    const titles = this.offers.flatMap(({ source: { service, settings } }) =>
      names.has(settings.name) ? (service.title ?? settings.name).slice(0, 60) : [],
    );
    return `${tools.length} tools${titles.length > 0 ? ` (${titles.slice(0, 10).join(', ')})` : ''}`;
  }
}
