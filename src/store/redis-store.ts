import { createHmac, hkdfSync } from 'node:crypto';
import type { Logger } from '../model/logger.js';
import { RedisConnection } from './redis-connection.js';
import { Seal } from './seal.js';
import { roomFor, type Shelf, type Store, type StoredValue } from './store.js';

/** The number is the version of how keys and values are written. */
const PREFIX = 'rpc2mcp:1';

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

/** Keys are stored as digests and values sealed, so whoever can use Redis can neither read nor forge them. */
class RedisShelf implements Shelf {
  constructor(
    private readonly redis: RedisConnection,
    private readonly seal: Seal,
    private readonly digest: (key: string) => string,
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
    return `${this.prefix}:${this.digest(key)}`;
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
  const keyFor = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', secret, PREFIX, purpose, 32));
  const seal = new Seal(keyFor('values'));
  const nameKey = keyFor('names');
  const digest = (key: string): string => createHmac('sha256', nameKey).update(key).digest('base64url');
  // Deployments with different secrets can share one Redis without meeting.
  const prefix = `${PREFIX}:${digest('deployment').slice(0, 8)}`;
  return {
    claims: new RedisShelf(redis, seal, digest, `${prefix}:claims`),
    results: new RedisShelf(redis, seal, digest, `${prefix}:results`, resultBytes),
    durable: new RedisShelf(redis, seal, digest, `${prefix}:durable`),
    close: () => redis.close(),
  };
}
