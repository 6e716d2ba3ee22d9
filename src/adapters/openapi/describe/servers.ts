import { SetupError } from '../../../model/errors.js';
import { getOwn } from '../../../model/json.js';
import { isUrl } from '../../../model/service-settings.js';
import type { Definition } from '../document/definition.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import type { OperationNode } from './layout.js';

export interface Server {
  /** Absent when neither the target nor the definition gives one. */
  origin: string | undefined;
  /** Without a trailing slash. */
  basePath: string;
  query: string;
}

const URL_PARTS = /^(?:(?:([^/?#]*):)?\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/;

/** The `basePath` setting, with a leading slash and no trailing one. */
export function parseBasePath(written: string | undefined, service: string): string | undefined {
  if (written === undefined) return undefined;
  if (!/[?#]|:\/\//.test(written)) return `/${written.trim()}`.replace(/^\/+/, '/').replace(/\/+$/, '');
  throw new SetupError('basePath is not a plain path', {
    place: service,
    remedy: 'Write it like /api/v2, or / for none. A host or a query belongs in `target`.',
  });
}

function parseServer(written: string, specUrl: URL | undefined): Server {
  // `api.example.com/v1` and `{endpoint}/v1` are relative URLs by the letter, and never meant as such.
  const startsWithHost =
    !written.includes('//') && /^(?:\{|localhost\b|[\w-]+(?:\.[a-z][\w-]*|:\d+|\.\d+\.\d+\.))/i.test(written);
  const [, scheme, host, path = '', query = ''] = URL_PARTS.exec(startsWithHost ? `//${written}` : written) ?? [];
  // springfox names no scheme, and a server on this machine seldom has a certificate.
  const usual = /^(?:localhost|127\.0\.0\.1):(?!8?443$)\d+$/i.test(host ?? '') ? 'http:' : 'https:';
  const protocol = scheme ? `${scheme}:` : (specUrl?.protocol ?? usual);
  const origin = host === undefined ? specUrl?.origin : URL.parse(`${protocol}//${host}`)?.origin;
  const isRelative = host === undefined && !path.startsWith('/');
  const basePath = isRelative ? (URL.parse(path || '.', specUrl?.href ?? 'file:///')?.pathname ?? '') : path;
  const isUsable = origin !== undefined && isUrl(origin) && !origin.includes('{');
  return { origin: isUsable ? origin : undefined, basePath: basePath.replace(/^\/+/, '/').replace(/\/+$/, ''), query };
}

function withDefaults({ url, variables }: Node): string {
  return (asText(url) ?? '/').trim().replace(/\{([^{}]*)\}/g, (written, name: string) => {
    const variable = asNode(getOwn(asNode(variables), name));
    return asText(variable.default ?? asList(variable.enum)[0]) ?? written;
  });
}

function swaggerUrl({ host, basePath }: Node, schemes: readonly unknown[]): string {
  const path = `/${(asText(basePath) ?? '').replace(/^\/+/, '')}`;
  if (typeof host !== 'string' || host === '') return path;
  const scheme = schemes.includes('https') ? 'https:' : schemes.includes('http') ? 'http:' : '';
  return `${host.includes('//') ? '' : `${scheme}//`}${host.replace(/\/+$/, '')}${path}`;
}

/** Finds each operation's server: the target, else the first usable one of the operation, path or document. */
export class Servers {
  readonly #byList = new Map<unknown, Server>();

  constructor(
    private readonly definition: Definition,
    private readonly target: URL | undefined,
    private readonly basePath: string | undefined,
  ) {}

  /** Neither the target nor `basePath` replaces the definition's base path. */
  get usesOwnBasePath(): boolean {
    return this.basePath === undefined && (this.target?.pathname ?? '/') === '/';
  }

  of(source?: OperationNode): Server {
    const key = this.definition.isSwagger ? 'schemes' : 'servers';
    const list = [source?.operation[key], source?.pathItem[key], this.definition.root[key]].find(
      (candidate) => asList(candidate).length > 0,
    );
    const server = this.#byList.get(list) ?? this.#choose(asList(list));
    this.#byList.set(list, server);
    return server;
  }

  #choose(list: readonly unknown[]): Server {
    const { target, definition } = this;
    const urls = definition.isSwagger ? [swaggerUrl(definition.root, list)] : list.map(asNode).map(withDefaults);
    const serverAt = (url: string): Server => {
      const server = parseServer(url, definition.url);
      return { ...server, basePath: this.basePath ?? server.basePath };
    };
    const servers = urls.map(serverAt);
    const first = servers[0] ?? serverAt('/');
    if (!target) return servers.find(({ origin }) => origin !== undefined) ?? first;
    const basePath = target.pathname === '/' ? first.basePath : target.pathname.replace(/\/+$/, '');
    return { origin: target.origin, basePath, query: target.search.slice(1) || first.query };
  }
}
