import { createRequire } from 'node:module';
import type * as Sax from 'sax';
import { Rpc2McpError } from '../model/errors.js';
import { getOwn, mapValues } from '../model/json.js';

export const XML_NAMESPACE = 'http://www.w3.org/XML/1998/namespace';

/** A name with its prefix resolved. No namespace is the empty string. */
export interface XmlName {
  readonly namespace: string;
  readonly name: string;
}

export const withoutPrefix = (written: string): string => written.slice(written.indexOf(':') + 1);
export const isNamespaceDeclaration = (attribute: string): boolean =>
  attribute === 'xmlns' || attribute.startsWith('xmlns:');

// Most elements of a large reply have neither, so they share these.
const NO_CHILDREN: readonly XmlElement[] = [];
const NO_ATTRIBUTES: Readonly<Record<string, string>> = {};

export class XmlElement implements XmlName {
  /** Without its prefix. */
  readonly name: string;
  children = NO_CHILDREN;
  /** The text directly inside it, CDATA included. */
  text = '';
  /** How much of the parent's text comes before this element. */
  readonly #offset: number;

  constructor(
    /** The name as written. */
    readonly tag: string,
    /** By their names as written, namespace declarations included. */
    readonly attributes: Readonly<Record<string, string>>,
    readonly parent: XmlElement | undefined,
    readonly line: number,
  ) {
    this.name = withoutPrefix(tag);
    this.#offset = parent?.text.length ?? 0;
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
    for (const child of this.children) {
      pieces.push(this.text.slice(from, child.#offset), child.allText);
      from = child.#offset;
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

/** XML 1.0 forbids references to control characters, yet .NET writes them for any string that holds one. */
const CONTROL_REFERENCE = /&#(x0{0,8}1?[\dA-Fa-f]|0{0,8}(?:[12]?\d|3[01]));/g;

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
  let root: XmlElement | undefined;
  let open: XmlElement | undefined;
  /** The children so far of each element that is open. */
  const unclosed: XmlElement[][] = [];
  let isInStartTag = false;
  let run = '';
  let runStart = 0;

  const endRun = (): void => {
    if (open) open.text += trim ? trimmed(run, source.slice(runStart, parser.startTagPosition - 1)) : run;
    run = '';
    runStart = parser.position;
  };
  parser.ontext = (piece) => {
    run += piece;
  };
  parser.onopencdata = endRun;
  parser.oncdata = (piece) => {
    if (open) open.text += piece;
  };
  parser.onclosecdata = () => {
    runStart = parser.position;
  };
  parser.onopentagstart = () => {
    isInStartTag = true;
  };
  parser.onopentag = ({ name, attributes }: Sax.Tag) => {
    isInStartTag = false;
    if (root && !open) throw new XmlSyntaxError('there is a second root element', line());
    if (unclosed.length >= maxDepth) throw new XmlDepthError(`elements nest deeper than ${maxDepth} levels`, line());
    endRun();
    const given = trim ? mapValues(attributes, (value) => value.trim()) : attributes;
    const element = new XmlElement(name, Object.keys(given).length > 0 ? given : NO_ATTRIBUTES, open, line());
    unclosed.at(-1)?.push(element);
    unclosed.push([]);
    root ??= element;
    open = element;
  };
  parser.onclosetag = () => {
    endRun();
    const children = unclosed.pop();
    // A copy has none of the spare room of a list that has grown.
    if (open && children?.length) open.children = children.slice();
    open = open?.parent;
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

  for (const [, code = ''] of source.matchAll(CONTROL_REFERENCE))
    parser.ENTITIES[`#${code}`] = String.fromCharCode(Number(`0${code}`));
  parser.write(source).close();
  if (!root) throw new XmlSyntaxError('there is no element', 1);
  return root;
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
