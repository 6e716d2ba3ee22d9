import type { Json } from '../model/json.js';
import { LongNumbers } from '../model/long-numbers.js';
import { Alterations } from './alterations.js';
import { HiddenValues } from './hidden-values.js';
import { maskSecrets, type Redactor } from './redact.js';
import { Secrets } from './secrets.js';

type Masker = Pick<Secrets, 'mask'>;

/** All that one call, and the calls inside it, must not show. Whatever leaves the call passes through here. */
export class CallPrivacy {
  readonly alterations = new Alterations();
  readonly #maskers: Masker[];
  /** Until something is masked or redacted, every `***` is somebody else's. */
  #mayHaveHidden = false;
  #callersSecrets: Secrets | undefined;

  /** `secrets` are those of the whole process. */
  constructor(
    secrets: Masker,
    private readonly numbers = new LongNumbers(),
  ) {
    this.#maskers = [secrets];
  }

  /** Masks a credential that this caller brought, for the rest of the call. */
  readonly keepSecret = (value: string): void => {
    this.#callersSecrets ??= new Secrets();
    this.#callersSecrets.addCredential(value);
    this.alsoMask(this.#callersSecrets);
  };

  /** Adds the hidden values of a run of steps, or the secrets of a service that code has defined. */
  alsoMask(masker: Masker): void {
    if (!this.#maskers.includes(masker)) this.#maskers.push(masker);
  }

  readonly mask = (text: string): string => {
    const masked = this.#maskers.reduce((rest, each) => this.#maskWith(each, rest), text);
    if (masked !== text) this.#mayHaveHidden = true;
    return masked;
  };

  /** Notes what a service has said, before `redactor` or anything else changes it. */
  noteTrue(value: Json, redactor: Redactor): void {
    if (!redactor.isEmpty) this.#mayHaveHidden = true;
    this.alterations.noteTrue(value);
  }

  /** Notes the placeholders in what a model or a program gets, so that a write of them is refused. */
  noteShown(value: Json, text: string): void {
    if (this.#mayHaveHidden) this.alterations.noteShown(value, text);
  }

  /** The same for each text in `shown` that is only the start of the one at its path in `whole`. */
  noteShortened(shown: Json, whole: Json): void {
    this.alterations.noteShortened(shown, whole);
  }

  /** A value as a model may see it. */
  hide(value: Json, redactor?: Redactor): Json {
    return maskSecrets(redactor ? redactor.apply(value) : value, this.mask);
  }

  /** Like `mask`, for a service's message. That may quote a redacted value of `sources` without its key, or one of `hidden`. */
  hideQuoted(redactor: Redactor, sources: readonly Json[], hidden: Json = null): (text: string) => string {
    const quoted = new HiddenValues();
    for (const source of sources) quoted.noteQuotable(source, redactor);
    quoted.notePassedOn({ real: hidden, shown: null });
    return (text) => this.#maskWith(quoted, this.mask(text));
  }

  /** A hidden long decimal is known by its stand-in, and a service quotes its digits. */
  #maskWith(masker: Masker, text: string): string {
    const masked = masker.mask(text);
    const unspelled = this.numbers.unspell(masked);
    if (unspelled === masked) return masked;
    const hidden = masker.mask(unspelled);
    return hidden === unspelled ? masked : this.numbers.spellOut(hidden);
  }
}
