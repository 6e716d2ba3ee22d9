import { createHash, randomUUID } from 'node:crypto';
import { INVALID_PARAMS, ProtocolError } from '@modelcontextprotocol/server';
import { durationToString } from '../model/duration.js';
import { type Json, stringifyCanonical } from '../model/json.js';
import { Seal } from '../store/seal.js';
import { type Store, StoreError } from '../store/store.js';

const KIND = 'confirmation';
const USED = 'used';

function digest(subject: Json): string {
  return createHash('sha256').update(stringifyCanonical(subject)).digest('base64url');
}

/**
 * The sealed `requestState` that ties an answer of revision 2026-07-28 to its question. A ticket is good while the store
 * has it as open. So neither a store that forgets, nor a replica with a store of its own, lets it be used twice.
 */
export class ConfirmationTickets {
  readonly #seal: Seal;

  constructor(
    secret: string,
    private readonly lifetimeMs: number,
    private readonly store: Store,
  ) {
    this.#seal = Seal.for(KIND, secret);
  }

  /** `subject` holds the caller, toolset, tool and arguments. */
  async issue(subject: Json): Promise<string> {
    const { store } = this;
    const id = randomUUID();
    try {
      await store.claims.set(`${KIND} ${id}`, await store.epoch(), this.lifetimeMs);
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      throw new StoreError(`No confirmation can be asked for. ${error.reason}. Nothing was sent`, error);
    }
    const ticket = [id, digest(subject), Date.now() + this.lifetimeMs];
    return this.#seal.close(KIND, ticket.join(' ')).toString('base64url');
  }

  /** Uses the ticket up. Gives the reason when it is not good for this subject. A forged one is a protocol error. */
  async redeem(state: string, subject: Json): Promise<string | undefined> {
    const ticket = this.#seal.open(KIND, state);
    if (!ticket) {
      const reason = 'The confirmation is refused: it was altered, or sealed with another server.secret.';
      throw new ProtocolError(INVALID_PARAMS, `${reason} Nothing was sent.`);
    }
    const [id, givenFor, expiresAt] = ticket.toString().split(' ');
    const leftMs = Number(expiresAt) - Date.now();
    if (leftMs <= 0) return `it expired after ${durationToString(this.lifetimeMs)} (server.confirmWithin)`;
    if (givenFor !== digest(subject)) return 'it was given for another caller, tool or arguments';
    try {
      return await this.#use(`${KIND} ${id}`, leftMs);
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      return `its use could not be recorded. ${error.reason}`;
    }
  }

  async #use(key: string, leftMs: number): Promise<string | undefined> {
    const { store } = this;
    const madeIn = (await store.claims.get(key))?.toString();
    if (madeIn === undefined && !store.isShared)
      return 'another process asked for it, and replicas share confirmations only through server.store';
    if (madeIn === undefined) return 'the store has lost it, and it may have been used before';
    if (madeIn === USED || !(await store.claims.replace(key, madeIn, USED, leftMs))) return 'it was already used';
    return madeIn === (await store.epoch()) ? undefined : 'the store has restarted, and it may have been used before';
  }
}
