import { Metadata } from '@grpc/grpc-js';
import { FieldError } from '../../model/errors.js';
import { type JsonObject, setOwn, stringifyExact, type WireObject, type WireValue } from '../../model/json.js';

/** Metadata by lower-case name. A binary value, whose name ends in `-bin`, is base64. */
export type MetadataMap = Map<string, string[]>;

/** gRPC sets these itself, or HTTP/2 forbids them. */
const RESERVED =
  /^(?:grpc-(?:timeout|encoding|accept-encoding|status|message)|content-(?:type|length)|te|host|connection|keep-alive|proxy-connection|transfer-encoding|upgrade|http2-settings)$/;

function textOf(name: string, value: WireValue): string {
  const text = typeof value === 'string' ? value : stringifyExact(value);
  if (/-bin$/i.test(name) && !/^[\w+/-]*={0,2}$/.test(text)) {
    throw new FieldError(['header', name], `the metadata ${name} is binary, so its value must be base64`);
  }
  if (/^[ -~]*$/.test(text)) return text;
  throw new FieldError(['header', name], `the metadata ${name} may hold only printable ASCII, with no line break`);
}

/** Checks and merges sets of headers. A later set wins. */
export function mergeHeaders(...sets: (Readonly<WireObject> | undefined)[]): MetadataMap {
  const headers: MetadataMap = new Map();
  for (const [name, value] of sets.flatMap((set) => Object.entries(set ?? {}))) {
    if (value === null) continue;
    if (!/^[\w.-]+$/.test(name) || RESERVED.test(name.toLowerCase())) {
      throw new FieldError(['header', name], `${JSON.stringify(name)} cannot be the name of gRPC metadata`);
    }
    headers.set(
      name.toLowerCase(),
      (Array.isArray(value) ? value : [value]).map((item) => textOf(name, item)),
    );
  }
  return headers;
}

export function toMetadata(headers: MetadataMap): Metadata {
  const metadata = new Metadata();
  for (const [name, values] of headers) {
    for (const value of values) metadata.add(name, name.endsWith('-bin') ? Buffer.from(value, 'base64') : value);
  }
  return metadata;
}

/** Cookies are never shown, and a status's details are decoded into the reply's body. */
const NOT_SHOWN = new Set(['set-cookie', 'grpc-status-details-bin']);

/** Adds a reply's metadata to `headers`. Binary values become base64, and those of one name are joined by commas. */
export function addReplyMetadata(headers: JsonObject, metadata: Metadata): void {
  for (const [name, values] of Object.entries(metadata.toJSON())) {
    const texts = values.map((value) => (typeof value === 'string' ? value : value.toString('base64')));
    if (!NOT_SHOWN.has(name)) setOwn(headers, name, texts.join(', '));
  }
}
