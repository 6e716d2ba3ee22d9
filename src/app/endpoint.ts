import { forwardedBy } from '../auth/forwarded.js';
import { Call } from '../calls/call.js';
import { type CallOutcome, type CallRequest, claimsOf } from '../calls/call-request.js';
import { previewCall, runCall } from '../calls/chain.js';
import { isTruthy } from '../mapping/expression.js';
import { allRulesOf } from '../mapping/rules.js';
import { ANONYMOUS, ownerOf } from '../model/identity.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { WirePreview } from '../model/service.js';
import { maskSecrets, Redactor } from '../privacy/redact.js';
import { READ_RESULT } from '../results/kept-results.js';
import { readLink } from '../results/link-file.js';
import type { ResourceContent } from '../results/output.js';
import type { PublishedTool, Tool } from '../tools/tool.js';
import { EndpointState, type ProjectState } from './endpoint-state.js';
import { readResource } from './resources-and-prompts.js';

/**
 * One toolset, or every tool, as the server, the commands and the library use it. It stays the same object across
 * reloads, and always answers from the newest state. An unknown name throws `UnknownNameError`.
 */
export class Endpoint {
  #current: EndpointState | undefined;

  constructor(
    readonly toolset: string | undefined,
    private readonly projectNow: () => ProjectState,
    /** Resolves once the services that load promptly have done so. */
    private readonly loaded: Promise<void>,
  ) {}

  /** With the services that have loaded so far, so that a handshake or a call need not wait for the rest. */
  get current(): EndpointState {
    this.#current ??= new EndpointState(this.toolset, this.projectNow(), this);
    return this.#current;
  }

  /** The project calls this when its config or a service has changed. */
  refresh(): void {
    this.#current = undefined;
  }

  async state(): Promise<EndpointState> {
    await this.loaded;
    return this.current;
  }

  /** Without the tools that `allow` hides from these claims. `state` has all, for commands that describe a project. */
  async stateFor(claims: JsonObject | undefined): Promise<EndpointState> {
    return (await this.state()).seenBy(claims);
  }

  /** The key of whatever belongs to the sender of a request, as a call of theirs would have it. */
  ownerOf(sender: Pick<CallRequest, 'caller' | 'headers'>): string {
    const forwarded = forwardedBy(sender, this.current.host.passedOn);
    return ownerOf({ ...ANONYMOUS, toolset: this.toolset, caller: sender.caller, forwarded });
  }

  allows(caller: JsonObject | undefined): boolean {
    const { toolset } = this.current;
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

  /** Known before any definition has loaded. `links` are those to large files. */
  capabilities(): { links: boolean; resources: boolean; prompts: boolean } {
    const { mappings, host } = this.current;
    return {
      links: host.keeping.lifetimeMs > 0,
      resources: mappings.some(({ resources }) => resources.length > 0),
      prompts: mappings.some(({ prompts }) => prompts.length > 0),
    };
  }

  /** The same array until something changes. */
  async listTools(claims?: JsonObject): Promise<readonly PublishedTool[]> {
    return (await this.stateFor(claims)).listed;
  }

  async find(name: string, claims?: JsonObject): Promise<Tool> {
    const tool = this.current.seenBy(claims).catalog.get(name) ?? (await this.stateFor(claims)).catalog.get(name);
    if (!tool) throw this.current.seenBy(claims).catalog.unknown(name);
    return tool;
  }

  /** Like `find`, and it knows the built-in tools too. */
  async findAny(name: string, claims?: JsonObject): Promise<Tool> {
    const seen = this.current.seenBy(claims);
    return seen.catalog.get(name) ?? seen.builtIn(name) ?? this.find(name, claims);
  }

  async search(query: string, limit: number, claims?: JsonObject): Promise<Tool[]> {
    return (await this.stateFor(claims)).catalog.search(query, limit);
  }

  async callTool(name: string, args: JsonObject, request: CallRequest): Promise<CallOutcome> {
    const claims = claimsOf(request);
    const tool = this.current.seenBy(claims).catalog.get(name) ?? (await this.findAny(name, claims));
    const { host, catalog } = this.current;
    return runCall(tool, args, request, host, catalog.profile);
  }

  async preview(name: string, args: JsonObject, request: CallRequest): Promise<WirePreview> {
    const tool = await this.findAny(name, claimsOf(request));
    const { host, catalog } = this.current;
    return previewCall(tool, args, request, host, catalog.profile);
  }

  async readResource(uri: string, request: CallRequest): Promise<ResourceContent[]> {
    const state = await this.stateFor(claimsOf(request));
    const linked = await readLink(new Call({ name: READ_RESULT }, request, state.host), uri);
    return linked
      ? [linked]
      : readResource(state, uri, (tool, args) => runCall(tool, args, { ...request, overview: false }, state.host));
  }

  /** Hides the keys that any tool redacts, and every secret, in a message that is about to be logged. */
  maskForLog(message: JsonObject): JsonObject {
    const { mappings, host } = this.current;
    const keys = mappings.flatMap(allRulesOf).flatMap(({ result }) => result.redact ?? []);
    const masked = maskSecrets(new Redactor(keys).apply(message), (text) => host.secrets.mask(text));
    return isObject(masked) ? masked : {};
  }
}
