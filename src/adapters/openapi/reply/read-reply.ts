import { isUtf8 } from 'node:buffer';
import { tryParseExact } from '../../../model/json.js';
import type { Body, Reply } from '../../../model/reply.js';
import type { RedactedNames } from '../../../model/service.js';
import type { Limits } from '../../../model/service-settings.js';
import { charsetOf, decodeText, parseBounded, tooLarge } from '../../../wire/decode.js';
import type { HttpResponse } from '../../../wire/http-response.js';
import { decodeXml } from '../../../wire/xml-text.js';
import type { SchemaView } from '../document/schema-view.js';
import { essenceOf, kindOf, type MediaKind } from '../media-type.js';

const OPENS_JSON = /^\s*[{[]/;

/** Docker and gRPC gateways stream JSON lines labelled `application/json`. A second object gives them away. */
class LineSniffer {
  isLines = false;
  #isDecided = false;
  #searched = 0;

  /** Sees the reply each time that it has grown. Only the first line break matters. */
  readonly see = (soFar: Buffer): boolean => {
    if (this.#isDecided) return false;
    const end = soFar.subarray(0, -1).indexOf('\n', this.#searched);
    this.#searched = soFar.length - 1;
    if (end === -1) return false;
    this.#isDecided = true;
    const opensObject = soFar.toString('latin1', end + 1, end + 2) === '{';
    this.isLines = opensObject && tryParseExact(soFar.toString('utf8', 0, end)) !== undefined;
    return this.isLines;
  };
}

/** Servers often label JSON as text or HTML, and an error page as JSON. */
function textBody(text: string, isJson: boolean, limits: Limits): Body {
  const value = isJson || OPENS_JSON.test(text) ? parseBounded(text, limits) : undefined;
  if (value !== undefined) return { kind: 'json', value };
  return text.trim() === '' ? { kind: 'empty' } : { kind: 'text', text };
}

async function xmlBody(
  bytes: Buffer,
  contentType: string,
  schema: SchemaView | undefined,
  limits: Limits,
  redacted: RedactedNames | undefined,
): Promise<Body> {
  const text = decodeXml(bytes, charsetOf(contentType));
  const value = (await import('./xml.js')).readXmlReply(text, schema, limits, redacted);
  return value === undefined ? textBody(text, false, limits) : { kind: 'json', value };
}

function wholeBody(bytes: Buffer, contentType: string, kind: MediaKind, limits: Limits): Body {
  if (bytes.length === 0) return { kind: 'empty' };
  const charset = charsetOf(contentType);
  if (kind !== 'binary' && kind !== 'multipart') return textBody(decodeText(bytes, charset), kind === 'json', limits);

  const mediaType = essenceOf(contentType) || 'application/octet-stream';
  const isMedia = /^(?:image|audio|video|font)\/|\/pdf$/.test(mediaType);
  const mayBeText = contentType === '' || charset !== undefined;
  // Decoding a large download only to find that it is no JSON would hold it twice.
  const isWorthDecoding = mayBeText || OPENS_JSON.test(bytes.toString('utf8', 0, 1024));
  if (!isMedia && isWorthDecoding && isUtf8(bytes) && !bytes.includes(0)) {
    const body = textBody(decodeText(bytes, undefined), false, limits);
    if (body.kind === 'json' || mayBeText) return body;
  }
  return { kind: 'binary', bytes, mediaType };
}

/** What the definition says about a reply, beyond its own headers. */
export interface ReplyHints {
  /** JSON will come as lines, which may be long in coming. */
  asksForStream?: boolean | undefined;
  /** The schema that types XML under this status. */
  xmlSchema?(status: number): SchemaView | undefined;
  redacted?: RedactedNames | undefined;
}

export async function readReply(
  response: HttpResponse,
  limits: Limits,
  { asksForStream, xmlSchema, redacted }: ReplyHints = {},
): Promise<Reply> {
  const { ok, headers } = response;
  const contentType = headers['content-type'] ?? '';
  const kind = kindOf(contentType);
  const isStream = ok && (kind === 'events' || kind === 'lines' || (kind === 'json' && asksForStream));
  const sniffer = ok && kind === 'json' && headers['content-length'] === undefined ? new LineSniffer() : undefined;
  const bytes = isStream ? undefined : await response.read(limits.replyBytes, sniffer?.see);
  let body: Body;
  if (isStream || sniffer?.isLines) {
    const { readMessages } = await import('./streams.js');
    body = { kind: 'stream', messages: readMessages(response, kind === 'events' ? kind : 'lines', limits) };
  } else {
    if (!bytes) throw tooLarge(`the reply (${response.statusLine})`, limits);
    body =
      kind === 'xml'
        ? await xmlBody(bytes, contentType, xmlSchema?.(response.status), limits, redacted)
        : wholeBody(bytes, contentType, kind, limits);
  }
  return response.reply(body);
}
