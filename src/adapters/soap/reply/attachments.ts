import { Rpc2McpError } from '../../../model/errors.js';

/** One part of a `multipart/related` reply. */
export interface MimePart {
  /** Its Content-ID, without the angle brackets. */
  id: string | undefined;
  contentType: string;
  bytes: Buffer;
}

export interface MimeMessage {
  /** The part that holds the envelope. */
  root: MimePart;
  attachments: MimePart[];
}

function parameterOf(contentType: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`;\\s*${name}\\s*=\\s*(?:"([^"]*)"|([^;\\s]+))`, 'i').exec(contentType) ?? [];
  return quoted ?? bare;
}

const bareId = (id: string | undefined): string | undefined => id?.replace(/^<|>$/g, '');

/** `part` starts with the end of its boundary's line. */
function readPart(part: Buffer): MimePart {
  // No real part has this many bytes of headers.
  const start = part.toString('latin1', 0, 16_384);
  const gap = /\r?\n\r?\n/.exec(start);
  const headers = start.slice(0, gap?.index ?? 0).replace(/\r?\n[ \t]+/g, ' ');
  const header = (name: string): string | undefined => new RegExp(`^${name}:(.*)`, 'im').exec(headers)?.[1]?.trim();
  const content = part.subarray(gap ? gap.index + gap[0].length : 0);
  const isBase64 = header('content-transfer-encoding')?.toLowerCase() === 'base64';
  return {
    id: bareId(header('content-id')),
    contentType: header('content-type') ?? 'application/octet-stream',
    bytes: isBase64 ? Buffer.from(content.toString('latin1'), 'base64') : content,
  };
}

/** Splits a reply of MTOM or of SOAP with Attachments. Any other is one part. */
export function readMimeMessage(bytes: Buffer, contentType: string): MimeMessage {
  const boundary = /^\s*multipart\//i.test(contentType) ? parameterOf(contentType, 'boundary') : undefined;
  const first = boundary === undefined ? -1 : bytes.indexOf(`--${boundary}`);
  const whole = { id: undefined, contentType, bytes };
  if (first === -1) return { root: whole, attachments: [] };
  const delimiter = `\n--${boundary}`;
  const parts: MimePart[] = [];
  let start = first + delimiter.length - 1;
  // Two dashes after a boundary end the message.
  while (start < bytes.length && bytes.toString('latin1', start, start + 2) !== '--') {
    const end = bytes.indexOf(delimiter, start);
    if (end === -1 && bytes.toString('latin1', start).trim() === '') break;
    if (end === -1) throw new Rpc2McpError('the reply ends in the middle of an attachment');
    parts.push(readPart(bytes.subarray(start, bytes[end - 1] === 0x0d ? end - 1 : end)));
    start = end + delimiter.length;
  }
  const rootId = bareId(parameterOf(contentType, 'start'));
  const root = parts.find(({ id }) => rootId !== undefined && id === rootId) ?? parts[0] ?? whole;
  return { root, attachments: parts.filter((part) => part !== root) };
}
