import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, connectivityState, credentials } from '@grpc/grpc-js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { VERSION } from '../../model/version.js';
import { readTls, type TlsMaterial } from '../../wire/tls.js';
import { FinalCredentials } from './final-credentials.js';
import type { Target } from './target.js';

/** The library's `waitForReady` asks for a connection at every change of state, and so reopens a client that is closed. */
export function whenReady(client: Client, onReady: () => void): void {
  const channel = client.getChannel();
  const state = channel.getConnectivityState(false);
  if (state === connectivityState.READY) onReady();
  else if (state !== connectivityState.SHUTDOWN)
    channel.watchConnectivityState(state, Number.POSITIVE_INFINITY, () => whenReady(client, onReady));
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
    const { host, address } = this.target;
    const security = tls
      ? credentials.createSsl(tls.ca, tls.key, tls.cert, {
          checkServerIdentity: (_sent, cert) => checkServerIdentity(host, cert),
        })
      : credentials.createInsecure();
    return new Client(`dns:${address}`, new FinalCredentials(security), {
      // grpc-js would send an IP address as the TLS server name, which RFC 6066 forbids and Node complains of.
      ...(tls && isIP(host) !== 0 && { 'grpc.ssl_target_name_override': 'unnamed.invalid' }),
      'grpc.primary_user_agent': `rpc2mcp/${VERSION}`,
      'grpc.max_receive_message_length': Math.min(this.settings.limits.replyBytes, 2 ** 31 - 1),
      'grpc.enable_http_proxy': 0,
      'grpc.enable_channelz': 0,
      // Only the service's `retry` setting may repeat a call, not a policy found in DNS.
      'grpc.service_config_disable_resolution': 1,
      // A shared pool would hand a new channel the failed connection of the old one.
      'grpc.use_local_subchannel_pool': 1,
    });
  }
}
