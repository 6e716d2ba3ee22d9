import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';

/** Questions that nobody answered are forgotten, oldest first. */
const MAX_TICKETS = 100;

/** Each ticket stands for one thing that a person was shown, and allows it once. */
export class Tickets<Subject extends NonNullable<unknown>> {
  readonly #subjects = new LRUCache<string, Subject>({ max: MAX_TICKETS });

  issue(subject: Subject): string {
    const ticket = randomUUID();
    this.#subjects.set(ticket, subject);
    return ticket;
  }

  redeem(ticket = ''): Subject | undefined {
    const subject = this.#subjects.get(ticket);
    this.#subjects.delete(ticket);
    return subject;
  }
}
