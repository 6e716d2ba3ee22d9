import { createHash, randomUUID } from 'node:crypto';
import { INVALID_PARAMS, ProtocolError } from '@modelcontextprotocol/server';
import { durationToString } from '../model/duration.js';
import { type Json, stringifyCanonical } from '../model/json.js';
import { Seal } from '../store/seal.js';
import { type Shelf, StoreError } from '../store/store.js';

/** A used ticket is remembered this long past its expiry, for a replica whose clock is behind. */
const CLOCK_SKEW_MS = 60_000;

const KIND = 'confirmation';

function digest(subject: Json): string {
  return createHash('sha256').update(stringifyCanonical(subject)).digest('base64url');
}

/** The sealed `requestState` that ties an answer of revision 2026-07-28 to its question. Each is good once, on any replica. */
export class ConfirmationTickets {
  readonly #seal: Seal;

  constructor(
    secret: string,
    private readonly lifetimeMs: number,
    private readonly used: Shelf,
  ) {
    this.#seal = Seal.for(KIND, secret);
  }

  /** `subject` holds the caller, toolset, tool and arguments. */
  issue(subject: Json): string {
    const ticket = [randomUUID(), digest(subject), Date.now() + this.lifetimeMs];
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
      const isFirstUse = await this.used.add(`confirmation ${id}`, '', leftMs + CLOCK_SKEW_MS);
      return isFirstUse ? undefined : 'it was already used';
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      return `its use could not be recorded. ${error.reason}`;
    }
  }
}
