const NO_ATTRIBUTES: Readonly<Record<string, string>> = {};

/** The columns. Each holds 0 in the usual case, so that most of its room is never written to and takes no memory. */
const [TAG, DESCENDANTS, LINE, OFFSET, TEXT, ATTRIBUTES] = [0, 1, 2, 3, 4, 5];
const WIDTH = 6;
/** `<a/>` is the shortest element, and `<a>` the shortest start of one. */
const SHORTEST_TAG = 3;

/** A name as it is written, and without its prefix. */
export interface XmlTag {
  readonly written: string;
  readonly name: string;
}

export const withoutPrefix = (written: string): string => written.slice(written.indexOf(':') + 1);

/**
 * The elements of one document, numbered in the order in which they start. A reply can have millions, and an object for
 * each would take twenty times the room of their text.
 */
export class XmlTable {
  readonly #numbers: Int32Array;
  readonly #height: number;
  readonly #tags: XmlTag[] = [];
  readonly #tagNumbers = new Map<string, number>();
  // The first entry of each serves every element that has none.
  readonly #texts = [''];
  readonly #attributes = [NO_ATTRIBUTES];
  #count = 0;

  constructor(documentLength: number) {
    this.#height = Math.ceil(documentLength / SHORTEST_TAG);
    this.#numbers = new Int32Array(this.#height * WIDTH);
  }

  get size(): number {
    return this.#count;
  }

  /** Gives the new element's row. `offset` is how much of its parent's text comes before it. */
  open(written: string, attributes: Record<string, string> | undefined, line: number, offset: number): number {
    let tag = this.#tagNumbers.get(written);
    if (tag === undefined) {
      tag = this.#tags.push({ written, name: withoutPrefix(written) }) - 1;
      this.#tagNumbers.set(written, tag);
    }
    const row = this.#count++;
    this.#set(row, TAG, tag);
    this.#set(row, LINE, line - 1);
    this.#set(row, OFFSET, offset);
    if (attributes) this.#set(row, ATTRIBUTES, this.#attributes.push(attributes) - 1);
    return row;
  }

  close(row: number, text: string): void {
    this.#set(row, DESCENDANTS, this.#count - row - 1);
    if (text !== '') this.#set(row, TEXT, this.#texts.push(text) - 1);
  }

  tag(row: number): XmlTag {
    return this.#tags[this.#get(row, TAG)] ?? { written: '', name: '' };
  }

  attributes(row: number): Readonly<Record<string, string>> {
    return this.#attributes[this.#get(row, ATTRIBUTES)] ?? NO_ATTRIBUTES;
  }

  text(row: number): string {
    return this.#texts[this.#get(row, TEXT)] ?? '';
  }

  /** The first row that is not inside this element. */
  end(row: number): number {
    return row + 1 + this.#get(row, DESCENDANTS);
  }

  line(row: number): number {
    return this.#get(row, LINE) + 1;
  }

  offset(row: number): number {
    return this.#get(row, OFFSET);
  }

  #get(row: number, column: number): number {
    return this.#numbers[column * this.#height + row] ?? 0;
  }

  #set(row: number, column: number, value: number): void {
    if (value !== 0) this.#numbers[column * this.#height + row] = value;
  }
}
