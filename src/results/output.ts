import type { WholeBody } from '../client/streams.js';
import type { Expression } from '../mapping/expression.js';
import { Refusal } from '../model/errors.js';
import { getOwn, isObject, type Json, type JsonObject } from '../model/json.js';
import type { ReplyFacts } from '../model/reply.js';
import { REDACTED, Redactor } from '../privacy/redact.js';
import type { Complaint } from '../schema/binding.js';
import { complaintsToText } from '../schema/explain.js';
import type { OutputSchema } from './output-schema.js';

export type ResourceContent = { uri: string; mimeType?: string } & ({ text: string } | { blob: string });

export type Content =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: ResourceContent }
  | { type: 'resource_link'; uri: string; name: string; mimeType?: string; size?: number };

export interface ToolResult {
  content: Content[];
  structuredContent?: JsonObject;
  isError?: boolean;
}

/** What a service said, decoded and whole. Nothing is redacted, selected or cut yet. */
export interface Answer {
  kind: 'answer';
  body: WholeBody;
  /** Stands in for a body that is empty. */
  status: string;
  reply?: ReplyFacts | undefined;
  redactor: Redactor;
  /** The tool's own entry has `redact`, so that is meant for this very reply, even if it is a document. */
  mustRedact?: boolean;
  select?: Expression | undefined;
  view?: Expression | undefined;
  /** Whether its tool lets a long list be shown as an overview. */
  mayOverview?: boolean | undefined;
  maxChars?: number | undefined;
  schema?: OutputSchema | undefined;
  /** Remarks for the result's second block. */
  notes: string[];
  /** The reply headers that are worth a remark. */
  notedHeaders?: readonly string[] | undefined;
  /** For joined pages: how to go on after the items that the result had room for. */
  goOn?: ((shown: number) => string | undefined) | undefined;
  /** For joined pages that a program reads: where to go on after all of them, if more may remain. */
  cursor?: string | undefined;
  /** For a step's pages: they stopped before the end. */
  isPartial?: boolean | undefined;
}

/** What running a tool gives. */
export type Output =
  | Answer
  /** A job that goes on. `state` holds its handle. */
  | { kind: 'pending'; state: JsonObject; schema?: OutputSchema | undefined }
  /** A result that its tool has finished itself. With `maxChars`, it is still cut to what a model can take. */
  | { kind: 'result'; result: ToolResult; maxChars?: number };

export const DEFAULT_MAX_CHARS = 50_000;

export const NO_REDACTION = new Redactor([]);

/** An answer that no service gave, or whose parts are already redacted. */
export const plainAnswer = (body: WholeBody, notes: string[] = []): Answer => ({
  kind: 'answer',
  body,
  status: 'OK',
  redactor: NO_REDACTION,
  notes,
});

export const withNotes = (block: Content, notes: readonly string[]): ToolResult => ({
  content: notes.length > 0 ? [block, { type: 'text', text: notes.join('\n') }] : [block],
});

export const textResult = (text: string, isError = false): ToolResult => ({
  content: [{ type: 'text', text }],
  ...(isError && { isError }),
});

export const jsonOutput = (value: Json): Output => ({ kind: 'result', result: textResult(JSON.stringify(value)) });

export const toBase64 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');

/** A value as a body. One that is exactly what a program gets for a file becomes a file again. */
export function bodyOf(value: Json): WholeBody {
  const [bytes, mediaType] = isObject(value) ? [getOwn(value, 'bytes'), getOwn(value, 'mediaType')] : [];
  const isFile = typeof bytes === 'string' && typeof mediaType === 'string' && Object.keys(value ?? {}).length === 2;
  return isFile && bytes !== REDACTED
    ? { kind: 'binary', bytes: Buffer.from(bytes, 'base64'), mediaType }
    : { kind: 'json', value };
}

export function wrongArguments(complaints: readonly Complaint[]): Refusal {
  return Refusal.nothingSent(`, because of these arguments:\n${complaintsToText(complaints)}`);
}
