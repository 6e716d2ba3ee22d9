import { BlockList, isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { SetupError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';

export interface ProxyServer {
  /** Without the user and password, so that messages may show it. */
  origin: string;
  /** `USER:PASSWORD`. */
  login: string | undefined;
}

const LOOPBACK = 'localhost,127.0.0.0/8,::1';

const variable = (name: string): string | undefined =>
  (process.env[name.toLowerCase()] || process.env[name])?.trim() || undefined;

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'https:' ? 443 : 80);

function isInNetwork(host: string, network: string, prefix: number): boolean {
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || prefix > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, prefix, family);
  return list.check(host, family);
}

/** An entry of `NO_PROXY` is `*`, a network, or a host with its subdomains and an optional port. */
function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const host = hostOf(url);
  const [, network, prefix] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInNetwork(host, network, Number(prefix));
  const [, name = entry, port] = isIP(entry) ? [] : (/^(?:\*?\.)?\[?(.+?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  return (host === name || host.endsWith(`.${name}`)) && (port === undefined || Number(port) === portOf(url));
}

/** The name of the variable that gives a proxy for this URL, if one does. */
function variableFor(url: URL): string | undefined {
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  if (!variable(name)) return undefined;
  const direct = `${LOOPBACK},${variable('NO_PROXY') ?? ''}`.toLowerCase().split(/[\s,]+/);
  return direct.some((entry) => entry !== '' && covers(entry, url)) ? undefined : name;
}

function parseProxy(text: string, source: string): ProxyServer {
  // As for curl, a proxy without a scheme speaks plain HTTP.
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new SetupError(`${source} is not the URL of an HTTP proxy`, {
      remedy: "Write it like http://proxy.internal:3128, or set the service's proxy to false.",
    });
  }
  return { origin: url.origin, login: url.username ? percentDecode(`${url.username}:${url.password}`) : undefined };
}

/** The proxy that carries a service's requests to this `http:` or `https:` URL, if any does. */
export function proxyFor(url: URL, { proxy: setting = 'env' }: ServiceSettings): ProxyServer | undefined {
  if (setting === false) return undefined;
  if (setting !== 'env') return parseProxy(setting, 'proxy');
  const name = variableFor(url);
  return name ? parseProxy(variable(name) ?? '', name) : undefined;
}

/** A sentence on the proxy's part in a connection that failed, with a space before it, or nothing. */
export function proxyAdvice(url: URL, settings: ServiceSettings): string {
  const used = proxyFor(url, settings);
  return used ? ` The connection goes through the proxy at ${used.origin}.` : '';
}
