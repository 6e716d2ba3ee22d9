import { getOwn, isObject, type Json, type JsonObject } from '../model/json.js';
import {
  cutListMarks,
  cutMarks,
  eachText,
  holdsPlaceholder,
  lateStartMarks,
  MAX_MARKS,
  PLACEHOLDERS,
  type Placeholder,
  placeholderMarks,
} from './marks.js';
import { overviewMarks } from './overview-marks.js';

/** Replies are searched only if the call hides something, or once this many are held. */
const MAX_UNREAD = 32;

/** Where what one call shows differs from what its services said. */
export class Alterations {
  /** Those of the placeholders that the call has put in, and of the texts that it has shortened. */
  readonly marks = new Set<string>();
  readonly placeholders = new Set<Placeholder>();
  /** Where the values came from. */
  readonly services = new Set<string>();
  /** A service's own data may hold `***` too. */
  readonly #genuine = new Map<string, Placeholder>();
  readonly #unread: Json[] = [];

  noteTrue(value: Json): void {
    if (this.#unread.push(value) > MAX_UNREAD) this.#readTrueValues();
  }

  /** `text` is the value as text or JSON. */
  noteShown(value: Json, text: string): void {
    if (holdsPlaceholder(text)) this.noteSelected(value, PLACEHOLDERS);
  }

  /** Like `noteShown`, for a value in which only the placeholders `ours` can be of our making. */
  noteSelected(value: Json, ours: readonly Placeholder[]): void {
    this.#readTrueValues();
    const found = new Map<string, Placeholder>();
    eachText(value, (each) => placeholderMarks(each, found, MAX_MARKS + this.#genuine.size));
    for (const [mark, placeholder] of found) {
      if (this.#genuine.has(mark) || !ours.includes(placeholder)) continue;
      this.marks.add(mark);
      this.placeholders.add(placeholder);
    }
  }

  noteShortened(shown: Json, whole: Json | undefined): void {
    if (shown === whole) return;
    if (typeof shown === 'string' && typeof whole === 'string')
      for (const mark of cutMarks(shown, whole)) this.marks.add(mark);
    else if (Array.isArray(shown) && Array.isArray(whole)) {
      for (const mark of cutListMarks(shown.length, whole)) this.marks.add(mark);
      for (const [index, item] of shown.entries()) this.noteShortened(item, whole[index]);
    } else if (isObject(shown) && isObject(whole))
      for (const [key, member] of Object.entries(shown)) this.noteShortened(member, getOwn(whole, key));
  }

  /** `shown` is the overview of the map `whole`. */
  noteOverview(shown: JsonObject, whole: JsonObject): void {
    for (const mark of overviewMarks(shown, whole)) this.marks.add(mark);
  }

  /** `shown` is a part of `whole` that lacks its start. */
  noteLateStart(shown: string, whole: string): void {
    for (const mark of lateStartMarks(shown, whole)) this.marks.add(mark);
  }

  /** The placeholders that the call has put in, and that no service has used itself. */
  unmistakable(): Placeholder[] {
    if (this.placeholders.size === 0) return [];
    this.#readTrueValues();
    const genuine = new Set(this.#genuine.values());
    return [...this.placeholders].filter((placeholder) => !genuine.has(placeholder));
  }

  #readTrueValues(): void {
    for (const value of this.#unread.splice(0))
      if (holdsPlaceholder(JSON.stringify(value))) eachText(value, (text) => placeholderMarks(text, this.#genuine));
  }
}
