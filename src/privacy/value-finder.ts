/** Up to this many forms, searching the text once for each is quicker than one walk over it. */
const FEW_FORMS = 100;
/** Endings are spread over 2^18 slots. With 10,000 tokens, 4% of those are taken. */
const SLOT_BITS = 18;

const slotOf = (ending: number): number => Math.imul(ending, 0x9e3779b1) >>> (32 - SLOT_BITS);
const longestFirst = (forms: Iterable<string>): string[] => [...forms].sort((a, b) => b.length - a.length);

/** A value as it is, inside a JSON string, inside a URL and inside markup. */
function formsOf(value: string): Iterable<string> {
  if (!/[^\w.~-]/.test(value)) return [value];
  const inMarkup = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const inUrl = encodeURIComponent(Buffer.from(value).toString());
  return new Set([value, JSON.stringify(value).slice(1, -1), inUrl, inMarkup]);
}

/**
 * Replaces known values wherever they stand in a text. There may be a token for each of thousands of callers, and
 * tokens often start alike, so many values are looked up by their ending: a number made of their last characters.
 */
export class ValueFinder {
  /** How many times each form was added and not yet removed. */
  readonly #forms = new Map<string, number>();
  /** For each ending, how many forms of each length have it. */
  readonly #byEnding = new Map<number, Map<number, number>>();
  /** How many endings each slot has. Asking it is far quicker than asking the map at every character. */
  #slots: Uint16Array | undefined;
  #sorted: string[] | undefined;

  /** Values shorter than `minLength`, which is at most 6, are ignored. */
  constructor(
    private readonly placeholder: string,
    private readonly minLength: number,
  ) {}

  add(value: string): void {
    if (value.length < this.minLength) return;
    for (const form of formsOf(value)) {
      const count = this.#forms.get(form) ?? 0;
      this.#forms.set(form, count + 1);
      if (count > 0) continue;
      const ending = this.#endingOf(form);
      if (!this.#byEnding.has(ending)) this.#countInSlot(ending, 1);
      const lengths = this.#byEnding.get(ending) ?? new Map<number, number>();
      this.#byEnding.set(ending, lengths.set(form.length, (lengths.get(form.length) ?? 0) + 1));
      this.#sorted = undefined;
    }
  }

  /** Undoes one `add`. */
  remove(value: string): void {
    if (value.length < this.minLength) return;
    for (const form of formsOf(value)) {
      const count = this.#forms.get(form) ?? 0;
      this.#forms.set(form, count - 1);
      if (count > 1) continue;
      const ending = this.#endingOf(form);
      const lengths = count === 1 ? this.#byEnding.get(ending) : undefined;
      const alike = lengths?.get(form.length) ?? 0;
      if (alike > 1) lengths?.set(form.length, alike - 1);
      else if (lengths?.delete(form.length) && lengths.size === 0) {
        this.#byEnding.delete(ending);
        this.#countInSlot(ending, -1);
      }
      this.#forms.delete(form);
      this.#sorted = undefined;
    }
  }

  replaceIn(text: string): string {
    if (this.#forms.size <= FEW_FORMS) {
      this.#sorted ??= longestFirst(this.#forms.keys());
      return this.#sorted.reduce((rest, form) => rest.replaceAll(form, this.placeholder), text);
    }
    let [replaced, copied] = ['', 0];
    for (const [start, end] of this.#spansIn(text)) {
      replaced += text.slice(copied, start) + this.placeholder;
      copied = end;
    }
    return replaced + text.slice(copied);
  }

  /** Where the forms stand in `text`, in order. Those that overlap are joined. */
  #spansIn(text: string): [start: number, end: number][] {
    if (!this.#slots) {
      this.#slots = new Uint16Array(2 ** SLOT_BITS);
      for (const ending of this.#byEnding.keys()) this.#countInSlot(ending, 1);
    }
    const slots = this.#slots;
    const spans: [number, number][] = [];
    for (let end = 1, ending = 0; end <= text.length; end++) {
      ending = this.#nextEnding(ending, text.charCodeAt(end - 1));
      const lengths = slots[slotOf(ending)] ? this.#byEnding.get(ending) : undefined;
      if (!lengths) continue;
      for (const length of lengths.keys()) {
        let start = end - length;
        if (start < 0 || !this.#forms.has(text.slice(start, end))) continue;
        while ((spans.at(-1)?.[1] ?? 0) > start) start = Math.min(start, spans.pop()?.[0] ?? start);
        spans.push([start, end]);
      }
    }
    return spans;
  }

  /** Takes five bits of one more character, and drops those of all but the last `minLength` characters. */
  #nextEnding(ending: number, code: number): number {
    return ((ending << 5) | (code & 31)) & ((1 << (5 * this.minLength)) - 1);
  }

  #endingOf(form: string): number {
    let ending = 0;
    for (let at = form.length - this.minLength; at < form.length; at++)
      ending = this.#nextEnding(ending, form.charCodeAt(at));
    return ending;
  }

  #countInSlot(ending: number, change: number): void {
    const slot = slotOf(ending);
    if (this.#slots) this.#slots[slot] = (this.#slots[slot] ?? 0) + change;
  }
}
