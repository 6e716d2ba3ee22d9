import { Rpc2McpError } from '../../../model/errors.js';
import type { Json } from '../../../model/json.js';
import type { EmbeddedFile } from '../../../model/reply.js';
import type { Limits } from '../../../model/service-settings.js';
import { tooLarge } from '../../../wire/decode.js';
import type { XmlElement } from '../../../wire/xml.js';
import { SOAP_12_ENCODING, WCF_SERIALIZATION, XOP } from '../namespaces.js';
import type { MimePart } from './attachments.js';

/** What an element is taken to weigh in a result, beyond its name, attributes and text. */
const ELEMENT_BYTES = 48;

const encodedIdOf = (element: XmlElement): string | undefined =>
  element.attribute('id') ?? element.attribute('id', SOAP_12_ENCODING);
const encodedReferenceOf = (element: XmlElement): string | undefined =>
  /^#(.+)/.exec(element.attribute('href') ?? '')?.[1] ?? element.attribute('ref', SOAP_12_ENCODING)?.replace(/^#/, '');

function weightOf({ name, text, attributes }: XmlElement): number {
  return Object.values(attributes).reduce(
    (sum, value) => sum + value.length,
    ELEMENT_BYTES + name.length + text.length,
  );
}

/** A `cid:` URL escapes what a Content-ID has as it is. */
function contentIdIn(url: string): string | undefined {
  const id = /^cid:(.+)/i.exec(url)?.[1];
  return id?.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** What the elements of one reply point to: the shared values of SOAP encoding and of WCF, and attachments. */
export class References {
  /** The attachments that have been read into a value. */
  readonly files = new Map<MimePart, EmbeddedFile>();
  readonly #attachments: ReadonlyMap<string | undefined, MimePart>;
  #ids: Map<string, XmlElement> | undefined;
  // Elements, by their rows.
  readonly #underWay = new Set<number>();
  readonly #met = new Set<number>();
  /** Above zero while inside a value that is being read for a second time. */
  #repeating = 0;
  #repeatedBytes = 0;

  constructor(
    private readonly envelope: XmlElement,
    attachments: readonly MimePart[],
    readonly isEncoded: boolean,
    private readonly limits: Limits,
  ) {
    this.#attachments = new Map(attachments.map((part) => [part.id, part]));
  }

  /** Reads the element that `written` stands for, which is usually itself. */
  follow(written: XmlElement, read: (element: XmlElement) => Json): Json {
    const id = this.isEncoded ? encodedReferenceOf(written) : written.attribute('Ref', WCF_SERIALIZATION);
    if (id !== undefined) this.#ids ??= this.#index(this.envelope, new Map());
    const element = id === undefined ? written : this.#ids?.get(id);
    if (!element) return '(a reference to a value that the reply lacks)';
    // WCF writes a value in its first place, so each reference repeats it.
    const isRepeat = element !== written && (!this.isEncoded || this.#met.has(element.row));
    if (isRepeat || this.#repeating > 0) this.#countRepeated(weightOf(element));
    if (this.#idOf(element) === undefined) return read(element);
    // JSON cannot hold a value inside itself.
    if (this.#underWay.has(element.row)) return '(a reference to a value that holds this one)';
    if (element !== written) this.#met.add(element.row);
    if (isRepeat) this.#repeating++;
    this.#underWay.add(element.row);
    const value = read(element);
    this.#underWay.delete(element.row);
    if (isRepeat) this.#repeating--;
    return value;
  }

  /** The base64 of the attachment that an element stands for: by MTOM's `Include`, by `href`, or as a `swaRef`. */
  fileIn(element: XmlElement): string | undefined {
    const [first] = element.hasChildren ? element.eachChild() : [];
    const isIncluded = first?.name === 'Include' && first.namespace === XOP;
    if (!isIncluded && this.#attachments.size === 0) return undefined;
    const url = (isIncluded ? first : element).attribute('href') ?? element.text.trim();
    const id = contentIdIn(url);
    const part = id === undefined ? undefined : (this.#attachments.get(id) ?? this.#attachments.get(url.slice(4)));
    if (part) return this.fileOf(part).base64;
    if (isIncluded) throw new Rpc2McpError(`the reply lacks the attachment that its ${element.name} refers to`);
    return undefined;
  }

  fileOf(part: MimePart): EmbeddedFile {
    const known = this.files.get(part);
    if (known) return known;
    const { bytes, contentType } = part;
    const file = {
      bytes,
      base64: bytes.toString('base64'),
      mediaType: contentType.replace(/\s*;.*/, '').toLowerCase(),
    };
    this.files.set(part, file);
    return file;
  }

  #idOf(element: XmlElement): string | undefined {
    return this.isEncoded ? encodedIdOf(element) : element.attribute('Id', WCF_SERIALIZATION);
  }

  #index(element: XmlElement, ids: Map<string, XmlElement>): Map<string, XmlElement> {
    const id = this.#idOf(element);
    if (id !== undefined && !ids.has(id)) ids.set(id, element);
    for (const child of element.eachChild()) this.#index(child, ids);
    return ids;
  }

  /** References to references can make a small reply stand for an enormous value. */
  #countRepeated(bytes: number): void {
    this.#repeatedBytes += bytes;
    if (this.#repeatedBytes > this.limits.replyBytes)
      throw tooLarge('the reply, with its references written out,', this.limits);
  }
}
