import { setTimeout as sleep } from 'node:timers/promises';
import { repeat } from '../speed/load.mjs';
import { Random } from '../support/random.mjs';
import { TENANTS, TOOLS } from './project.mjs';
import { FAULTS } from './upstreams.mjs';

const IN_FLIGHT = 48;
/** Far longer than every attempt of a call together. A stalled gRPC stream is the longest, and is cancelled. */
const NEVER_ENDS_MS = 30_000;
const DROP_EVERY = 250;
/** The breaker and calls that were under way may still fail for this long after a restart. */
const RECOVERY_MS = 1500;

/** The tenant that a call to the HTTP upstream says it is from. */
const claimOf = (name, { tenant }) => (name.startsWith('web') ? { tenant } : {});

/** Mixed calls, with cancellations and dropped clients. It tallies how they end. */
export class Traffic {
  endings = { ok: 0, failed: 0, refused: 0, cancelled: 0, dropped: 0 };
  faults = { unended: [], misdelivered: [], failedWithoutCause: [] };
  acknowledgedWrites = [];
  everyClient = [];
  #clients = [];
  #random = new Random('soak');
  #serial = 0;
  #disturbedUntil = 0;

  /** Without `canDrop` there is one client, which stays. */
  constructor(connect, canDrop) {
    Object.assign(this, { connect, canDrop });
  }

  async disturb(action) {
    this.#disturbedUntil = Number.POSITIVE_INFINITY;
    await action();
    this.#disturbedUntil = performance.now() + RECOVERY_MS;
  }

  /** `beforeCall` is given each call's index. */
  async run(count, beforeCall) {
    const call = async (index) => {
      await beforeCall(index);
      const slot = this.canDrop ? this.#random.int(0, 7) : 0;
      if (this.canDrop && index % DROP_EVERY === DROP_EVERY - 1) await this.#drop(slot);
      await this.#call(await this.#client(slot));
    };
    await this.#closeBreakers();
    await repeat(count, call, IN_FLIGHT);
    if (!this.canDrop) return;
    for (const slot of this.#clients.keys()) await this.#drop(slot);
    // A call that was handed a client just as it was dropped has opened a new connection.
    for (const client of this.everyClient) client.stop();
  }

  /** A breaker that the last restart left open would let only one of the first calls through. */
  async #closeBreakers() {
    const client = await this.#client(0);
    for (const name of TOOLS.filter((tool) => tool.endsWith('read')))
      await client.request('tools/call', { name, arguments: { token: '<0>', ...claimOf(name, client) } });
  }

  async #client(slot) {
    const tenant = TENANTS[slot % TENANTS.length];
    this.#clients[slot] ??= this.connect(tenant).then((client) => {
      this.everyClient.push(client);
      return Object.assign(client, { tenant });
    });
    const client = await this.#clients[slot];
    return client.isDropped ? this.#client(slot) : client;
  }

  async #drop(slot) {
    const leaving = this.#clients[slot];
    this.#clients[slot] = undefined;
    const client = await leaving;
    if (!client) return;
    client.isDropped = true;
    client.stop();
    client.fail(new Error('dropped'));
  }

  async #call(client) {
    const chance = (percent) => this.#random.int(1, 1000) <= percent * 10;
    const name = this.#random.pick(TOOLS);
    const token = `<${++this.#serial}>`;
    const fault = chance(8) ? this.#random.pick(FAULTS.filter((each) => each !== 'stall' || chance(25))) : undefined;
    const isWrong = chance(1);
    const isCancelled = chance(3) || (fault === 'stall' && name === 'rpc_echo_stream');
    const startedAt = performance.now();
    const params = { name, arguments: { token, fault, ...claimOf(name, client), ...(isWrong && { unknown: 1 }) } };
    const reply = client
      .request('tools/call', { ...params, _meta: chance(10) ? { progressToken: token } : undefined })
      .then(
        (result) => this.#judge({ name, token, fault, isWrong, startedAt }, result),
        (error) =>
          client.isDropped || isCancelled
            ? 'dropped'
            : this.#note('unended', `${name}: ${error.message.slice(0, 200)}`),
      );
    const requestId = client.lastId;
    const settled = new AbortController();
    const after = (ms) => sleep(ms, undefined, settled);
    const cancel = async () => {
      // Over HTTP a cancellation can overtake its call, so one for a stalled call waits.
      await after(fault === 'stall' ? 500 : this.#random.int(0, 10));
      if (!client.isDropped) client.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });
      return 'cancelled';
    };
    const giveUp = () => after(NEVER_ENDS_MS).then(() => this.#note('unended', `${name} ${fault}`));
    this.endings[await Promise.race([reply, isCancelled ? cancel() : giveUp()])]++;
    settled.abort();
  }

  #note(kind, detail) {
    this.faults[kind].push(detail);
    return 'failed';
  }

  #judge({ name, token, fault, isWrong, startedAt }, { isError, content: [{ text }] }) {
    const tokens = text.match(/<\d+>/g) ?? [];
    const isWhole = isError || (tokens.length === (name.endsWith('stream') ? 3 : 1) && !isWrong);
    if (!isWhole || tokens.some((each) => each !== token))
      return this.#note('misdelivered', `${name} ${fault} ${token}: ${text}`);
    if (!isError && name.endsWith('write')) this.acknowledgedWrites.push(token);
    if (!isError) return 'ok';
    if (isWrong) return 'refused';
    // On a busy machine a healthy call can outlast the short timeout. So can its login, and enough others to open the breaker.
    const hasCause =
      (fault && fault !== 'drip') ||
      startedAt < this.#disturbedUntil ||
      performance.now() - startedAt > 950 ||
      /(?:logging in|in a row failed).* within /.test(text);
    return hasCause ? 'failed' : this.#note('failedWithoutCause', `${name}: ${text}`);
  }
}
