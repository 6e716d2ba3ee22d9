import type { IncomingMessage } from 'node:http';
import type { Endpoint } from '../../app/endpoint.js';
import type { Project } from '../../app/project.js';
import type { ServerSettings } from '../../config/server-settings.js';
import type { JsonObject } from '../../model/json.js';
import type { Logger } from '../../model/logger.js';
import { Rejection } from '../messages.js';
import { Inbound } from '../run-request.js';
import { Site } from './site.js';
import { TokenChecker } from './token-checker.js';

/** A request that has passed every check, with what it may use. */
export interface Visit {
  readonly request: IncomingMessage;
  readonly endpoint: Endpoint;
  readonly inbound: Inbound;
  /** Once a handler has found scopes missing: the headers of the 403 that asks the client for a token with them. */
  stepUp(): Record<string, string> | undefined;
}

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

export interface InboundRoute {
  readonly path: string;
  readonly kind: string;
  readonly toolset: string | undefined;
}

/** `/mcp`, `/sse` or `/ws`, with or without a toolset. Its path holds only what a URL may. */
export function parseRoute(path: string): InboundRoute | undefined {
  const [, kind, name] = /^\/(mcp|sse|ws)(?:\/([\w.~%!$&'()*+,;=:@-]+))?\/?$/.exec(path) ?? [];
  try {
    return kind === undefined ? undefined : { path, kind, toolset: name && decodeURIComponent(name) };
  } catch {
    return undefined;
  }
}

/** Every check between a request and an endpoint, for all transports alike. Wrong settings throw a `SetupError`. */
export class Gate {
  readonly site: Site;
  readonly tokenChecker: TokenChecker | undefined;

  constructor(
    private readonly project: Project,
    settings: ServerSettings,
    private readonly onlyToolset: string | undefined,
    log: Logger,
  ) {
    this.site = new Site(settings);
    this.tokenChecker = settings.auth && new TokenChecker(settings.auth, log);
  }

  /** The token is checked before the toolset, so that a stranger does not learn which ones exist. */
  async admit(request: IncomingMessage, route: InboundRoute): Promise<Visit> {
    this.site.check(request);
    const caller = await this.identify(request, route.path);
    const endpoint = this.#findEndpoint(route.toolset);
    if (!endpoint) throw this.#notFound(route, caller);
    if (!endpoint.allows(caller))
      throw new Rejection(403, `This caller may not use the toolset "${endpoint.toolset}".`);
    const inbound = new Inbound(caller, request.headers, this.site.baseUrl(request));
    return { request, endpoint, inbound, stepUp: () => this.#stepUp(request, route, inbound) };
  }

  identify(request: IncomingMessage, path: string): Promise<JsonObject> | undefined {
    return this.tokenChecker?.identify(request.headers.authorization, this.#metadataUrl(request, path));
  }

  /** The toolsets that have a path of their own. */
  toolsets(): readonly string[] {
    return this.onlyToolset === undefined ? this.project.toolsetNames() : [this.onlyToolset];
  }

  #metadataUrl(request: IncomingMessage, path: string): string {
    return `${this.site.baseUrl(request)}${METADATA_PATH}${path}`;
  }

  #stepUp(
    request: IncomingMessage,
    { path }: InboundRoute,
    { neededScopes }: Inbound,
  ): Record<string, string> | undefined {
    if (!neededScopes) return undefined;
    const challenge = this.tokenChecker?.stepUp(
      neededScopes,
      request.headers.authorization,
      this.#metadataUrl(request, path),
    );
    return challenge === undefined ? undefined : { 'www-authenticate': challenge };
  }

  #findEndpoint(name = this.onlyToolset): Endpoint | undefined {
    const isServed = name === undefined ? this.toolsets().length === 0 : this.toolsets().includes(name);
    return isServed ? this.project.findEndpoint(name) : undefined;
  }

  #notFound({ kind, toolset }: InboundRoute, caller: JsonObject | undefined): Rejection {
    const paths = this.toolsets()
      .filter((name) => this.project.findEndpoint(name)?.allows(caller))
      .map((name) => `/${kind}/${name}`);
    const cause =
      toolset === undefined ? `/${kind} is off because toolsets are defined.` : `There is no toolset "${toolset}".`;
    const choices = this.toolsets().length === 0 ? [`/${kind}`] : paths;
    return new Rejection(404, choices.length > 0 ? `${cause} Use ${choices.join(' or ')}.` : cause);
  }
}
