import type { Expression } from '../mapping/expression.js';
import type { Identity } from '../model/identity.js';
import type { Json } from '../model/json.js';
import type { LongNumbers } from '../model/long-numbers.js';
import type { CallPrivacy } from '../privacy/call-privacy.js';
import type { Store } from '../store/store.js';
import type { Keeping } from './kept-results.js';

/** The call that a result is made for, as far as this folder needs to know it. */
export interface Recipient {
  /** The tool's. */
  readonly name: string;
  readonly identity: Identity;
  readonly signal: AbortSignal;
  readonly store: Store;
  readonly isForProgram: boolean;
  /** The caller's own select. */
  readonly select: Expression | undefined;
  /** Those of a converted tool or one with steps. */
  readonly argumentNames: readonly string[];
  readonly takesOverviews: boolean;
  readonly host: { keeping: Keeping; canReadOn: boolean };
  readonly request: { fileBytes?: number | undefined };
  readonly ledger: { hasWritten: boolean };
  readonly observer: { file?(bytes: Uint8Array, mediaType: string): void };
  readonly privacy: CallPrivacy;
  readonly numbers: LongNumbers;
  readonly mask: (text: string) => string;
  /** Tells the observer of the value that `select` reads. */
  noteValue(redacted: Json): void;
}
