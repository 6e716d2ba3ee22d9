import type { CallPolicy } from '../calls/call.js';
import { execute, preview, startCall } from '../calls/execute.js';
import type { CallContext, CallOutcome } from '../calls/surface.js';
import { isTruthy } from '../mapping/expression.js';
import { allRulesOf, type Mapping } from '../mapping/rules.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { WirePreview } from '../model/service.js';
import { maskSecrets, Redactor } from '../privacy/redact.js';
import { READ_RESULT } from '../results/kept-results.js';
import { readLink } from '../results/link-file.js';
import { readResultTool } from '../results/read-result.js';
import type { ServiceTools } from '../tools/build-tools.js';
import { type BuiltInTools, builtInTools } from '../tools/built-in-tools.js';
import { type Catalog, type Discovery, type ListingMode, MAX_HOST_TOOLS } from '../tools/catalog.js';
import { type CodeTools, codeTools } from '../tools/code/code-tools.js';
import type { CodeLimits } from '../tools/code/limits.js';
import type { ResourceContent } from '../tools/output.js';
import type { PublishedTool, Tool } from '../tools/tool.js';
import type { Toolset } from '../tools/toolset.js';
import {
  fillPrompt,
  listPrompts,
  listResources,
  type PromptListing,
  promptChoices,
  type ResourceListing,
  readResource,
  resourceChoices,
} from './resources-and-prompts.js';

/** What an endpoint offers at one moment. A reload makes a new one. */
export interface EndpointState {
  toolset: Toolset | undefined;
  catalog: Catalog;
  offers: readonly ServiceTools[];
  /** Of every configured service, loaded or not. */
  mappings: readonly Mapping[];
  discovery: Discovery;
  codeLimits: CodeLimits;
  policy: CallPolicy;
}

export interface EndpointSource {
  current(): EndpointState;
  /** Resolves once the services that load promptly have done so. */
  loaded(): Promise<void>;
}

/** One toolset, or every tool, as the server, the CLI and the library call it. */
export class Endpoint {
  readonly #builtIns = new WeakMap<Catalog, BuiltInTools>();
  readonly #codeTools = new WeakMap<Catalog, CodeTools>();
  readonly #readers = new WeakMap<CallPolicy, Tool>();
  readonly #listings = new WeakMap<Catalog, readonly PublishedTool[]>();

  constructor(
    readonly toolset: string | undefined,
    private readonly source: EndpointSource,
  ) {}

  async state(): Promise<EndpointState> {
    await this.source.loaded();
    return this.source.current();
  }

  allows(caller: JsonObject | undefined): boolean {
    const { toolset } = this.source.current();
    try {
      return (
        toolset !== undefined &&
        (!toolset.allow || isTruthy(toolset.allow.evaluate({ caller: caller ?? null, vars: toolset.vars })))
      );
    } catch {
      // An expression fails on a claim that is missing or of another type, and such a caller is not let in.
      return false;
    }
  }

  offers(): { links: boolean; resources: boolean; prompts: boolean } {
    const { mappings, policy } = this.source.current();
    return {
      links: policy.keeping.lifetimeMs > 0,
      resources: mappings.some(({ resources }) => resources.length > 0),
      prompts: mappings.some(({ prompts }) => prompts.length > 0),
    };
  }

  introduction(): Pick<Toolset, 'title' | 'instructions'> {
    const { title, instructions } = this.source.current().toolset ?? {};
    return { title, instructions };
  }

  async listTools(): Promise<readonly PublishedTool[]> {
    const { catalog, discovery } = await this.state();
    const listing = this.#listings.get(catalog) ?? this.#withReader(this.listing(catalog, catalog.modeFor(discovery)));
    this.#listings.set(catalog, listing);
    return listing;
  }

  /** Every tool, or the tools that find and call them, with the built-in tools that they need. */
  listing(catalog: Catalog, mode: ListingMode): PublishedTool[] {
    const { search, describe, call, callRead, wait } = this.#builtInsOf(catalog);
    if (mode === 'code')
      return [search, ...Object.values(this.#codeToolsOf(catalog))].map((tool) => tool.publish(catalog.profile));
    const usesSearch = mode === 'search';
    const writes = usesSearch && catalog.tools.some((tool) => !tool.readOnly);
    const helpers = usesSearch
      ? [search, describe, ...(writes ? [call] : []), callRead]
      : catalog.hasFolds
        ? [describe]
        : [];
    const published = [...helpers, ...(catalog.canWait ? [wait] : [])].map((tool) => tool.publish(catalog.profile));
    return usesSearch ? published : [...catalog.published, ...published];
  }

  async callTool(name: string, args: JsonObject, context: CallContext): Promise<CallOutcome> {
    const tool = this.source.current().catalog.get(name) ?? (await this.findAny(name));
    const { policy, catalog } = this.source.current();
    return execute(tool, args, context, policy, catalog.profile);
  }

  async find(name: string): Promise<Tool> {
    const tool = this.source.current().catalog.get(name) ?? (await this.state()).catalog.get(name);
    if (!tool) throw this.source.current().catalog.unknown(name);
    return tool;
  }

  /** Like `find`, and it knows the built-in tools too. */
  async findAny(name: string): Promise<Tool> {
    return this.source.current().catalog.get(name) ?? this.#builtIn(name) ?? this.find(name);
  }

  async preview(name: string, args: JsonObject, context: CallContext): Promise<WirePreview> {
    const tool = await this.findAny(name);
    const { policy, catalog } = this.source.current();
    return preview(tool, args, context, policy, catalog.profile);
  }

  maskForLog(message: JsonObject): JsonObject {
    const { mappings, policy } = this.source.current();
    const keys = mappings.flatMap(allRulesOf).flatMap(({ result }) => result.redact ?? []);
    const masked = maskSecrets(new Redactor(keys).apply(message), (text) => policy.secrets.mask(text));
    return isObject(masked) ? masked : {};
  }

  async listResources(): Promise<readonly ResourceListing[]> {
    return listResources(await this.state());
  }

  async readResource(uri: string, context: CallContext): Promise<ResourceContent[]> {
    const state = await this.state();
    const linked = await readLink(startCall({ name: READ_RESULT }, context, state.policy), uri);
    return linked ? [linked] : readResource(state, uri, (tool, args) => execute(tool, args, context, state.policy));
  }

  async choicesOf(subject: { prompt: string } | { resource: string }, argument: string): Promise<readonly string[]> {
    const state = await this.state();
    return 'prompt' in subject
      ? promptChoices(state, subject.prompt, argument)
      : resourceChoices(state, subject.resource, argument);
  }

  async listPrompts(): Promise<readonly PromptListing[]> {
    return listPrompts(await this.state());
  }

  async getPrompt(
    name: string,
    args: Readonly<Record<string, string>>,
  ): Promise<{ description?: string; text: string }> {
    return fillPrompt(await this.state(), name, args);
  }

  /** `read_result` counts toward no limit, so it stays out of a list that it alone would make too long for some hosts. */
  #withReader(listing: PublishedTool[]): PublishedTool[] {
    const reader = listing.length > 0 && listing.length !== MAX_HOST_TOOLS ? this.#reader() : undefined;
    return reader ? [...listing, reader.publish(this.source.current().catalog.profile)] : listing;
  }

  #reader(): Tool | undefined {
    const { policy } = this.source.current();
    if (!policy.canReadOn) return undefined;
    const reader = this.#readers.get(policy) ?? readResultTool(policy.keeping);
    this.#readers.set(policy, reader);
    return reader;
  }

  /** Listed or not, they reach only this endpoint's tools. A host may still hold an earlier listing. */
  #builtIn(name: string): Tool | undefined {
    if (name === READ_RESULT) return this.#reader();
    const { catalog, discovery } = this.source.current();
    // Code runs only where the operator has asked for it.
    const forCode = discovery === 'code' ? this.#codeToolsOf(catalog) : {};
    return Object.values({ ...this.#builtInsOf(catalog), ...forCode }).find((tool) => tool.name === name);
  }

  #codeToolsOf(catalog: Catalog): CodeTools {
    const { codeLimits, policy } = this.source.current();
    const tools =
      this.#codeTools.get(catalog) ??
      codeTools(catalog, (name) => this.find(name), codeLimits, policy.confirmDestructive);
    this.#codeTools.set(catalog, tools);
    return tools;
  }

  #builtInsOf(catalog: Catalog): BuiltInTools {
    const known = this.#builtIns.get(catalog);
    if (known) return known;
    const names = new Set(catalog.tools.map(({ serviceName }) => serviceName));
    const sources = this.source
      .current()
      .offers.flatMap(({ source }) => (names.has(source.settings.name) ? source : []));
    const titles = sources.map(({ service, settings }) => (service.title ?? settings.name).slice(0, 60));
    const tools = builtInTools(
      {
        find: (name) => this.find(name),
        search: async (query, limit) => (await this.state()).catalog.search(query, limit),
      },
      `${catalog.tools.length} tools${titles.length > 0 ? ` (${titles.slice(0, 10).join(', ')})` : ''}`,
    );
    this.#builtIns.set(catalog, tools);
    return tools;
  }
}
