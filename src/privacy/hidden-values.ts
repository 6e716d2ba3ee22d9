import { isObject, type Json, mapValues } from '../model/json.js';
import { MIN_LENGTH } from './lengths.js';
import { REDACTED, type Redactor } from './redact.js';
import { ValueFinder } from './value-finder.js';

/** A longer value is a document, which no message quotes whole. */
const MAX_QUOTED_LENGTH = 500;
const MAX_QUOTED_FROM_DATA = 200;

/** A value as a request gets it, and as a model may see it. */
export type Paired = { real: Json; shown: Json };

/** What `HiddenValues` needs to go on in another call. */
export type SavedHidden = { hidden: string[]; passedOn: string[] };

function leavesOf(value: Json): string[] {
  if (typeof value === 'object') return Object.values(value ?? {}).flatMap(leavesOf);
  return typeof value === 'boolean' ? [] : [String(value)];
}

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
      for (const leaf of leavesOf(hidden)) if (this.#quoted.size < MAX_QUOTED_FROM_DATA) this.#addQuoted(leaf);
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

  /** Hides every text or number that equals a hidden value. */
  scrub(value: Json): Json {
    if (!this.hidesAnything || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.scrub(item));
    if (isObject(value)) return mapValues(value, (member) => this.scrub(member));
    return this.#whole.has(String(value)) ? REDACTED : value;
  }

  #addQuoted(value: string): void {
    if (value.length < MIN_LENGTH.quoted || value.length > MAX_QUOTED_LENGTH || this.#quoted.has(value)) return;
    this.#quoted.add(value);
    this.#finder.add(value);
  }
}
