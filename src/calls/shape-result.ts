import type { Json } from '../model/json.js';
import type { Body } from '../model/reply.js';
import type { Call } from './call.js';
import type { Collected } from './collected.js';
import { type Cut, cutsToText, cutToFit, head } from './cut.js';
import { maskSecrets } from './redact.js';
import { structuredContent } from './structured.js';
import type { Content, ToolResult } from './surface.js';

const DEFAULT_MAX_CHARS = 50_000;
/** Hosts drop or refuse larger attachments, and each costs its size again as base64. */
const MAX_BINARY_BYTES = 16 * 1024 * 1024;

export const textResult = (text: string, isError = false): ToolResult => ({
  content: [{ type: 'text', text }],
  ...(isError && { isError }),
});

interface Shown {
  block: Content;
  value?: Json | undefined;
}

function showJson(call: Call, found: Json, maxChars: number, cuts: Cut[]): Shown {
  const text = JSON.stringify(found);
  const holdsSecret = call.mask(text) !== text;
  if (!holdsSecret && text.length <= maxChars) return { block: { type: 'text', text }, value: found };
  const masked = holdsSecret ? maskSecrets(found, call.mask) : found;
  const fits = holdsSecret && JSON.stringify(masked).length <= maxChars;
  const value = fits ? masked : cutToFit(masked, maxChars, cuts);
  return { block: { type: 'text', text: JSON.stringify(value) }, value };
}

function showText(call: Call, found: string, maxChars: number, cuts: Cut[]): Shown {
  const whole = call.mask(String(call.redactor.apply(found)));
  const text = whole.length > maxChars ? head(whole, maxChars) : whole;
  if (text !== whole) cuts.push({ path: [], unit: 'characters', kept: text.length, total: whole.length });
  return { block: { type: 'text', text }, value: text };
}

function showBinary(call: Call, { bytes, mediaType: mimeType }: Extract<Body, { kind: 'binary' }>): Content {
  if (bytes.length > Math.max(MAX_BINARY_BYTES, call.tool.rules.result.maxChars ?? 0)) {
    return {
      type: 'text',
      text: `The reply is ${bytes.length} bytes of ${mimeType}, too large for a result. Raise result.maxChars above that to get it.`,
    };
  }
  const data = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
  const type = (['image', 'audio'] as const).find((kind) => mimeType.startsWith(`${kind}/`));
  return type
    ? { type, data, mimeType }
    : { type: 'resource', resource: { uri: `rpc2mcp://result/${call.tool.name}`, mimeType, blob: data } };
}

function showList(
  call: Call,
  { items: all, remark }: Extract<Collected, { kind: 'list' }>,
  maxChars: number,
  cuts: Cut[],
): Shown {
  const { select } = call.tool.rules.result;
  const items = all.map((item) => call.redactor.apply(item));
  const selected = (count: number): Json =>
    select && !select.isDefault ? select.evaluate(items.slice(0, count)) : items.slice(0, count);
  const fits = (count: number): boolean => JSON.stringify(selected(count)).length <= maxChars;
  // Pages give up whole items before `select`, so that going on from the last one shown loses none.
  let shown = items.length;
  if (remark && shown > 1 && !fits(shown)) {
    let tooMany = shown;
    for (shown = 1; tooMany - shown > 1; ) {
      const count = (shown + tooMany) >> 1;
      if (fits(count)) shown = count;
      else tooMany = count;
    }
    cuts.push({ path: [], unit: 'items', kept: shown, total: items.length });
  }
  const said = remark?.(shown);
  if (said) call.notes.push(said);
  return showJson(call, selected(shown), maxChars, cuts);
}

function show(call: Call, collected: Collected, maxChars: number, cuts: Cut[]): Shown {
  const { select } = call.tool.rules.result;
  if (collected.kind === 'pending') return { block: { type: 'text', text: JSON.stringify(collected.state) } };
  if (collected.kind === 'list') return showList(call, collected, maxChars, cuts);
  const { body, status } = collected.reply;
  if (body.kind === 'binary') return { block: showBinary(call, body) };
  if (body.kind === 'text') return showText(call, body.text, maxChars, cuts);
  const data = call.redactor.apply(collected.data);
  const selected = body.kind === 'json' && select ? select.evaluate(data) : data;
  if (body.kind !== 'json') return { block: { type: 'text', text: status } };
  if (selected === null && select)
    call.notes.push(`The call succeeded (${status}). Its reply has nothing at ${select.source.slice(0, 100)}.`);
  return showJson(call, selected, maxChars, cuts);
}

/** Redacts, selects and cuts, in that order. */
export function shapeResult(call: Call, collected: Collected): ToolResult {
  const { notes, tool } = call;
  const maxChars = tool.rules.result.maxChars ?? DEFAULT_MAX_CHARS;
  const cuts: Cut[] = [];
  const { block, value } = show(call, collected, maxChars, cuts);
  if (cuts.length > 0) notes.unshift(cutsToText(cuts, maxChars));
  const structured = tool.output && structuredContent(value, tool.output, notes);
  const content: Content[] = notes.length > 0 ? [block, { type: 'text', text: notes.join('\n') }] : [block];
  return structured ? { content, structuredContent: structured } : { content };
}
