import type { IncomingMessage } from 'node:http';
import type { Hub, Surface } from '../../calls/surface.js';
import type { JsonObject } from '../../model/json.js';
import type { Logger } from '../../model/logger.js';
import { Inbound } from '../inbound.js';
import { Refusal } from '../messages.js';
import type { ServerSettings } from '../settings.js';
import { Authenticator } from './authenticator.js';
import { Site } from './site.js';
import type { Visit } from './visit.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

export interface Route {
  readonly path: string;
  readonly kind: string;
  readonly toolset: string | undefined;
}

/** `/mcp`, `/sse` or `/ws`, with or without a toolset. Its path holds only what a URL may. */
export function parseRoute(path: string): Route | undefined {
  const [, kind, name] = /^\/(mcp|sse|ws)(?:\/([\w.~%!$&'()*+,;=:@-]+))?\/?$/.exec(path) ?? [];
  try {
    return kind === undefined ? undefined : { path, kind, toolset: name && decodeURIComponent(name) };
  } catch {
    return undefined;
  }
}

/** Every check between a request and a surface, for all transports alike. Wrong settings throw a `SetupError`. */
export class Gate {
  readonly site: Site;
  readonly authenticator: Authenticator | undefined;

  constructor(
    private readonly gateway: Hub,
    settings: ServerSettings,
    private readonly onlyToolset: string | undefined,
    log: Logger,
  ) {
    this.site = new Site(settings);
    this.authenticator = settings.auth && new Authenticator(settings.auth, log);
  }

  /** The token is checked before the toolset, so that a stranger does not learn which ones exist. */
  async admit(request: IncomingMessage, route: Route): Promise<Visit> {
    this.site.check(request);
    const caller = await this.identify(request, route.path);
    const surface = this.#findSurface(route.toolset);
    if (!surface) throw this.#notFound(route, caller);
    if (!surface.allows(caller)) throw new Refusal(403, `This caller may not use the toolset "${surface.toolset}".`);
    return { request, surface, inbound: new Inbound(caller, request.headers) };
  }

  identify(request: IncomingMessage, path: string): Promise<JsonObject> | undefined {
    return this.authenticator?.identify(
      request.headers.authorization,
      `${this.site.baseUrl(request)}${METADATA_PATH}${path}`,
    );
  }

  /** The toolsets that have a path of their own. */
  toolsets(): readonly string[] {
    return this.onlyToolset === undefined ? this.gateway.toolsetNames() : [this.onlyToolset];
  }

  #findSurface(name = this.onlyToolset): Surface | undefined {
    const isServed = name === undefined ? this.toolsets().length === 0 : this.toolsets().includes(name);
    return isServed ? this.gateway.surface(name) : undefined;
  }

  #notFound({ kind, toolset }: Route, caller: JsonObject | undefined): Refusal {
    const paths = this.toolsets()
      .filter((name) => this.gateway.surface(name)?.allows(caller))
      .map((name) => `/${kind}/${name}`);
    const cause =
      toolset === undefined ? `/${kind} is off because toolsets are defined.` : `There is no toolset "${toolset}".`;
    const choices = this.toolsets().length === 0 ? [`/${kind}`] : paths;
    return new Refusal(404, choices.length > 0 ? `${cause} Use ${choices.join(' or ')}.` : cause);
  }
}
