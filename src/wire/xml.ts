import { createRequire } from 'node:module';
import type * as Sax from 'sax';
import { Rpc2McpError } from '../model/errors.js';
import { getOwn, setOwn } from '../model/json.js';
import { XmlTable } from './xml-table.js';

export { withoutPrefix } from './xml-table.js';

export const XML_NAMESPACE = 'http://www.w3.org/XML/1998/namespace';

/** A name with its prefix resolved. No namespace is the empty string. */
export interface XmlName {
  readonly namespace: string;
  readonly name: string;
}

export const isNamespaceDeclaration = (attribute: string): boolean =>
  attribute === 'xmlns' || attribute.startsWith('xmlns:');

export class XmlElement implements XmlName {
  /** The name as written. */
  readonly tag: string;
  /** Without its prefix. */
  readonly name: string;
  /** By their names as written, namespace declarations included. */
  readonly attributes: Readonly<Record<string, string>>;
  /** The text directly inside it, CDATA included. */
  readonly text: string;
  readonly #table: XmlTable;
  #children: readonly XmlElement[] | undefined;

  constructor(
    table: XmlTable,
    /** Its number in the document, which tells it from every other element there. */
    readonly row: number,
    readonly parent: XmlElement | undefined,
  ) {
    ({ written: this.tag, name: this.name } = table.tag(row));
    this.attributes = table.attributes(row);
    this.text = table.text(row);
    this.#table = table;
  }

  get line(): number {
    return this.#table.line(this.row);
  }

  /** The same objects each time, kept as long as this one is. */
  get children(): readonly XmlElement[] {
    this.#children ??= [...this.eachChild()];
    return this.#children;
  }

  get hasChildren(): boolean {
    return this.#table.end(this.row) > this.row + 1;
  }

  /** New objects, which are not kept. A reply is read with this, since it may be very large. */
  *eachChild(): Generator<XmlElement> {
    const table = this.#table;
    for (let row = this.row + 1; row < table.end(this.row); row = table.end(row))
      yield new XmlElement(table, row, this);
  }

  get namespace(): string {
    return this.resolve(this.tag).namespace;
  }

  /** What a prefix stands for at this element. The empty prefix asks for the default namespace. */
  namespaceOf(prefix: string): string | undefined {
    if (prefix === 'xml') return XML_NAMESPACE;
    const declaration = prefix === '' ? 'xmlns' : `xmlns:${prefix}`;
    for (let element: XmlElement | undefined = this; element; element = element.parent) {
      const namespace = element.attributes[declaration];
      if (namespace !== undefined) return namespace;
    }
    return undefined;
  }

  /** Reads a name such as `tns:Order`. A prefix that nothing declares gives no namespace. */
  resolve(written: string): XmlName {
    const colon = written.indexOf(':');
    const prefix = colon === -1 ? '' : written.slice(0, colon);
    return { namespace: this.namespaceOf(prefix) ?? '', name: written.slice(colon + 1) };
  }

  /** The value of an attribute, under whichever prefix stands for `namespace`. */
  attribute(name: string, namespace = ''): string | undefined {
    if (namespace === '') return getOwn(this.attributes, name);
    for (const written in this.attributes) {
      const hasName = written.endsWith(name) && written[written.length - name.length - 1] === ':';
      if (hasName && this.resolve(written).namespace === namespace) return this.attributes[written];
    }
    return undefined;
  }

  /** The first child of this name, in any namespace. */
  child(name: string): XmlElement | undefined {
    return this.children.find((child) => child.name === name);
  }

  childrenNamed(name: string): XmlElement[] {
    return this.children.filter((child) => child.name === name);
  }

  /** Its own text and that of all elements inside it, in order, with a space where an element starts or ends. */
  get allText(): string {
    const pieces: string[] = [];
    let from = 0;
    for (const child of this.eachChild()) {
      const offset = this.#table.offset(child.row);
      pieces.push(this.text.slice(from, offset), child.allText);
      from = offset;
    }
    return [...pieces, this.text.slice(from)].join(' ');
  }
}

/** Text that is not well-formed XML. */
export class XmlSyntaxError extends Rpc2McpError {
  constructor(
    reason: string,
    readonly line: number,
  ) {
    super(reason);
  }
}

/** Elements nest deeper than the reader was told to go. */
export class XmlDepthError extends XmlSyntaxError {}

/** Loaded on first use, and without waiting, since a codec reads XML in the middle of a value. */
let sax: typeof Sax | undefined;

export interface XmlOptions {
  maxDepth: number;
  /** Drops the white space around each attribute's value and each run of text, though not inside CDATA. */
  trim?: boolean;
}

/** XML 1.0 forbids references to control characters and to halves of a surrogate pair, yet .NET and Java write them. */
const FORBIDDEN_REFERENCE =
  /&#(x0{0,8}(?:1?|[Dd][89A-Fa-f][\dA-Fa-f])[\dA-Fa-f]|0{0,8}(?:[12]?\d|3[01]|5[5-7]\d{3}));/g;
/** How much the parser is given at a time. It refuses a name of twice this length. */
const PIECE_LENGTH = 32 * 1024;

declare module 'sax' {
  /** What the parser has read so far of each of these. */
  interface SAXParser {
    attribName: string;
    attribValue: string;
    comment: string;
    procInstBody: string;
  }
}

/**
 * Gives the same text, in less memory. The parser builds a text one character at a time, which V8 keeps as a chain of
 * 32 bytes a character. Any search makes V8 join the chain, so this one is run only for that effect.
 */
function compacted(text: string): string {
  return text.search(/^/) === 0 ? text : '';
}

/** `run` without the white space around `written`, its source. A space that is written as a reference stays. */
function trimmed(run: string, written: string): string {
  if (!written.includes('&#')) return run.trim();
  const [leading, trailing] = [written.length - written.trimStart().length, written.length - written.trimEnd().length];
  return run.slice(leading, run.length - trailing);
}

/**
 * Reads a document and gives its root. A DOCTYPE is skipped unread, so no entity can multiply the text or bring in a
 * file: a reference to any but XML's own five stays as it is written.
 */
export function parseXml(text: string, { maxDepth, trim = false }: XmlOptions): XmlElement {
  // XML reads every line ending as a line feed, which the parser leaves to its caller.
  const source = text.replace(/\r\n?/g, '\n');
  const options: Sax.SAXOptions & { strictEntities: boolean } = { strictEntities: true };
  const library: typeof Sax = sax ?? createRequire(import.meta.url)('sax');
  sax = library;
  const parser = library.parser(true, options);
  const line = (): number => parser.line + 1;
  const table = new XmlTable(source.length);
  /** The elements that are open, each with its text so far. */
  const unclosed: { row: number; text: string }[] = [];
  let attributes: Record<string, string> | undefined;
  /** The start of an attribute's value that is longer than one piece. */
  let long: { name: string; start: string } | undefined;
  let isInStartTag = false;
  let run = '';
  let runStart = 0;
  let hasForbidden = false;

  const finished = (text: string): string => (hasForbidden ? text.toWellFormed() : compacted(text));
  const addText = (text: string): void => {
    const open = unclosed.at(-1);
    if (open) open.text += text;
  };
  const endRun = (isBesideElement = false): void => {
    // White space that only lays out elements is no text.
    if (isBesideElement && run !== '' && unclosed.at(-1)?.text === '' && run.trim() === '') run = '';
    addText(trim ? trimmed(run, source.slice(runStart, parser.startTagPosition - 1)) : run);
    run = '';
    runStart = parser.position;
  };
  parser.ontext = (piece) => {
    run += compacted(piece);
  };
  parser.onopencdata = () => endRun();
  parser.oncdata = (piece) => addText(compacted(piece));
  parser.onclosecdata = () => {
    runStart = parser.position;
  };
  parser.onopentagstart = () => {
    isInStartTag = true;
    attributes = undefined;
    long = undefined;
  };
  parser.onattribute = ({ name, value }) => {
    const whole = finished(long?.name === name ? long.start + value : value);
    attributes ??= {};
    setOwn(attributes, name, trim ? whole.trim() : whole);
  };
  parser.onopentag = ({ name }) => {
    isInStartTag = false;
    if (table.size > 0 && unclosed.length === 0) throw new XmlSyntaxError('there is a second root element', line());
    if (unclosed.length >= maxDepth) throw new XmlDepthError(`elements nest deeper than ${maxDepth} levels`, line());
    endRun(true);
    unclosed.push({ row: table.open(name, attributes, line(), unclosed.at(-1)?.text.length ?? 0), text: '' });
  };
  parser.onclosetag = () => {
    endRun(unclosed.at(-1)?.row !== table.size - 1);
    const open = unclosed.pop();
    if (open) table.close(open.row, open.text && finished(open.text));
  };
  parser.onerror = ({ message }) => {
    const [fault = ''] = message.split('\n');
    // Hand-written documents often hold a URL with a bare `&` in an attribute.
    const isBareAmpersand = isInStartTag && fault === 'Invalid character in entity name';
    // A comment may hold `--`. After a third dash the parser could miss the comment's end.
    const isInComment = fault === 'Malformed comment' && source[parser.position - 1] !== '-';
    if (fault !== 'Invalid character entity' && !isBareAmpersand && !isInComment) {
      throw new XmlSyntaxError(fault.charAt(0).toLowerCase() + fault.slice(1).replace(/\.$/, ''), line());
    }
    parser.resume();
  };

  for (const [, code = ''] of source.matchAll(FORBIDDEN_REFERENCE)) {
    parser.ENTITIES[`#${code}`] = String.fromCharCode(Number(`0${code}`));
    hasForbidden = true;
  }
  for (let at = 0; at < source.length; at += PIECE_LENGTH) {
    parser.write(source.slice(at, at + PIECE_LENGTH));
    // The parser hands out long text in parts, but would refuse a long attribute or comment.
    if (parser.attribValue !== '') {
      const name = parser.attribName;
      long = { name, start: (long?.name === name ? long.start : '') + compacted(parser.attribValue) };
    }
    parser.attribValue = parser.comment = parser.procInstBody = '';
  }
  parser.close();
  if (table.size === 0) throw new XmlSyntaxError('there is no element', 1);
  return new XmlElement(table, 0, undefined);
}

/** `parseXml`, giving `undefined` for text that is not XML. Too deep a document still throws. */
export function tryParseXml(source: string, options: XmlOptions): XmlElement | undefined {
  try {
    return parseXml(source, options);
  } catch (error) {
    if (error instanceof XmlSyntaxError && !(error instanceof XmlDepthError)) return undefined;
    throw error;
  }
}
