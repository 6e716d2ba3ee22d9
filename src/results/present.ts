import { Rpc2McpError } from '../model/errors.js';
import { isObject, type Json, mapValues, parseInnerJson } from '../model/json.js';
import type { Body, EmbeddedFile } from '../model/reply.js';
import { StoreError } from '../store/store.js';
import { type Cut, cutsToText, cutValue, type Fitted, mainCut, wayOn } from './cut.js';
import { envelopeNote, headerNotes } from './header-notes.js';
import {
  alreadyMasked,
  hiddenFile,
  isWithheld,
  masked,
  maskedText,
  redactedData,
  redactedFacts,
  selected,
  valueForProgram,
} from './hide.js';
import { type LargeFile, linkFile } from './link-file.js';
import { type Narrowed, narrow, viewed, WholeValue } from './narrow.js';
import {
  type Answer,
  bodyOf,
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
const WITHHELD =
  'It is withheld, because this tool redacts fields and cannot do so in such a file. Ask for CSV or JSON, if the service offers that. The operator can let the file through with `redact: []` on this tool.';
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

/** Turns one answer into what a model sees: it hides, narrows and cuts, in that order. */
class Presenter {
  readonly notes: string[];
  /** The files that the shown value mentions. */
  readonly files: Block[] = [];
  readonly #maxChars: number;
  #fileRoom: number;

  constructor(
    private readonly call: Recipient,
    private readonly answer: Answer,
  ) {
    this.notes = [...answer.notes];
    this.#maxChars = answer.maxChars ?? DEFAULT_MAX_CHARS;
    this.#fileRoom = Math.max(call.request.fileBytes ?? DEFAULT_FILE_BYTES, this.#maxChars);
  }

  /** A `select` that fails must not make a write that went through look like one to repeat. */
  async show(): Promise<Shown> {
    try {
      return await this.#showBody();
    } catch (error) {
      if (!(error instanceof Rpc2McpError) || !this.call.ledger.hasWritten) throw error;
      this.notes.push(this.call.mask(`The call succeeded, and its reply cannot be shown. ${error.message}`));
      return { block: { type: 'text', text: this.answer.status } };
    }
  }

  async #showBody(): Promise<Shown> {
    const { call, answer } = this;
    const { body, select, status, redactor, goOn } = answer;
    const data = redactedData(answer, redactor);
    this.notes.push(...headerNotes(call, answer));
    if (body.kind === 'binary' && !select && isWithheld(answer)) {
      this.notes.push(`The reply is ${body.bytes.length} bytes of ${body.mediaType}. ${WITHHELD}`);
      return { block: { type: 'text', text: status } };
    }
    if (body.kind === 'binary' && !select) return this.#showFile({ ...body, bytes: this.#hidden(body.bytes) });
    if (body.kind === 'empty' && !select) return { block: { type: 'text', text: status } };
    const whole =
      body.kind === 'text' && !select ? this.#wholeText(String(data)) : this.#wholeJson(selected(answer, data));
    call.noteValue(whole.value);
    if (whole.value === null && select)
      this.notes.push(`The call succeeded (${status}). Its reply has nothing at ${select.source.slice(0, 100)}.`);
    const narrowed = await narrow(call, answer, whole);
    const more = call.select && !goOn && envelopeNote(call, whole.value);
    if (more) this.notes.push(more);
    if (goOn && Array.isArray(data)) {
      // Where nothing is kept, the cursor is the only way to the items that a view has no room for.
      const isByCursor = !narrowed || (!call.select && !call.host.canReadOn);
      const sizeOf = (): number =>
        (narrowed ? call.numbers.spellOut(JSON.stringify(narrowed.value)) : whole.text).length;
      if (isByCursor && data.length > 1 && sizeOf() > this.#maxChars) return this.#showFewer(data, goOn, whole);
      const remark = goOn(data.length);
      if (remark) this.notes.push(remark);
    }
    if (!narrowed) return this.#showWithin(whole, whole);
    if (narrowed.note) this.notes.unshift(narrowed.note);
    const shown = (call.select ? alreadyMasked : masked)(call, narrowed.value);
    const { block } = await this.#showWithin(shown, whole, narrowed);
    // Structured content keeps to the schema, which describes the whole value.
    const isTooLong = answer.schema && whole.text.length > this.#maxChars;
    return { block, value: isTooLong ? this.#cut(whole.value, whole.isPlain).value : whole.value };
  }

  #hidden(bytes: Uint8Array): Uint8Array {
    const shown = hiddenFile(this.call, bytes, this.answer.redactor);
    if (shown !== bytes) this.notes.push('Columns of the file are redacted. Do not write it back.');
    return shown;
  }

  #wholeText(found: string): WholeValue {
    const text = maskedText(this.call, found);
    return new WholeValue(this.call, text, text, this.#maxChars, true);
  }

  #wholeJson(found: Json): WholeValue {
    const { body } = this.answer;
    const { value, text } = masked(
      this.call,
      body.kind === 'json' && body.files ? this.#takeFiles(found, body.files) : found,
    );
    return new WholeValue(this.call, value, text, this.#maxChars);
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
      if (!numbers.has(file))
        numbers.set(
          file,
          this.files.push(this.#showBinary({ kind: 'binary', ...file, bytes: this.#hidden(file.bytes) })),
        );
      return `(file ${numbers.get(file)} of this result: ${file.bytes.length} bytes of ${file.mediaType})`;
    };
    return visit(found);
  }

  #cut(value: Json, isPlain: boolean): Fitted {
    const fitted = cutValue(value, this.#maxChars, isPlain, this.call.numbers);
    this.call.privacy.noteShortened(fitted.value, value);
    return fitted;
  }

  /** Shows the whole value, or what it was narrowed to, within `maxChars`. */
  async #showWithin(shown: { value: Json; text: string }, whole: WholeValue, narrowed?: Narrowed): Promise<Shown> {
    if (shown.text.length <= this.#maxChars) return { block: { type: 'text', text: shown.text }, value: shown.value };
    const { value, text, cuts } = this.#cut(shown.value, whole.isPlain && !narrowed);
    const by = narrowed?.by;
    // `read_result` has no reply to read.
    await this.#noteCuts(
      cuts,
      whole,
      by?.readsReply ? undefined : mainCut(cuts),
      by?.readsReply ? undefined : by?.source,
    );
    return { block: { type: 'text', text }, value };
  }

  /** Keeps the whole, and says how to read on. */
  async #noteCuts(cuts: readonly Cut[], whole: WholeValue, next: Cut | undefined, within?: string): Promise<void> {
    const kept = await whole.keep();
    const note = cutsToText(cuts, this.#maxChars, typeof kept === 'string' ? wayOn(kept, next, within) : undefined);
    this.notes.unshift(kept instanceof StoreError ? `${note} The whole could not be kept: ${kept.message}` : note);
  }

  #showFile(body: Extract<Body, { kind: 'binary' }>): Shown {
    const { observer, isForProgram } = this.call;
    const { reply, redactor } = this.answer;
    if (this.call.select) this.notes.push('The reply is a file, which a select cannot read.');
    if (!observer.file || isForProgram) {
      const disposition = redactedFacts(reply, redactor)?.headers['content-disposition'];
      return { block: this.#showBinary(body, typeof disposition === 'string' ? disposition : undefined) };
    }
    observer.file(body.bytes, body.mediaType);
    return { block: { type: 'text', text: `${body.bytes.length} bytes of ${body.mediaType}` } };
  }

  #showBinary({ bytes, mediaType: mimeType }: Extract<Body, { kind: 'binary' }>, disposition?: string): Block {
    if (bytes.length > this.#fileRoom) {
      const redact = this.answer.redactor.rules;
      return { type: 'large', file: { bytes, mediaType: mimeType, disposition, maxChars: this.#maxChars, redact } };
    }
    this.#fileRoom -= bytes.length;
    const data = toBase64(bytes);
    const type = (['image', 'audio'] as const).find((kind) => mimeType.startsWith(`${kind}/`));
    return type
      ? { type, data, mimeType }
      : { type: 'resource', resource: { uri: `rpc2mcp://result/${this.call.name}`, mimeType, blob: data } };
  }

  /** Pages give up whole items before `select`, so that going on from the last one shown loses none. */
  async #showFewer(items: Json[], goOn: NonNullable<Answer['goOn']>, whole: WholeValue): Promise<Shown> {
    const first = (count: number): Json => {
      const value = selected(this.answer, items.slice(0, count));
      return viewed(this.answer, value) ?? value;
    };
    let [count, tooMany] = [1, items.length];
    while (tooMany - count > 1) {
      const middle = (count + tooMany) >> 1;
      if (this.call.numbers.spellOut(JSON.stringify(first(middle))).length <= this.#maxChars) count = middle;
      else tooMany = middle;
    }
    const remark = goOn(count);
    if (remark) this.notes.push(remark);
    const shown = masked(this.call, first(count));
    const { value, text, cuts } =
      shown.text.length > this.#maxChars ? this.#cut(shown.value, false) : { ...shown, cuts: [] };
    const next: Cut | undefined =
      Array.isArray(whole.value) && Array.isArray(value)
        ? { path: [], unit: 'items', kept: value.length, total: whole.value.length }
        : undefined;
    await this.#noteCuts([{ path: [], unit: 'items', kept: count, total: items.length }, ...cuts], whole, next);
    const structured =
      this.answer.view && this.answer.schema
        ? masked(this.call, selected(this.answer, items.slice(0, count))).value
        : value;
    return { block: { type: 'text', text }, value: structured };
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
  const { block, value } = await presenter.show();
  const { notes } = presenter;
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

/** A hand-written tool's result under the caller's select, as `call_tool` allows. */
async function presentSelected(call: Recipient, output: Extract<Output, { kind: 'result' }>): Promise<ToolResult> {
  const answer = plainAnswer(bodyOf(valueForProgram(call, output)));
  const { content } = await presentAnswer(call, { ...answer, maxChars: output.maxChars });
  return { ...output.result, content: [...content, ...output.result.content.slice(1)] };
}

/** What a model reads of a tool's output: hidden, selected, and cut to its room. */
export function present(call: Recipient, output: Output): ToolResult | Promise<ToolResult> {
  if (output.kind === 'answer') return presentAnswer(call, output);
  if (output.kind === 'pending')
    return resultOf({ type: 'text', text: JSON.stringify(output.state) }, undefined, [STILL_RUNNING], output.schema);
  if (call.select && !output.result.isError) return presentSelected(call, output);
  return output.maxChars === undefined ? output.result : presentHandWritten(call, output.result, output.maxChars);
}
