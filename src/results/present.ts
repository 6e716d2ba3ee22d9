import { Rpc2McpError } from '../model/errors.js';
import { asText, getOwn, isObject, type Json, mapValues, parseInnerJson } from '../model/json.js';
import type { Body, EmbeddedFile } from '../model/reply.js';
import { dataOf } from '../model/reply.js';
import { looksLikeCredential } from '../privacy/secrets.js';
import { StoreError } from '../store/store.js';
import { type Cut, cutsToText, cutValue, head, mainCut, wayOn } from './cut.js';
import { masked, redactedFacts, selected } from './hide.js';
import { type KeptFacts, keepResult, newHandle } from './kept-results.js';
import { type LargeFile, linkFile } from './link-file.js';
import {
  type Answer,
  type Content,
  DEFAULT_MAX_CHARS,
  type Output,
  plainAnswer,
  type ToolResult,
  toBase64,
  withNotes,
} from './output.js';
import type { OutputSchema } from './output-schema.js';
import type { Recipient } from './recipient.js';
import { structuredContent } from './structured.js';

/** Hosts drop or refuse larger attachments, and each costs its size again as base64. */
const DEFAULT_FILE_BYTES = 16 * 1024 * 1024;
const MAX_HEADER_CHARS = 2000;
const STILL_RUNNING =
  'The job is still running. Do not start it again: call wait_for_job with this handle to go on waiting.';

/** Blocks that already have their final size, in case a hand-written tool passes them on as its own result. */
const presentedBlocks = new WeakSet<Content>();

/** A file that is too large for the result becomes a link, which takes a turn at the store. */
type Block = Content | { type: 'large'; file: LargeFile };

interface Shown {
  block: Block;
  value?: Json | undefined;
}

/** Turns one answer into what a model sees: it redacts, selects, masks and cuts, in that order. */
class Presenter {
  readonly cuts: Cut[] = [];
  /** What was cut, as it would have been shown, and the cut from which reading goes on. */
  whole: { text: string; isJson: boolean; next: Cut | undefined } | undefined;
  readonly notes: string[];
  /** The files that the shown value mentions. */
  readonly files: Block[] = [];
  readonly maxChars: number;
  #fileRoom: number;

  constructor(
    private readonly call: Recipient,
    private readonly answer: Answer,
  ) {
    this.notes = [...answer.notes];
    this.maxChars = answer.maxChars ?? DEFAULT_MAX_CHARS;
    this.#fileRoom = Math.max(call.request.fileBytes ?? DEFAULT_FILE_BYTES, this.maxChars);
  }

  /** A `select` that fails must not make a write that went through look like one to repeat. */
  show(): Shown {
    try {
      return this.#showBody();
    } catch (error) {
      if (!(error instanceof Rpc2McpError) || !this.call.ledger.hasWritten) throw error;
      this.notes.push(this.call.mask(`The call succeeded, and its reply cannot be shown. ${error.message}`));
      return { block: { type: 'text', text: this.answer.status } };
    }
  }

  #showBody(): Shown {
    const { body, select, status, redactor, goOn } = this.answer;
    const data = redactor.apply(dataOf(body));
    this.call.noteValue(data);
    this.#noteHeaders();
    if (goOn && Array.isArray(data)) return this.#showPages(data, goOn);
    if (body.kind === 'binary' && !select) return this.#showFile(body);
    if (body.kind === 'text' && !select) return this.#showText(String(data));
    if (body.kind === 'empty' && !select) return { block: { type: 'text', text: status } };
    const found = selected(this.answer, data);
    if (found === null && select)
      this.notes.push(`The call succeeded (${status}). Its reply has nothing at ${select.source.slice(0, 100)}.`);
    return this.#showJson(body.kind === 'json' && body.files ? this.#takeFiles(found, body.files) : found);
  }

  /** Puts a mention in place of each file's base64. A file that was redacted or not selected is not shown. */
  #takeFiles(found: Json, files: readonly EmbeddedFile[]): Json {
    const byBase64 = new Map(files.filter(({ bytes }) => bytes.length > 0).map((file) => [file.base64, file]));
    const numbers = new Map<EmbeddedFile, number>();
    const visit = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(visit);
      if (isObject(value)) return mapValues(value, visit);
      const file = typeof value === 'string' ? byBase64.get(value) : undefined;
      if (!file) return value;
      if (!numbers.has(file)) numbers.set(file, this.files.push(this.#showBinary({ kind: 'binary', ...file })));
      return `(file ${numbers.get(file)} of this result: ${file.bytes.length} bytes of ${file.mediaType})`;
    };
    return visit(found);
  }

  #noteHeaders(): void {
    const { notedHeaders, reply, redactor } = this.answer;
    if (!notedHeaders?.some((name) => reply && Object.hasOwn(reply.headers, name))) return;
    const headers = redactedFacts(reply, redactor)?.headers ?? {};
    for (const name of new Set(notedHeaders)) {
      const value = getOwn(headers, name);
      if (value !== undefined && !looksLikeCredential(name))
        this.notes.push(
          head(this.call.mask(`${name === 'location' ? 'Location' : name}: ${asText(value)}`), MAX_HEADER_CHARS),
        );
    }
  }

  #showJson(found: Json): Shown {
    const { value, text } = masked(this.call, found);
    return text.length > this.maxChars ? this.#showCut(value, text, true) : { block: { type: 'text', text }, value };
  }

  #showText(found: string): Shown {
    const text = this.call.mask(found);
    return text.length > this.maxChars
      ? this.#showCut(text, text, false)
      : { block: { type: 'text', text }, value: text };
  }

  #showCut(whole: Json, wholeText: string, isJson: boolean): Shown {
    const { value, text, cuts } = cutValue(whole, this.maxChars, !isJson);
    this.cuts.push(...cuts);
    this.whole = { text: wholeText, isJson, next: mainCut(cuts) };
    return { block: { type: 'text', text }, value };
  }

  #showFile(body: Extract<Body, { kind: 'binary' }>): Shown {
    const { observer, isForProgram } = this.call;
    const { reply, redactor } = this.answer;
    if (!observer.file || isForProgram) {
      const disposition = redactedFacts(reply, redactor)?.headers['content-disposition'];
      return { block: this.#showBinary(body, typeof disposition === 'string' ? disposition : undefined) };
    }
    observer.file(body.bytes, body.mediaType);
    return { block: { type: 'text', text: `${body.bytes.length} bytes of ${body.mediaType}` } };
  }

  #showBinary({ bytes, mediaType: mimeType }: Extract<Body, { kind: 'binary' }>, disposition?: string): Block {
    if (bytes.length > this.#fileRoom)
      return { type: 'large', file: { bytes, mediaType: mimeType, disposition, maxChars: this.maxChars } };
    this.#fileRoom -= bytes.length;
    const data = toBase64(bytes);
    const type = (['image', 'audio'] as const).find((kind) => mimeType.startsWith(`${kind}/`));
    return type
      ? { type, data, mimeType }
      : { type: 'resource', resource: { uri: `rpc2mcp://result/${this.call.name}`, mimeType, blob: data } };
  }

  /** Pages give up whole items before `select`, so that going on from the last one shown loses none. */
  #showPages(items: Json[], goOn: NonNullable<Answer['goOn']>): Shown {
    const fits = (count: number): boolean =>
      JSON.stringify(selected(this.answer, items.slice(0, count))).length <= this.maxChars;
    let shown = items.length;
    if (shown > 1 && !fits(shown)) {
      let tooMany = shown;
      for (shown = 1; tooMany - shown > 1; ) {
        const count = (shown + tooMany) >> 1;
        if (fits(count)) shown = count;
        else tooMany = count;
      }
      this.cuts.push({ path: [], unit: 'items', kept: shown, total: items.length });
    }
    const remark = goOn(shown);
    if (remark) this.notes.push(remark);
    const view = this.#showJson(selected(this.answer, items.slice(0, shown)));
    if (shown < items.length) {
      const { value, text } = masked(this.call, selected(this.answer, items));
      const next: Cut | undefined =
        Array.isArray(value) && Array.isArray(view.value)
          ? { path: [], unit: 'items', kept: view.value.length, total: value.length }
          : undefined;
      this.whole = { text, isJson: true, next };
    }
    return view;
  }
}

/** Keeps what was cut, and says how to read on. A store that fails costs the handle, and never the result. */
async function cutNote(call: Recipient, { cuts, whole, maxChars }: Presenter): Promise<string> {
  if (!whole || !call.host.canReadOn) return cutsToText(cuts, maxChars);
  const handle = newHandle();
  const facts: KeptFacts = whole.isJson
    ? { kind: 'json', mediaType: 'application/json', maxChars }
    : { kind: 'text', mediaType: 'text/plain', maxChars };
  try {
    await keepResult(call, handle, whole.text, facts, call.host.keeping.lifetimeMs);
    return cutsToText(cuts, maxChars, wayOn(handle, whole.next));
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return `${cutsToText(cuts, maxChars)} The whole could not be kept: ${error.message}`;
  }
}

function resultOf(block: Content, value: Json | undefined, notes: string[], schema?: OutputSchema): ToolResult {
  const structured = schema && structuredContent(value, schema, notes);
  return structured ? { ...withNotes(block, notes), structuredContent: structured } : withNotes(block, notes);
}

async function linked(call: Recipient, file: LargeFile, notes: string[]): Promise<Content> {
  const { block, note } = await linkFile(call, file);
  if (note) notes.push(note);
  return block;
}

async function presentAnswer(call: Recipient, answer: Answer): Promise<ToolResult> {
  const presenter = new Presenter(call, answer);
  const { block, value } = presenter.show();
  const notes = presenter.cuts.length > 0 ? [await cutNote(call, presenter), ...presenter.notes] : presenter.notes;
  const first = block.type === 'large' ? await linked(call, block.file, notes) : block;
  const files: Content[] = [];
  for (const each of presenter.files) files.push(each.type === 'large' ? await linked(call, each.file, notes) : each);
  const result = resultOf(first, value, notes, answer.schema);
  result.content.push(...files);
  if (call.isForProgram) for (const each of result.content) presentedBlocks.add(each);
  return result;
}

/** A block of a hand-written result as a reply's body, if it is too large to go as it is. */
function oversizedBody(call: Recipient, block: Content, maxChars: number): Answer['body'] | undefined {
  if (presentedBlocks.has(block)) return undefined;
  if (block.type === 'text') {
    if (block.text.length <= maxChars) return undefined;
    const value = /^\s*[[{]/.test(block.text) ? parseInnerJson(block.text) : undefined;
    return value === undefined ? { kind: 'text', text: block.text } : { kind: 'json', value };
  }
  const media = block.type === 'resource' ? block.resource : block;
  const base64 = 'blob' in media ? media.blob : 'data' in media ? media.data : '';
  if (Buffer.byteLength(base64, 'base64') <= Math.max(call.request.fileBytes ?? DEFAULT_FILE_BYTES, maxChars))
    return undefined;
  const mediaType = media.mimeType ?? 'application/octet-stream';
  return { kind: 'binary', bytes: Buffer.from(base64, 'base64'), mediaType };
}

/** Structured content stays whole, since a part of it might not fit the schema that its author published. */
async function presentHandWritten(call: Recipient, result: ToolResult, maxChars: number): Promise<ToolResult> {
  const content: Content[] = [];
  for (const block of result.content) {
    const body = oversizedBody(call, block, maxChars);
    content.push(...(body ? (await presentAnswer(call, { ...plainAnswer(body), maxChars })).content : [block]));
  }
  return { ...result, content };
}

/** What a model reads of a tool's output: hidden, selected, and cut to its room. */
export function present(call: Recipient, output: Output): ToolResult | Promise<ToolResult> {
  if (output.kind === 'answer') return presentAnswer(call, output);
  if (output.kind === 'pending')
    return resultOf({ type: 'text', text: JSON.stringify(output.state) }, undefined, [STILL_RUNNING], output.schema);
  return output.maxChars === undefined ? output.result : presentHandWritten(call, output.result, output.maxChars);
}
