import { isObject, type Json, type JsonObject, mapValues } from '../../model/json.js';
import { REDACTED, type Redactor, valueHider } from '../../privacy/redact.js';

/** A value as later steps read it, and as a model may see it. */
export type Paired = { real: Json; shown: Json };

/** What a skipped step holds. */
export const NO_VALUE: Paired = { real: null, shown: null };

/** What `StepValues` needs to go on in another call. */
export type SavedValues = { real: JsonObject; shown: JsonObject; hidden: string[]; passedOn: string[] };

/** A shorter value, such as `1` or `yes`, also stands in unrelated fields. */
const MIN_HIDDEN_LENGTH = 3;

function leavesOf(value: Json): string[] {
  if (typeof value === 'object') return Object.values(value ?? {}).flatMap(leavesOf);
  return typeof value === 'boolean' ? [] : [String(value)];
}

/**
 * The results of the steps so far. Later steps read the real ones. What a step's `redact` hides is followed by its
 * value, so that it stays hidden when a service gives it back under another name.
 */
export class StepValues {
  readonly real: JsonObject;
  readonly shown: JsonObject;
  readonly #hidden: Set<string>;
  /** Hidden values that were sent in a later request, which an answer may quote inside a longer text. */
  readonly #passedOn: Set<string>;
  #hideQuoted: ((text: string) => string) | undefined;

  constructor({ real, shown, hidden, passedOn }: SavedValues = { real: {}, shown: {}, hidden: [], passedOn: [] }) {
    this.real = real;
    this.shown = shown;
    this.#hidden = new Set(hidden);
    this.#passedOn = new Set(passedOn);
  }

  save(): SavedValues {
    return { real: this.real, shown: this.shown, hidden: [...this.#hidden], passedOn: [...this.#passedOn] };
  }

  set(step: string, { real, shown }: Paired): void {
    this.real[step] = real;
    this.shown[step] = shown;
  }

  /** Notes the values that `redactor` hides in some data. */
  noteHidden(data: Json, redactor: Redactor): void {
    redactor.apply(data, (hidden) => {
      for (const leaf of leavesOf(hidden)) if (leaf.length >= MIN_HIDDEN_LENGTH) this.#hidden.add(leaf);
    });
  }

  /** Notes what a request is given that a model may not see. */
  notePassedOn({ real, shown }: Paired): void {
    const visible = new Set(leavesOf(shown));
    for (const leaf of leavesOf(real)) {
      if (visible.has(leaf) || leaf.length < MIN_HIDDEN_LENGTH) continue;
      this.#hidden.add(leaf);
      this.#passedOn.add(leaf);
      this.#hideQuoted = undefined;
    }
  }

  /** Notes the form that a codec has given to a passed-on value, since an answer may quote that too. */
  noteEncoded(field: Json, wire: Json): void {
    const isHidden = (text: string): boolean => this.mask(text) !== text;
    if (leavesOf(field).some(isHidden) && !leavesOf(wire).some(isHidden))
      this.notePassedOn({ real: wire, shown: null });
  }

  get hidesAnything(): boolean {
    return this.#hidden.size > 0;
  }

  /** Hides a text that is a hidden value, and passed-on values wherever they stand in one. */
  mask(text: string): string {
    if (this.#hidden.has(text)) return REDACTED;
    this.#hideQuoted ??= valueHider(this.#passedOn);
    return this.#hideQuoted(text);
  }

  /** Hides every text or number that equals a hidden value. */
  scrub(value: Json): Json {
    if (!this.hidesAnything || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.scrub(item));
    if (isObject(value)) return mapValues(value, (member) => this.scrub(member));
    return this.#hidden.has(String(value)) ? REDACTED : value;
  }
}
