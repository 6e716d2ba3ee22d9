import { isUtf8 } from 'node:buffer';
import { FieldError, Rpc2McpError } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import {
  asText,
  getOwn,
  isObject,
  type Json,
  MAX_INNER_DEPTH,
  parseInnerJson,
  stringifyExact,
  type WireValue,
} from '../model/json.js';
import { noteLongNumbers, type Speller } from '../model/long-numbers.js';
import { isBase64 } from '../schema/constraints.js';
import { either, isStructure, outlineOf } from '../schema/outline.js';
import { ANY, type Facts, NO_PARTS, Shape } from '../schema/shape.js';
import { tryParseXml, XmlDepthError } from '../wire/xml.js';
import { plainDocumentOf, writePlainElement } from '../wire/xml-json.js';
import { DatePattern, readIsoDate, readZone, writeIsoDate } from './dates.js';

/** A codec as a mapping writes it. */
export type CodecSpec =
  | 'json'
  | 'xml'
  | 'base64'
  | 'csv'
  | 'slashes'
  | { date: string; zone?: string | undefined }
  | { values: Record<string, string | number | boolean> };

export interface Codec {
  spec: CodecSpec;
  /** What a model is asked for in place of the wire's field. */
  outer(wire: Shape): Shape;
  /** `asBytes` says that the wire's field holds base64. A value that cannot be encoded throws what was expected. */
  encode(value: WireValue, asBytes: boolean, spell?: Speller): WireValue;
  /** What cannot be decoded stays as it is. */
  decode(value: Json): Json;
}

/** The last instant with a four-digit year. */
const MAX_INSTANT = 253_402_300_799_999;

const UNLISTED_NUMBER = new Shape({ types: ['number'], unlisted: true });

/** The wire cannot find the stand-in of a long decimal inside base64. */
const toBase64 = (text: string, spell?: Speller): string => Buffer.from(spell ? spell(text) : text).toString('base64');

function fromBase64(value: Json): string | undefined {
  const bytes = typeof value === 'string' && isBase64(value) ? Buffer.from(value, 'base64') : undefined;
  return bytes && isUtf8(bytes) ? bytes.toString() : undefined;
}

const XML_NOTE = 'An XML document as an object, such as {"order": {"@id": 1, "line": ["a", "b"]}}.';

function toXml(value: WireValue): string {
  const [root, second] = isObject(value) ? Object.entries(value) : [];
  if (!root || second || root[1] === null || Array.isArray(root[1])) {
    throw new Rpc2McpError('an object with one key, which names the root element');
  }
  try {
    return writePlainElement(root[0], root[1], [root[0]], true);
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new Rpc2McpError(`what XML can carry (at ${pathToString(error.path)}, ${error.reason})`);
  }
}

function fromXml(text: string): Json | undefined {
  try {
    const root = /^\s*</.test(text) ? tryParseXml(text.trimStart(), { maxDepth: MAX_INNER_DEPTH }) : undefined;
    return root && plainDocumentOf(root);
  } catch (error) {
    if (error instanceof XmlDepthError) return undefined;
    throw error;
  }
}

/** A new type for a field that keeps what is said about the field itself. */
function retyped(wire: Shape, facts: Facts, parts = NO_PARTS): Shape {
  const { description, nullable, deprecated, withheld } = outlineOf(wire).facts;
  return new Shape({ description, nullable, deprecated, withheld, ...facts }, parts);
}

function readJson(text: string): Json | undefined {
  const value = parseInnerJson(text);
  if (value !== undefined) noteLongNumbers(value, text);
  return value;
}

const PLAIN: Readonly<Record<Extract<CodecSpec, string>, Omit<Codec, 'spec'>>> = {
  json: {
    outer: (wire) =>
      isStructure(outlineOf(wire)) ? wire : retyped(wire, { types: ['object', 'array'], guessed: true }),
    encode: (value, asBytes, spell) => (asBytes ? toBase64(stringifyExact(value), spell) : stringifyExact(value)),
    decode(value) {
      const parsed = typeof value === 'string' ? readJson(value) : value;
      const inBytes = parsed === undefined ? readJson(fromBase64(value) ?? '') : parsed;
      return inBytes === undefined ? value : inBytes;
    },
  },
  xml: {
    outer: (wire) =>
      isStructure(outlineOf(wire)) ? wire : retyped(wire, { types: ['object'], guessed: true, note: XML_NOTE }),
    encode: (value, asBytes, spell) => (asBytes ? toBase64(toXml(value), spell) : toXml(value)),
    decode: (value) =>
      typeof value === 'string' ? (fromXml(value) ?? fromXml(fromBase64(value) ?? '') ?? value) : value,
  },
  base64: {
    outer: (wire) => retyped(wire, { types: ['string'] }),
    encode: (value, _asBytes, spell) => (typeof value === 'string' ? toBase64(value, spell) : value),
    decode: (value) => fromBase64(value) ?? value,
  },
  csv: {
    outer(wire) {
      const outline = outlineOf(wire);
      const items =
        outline.parts.items ??
        either([
          new Shape({ types: ['string'], enum: outline.facts.enum }),
          ...(outline.facts.enum ? [] : [UNLISTED_NUMBER]),
        ]);
      return retyped(wire, { types: ['array'] }, { ...NO_PARTS, items });
    },
    encode(value) {
      const items = [value].flat().map(asText);
      if (items.some((item) => item.includes(',')))
        throw new Rpc2McpError('items without commas, since commas part them');
      return items.join(',');
    },
    decode: (value) =>
      typeof value !== 'string' ? value : value === '' ? [] : value.split(',').map((item) => item.trim()),
  },
  // The adapter keeps the slashes; see `SendOptions.multiSegment`.
  slashes: { outer: (wire) => wire, encode: (value) => value, decode: (value) => value },
};

function dateCodec(format: string, zoneName: string): Omit<Codec, 'spec'> {
  const zone = readZone(zoneName);
  const unitMs = getOwn({ 'epoch-millis': 1, 'epoch-seconds': 1000 }, format) ?? 0;
  const pattern = unitMs ? undefined : new DatePattern(format);
  const hasTime = pattern?.hasTime ?? true;
  const example = hasTime ? '2026-01-31T09:30:00Z' : '2026-01-31';
  return {
    outer(wire) {
      const local = hasTime ? ` Without an offset, the zone is ${zoneName}.` : '';
      return retyped(wire, { types: ['string'], minLength: 1, note: `ISO 8601, such as ${example}.${local}` });
    },
    encode(value) {
      const instant = typeof value === 'string' ? readIsoDate(value, zone) : undefined;
      if (instant === undefined) throw new Rpc2McpError(`an ISO 8601 date, such as ${example}`);
      return pattern ? pattern.write(instant, zone) : Math.floor(instant / unitMs);
    },
    decode(value) {
      if (typeof value !== 'string' && typeof value !== 'number') return value;
      const epoch = /^-?\d+(\.\d+)?$/.test(String(value)) ? Math.round(Number(value) * unitMs) : undefined;
      const instant = pattern ? pattern.read(String(value), zone) : epoch;
      return instant === undefined || Math.abs(instant) > MAX_INSTANT
        ? value
        : (writeIsoDate(instant, zone, hasTime) ?? value);
    },
  };
}

function valuesCodec(codes: Readonly<Record<string, string | number | boolean>>): Omit<Codec, 'spec'> {
  const names = new Map(
    Object.entries(codes)
      .reverse()
      .map(([name, code]) => [String(code), name]),
  );
  return {
    outer(wire) {
      const {
        constant,
        facts: { default: wireDefault },
      } = outlineOf(wire);
      // The tag of one variant keeps its own name alone, so that the name still picks the variant.
      const tag = constant === undefined ? undefined : names.get(asText(constant));
      return retyped(wire, {
        types: ['string'],
        enum: tag === undefined ? Object.keys(codes) : [tag],
        default: wireDefault === undefined ? undefined : names.get(asText(wireDefault)),
      });
    },
    encode: (value) => getOwn(codes, asText(value)) ?? value,
    decode: (value) => (typeof value === 'object' ? value : (names.get(String(value)) ?? value)),
  };
}

/** A codec for single values goes into a list, and leaves an object alone. `**` meets both. */
function forSingleValues({ outer, encode, decode }: Omit<Codec, 'spec'>): Omit<Codec, 'spec'> {
  const wider: Omit<Codec, 'spec'> = {
    outer(wire) {
      const outline = outlineOf(wire);
      const { items = ANY } = outline.parts;
      if (outline.has('array'))
        return retyped(wire, outline.facts, {
          ...NO_PARTS,
          items: outlineOf(items).has('array') ? items : wider.outer(items),
        });
      return outline.has('object') && outline.facts.types?.length === 1 ? wire : outer(wire);
    },
    encode: (value, asBytes) =>
      Array.isArray(value)
        ? value.map((item) => wider.encode(item, asBytes))
        : typeof value === 'object'
          ? value
          : encode(value, asBytes),
    decode: (value) => (Array.isArray(value) ? value.map(wider.decode) : decode(value)),
  };
  return wider;
}

export function createCodec(spec: CodecSpec): Codec {
  if (typeof spec === 'string') return { spec, ...(spec === 'base64' ? forSingleValues(PLAIN.base64) : PLAIN[spec]) };
  return {
    spec,
    ...forSingleValues('values' in spec ? valuesCodec(spec.values) : dateCodec(spec.date, spec.zone ?? 'UTC')),
  };
}

/** Whether a codec keeps a whole document in one string. */
export const holdsDocument = (spec: CodecSpec): spec is 'json' | 'xml' => spec === 'json' || spec === 'xml';

const openingRank = ({ spec }: Codec): number => (holdsDocument(spec) ? 2 : spec === 'csv' ? 1 : 0);

/** Outermost first: what `json`, `xml` and `csv` open may hold fields for other codecs, whatever the length of their paths. */
export function outermostFirst(a: { path: FieldPath; codec: Codec }, b: typeof a): number {
  return openingRank(b.codec) - openingRank(a.codec) || a.path.length - b.path.length;
}
