export const MASK = '***';

/** Masking a shorter value would damage ordinary text more often than it would protect anything. */
const MIN_LENGTH = 6;
/** Tokens that are no longer in use stay masked for a while, but must not pile up for the life of the process. */
const MAX_RETIRED = 200;
/** Up to this many forms, searching the text once for each is quicker than one walk over it. */
const FEW_FORMS = 100;

const CREDENTIAL =
  /authori[sz]ation|token|secret|passw|pwd|passphrase|credential|cookie|session|signature|(?:api|access|private|auth|subscription|^x)[-_]?key|^(?:key|pass|pin)$|[-_]auth$/i;
const ABOUT_CREDENTIAL = /(?:type|name|url|uri|method|version|count|mode|tokens|page_?token|next_?token)$/i;

/** Whether a header or field of this name usually holds a credential. */
export function looksLikeCredential(name: string): boolean {
  return CREDENTIAL.test(name) && !ABOUT_CREDENTIAL.test(name);
}

/** A secret as it is, inside a JSON string, inside a URL and inside markup. */
function formsOf(secret: string): Iterable<string> {
  if (!/[^\w.~-]/.test(secret)) return [secret];
  const inMarkup = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return new Set([
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(Buffer.from(secret).toString()),
    inMarkup,
  ]);
}

/** Folds one more character into a number that depends on the last six only, since older ones are shifted out. */
const nextEnding = (ending: number, code: number): number => ((ending << 5) | (code & 31)) & 0x3fffffff;

function endingOf(form: string): number {
  let ending = 0;
  for (let at = form.length - MIN_LENGTH; at < form.length; at++) ending = nextEnding(ending, form.charCodeAt(at));
  return ending;
}

/** Spreads endings over 2^18 slots. With 10,000 tokens, 4% of those are taken. */
const SLOT_BITS = 18;
const slotOf = (ending: number): number => Math.imul(ending, 0x9e3779b1) >>> (32 - SLOT_BITS);

const longestFirst = (forms: Iterable<string>): string[] => [...forms].sort((a, b) => b.length - a.length);

/** The values that must not appear in any log, error or result. */
export class Secrets {
  readonly #configured = new Set<string>();
  readonly #retired = new Set<string>();
  /** How many holders each form has. */
  readonly #forms = new Map<string, number>();
  /** Tokens often start alike, so they are told apart by how they end. */
  readonly #byEnding = new Map<number, Set<string>>();
  /** How many endings each slot has. Asking it is far quicker than asking the map at every character. */
  #slots: Uint16Array | undefined;
  #sorted: string[] | undefined;

  /** Remembers a configured secret for good. */
  add(secret: string): void {
    if (this.#configured.has(secret)) return;
    this.#configured.add(secret);
    this.#remember(secret);
  }

  /** Remembers a header's value, or only its last word where that follows a scheme such as `Bearer`. */
  addCredential(value: string): void {
    this.add(value.trim().replace(/^[A-Za-z]+ (?=\S+$)/, ''));
  }

  /** Remembers a token for as long as it is in use. Call the result once, when it no longer is. */
  hold(secret: string): () => void {
    this.#remember(secret);
    return () => {
      this.addRenewed(secret);
      this.#forget(secret);
    };
  }

  /** Remembers a token until newer ones push it out. One that is still in use needs `hold`. */
  addRenewed(secret: string): void {
    if (this.#retired.has(secret)) return;
    this.#retired.add(secret);
    this.#remember(secret);
    const [oldest = secret] = this.#retired;
    if (this.#retired.size > MAX_RETIRED && this.#retired.delete(oldest)) this.#forget(oldest);
  }

  mask(text: string): string {
    return this.#suspectsIn(text).reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }

  /** The forms that `text` may hold, longest first. With a token for each of many callers, this keeps masking linear. */
  #suspectsIn(text: string): readonly string[] {
    if (this.#forms.size <= FEW_FORMS) {
      this.#sorted ??= longestFirst(this.#forms.keys());
      return this.#sorted;
    }
    if (!this.#slots) {
      this.#slots = new Uint16Array(2 ** SLOT_BITS);
      for (const ending of this.#byEnding.keys()) this.#count(ending, 1);
    }
    const slots = this.#slots;
    const found = new Set<string>();
    for (let at = 0, ending = 0; at < text.length; at++) {
      ending = nextEnding(ending, text.charCodeAt(at));
      const forms = slots[slotOf(ending)] ? this.#byEnding.get(ending) : undefined;
      if (forms) for (const form of forms) if (text.endsWith(form, at + 1)) found.add(form);
    }
    return longestFirst(found);
  }

  #count(ending: number, change: number): void {
    const slot = slotOf(ending);
    if (this.#slots) this.#slots[slot] = (this.#slots[slot] ?? 0) + change;
  }

  #remember(secret: string): void {
    if (secret.length < MIN_LENGTH) return;
    for (const form of formsOf(secret)) {
      const holders = this.#forms.get(form) ?? 0;
      this.#forms.set(form, holders + 1);
      if (holders > 0) continue;
      const ending = endingOf(form);
      if (!this.#byEnding.has(ending)) this.#count(ending, 1);
      this.#byEnding.set(ending, (this.#byEnding.get(ending) ?? new Set<string>()).add(form));
      this.#sorted = undefined;
    }
  }

  #forget(secret: string): void {
    if (secret.length < MIN_LENGTH) return;
    for (const form of formsOf(secret)) {
      const holders = this.#forms.get(form) ?? 0;
      this.#forms.set(form, holders - 1);
      if (holders > 1) continue;
      const ending = endingOf(form);
      const alike = this.#byEnding.get(ending);
      if (alike?.delete(form) && alike.size === 0) {
        this.#byEnding.delete(ending);
        this.#count(ending, -1);
      }
      this.#forms.delete(form);
      this.#sorted = undefined;
    }
  }
}
