import { createHmac, hkdfSync } from 'node:crypto';
import type { Logger } from '../model/logger.js';
import { RedisConnection } from './redis-connection.js';
import { Seal } from './seal.js';
import {
  type ExactShelf,
  locksReleased,
  noRoomLeft,
  roomFor,
  type Store,
  type StoredValue,
  StoreError,
} from './store.js';

/** The number is the version of how keys and values are written. */
const PREFIX = 'rpc2mcp:1';

const DELETE_IF_UNCHANGED = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

const REPLACE_IF_UNCHANGED = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('SET', KEYS[1], unpack(ARGV, 2)) end`;

/**
 * The books of a shelf with a limit. KEYS: a value; a hash with the room and owner of each value, and their total; the
 * owners, sorted by their room; the values, sorted by expiry. Each owner also has its values sorted by age.
 */
const BOOKS = `
local value, books, shares, expiries = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local function drop(key)
  redis.call('DEL', key)
  redis.call('ZREM', expiries, key)
  local entry = redis.call('HGET', books, key)
  if not entry then return end
  local room, owner = string.match(entry, '(%d+) (.*)')
  redis.call('HDEL', books, key)
  redis.call('HINCRBY', books, 'total', '-' .. room)
  redis.call('ZREM', books .. owner, key)
  if tonumber(redis.call('ZINCRBY', shares, '-' .. room, owner)) <= 0 then redis.call('ZREM', shares, owner) end
end`;

const DELETE_WITHIN_LIMIT = `${BOOKS}
drop(value)`;

/** Sets a value, and makes room as `toDrop` does. ARGV: limit, room, owner, time, expiry, then the arguments of SET. */
const SET_WITHIN_LIMIT = `${BOOKS}
local limit, room, owner = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
if ARGV[#ARGV] == 'NX' and redis.call('EXISTS', value) == 1 then return false end
drop(value)
for _, key in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', ARGV[4], 'LIMIT', 0, 1000)) do
  if redis.call('EXISTS', key) == 0 then drop(key) end
end
local function isFull() return tonumber(redis.call('HGET', books, 'total') or 0) + room > limit end
if isFull() then
  local needed, all = room, redis.call('ZRANGE', shares, 0, -1, 'WITHSCORES')
  for index = 1, #all, 2 do
    if all[index] ~= owner then needed = needed + math.min(tonumber(all[index + 1]), room) end
  end
  if needed > limit then return 0 end
end
while isFull() do
  local largest = redis.call('ZREVRANGE', shares, 0, 0, 'WITHSCORES')
  local own = tonumber(redis.call('ZSCORE', shares, owner) or 0) + room
  local loser = largest[1] and tonumber(largest[2]) > own and largest[1] or owner
  local oldest = redis.call('ZPOPMIN', books .. loser)[1]
  if not oldest then break end
  drop(oldest)
end
redis.call('SET', value, unpack(ARGV, 6))
redis.call('HSET', books, value, ARGV[2] .. ' ' .. owner)
redis.call('HINCRBY', books, 'total', ARGV[2])
redis.call('ZINCRBY', shares, ARGV[2], owner)
redis.call('ZADD', books .. owner, redis.call('HINCRBY', books, 'turn', 1), value)
redis.call('ZADD', expiries, ARGV[5], value)
return 'OK'`;

const expiryOf = (lifetimeMs: number): string[] =>
  Number.isFinite(lifetimeMs) ? ['PX', String(Math.max(1, Math.ceil(lifetimeMs)))] : [];

/** Keys are stored as digests and values sealed, so whoever can use Redis can neither read nor forge them. */
class RedisShelf implements ExactShelf {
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

  async set(key: string, value: StoredValue, lifetimeMs: number, owner = ''): Promise<void> {
    await this.#write(key, value, lifetimeMs, owner, []);
  }

  add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    return this.#write(key, value, lifetimeMs, '', ['NX']);
  }

  async replace(key: string, expected: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    const name = this.#nameOf(key);
    const sealed = await this.#sealedIf(name, expected);
    if (!sealed) return false;
    const rest = [sealed, this.seal.close(name, value), ...expiryOf(lifetimeMs)];
    return (await this.redis.send(['EVAL', REPLACE_IF_UNCHANGED, '1', name, ...rest])) !== null;
  }

  async delete(key: string, onlyIf?: string): Promise<void> {
    const name = this.#nameOf(key);
    if (onlyIf !== undefined) {
      const sealed = await this.#sealedIf(name, onlyIf);
      if (sealed) await this.redis.send(['EVAL', DELETE_IF_UNCHANGED, '1', name, sealed]);
    } else if (this.limitBytes === undefined) await this.redis.send(['DEL', name]);
    else await this.redis.send(['EVAL', DELETE_WITHIN_LIMIT, ...this.#withBooks(name)]);
  }

  #withBooks(name: string): string[] {
    return ['4', name, ...['books', 'shares', 'expiries'].map((book) => `${this.prefix}:${book}`)];
  }

  /** The value as Redis has it, if it is that text. Only this can be compared there, since each sealing differs. */
  async #sealedIf(name: string, text: string): Promise<Buffer | undefined> {
    const sealed = await this.#read(name);
    return sealed && this.seal.open(name, sealed)?.toString() === text ? sealed : undefined;
  }

  #nameOf(key: string): string {
    return `${this.prefix}:${this.digest(key)}`;
  }

  async #read(name: string): Promise<Buffer | undefined> {
    const sealed = await this.redis.send(['GET', name], { isTransfer: this.limitBytes !== undefined });
    return Buffer.isBuffer(sealed) ? sealed : undefined;
  }

  async #write(key: string, value: StoredValue, lifetimeMs: number, owner: string, only: string[]): Promise<boolean> {
    const name = this.#nameOf(key);
    const rest = [this.seal.close(name, value), ...expiryOf(lifetimeMs), ...only];
    if (this.limitBytes === undefined) return (await this.redis.send(['SET', name, ...rest])) !== null;
    const now = Date.now();
    const entry = [this.limitBytes, roomFor(value, this.limitBytes), this.digest(owner), now, now + lifetimeMs];
    const command = ['EVAL', SET_WITHIN_LIMIT, ...this.#withBooks(name), ...entry.map(String), ...rest];
    const reply = await this.redis.send(command, { isTransfer: true });
    if (reply === 0) throw noRoomLeft();
    return reply !== null;
  }
}

/** Redis makes up a new `run_id` at each start, and a replica that takes over has its own. */
async function epochOf(redis: RedisConnection): Promise<string> {
  const id = /^run_id:(\S+)/m.exec(String(await redis.send(['INFO', 'server'])))?.[1];
  if (id) return id;
  throw new StoreError('The store gives no run_id under INFO, so its restarts cannot be noticed', {
    remedy: 'The operator must set server.store to a Redis that does.',
  });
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
  const durable = new RedisShelf(redis, seal, digest, `${prefix}:durable`);
  return {
    claims: new RedisShelf(redis, seal, digest, `${prefix}:claims`),
    results: new RedisShelf(redis, seal, digest, `${prefix}:results`, resultBytes),
    runs: new RedisShelf(redis, seal, digest, `${prefix}:runs`, resultBytes),
    durable,
    shown: new RedisShelf(redis, seal, digest, `${prefix}:shown`),
    isShared: true,
    epoch: () => epochOf(redis),
    close: () => locksReleased(durable).then(() => redis.close()),
  };
}
