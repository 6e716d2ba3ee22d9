import { isObject, type Json } from '../model/json.js';
import { MIN_LENGTH } from './lengths.js';
import { leavesOf, REDACTED, type Redactor, withKeysHidden } from './redact.js';
import { ValueFinder } from './value-finder.js';

/** A value as a request gets it, and as a model may see it. */
export type Paired = { real: Json; shown: Json };

/** What `HiddenValues` needs to go on in another call. */
export type SavedHidden = { hidden: string[]; passedOn: string[] };

/** A hidden value may happen to be a word such as `name`, and the field of that name says nothing about it. */
const isFieldName = (key: string): boolean => /^[a-z_]{1,6}$/.test(key);

/** Remembers what `redact` has hidden, so that it stays hidden when a service gives it back without its key. */
export class HiddenValues {
  /** Hidden where a field equals one. */
  readonly #whole: Set<string>;
  /** Hidden inside longer texts too. */
  readonly #quoted = new Set<string>();
  readonly #finder = new ValueFinder(REDACTED, MIN_LENGTH.quoted);

  constructor(saved?: SavedHidden) {
    this.#whole = new Set(saved?.hidden);
    for (const value of saved?.passedOn ?? []) this.#addQuoted(value);
  }

  save(): SavedHidden {
    return { hidden: [...this.#whole], passedOn: [...this.#quoted] };
  }

  get hidesAnything(): boolean {
    return this.#whole.size > 0;
  }

  /** Notes the values that `redactor` hides in some data, for a field of another name that holds one. */
  noteHidden(data: Json, redactor: Redactor): void {
    redactor.apply(data, (hidden) => {
      for (const leaf of leavesOf(hidden)) if (leaf.length >= MIN_LENGTH.whole) this.#whole.add(leaf);
    });
  }

  /** Notes the values that `redactor` hides in some data, for a message that quotes one. */
  noteQuotable(data: Json, redactor: Redactor): void {
    redactor.apply(data, (hidden) => {
      for (const leaf of leavesOf(hidden)) if (leaf !== REDACTED) this.#addQuoted(leaf);
    });
  }

  /** Notes what a request is given that a model may not see. Its answer may hold that in a field, or quote it. */
  notePassedOn({ real, shown }: Paired): void {
    const visible = new Set(leavesOf(shown));
    for (const leaf of leavesOf(real)) {
      if (visible.has(leaf) || leaf.length < MIN_LENGTH.whole) continue;
      this.#whole.add(leaf);
      this.#addQuoted(leaf);
    }
  }

  /** Notes the form that a codec has given to a passed-on value, since an answer may quote that too. */
  noteEncoded(field: Json, wire: Json): void {
    const isHidden = (text: string): boolean => this.mask(text) !== text;
    if (leavesOf(field).some(isHidden) && !leavesOf(wire).some(isHidden))
      this.notePassedOn({ real: wire, shown: null });
  }

  mask(text: string): string {
    return this.#whole.has(text) ? REDACTED : this.#finder.replaceIn(text);
  }

  /** Hides every text, number or key that equals a hidden value. */
  scrub(value: Json): Json {
    if (!this.hidesAnything || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.scrub(item));
    const hideKey = (key: string): string => (this.#whole.has(key) && !isFieldName(key) ? REDACTED : key);
    if (isObject(value)) return withKeysHidden(value, hideKey, (member) => this.scrub(member));
    return this.#whole.has(String(value)) ? REDACTED : value;
  }

  #addQuoted(value: string): void {
    if (value.length < MIN_LENGTH.quoted || this.#quoted.has(value)) return;
    this.#quoted.add(value);
    this.#finder.add(value);
  }
}
