import { isTruthy } from '../mapping/expression.js';
import { type InputPlan, PAGE_CURSOR } from '../mapping/input-plan.js';
import type { PaginateRules } from '../mapping/rules.js';
import { asText, type Json, tryParseExact, type WireValue } from '../model/json.js';
import type { Request } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import type { SendOptions } from '../model/service.js';
import { outlineOf } from '../schema/outline.js';
import { shapeAt } from '../schema/overlay.js';
import { valueAt } from '../schema/value-paths.js';
import type { Call } from './call.js';
import type { Collected } from './collected.js';
import { measureOf } from './progress.js';
import { accept, failure } from './read-reply.js';
import { Refusal } from './refusal.js';

/** A page, `null` for the first, and how many of its items an earlier call has returned. */
export type Position = readonly [page: Json, skip: number];

/** A link could lead anywhere on the service, so it is sealed. Any other position is one field's value. */
function writeCursor(call: Call, { by }: PaginateRules, position: Position): string {
  if (by === 'link') return call.policy.signer.seal(PAGE_CURSOR.name, `${call.owner} ${call.tool.name}`, [...position]);
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

export function readCursor(call: Call, { by }: PaginateRules, text: string): Position {
  const position =
    by === 'link'
      ? call.policy.signer.open(PAGE_CURSOR.name, `${call.owner} ${call.tool.name}`, text)
      : tryParseExact(Buffer.from(text, 'base64url').toString());
  const [page, skip] = Array.isArray(position) ? position : [];
  const isPage = by === 'page' || by === 'offset' ? Number.isSafeInteger(page) : page !== undefined;
  if (page !== undefined && isPage && typeof skip === 'number' && Number.isSafeInteger(skip) && skip >= 0)
    return [page, skip];
  throw new Refusal(
    `${PAGE_CURSOR.name} is not a value that this tool gave. Pass it exactly as in the note, or leave it out to start again.`,
  );
}

export function firstPosition(
  { wire }: InputPlan,
  { by, into = [], start }: PaginateRules,
  given: WireValue,
): Position {
  if (by === 'cursor' || by === 'link') return [null, 0];
  const field = shapeAt(wire, into);
  const countsFromZero = by === 'offset' || (field !== undefined && Number(outlineOf(field).facts.default) === 0);
  const asked = Number(asText(valueAt(given, into) ?? 'none'));
  return [Number.isSafeInteger(asked) ? asked : (start ?? (countsFromZero ? 0 : 1)), 0];
}

export interface Paging {
  rules: PaginateRules;
  start: Position;
  requestFor(page: Json): Request;
}

function fetchPage(
  { upstream, tool }: Call,
  paging: Paging,
  first: Request,
  page: Json,
  options: SendOptions,
): Promise<Reply> {
  if (paging.rules.by !== 'link' || page === null)
    return upstream.send(tool.recipe, options.followUp ? paging.requestFor(page) : first, options);
  return upstream.follow(tool.operation, String(page), {
    ...options,
    carried: { header: first.header, cookie: first.cookie },
  });
}

function nextPage({ by, next }: PaginateRules, page: Json, count: number, reply: Reply, data: Json): Json {
  const said = next ? next.evaluate(data) : true;
  if (count === 0 || !isTruthy(said)) return null;
  if (by === 'cursor') return said;
  return by === 'link' ? (reply.nextPage ?? null) : Number(page) + (by === 'page' ? 1 : count);
}

/** A service may leave out an empty list, but only in a reply that is data. */
function itemsOf(call: Call, { items }: PaginateRules, { body }: Reply, data: Json): Json[] {
  const found = items ? items.evaluate(data) : data;
  if (Array.isArray(found)) return found;
  if (found === null && body.kind !== 'text' && body.kind !== 'binary') return [];
  const source = items?.source ?? '@';
  throw failure(
    call,
    `The mapping's paginate.items (${source}) found no list. If a lone item stands for one, write to_array(${source}).`,
    data,
  );
}

/** Whether a `paginate` from `defaults` has met a reply that is no page. */
function isNoPage({ isDefault, items }: PaginateRules, data: Json): boolean {
  return isDefault === true && !Array.isArray(items ? items.evaluate(data) : data);
}

/** Gathers pages up to the limit of items, and says how to go on from there. */
export async function collectPages(
  call: Call,
  paging: Paging,
  request: Request,
  options: SendOptions,
): Promise<Collected> {
  const { rules, start } = paging;
  const items: Json[] = [];
  /** For each page, where its items start in `items`; below 0 for a page that was resumed. */
  const pages: { page: Json; offset: number }[] = [];
  const seen = new Set<string>();
  let [page, skip] = start;
  let previous = '';
  do {
    seen.add(JSON.stringify(page));
    const reply = await fetchPage(call, paging, request, page, { ...options, followUp: pages.length > 0 });
    call.hasSent = true;
    const data = accept(call, reply, pages.length > 0 ? `Page ${pages.length + 1} failed: ` : '');
    if (pages.length === 0 && isNoPage(rules, data)) return { kind: 'reply', reply, data };
    const found = itemsOf(call, rules, reply, data);
    if (pages.length === 0 && data !== null && rules.items?.evaluate(data) === null)
      call.notes.push(`The reply has nothing at ${rules.items.source}.`);
    const next = nextPage(rules, page, found.length, reply, data);
    // A cursor that moves on shows that a page is new, even if its items look the same.
    const content = JSON.stringify(rules.by === 'cursor' || rules.by === 'link' ? [next, found] : found);
    if (content === previous) {
      call.notes.push('Paging stopped, because the service repeated a page.');
      page = null;
      break;
    }
    previous = content;
    pages.push({ page, offset: items.length - skip });
    for (const item of found.slice(skip)) items.push(item);
    const [count, number, total] = [Math.min(items.length, rules.max), pages.length, measureOf(rules.total, data)];
    call.report(() => ({
      progress: count,
      total: total && Math.min(total, rules.max),
      message: `Page ${number}: ${count} item${count === 1 ? '' : 's'}`,
    }));
    [page, skip] = [next, 0];
    if (rules.by === 'link' && page === null && reply.note) call.notes.push(reply.note);
    if (page !== null && seen.has(JSON.stringify(page))) {
      call.notes.push('Paging stopped, because the service repeated a cursor.');
      page = null;
    }
  } while (page !== null && items.length < rules.max && Date.now() - call.startedAt < call.policy.handleAfterMs);

  const remark = (shown: number): string | undefined => {
    const within = shown < items.length ? pages.findLast(({ offset }) => offset <= shown) : undefined;
    if (!within && page === null) return undefined;
    const cursor = writeCursor(call, rules, within ? [within.page, shown - within.offset] : [page, 0]);
    const isCertain = within || rules.next || rules.by === 'link';
    return `These are ${shown} items, and more ${isCertain ? '' : 'may '}remain. To go on, repeat the call with ${PAGE_CURSOR.name}: "${cursor}"`;
  };
  return { kind: 'list', items: items.slice(0, rules.max), remark };
}
