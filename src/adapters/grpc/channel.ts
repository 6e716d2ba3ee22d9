import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import {
  type CallCredentials,
  ChannelCredentials,
  type ChannelOptions,
  Client,
  connectivityState,
  credentials,
  type experimental,
} from '@grpc/grpc-js';
import { SetupError } from '../../model/errors.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { VERSION } from '../../model/version.js';
import { hostOf, type ProxyServer, portOf, proxyFor } from '../../wire/proxy.js';
import { readTls, type TlsMaterial } from '../../wire/tls.js';

export interface Target {
  /** A name or an IP address, without brackets. */
  host: string;
  /** `HOST:PORT`. */
  address: string;
  secure: boolean;
  /** `grpc://HOST:PORT` or `grpcs://HOST:PORT`. */
  origin: string;
  /** The same server as an HTTP URL, by which a proxy is chosen. */
  url: URL;
}

export function parseTarget({ name, target, tls }: ServiceSettings): Target | undefined {
  if (target === undefined) return undefined;
  const [, secureMark, rest] = /^(?:(?:grpc|http)(s?)|tri):\/\/(.+)$/i.exec(target.trim()) ?? [];
  const secure = Boolean(secureMark);
  const url = rest === undefined ? null : URL.parse(`${secure ? 'https' : 'http'}://${rest}`);
  if (!url || url.href !== `${url.origin}/`) {
    throw new SetupError('the target of a gRPC service is a scheme, a host and a port, and nothing else', {
      place: name,
      remedy: 'Write it like grpc://127.0.0.1:50051, or grpcs://api.example.com for TLS.',
    });
  }
  const address = `${url.hostname}:${portOf(url)}`;
  if (!secure && (tls?.ca || tls?.cert)) {
    throw new SetupError('`tls` is set, but this target is plain text', {
      place: name,
      remedy: `Use grpcs://${address}, or remove \`tls\`.`,
    });
  }
  return {
    host: hostOf(url),
    address,
    secure,
    origin: `${secure ? 'grpcs' : 'grpc'}://${address}`,
    url,
  };
}

/**
 * A client that is closed while its server is down tries once more when its backoff ends, and nothing ever closes the
 * connection that it gets. The library asks credentials before it connects, so these refuse once it has let them go.
 */
class FinalCredentials extends ChannelCredentials {
  constructor(private readonly inner: ChannelCredentials) {
    super();
  }

  _isSecure(): boolean {
    return this.inner._isSecure();
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(
    target: experimental.GrpcUri,
    options: ChannelOptions,
    callCredentials?: CallCredentials,
  ): experimental.SecureConnector {
    const connector = this.inner._createSecureConnector(target, options, callCredentials);
    let isDestroyed = false;
    return {
      connect: (socket) => connector.connect(socket),
      getCallCredentials: () => connector.getCallCredentials(),
      waitForReady: () => (isDestroyed ? Promise.reject(new Error('closed')) : connector.waitForReady()),
      destroy() {
        isDestroyed = true;
        connector.destroy();
      },
    };
  }
}

/** The library's `waitForReady` asks for a connection at every change of state, and so reopens a client that is closed. */
export function whenReady(client: Client, onReady: () => void): void {
  const channel = client.getChannel();
  const state = channel.getConnectivityState(false);
  if (state === connectivityState.READY) onReady();
  else if (state !== connectivityState.SHUTDOWN)
    channel.watchConnectivityState(state, Number.POSITIVE_INFINITY, () => whenReady(client, onReady));
}

/** Pings find a dead connection under a silent stream. By default servers hang up on more than one in five minutes. */
const KEEPALIVE_MS = 310_000;

/** Where the library connects, and the options that make it ask a proxy there for a tunnel. */
function routeTo({ address }: Target, proxy: ProxyServer | undefined): [string, ChannelOptions] {
  if (!proxy) return [`dns:${address}`, {}];
  const url = new URL(proxy.origin);
  if (url.protocol === 'https:') {
    throw new SetupError(`gRPC cannot go through ${proxy.origin}, a proxy that is reached by TLS`, {
      remedy: "Give the proxy's http:// address. A grpcs:// target is still encrypted inside the tunnel.",
    });
  }
  const options = {
    'grpc.http_connect_target': `dns:${address}`,
    'grpc.default_authority': address,
    ...(proxy.login && { 'grpc.http_connect_creds': proxy.login }),
  };
  return [`dns:${url.hostname}:${portOf(url)}`, options];
}

/** The connection to one server. It opens on first use and closes when idle. */
export class Channel {
  #client: Client | undefined;
  #tls: TlsMaterial | undefined;
  #users = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #onUnused: (() => void)[] = [];

  constructor(
    private readonly target: Target,
    private readonly settings: ServiceSettings,
  ) {}

  /** Every `acquire` that succeeds needs one `release`. */
  async acquire(): Promise<Client> {
    if (this.target.secure) this.#tls ??= await readTls(this.settings);
    // A failed channel refuses calls until its backoff ends. A new one tries at once.
    if (this.#client?.getChannel().getConnectivityState(false) === connectivityState.TRANSIENT_FAILURE) this.#drop();
    this.#client ??= this.#open();
    this.#users++;
    return this.#client;
  }

  release(): void {
    if (--this.#users > 0) return;
    for (const notify of this.#onUnused.splice(0)) notify();
    this.#idleTimer ??= setTimeout(() => this.#users === 0 && this.#drop(), this.settings.idleMs).unref();
    this.#idleTimer.refresh();
  }

  async close(): Promise<void> {
    if (this.#users > 0) await new Promise<void>((resolve) => this.#onUnused.push(resolve));
    this.#drop();
  }

  #drop(): void {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = undefined;
    const client = this.#client;
    this.#client = undefined;
    // The library resolves an IP address in `setImmediate`, which would reopen a client that was closed before then.
    setImmediate(() => client?.close());
  }

  #open(): Client {
    const tls = this.#tls;
    const { serverName = this.target.host, verify = true } = this.settings.tls ?? {};
    const [address, routeOptions] = routeTo(this.target, proxyFor(this.target.url, this.settings));
    const security = tls
      ? credentials.createSsl(tls.ca, tls.key, tls.cert, {
          checkServerIdentity: (_sent, cert) => checkServerIdentity(serverName, cert),
          ...(!verify && { rejectUnauthorized: false }),
        })
      : credentials.createInsecure();
    return new Client(address, new FinalCredentials(security), {
      ...routeOptions,
      // grpc-js would send an IP address as the TLS server name, which RFC 6066 forbids and Node complains of.
      ...(tls && { 'grpc.ssl_target_name_override': isIP(serverName) === 0 ? serverName : 'unnamed.invalid' }),
      'grpc.primary_user_agent': `rpc2mcp/${VERSION}`,
      'grpc.max_receive_message_length': Math.min(this.settings.limits.replyBytes, 2 ** 31 - 1),
      'grpc.keepalive_time_ms': KEEPALIVE_MS,
      // The library would read the proxy variables, whatever `proxy` says.
      'grpc.enable_http_proxy': 0,
      'grpc.enable_channelz': 0,
      // Only the service's `retry` setting may repeat a call, not a policy found in DNS.
      'grpc.service_config_disable_resolution': 1,
      // A shared pool would hand a new channel the failed connection of the old one.
      'grpc.use_local_subchannel_pool': 1,
    });
  }
}
