import type { Delivery } from '../client/invocation.js';

/** One request in a call's ledger. */
export interface Sending extends Delivery {
  /** The service said that it carried the request out. */
  succeeded: boolean;
}

interface Entry extends Sending {
  label: string;
  isWrite: boolean;
}

const MAX_NAMED = 20;

function listed(entries: readonly Entry[]): string {
  const counts = new Map<string, number>();
  for (const { label } of entries) counts.set(label, (counts.get(label) ?? 0) + 1);
  const names = [...counts].map(([label, count]) => (count > 1 ? `${label} (${count} times)` : label));
  const more = names.length > MAX_NAMED ? `, and ${names.length - MAX_NAMED} more` : '';
  return names.slice(0, MAX_NAMED).join(', ') + more;
}

/** What one call has sent, its inner calls included. A failure says from it what happened. */
export class Ledger {
  readonly #entries: Entry[] = [];
  #hasInnerCalls = false;

  /** For a call of `tool` that another tool makes, `outer` is that tool's ledger. */
  constructor(private readonly within?: { outer: Ledger; tool: string }) {
    if (within) within.outer.#hasInnerCalls = true;
  }

  enter(part: string, isWrite: boolean): Sending {
    // A step's name means nothing without its tool's.
    const label = this.within && this.within.tool !== part ? `${part} in ${this.within.tool}` : part;
    const entry: Entry = { label, isWrite, state: 'unsent', succeeded: false };
    for (let ledger: Ledger | undefined = this; ledger; ledger = ledger.within?.outer) ledger.#entries.push(entry);
    return entry;
  }

  /** Enters a write that is known to have gone through. */
  enterDone(part: string): void {
    Object.assign(this.enter(part, true), { state: 'answered', succeeded: true });
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0;
  }

  get hasSent(): boolean {
    return this.#entries.some(({ state }) => state !== 'unsent');
  }

  get hasWritten(): boolean {
    return this.#entries.some(({ isWrite, succeeded }) => isWrite && succeeded);
  }

  get hasUnknownWrite(): boolean {
    return this.#entries.some(({ state, isWrite }) => isWrite && state === 'unknown');
  }

  /** What any result must add about writes that got no answer. `subject` stands in for their names. */
  doubts(subject?: string): string[] {
    const unknown = this.#entries.filter(({ state, isWrite }) => isWrite && state === 'unknown');
    if (unknown.length === 0) return [];
    return [`${subject ?? listed(unknown)} was sent and may have taken effect. Check before you repeat it.`];
  }

  get mayHaveWritten(): boolean {
    return this.hasUnknownWrite || this.hasWritten;
  }

  /** What a failure must add about writes. `isSaid` tells that its own words cover a lone write that succeeded. */
  remarks(isSaid: boolean): string[] {
    const isLone = this.#entries.filter(({ state }) => state !== 'unsent').length === 1;
    const done = isLone && isSaid ? [] : this.#entries.filter(({ isWrite, succeeded }) => isWrite && succeeded);
    const remarks = this.doubts(isLone && !this.#hasInnerCalls ? 'The request' : undefined);
    if (done.length > 0) remarks.push(`These writes went through, so do not repeat them: ${listed(done)}.`);
    return remarks;
  }
}
