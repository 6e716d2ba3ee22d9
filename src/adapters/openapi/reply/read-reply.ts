import { isUtf8 } from 'node:buffer';
import type { Body, Reply } from '../../../model/reply.js';
import type { Limits } from '../../../model/service-settings.js';
import type { HttpResponse } from '../../../wire/http-exchange.js';
import { essenceOf, kindOf, type MediaKind } from '../media-type.js';
import { charsetOf, decodeText } from './charset.js';
import { parseBounded, tooLarge } from './limits.js';
import { LineSniffer } from './unlabelled-lines.js';

const TRANSIENT = new Set([408, 429, 502, 503, 504]);
const OPENS_JSON = /^\s*[{[]/;

/** `Retry-After` holds seconds or a date. */
function retryAfterMs(header: string | undefined): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** Servers often label JSON as text or HTML, and an error page as JSON. */
function textBody(text: string, isJson: boolean, limits: Limits): Body {
  const value = isJson || OPENS_JSON.test(text) ? parseBounded(text, limits) : undefined;
  if (value !== undefined) return { kind: 'json', value };
  return text.trim() === '' ? { kind: 'empty' } : { kind: 'text', text };
}

async function xmlBody(bytes: Buffer, charset: string | undefined, limits: Limits): Promise<Body> {
  const declared = /^<\?xml[^>]*encoding=["']([\w.:-]+)/.exec(bytes.toString('latin1', 0, 100))?.[1];
  const text = decodeText(bytes, charset ?? declared);
  const value = (await import('./xml.js')).parseXml(text, limits);
  return value === undefined ? textBody(text, false, limits) : { kind: 'json', value };
}

function wholeBody(bytes: Buffer, contentType: string, kind: MediaKind, limits: Limits): Body | Promise<Body> {
  if (bytes.length === 0) return { kind: 'empty' };
  const charset = charsetOf(contentType);
  if (kind === 'xml') return xmlBody(bytes, charset, limits);
  if (kind !== 'binary' && kind !== 'multipart') return textBody(decodeText(bytes, charset), kind === 'json', limits);

  const mediaType = essenceOf(contentType) || 'application/octet-stream';
  const isMedia = /^(?:image|audio|video|font)\/|\/pdf$/.test(mediaType);
  if (!isMedia && isUtf8(bytes) && !bytes.includes(0)) {
    const body = textBody(decodeText(bytes, undefined), false, limits);
    if (body.kind === 'json' || contentType === '' || charset !== undefined) return body;
  }
  return { kind: 'binary', bytes, mediaType };
}

/** `asksForStream` says that JSON will come as lines, which may be long in coming. */
export async function readReply(response: HttpResponse, limits: Limits, asksForStream = false): Promise<Reply> {
  const { status: code, headers } = response;
  const ok = code >= 200 && code < 300;
  const status = `HTTP ${code} ${response.statusText}`.trimEnd();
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
    if (!bytes) throw tooLarge(`the reply (${status})`, limits);
    const whole = wholeBody(bytes, contentType, kind, limits);
    body = whole instanceof Promise ? await whole : whole;
  }
  const reply: Reply = { ok, status, body };
  if (headers['retry-after']) reply.retryAfterMs = retryAfterMs(headers['retry-after']);
  if (TRANSIENT.has(code)) reply.transient = true;
  if (code === 401) reply.unauthenticated = true;
  return reply;
}
