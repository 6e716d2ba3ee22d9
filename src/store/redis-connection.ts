import { isIP } from 'node:net';
import { messageOf } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { StoreError } from './store.js';

const CONNECT_TIMEOUT_MS = 2000;
/** Long enough to move the largest result over a slow link. */
const TRANSFER_TIMEOUT_MS = 30_000;
const COMMAND_TIMEOUT_MS = 3000;

export type RedisCommand = (string | Buffer)[];

interface Client {
  send(command: RedisCommand): Promise<unknown>;
  isReady(): boolean;
  end(): void;
}

/** Why a text is not the address of a Redis, or `undefined` if it is one. It never quotes the text, which may hold a password. */
export function redisUrlFault(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isUsable = url?.hostname && /^rediss?:$/.test(url.protocol) && /^(\/\d*)?$/.test(url.pathname);
  const isEscaped = !/%(?![0-9a-f]{2})/i.test(text);
  return isUsable && isEscaped
    ? undefined
    : 'expected redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS';
}

async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${ms / 1000}s`)), ms);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

async function connect(url: string): Promise<Client> {
  const { createClient, RESP_TYPES } = await import('@redis/client');
  const { protocol, hostname } = new URL(url);
  const plain = { reconnectStrategy: false, connectTimeout: CONNECT_TIMEOUT_MS } as const;
  // A hosted Redis is picked by its name, which Node sends only when told to. An address may not be sent as one.
  const isNamed = protocol === 'rediss:' && !isIP(hostname) && !hostname.startsWith('[');
  const client = createClient({ url, socket: isNamed ? { ...plain, tls: true, servername: hostname } : plain });
  // Each failure also rejects the commands that it affects, and is reported there.
  client.on('error', () => {});
  const end = (): void => {
    if (client.isOpen) client.destroy();
  };
  try {
    await within(COMMAND_TIMEOUT_MS, client.connect());
  } catch (error) {
    end();
    throw error;
  }
  const typeMapping = { [RESP_TYPES.BLOB_STRING]: Buffer };
  return { send: (command) => client.sendCommand(command, { typeMapping }), isReady: () => client.isReady, end };
}

/** One connection, made when a command needs it and made again after a failure. No command waits for Redis to come back. */
export class RedisConnection {
  #client: Client | undefined;
  #connecting: Promise<Client> | undefined;
  #isFailing = false;
  /** Commands under way that may carry a large value. Others queue behind them, so they get the same time. */
  #transfers = 0;

  constructor(
    private readonly url: string,
    private readonly log: Logger,
  ) {}

  async send(command: RedisCommand, { isTransfer = false } = {}): Promise<unknown> {
    let client: Client | undefined;
    if (isTransfer) this.#transfers++;
    try {
      client = await this.#connected();
      // A Redis that hangs is found out by this quick question, not by the long wait for a transfer.
      if (isTransfer && this.#transfers === 1) await within(COMMAND_TIMEOUT_MS, client.send(['PING']));
      const reply = await within(this.#transfers > 0 ? TRANSFER_TIMEOUT_MS : COMMAND_TIMEOUT_MS, client.send(command));
      if (this.#isFailing) this.log.write('info', 'the store is back');
      this.#isFailing = false;
      return reply;
    } catch (error) {
      client?.end();
      throw this.#failure(error);
    } finally {
      if (isTransfer) this.#transfers--;
    }
  }

  async close(): Promise<void> {
    await this.#connecting?.catch(() => {});
    this.#client?.end();
  }

  async #connected(): Promise<Client> {
    if (this.#client?.isReady()) return this.#client;
    this.#connecting ??= connect(this.url).finally(() => {
      this.#connecting = undefined;
    });
    this.#client = await this.#connecting;
    return this.#client;
  }

  #failure(error: unknown): StoreError {
    // A host name with several addresses fails with one error for each.
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    const { host } = new URL(this.url);
    if (!this.#isFailing) this.log.write('error', 'the store cannot be used', { host, error: cause });
    this.#isFailing = true;
    return new StoreError(`The store, Redis at ${host}, cannot be used (${cause})`, {
      remedy: 'Try again later, or ask the operator to check server.store.',
      cause: error,
    });
  }
}
