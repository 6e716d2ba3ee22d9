export const MASK = '***';

/** Masking a shorter value would damage ordinary text more often than it would protect anything. */
const MIN_LENGTH = 6;
/** Renewed tokens would otherwise pile up for the life of the process. */
const MAX_RENEWED = 200;

const CREDENTIAL =
  /authori[sz]ation|token|secret|passw|pwd|passphrase|credential|cookie|session|signature|(?:api|access|private|auth|subscription|^x)[-_]?key|^(?:key|pass|pin)$|[-_]auth$/i;
const ABOUT_CREDENTIAL = /(?:type|name|url|uri|method|version|count|mode|tokens|page_?token|next_?token)$/i;

/** Whether a header or field of this name usually holds a credential. */
export function looksLikeCredential(name: string): boolean {
  return CREDENTIAL.test(name) && !ABOUT_CREDENTIAL.test(name);
}

/** The values that must not appear in any log, error or result. */
export class Secrets {
  readonly #configured = new Set<string>();
  readonly #renewed = new Set<string>();
  #longestFirst: string[] = [];

  /** Remembers a configured secret for good. */
  add(secret: string): void {
    this.#remember(this.#configured, secret);
  }

  /** Remembers a header's value, or only its last word where that follows a scheme such as `Bearer`. */
  addCredential(value: string): void {
    this.add(value.trim().replace(/^[A-Za-z]+ (?=\S+$)/, ''));
  }

  /** Remembers a token or cookie that was obtained at run time. The oldest are forgotten first. */
  addRenewed(secret: string): void {
    const [oldest] = this.#renewed;
    if (oldest !== undefined && this.#renewed.size >= MAX_RENEWED) this.#renewed.delete(oldest);
    this.#remember(this.#renewed, secret);
  }

  /** Hides each secret as it is, inside a JSON string and inside a URL. */
  mask(text: string): string {
    return this.#longestFirst.reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }

  #remember(store: Set<string>, secret: string): void {
    if (secret.length < MIN_LENGTH || store.has(secret)) return;
    store.add(secret);
    const forms = [...this.#configured, ...this.#renewed].flatMap((known) => [
      known,
      JSON.stringify(known).slice(1, -1),
      encodeURIComponent(Buffer.from(known).toString()),
    ]);
    this.#longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  }
}
