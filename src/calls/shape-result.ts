import { maskSecrets } from '../mapping/redact.js';
import { asText, getOwn, isObject, type Json, mapValues } from '../model/json.js';
import type { Body, EmbeddedFile } from '../model/reply.js';
import { dataOf } from '../model/reply.js';
import { looksLikeCredential } from '../model/secrets.js';
import { type Answer, type Content, type Output, redactedFacts, type ToolResult, toBase64 } from '../tools/output.js';
import type { OutputSchema } from '../tools/output-schema.js';
import type { Call } from './call.js';
import { type Cut, cutsToText, cutToFit, head } from './cut.js';
import { structuredContent } from './structured.js';

const DEFAULT_MAX_CHARS = 50_000;
/** Hosts drop or refuse larger attachments, and each costs its size again as base64. */
const MAX_BINARY_BYTES = 16 * 1024 * 1024;
const MAX_HEADER_CHARS = 2000;
const STILL_RUNNING =
  'The job is still running. Do not start it again: call wait_for_job with this handle to go on waiting.';

interface Shown {
  block: Content;
  value?: Json | undefined;
}

/** Turns one answer into what a model sees: it redacts, selects, masks and cuts, in that order. */
class Shaper {
  readonly cuts: Cut[] = [];
  readonly notes: string[];
  /** The files that the shown value mentions. */
  readonly files: Content[] = [];
  readonly maxChars: number;

  constructor(
    private readonly call: Call,
    private readonly answer: Answer,
  ) {
    this.notes = [...answer.notes];
    this.maxChars = answer.maxChars ?? DEFAULT_MAX_CHARS;
  }

  show(): Shown {
    const { body, select, status, redactor, goOn } = this.answer;
    const data = redactor.apply(dataOf(body));
    this.call.context.onValue?.(maskSecrets(data, this.call.mask));
    this.#noteHeaders();
    if (goOn && Array.isArray(data)) return this.#showPages(data, goOn);
    if (body.kind === 'binary' && !select) return { block: this.#showBinary(body) };
    if (body.kind === 'text' && !select) return this.#showText(String(data));
    if (body.kind === 'empty' && !select) return { block: { type: 'text', text: status } };
    const selected = this.#selected(data);
    if (selected === null && select)
      this.notes.push(`The call succeeded (${status}). Its reply has nothing at ${select.source.slice(0, 100)}.`);
    return this.#showJson(body.kind === 'json' && body.files ? this.#takeFiles(selected, body.files) : selected);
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

  #selected(data: Json): Json {
    const { select, reply, redactor } = this.answer;
    return select ? select.evaluate(data, redactedFacts(reply, redactor)) : data;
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
    const { call, maxChars } = this;
    let [value, text] = [found, JSON.stringify(found)];
    if (call.mask(text) !== text) {
      value = maskSecrets(found, call.mask);
      text = JSON.stringify(value);
    }
    if (text.length > maxChars) {
      value = cutToFit(value, maxChars, this.cuts);
      text = JSON.stringify(value);
    }
    return { block: { type: 'text', text }, value };
  }

  #showText(found: string): Shown {
    const whole = this.call.mask(found);
    const text = whole.length > this.maxChars ? head(whole, this.maxChars) : whole;
    if (text !== whole) this.cuts.push({ path: [], unit: 'characters', kept: text.length, total: whole.length });
    return { block: { type: 'text', text }, value: text };
  }

  #showBinary({ bytes, mediaType: mimeType }: Extract<Body, { kind: 'binary' }>): Content {
    if (bytes.length > Math.max(MAX_BINARY_BYTES, this.maxChars)) {
      const text = `The reply is ${bytes.length} bytes of ${mimeType}, too large for a result. Raise result.maxChars above that to get it.`;
      return { type: 'text', text };
    }
    const data = toBase64(bytes);
    const type = (['image', 'audio'] as const).find((kind) => mimeType.startsWith(`${kind}/`));
    return type
      ? { type, data, mimeType }
      : { type: 'resource', resource: { uri: `rpc2mcp://result/${this.call.tool.name}`, mimeType, blob: data } };
  }

  /** Pages give up whole items before `select`, so that going on from the last one shown loses none. */
  #showPages(items: Json[], goOn: NonNullable<Answer['goOn']>): Shown {
    const fits = (count: number): boolean =>
      JSON.stringify(this.#selected(items.slice(0, count))).length <= this.maxChars;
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
    return this.#showJson(this.#selected(items.slice(0, shown)));
  }
}

function resultOf({ block, value }: Shown, notes: string[], schema: OutputSchema | undefined): ToolResult {
  const structured = schema && structuredContent(value, schema, notes);
  const content: Content[] = notes.length > 0 ? [block, { type: 'text', text: notes.join('\n') }] : [block];
  return structured ? { content, structuredContent: structured } : { content };
}

export function shapeResult(call: Call, output: Output): ToolResult {
  if (output.kind === 'result') return output.result;
  if (output.kind === 'pending')
    return resultOf({ block: { type: 'text', text: JSON.stringify(output.state) } }, [STILL_RUNNING], output.schema);
  const shaper = new Shaper(call, output);
  const shown = shaper.show();
  const { cuts, notes, maxChars, files } = shaper;
  const result = resultOf(shown, cuts.length > 0 ? [cutsToText(cuts, maxChars), ...notes] : notes, output.schema);
  result.content.push(...files);
  return result;
}
