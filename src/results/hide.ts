import { isUtf8 } from 'node:buffer';
import { Rpc2McpError } from '../model/errors.js';
import { isObject, type Json, tryParseExact } from '../model/json.js';
import { dataOf, type ReplyFacts } from '../model/reply.js';
import { isPacked } from '../privacy/packed-files.js';
import { maskSecrets, REDACTED, Redactor } from '../privacy/redact.js';
import { type Answer, type Output, type ToolResult, toBase64 } from './output.js';
import type { Recipient } from './recipient.js';

// From the true value to the one that may be shown: redact, then select, then mask secrets.
// Redaction comes first, so that a field that `select` renames is still hidden.

export function redactedFacts(reply: ReplyFacts | undefined, redactor: Redactor): ReplyFacts | undefined {
  const headers = reply && redactor.apply(reply.headers);
  return reply && { status: reply.status, headers: isObject(headers) ? headers : {} };
}

/** What an answer's `select` finds in data that is already redacted. */
export function selected({ select, reply, redactor: own }: Answer, data: Json, redactor = own): Json {
  return select ? select.evaluate(data, redactedFacts(reply, redactor)) : data;
}

/** So much of a file holds the header of a table, and shows whether it is text. */
const FILE_HEAD_BYTES = 64 * 1024;

const isUtf16 = (bytes: Uint8Array): boolean => bytes[0] === 0xff && bytes[1] === 0xfe;

/**
 * Whether the reply is a file that must be redacted and cannot be. An archive or a spreadsheet has the fields that any
 * `redact` names. A document or a program passes, unless the rule was written for this very tool.
 */
export function isWithheld({ body, redactor, mustRedact }: Answer): boolean {
  if (body.kind !== 'binary' || redactor.isEmpty) return false;
  if (isPacked(body)) return true;
  if (!mustRedact || /^(?:image|audio|video)\//.test(body.mediaType)) return false;
  const head = Buffer.from(body.bytes.subarray(0, FILE_HEAD_BYTES));
  // Text has none of the first control characters.
  return !isUtf16(head) && (head.some((byte) => byte < 8) || head.toString('latin1', 0, 5) === '%PDF-');
}

/** The data of a reply, without what `redactor` names and the archives that are attached to it. */
export function redactedData({ body }: Answer, redactor: Redactor): Json {
  const data = redactor.apply(dataOf(body));
  if (body.kind !== 'json' || !body.files || redactor.isEmpty) return data;
  const packed = new Set(body.files.filter(isPacked).map(({ base64 }) => base64));
  return packed.size > 0 ? maskSecrets(data, (text) => (packed.has(text) ? REDACTED : text)) : data;
}

/** A file as it came, unless it is a table with a redacted column. Exports are often labelled as downloads. */
export function withoutColumns(bytes: Uint8Array, redactor: Redactor): Uint8Array {
  if (redactor.isEmpty) return bytes;
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const isWide = isUtf16(file);
  if (!isWide && file.subarray(0, FILE_HEAD_BYTES).includes(0)) return bytes;
  // Latin-1 keeps the bytes of any other encoding as they are.
  const encoding = isWide ? 'utf16le' : isUtf8(file) ? 'utf8' : 'latin1';
  const head = file.toString(encoding, 0, FILE_HEAD_BYTES);
  return redactor.applyToTable(head) === head
    ? bytes
    : Buffer.from(redactor.applyToTable(file.toString(encoding)), encoding);
}

/** Like `withoutColumns`, for a file that a model or a program gets. */
export function hiddenFile({ privacy }: Recipient, bytes: Uint8Array, redactor: Redactor): Uint8Array {
  const shown = withoutColumns(bytes, redactor);
  if (shown === bytes) return bytes;
  const head = Buffer.from(shown.subarray(0, FILE_HEAD_BYTES)).toString();
  privacy.noteShown(head, head);
  return shown;
}

/** An answer as one value, redacted and selected. */
export function valueOfAnswer(answer: Answer, redactor = answer.redactor): Json {
  const { body, select } = answer;
  if (body.kind === 'binary' && !select) {
    const bytes = !redactor.isEmpty && isWithheld(answer) ? REDACTED : toBase64(withoutColumns(body.bytes, redactor));
    return { bytes, mediaType: body.mediaType };
  }
  return selected(answer, redactedData(answer, redactor), redactor);
}

/** Most values hold no secret, and one look at the text shows that. */
function withoutSecrets({ mask, privacy }: Recipient, found: Json): { value: Json; text: string } {
  const whole = JSON.stringify(found);
  const value = mask(whole) === whole ? found : maskSecrets(found, mask);
  const text = value === found ? whole : JSON.stringify(value);
  privacy.noteShown(value, text);
  return { value, text };
}

/** A value as a model may see it, and its JSON text. Only the text has the digits of long decimals. */
export function masked(call: Recipient, found: Json): { value: Json; text: string } {
  const { value, text } = withoutSecrets(call, found);
  return { value, text: call.numbers.spellOut(text) };
}

/** Like `masked`, for what a caller's select made of a masked value. A second mask would confirm a guess in the select. */
export function alreadyMasked({ privacy, numbers }: Recipient, value: Json): { value: Json; text: string } {
  const text = JSON.stringify(value);
  privacy.noteShown(value, text);
  return { value, text: numbers.spellOut(text) };
}

/** Like `masked`, for a text that is shown as it is. */
export function maskedText({ mask, privacy, numbers }: Recipient, found: string): string {
  const text = numbers.spellOut(mask(found));
  privacy.noteShown(text, text);
  return text;
}

/** The text of a file that was kept as it came. `redact` has the rules of the tool that gave it. */
export function hiddenText(call: Recipient, text: string, redact: readonly string[] = []): string {
  const redactor = new Redactor(redact);
  call.privacy.noteTrue(text, redactor);
  return maskedText(call, String(redactor.apply(text)));
}

function valueOfResult({ content: [first], structuredContent }: ToolResult): Json {
  if (structuredContent) return structuredContent;
  if (!first) return null;
  if (first.type === 'resource_link') return first.uri;
  const media = first.type === 'resource' ? first.resource : first;
  if ('text' in media) return tryParseExact(media.text) ?? (media.text === 'null' ? null : media.text);
  return { bytes: 'blob' in media ? media.blob : media.data, mediaType: media.mimeType ?? null };
}

/** The whole value that a program reads: redacted, selected and masked, but never cut. */
export function valueForProgram(call: Recipient, output: Output): Json {
  if (output.kind === 'pending') return output.state;
  const value = output.kind === 'answer' ? valueOfAnswer(output) : valueOfResult(output.result);
  if (output.kind === 'result' && output.result.isError)
    throw new Rpc2McpError(typeof value === 'string' ? value : JSON.stringify(value));
  return withoutSecrets(call, value).value;
}
