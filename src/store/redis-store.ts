import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import type { Logger } from '../model/logger.js';
import { RedisConnection } from './redis-connection.js';
import { roomFor, type Shelf, type Store, type StoredValue, toBuffer } from './store.js';

/** The number is the version of how keys and values are written. */
const PREFIX = 'rpc2mcp:1';
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const DELETE_IF_UNCHANGED = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

/**
 * Sets a result, and drops the oldest ones until all fit. KEYS: the result, the results sorted by age, and a hash of
 * the room that each takes, with their total. ARGV: the limit, the room, then the arguments of SET.
 * A result that is replaced frees its room at once; one that expired or was deleted, when its turn comes.
 */
const SET_WITHIN_LIMIT = `
local result, queue, ledger = KEYS[1], KEYS[2], KEYS[3]
if not redis.call('SET', result, unpack(ARGV, 3)) then return false end
local function forget(key)
  redis.call('HINCRBY', ledger, 'total', 0 - tonumber(redis.call('HGET', ledger, key) or 0))
  redis.call('HDEL', ledger, key)
  redis.call('ZREM', queue, key)
end
forget(result)
while true do
  local oldest = redis.call('ZRANGE', queue, 0, 0)[1]
  if not oldest then break end
  local fits = tonumber(redis.call('HGET', ledger, 'total')) + tonumber(ARGV[2]) <= tonumber(ARGV[1])
  if fits and redis.call('EXISTS', oldest) == 1 then break end
  redis.call('DEL', oldest)
  forget(oldest)
end
redis.call('HSET', ledger, result, ARGV[2])
redis.call('HINCRBY', ledger, 'total', ARGV[2])
redis.call('ZADD', queue, redis.call('HINCRBY', ledger, 'turn', 1), result)
return 'OK'`;

/** Keeps names and values from whoever can read Redis, and refuses values from whoever can write to it. */
class Seal {
  readonly #nameKey: Buffer;
  readonly #valueKey: Buffer;

  constructor(secret: string) {
    const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', secret, PREFIX, purpose, 32));
    this.#nameKey = derive('names');
    this.#valueKey = derive('values');
  }

  digest(text: string): string {
    return createHmac('sha256', this.#nameKey).update(text).digest('base64url');
  }

  /** The value is bound to its name, so that a copy under another name does not open. */
  close(name: string, value: StoredValue): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#valueKey, nonce).setAAD(Buffer.from(name));
    return Buffer.concat([nonce, cipher.update(toBuffer(value)), cipher.final(), cipher.getAuthTag()]);
  }

  /** `undefined` for anything that was not sealed with this secret and name. */
  open(name: string, sealed: Buffer): Buffer | undefined {
    try {
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, this.#valueKey, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(-TAG_BYTES));
      const value = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      return value;
    } catch {
      return undefined;
    }
  }
}

class RedisShelf implements Shelf {
  constructor(
    private readonly redis: RedisConnection,
    private readonly seal: Seal,
    private readonly prefix: string,
    private readonly limitBytes?: number,
  ) {}

  async get(key: string): Promise<Buffer | undefined> {
    const name = this.#nameOf(key);
    const sealed = await this.#read(name);
    return sealed && this.seal.open(name, sealed);
  }

  async set(key: string, value: StoredValue, lifetimeMs: number): Promise<void> {
    await this.#write(key, value, lifetimeMs, []);
  }

  add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    return this.#write(key, value, lifetimeMs, ['NX']);
  }

  async delete(key: string, onlyIf?: string): Promise<void> {
    const name = this.#nameOf(key);
    if (onlyIf === undefined) {
      await this.redis.send(['DEL', name]);
      return;
    }
    const sealed = await this.#read(name);
    if (sealed && this.seal.open(name, sealed)?.toString() === onlyIf)
      await this.redis.send(['EVAL', DELETE_IF_UNCHANGED, '1', name, sealed]);
  }

  #nameOf(key: string): string {
    return `${this.prefix}:${this.seal.digest(key)}`;
  }

  async #read(name: string): Promise<Buffer | undefined> {
    const sealed = await this.redis.send(['GET', name], { isTransfer: this.limitBytes !== undefined });
    return Buffer.isBuffer(sealed) ? sealed : undefined;
  }

  async #write(key: string, value: StoredValue, lifetimeMs: number, conditions: string[]): Promise<boolean> {
    const name = this.#nameOf(key);
    const expiry = Number.isFinite(lifetimeMs) ? ['PX', String(Math.max(1, Math.ceil(lifetimeMs)))] : [];
    const rest = [this.seal.close(name, value), ...expiry, ...conditions];
    if (this.limitBytes === undefined) return (await this.redis.send(['SET', name, ...rest])) !== null;
    const keys = [name, `${this.prefix}:queue`, `${this.prefix}:ledger`];
    const sizes = [this.limitBytes, roomFor(value, this.limitBytes)].map(String);
    const command = ['EVAL', SET_WITHIN_LIMIT, '3', ...keys, ...sizes, ...rest];
    return (await this.redis.send(command, { isTransfer: true })) !== null;
  }
}

export function openRedisStore(
  { url, secret }: { url: string; secret: string },
  resultBytes: number,
  log: Logger,
): Store {
  const redis = new RedisConnection(url, log);
  const seal = new Seal(secret);
  // Deployments with different secrets can share one Redis without meeting.
  const prefix = `${PREFIX}:${seal.digest('deployment').slice(0, 8)}`;
  return {
    claims: new RedisShelf(redis, seal, `${prefix}:claims`),
    results: new RedisShelf(redis, seal, `${prefix}:results`, resultBytes),
    durable: new RedisShelf(redis, seal, `${prefix}:durable`),
    close: () => redis.close(),
  };
}
