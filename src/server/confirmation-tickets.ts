import { createHash, randomUUID } from 'node:crypto';
import {
  createRequestStateCodec,
  INVALID_PARAMS,
  ProtocolError,
  type RequestStateCodec,
} from '@modelcontextprotocol/server';
import { durationToString } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import { type Json, stringifyCanonical } from '../model/json.js';
import { type Shelf, StoreError } from '../store/store.js';

/** A used ticket is remembered this long past its expiry, for a replica whose clock is behind. */
const CLOCK_SKEW_MS = 60_000;

interface Ticket {
  id: string;
  /** A digest of the caller, toolset, tool and arguments. */
  subject: string;
  expires: number;
}

function digest(subject: Json): string {
  return createHash('sha256').update(stringifyCanonical(subject)).digest('base64url');
}

/** The signed `requestState` that ties an answer of revision 2026-07-28 to its question. Each is good once, on any replica. */
export class ConfirmationTickets {
  readonly #codec: RequestStateCodec<Ticket>;

  constructor(
    secret: string,
    private readonly lifetimeMs: number,
    private readonly used: Shelf,
  ) {
    // A key for this use alone, so that nothing else signed with the secret passes as a ticket.
    const key = createHash('sha256').update(`confirmation\n${secret}`).digest();
    this.#codec = createRequestStateCodec({ key, ttlSeconds: Math.ceil(lifetimeMs / 1000) });
  }

  issue(subject: Json): Promise<string> {
    return this.#codec.mint({ id: randomUUID(), subject: digest(subject), expires: Date.now() + this.lifetimeMs });
  }

  /** Uses the ticket up. Gives the reason when it is not good for this subject. A forged one is a protocol error. */
  async redeem(
    state: string,
    subject: Json,
    context: Parameters<RequestStateCodec['verify']>[1],
  ): Promise<string | undefined> {
    const expired = `it expired after ${durationToString(this.lifetimeMs)} (server.confirmWithin)`;
    let ticket: Ticket;
    try {
      ticket = await this.#codec.verify(state, context);
    } catch (error) {
      if (messageOf(error) === 'expired') return expired;
      const reason = 'The confirmation is refused: it was altered, or signed with another server.secret.';
      throw new ProtocolError(INVALID_PARAMS, `${reason} Nothing was sent.`);
    }
    const now = Date.now();
    if (ticket.expires <= now) return expired;
    if (ticket.subject !== digest(subject)) return 'it was given for another caller, tool or arguments';
    try {
      const isFirstUse = await this.used.add(`confirmation ${ticket.id}`, '', ticket.expires - now + CLOCK_SKEW_MS);
      return isFirstUse ? undefined : 'it was already used';
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      return `its use could not be recorded. ${error.reason}`;
    }
  }
}
