import type { Outgoing } from '../../client/invocation.js';
import { type Page, type Position, walkPages } from '../../client/pages.js';
import type { WholeReply } from '../../client/streams.js';
import { isTruthy } from '../../mapping/expression.js';
import { PAGE_CURSOR } from '../../mapping/input-plan.js';
import type { PaginateRules } from '../../mapping/rules.js';
import { asText, type Json } from '../../model/json.js';
import { factsOf } from '../../model/reply.js';
import { redactedFacts } from '../../results/hide.js';
import type { Answer } from '../../results/output.js';
import { measureOf } from './measures.js';
import type { OperationRun } from './operation-run.js';
import { type Paging, writeCursor } from './page-cursor.js';

/** For a step whose mapping sets no `max`. Its items are not for a model to read, so there may be far more. */
const MAX_STEP_ITEMS = 10_000;

/** An empty page is the end only where the service names no next one. */
function nextPage({ by, next, isOwn }: PaginateRules, page: Json, count: number, reply: WholeReply, data: Json): Json {
  if (isOwn) return reply.nextPage ?? null;
  const said = next ? next.evaluate(data, factsOf(reply)) : true;
  if (!isTruthy(said)) return null;
  if (by === 'cursor') return said;
  if (by === 'link') return reply.nextPage ?? null;
  return count === 0 ? null : Number(page) + (by === 'page' ? 1 : count);
}

/** Under `by: link`, a `next` that finds a link which no header gives would make one page pass for the whole list. */
function refuseStrayLink(run: OperationRun, { next }: PaginateRules, reply: WholeReply, data: Json): void {
  const said = next?.evaluate(data, factsOf(reply));
  if (!next || typeof said !== 'string' || !/^(?:https?:\/)?\/|^\?/.test(said)) return;
  throw run.failure(
    `The mapping's paginate.next (${next.source}) found a link, but by: link follows only a Link or Next-Page header. Page by cursor, page or offset, with into naming the field that the link sets.`,
    data,
    reply,
  );
}

/** Gives `undefined` where a `paginate` from `defaults` meets a first reply that is no page. */
function itemsOf(run: OperationRun, rules: PaginateRules, reply: WholeReply, data: Json): Json[] | undefined {
  const found = rules.items ? rules.items.evaluate(data, factsOf(reply)) : data;
  if (Array.isArray(found)) return found;
  const isFirst = !run.sending.succeeded;
  if (isFirst && rules.isDefault) return undefined;
  const source = rules.items?.source ?? '@';
  // A service may leave out an empty list, but only in a reply that is data.
  if (found === null && reply.body.kind !== 'text' && reply.body.kind !== 'binary') {
    if (isFirst && data !== null) run.notes.push(`The reply has nothing at ${source}.`);
    return [];
  }
  throw run.failure(
    `The mapping's paginate.items (${source}) found no list. If a lone item stands for one, write to_array(${source}).`,
    data,
    reply,
  );
}

/** Whether a cursor is, or wraps in base64, a value that its page hides. */
function holdsHidden(
  { call, tool: { redactor } }: OperationRun,
  { next }: PaginateRules,
  cursor: Json,
  reply: WholeReply,
  data: Json,
): boolean {
  const text = asText(cursor);
  const hide = redactor.isEmpty ? call.mask : call.privacy.hideQuoted(redactor, [data]);
  if ([text, Buffer.from(text, 'base64').toString()].some((form) => hide(form) !== form)) return true;
  if (redactor.isEmpty || !next) return false;
  try {
    return asText(next.evaluate(redactor.apply(data), redactedFacts(factsOf(reply), redactor))) !== text;
  } catch {
    // It fails only because it reads a hidden value.
    return true;
  }
}

/** Gathers pages up to the limit of items, and says how to go on from there. */
export async function collectPages(
  run: OperationRun,
  { rules, start, requestFor }: Paging,
  first: Outgoing,
): Promise<Answer> {
  const { client } = run.tool.source;
  const max = run.isStep && !rules.maxFrom ? MAX_STEP_ITEMS : rules.max;
  const mustBeWhole = run.isStep && rules.maxFrom !== 'request';
  const later = { ...first, delivery: undefined, options: { ...first.options, followUp: true } };
  const send = (page: Json, isFirst: boolean): Promise<WholeReply> => {
    const { header, cookie, query = {} } = first.request;
    // A link has its own query. The filters go along only so that the adapter can tell whether it is still theirs.
    const filters = Object.entries(query).filter(([name]) =>
      first.operation.bounded?.filters?.some((path) => path[1] === name),
    );
    const request = { header, cookie, query: Object.fromEntries(filters) };
    if (rules.by === 'link' && page !== null)
      return client.follow({ ...(isFirst ? first : later), request }, String(page));
    return client.invoke(isFirst ? first : { ...later, request: requestFor(page) });
  };
  let reply = await send(start[0], true);
  let data = run.acceptAnswer(reply);
  // A service may count its items for the first page only.
  const counted = reply.total;
  const fetch = async (page: Json, number: number): Promise<Page | undefined> => {
    if (number > 1) {
      reply = await send(page, false);
      data = run.acceptAnswer(reply, `Page ${number} failed: `);
    }
    const items = itemsOf(run, rules, reply, data);
    run.sending.succeeded = true;
    const next = items ? nextPage(rules, page, items.length, reply, data) : null;
    if (items && rules.by === 'link' && next === null) {
      if (reply.note) run.notes.push(reply.note);
      else refuseStrayLink(run, rules, reply, data);
    }
    if (rules.by === 'cursor' && next !== null && holdsHidden(run, rules, next, reply, data)) run.hidden.push(next);
    return items && { items, next };
  };
  const pages = await walkPages({
    start,
    // Where pages are counted, only one more item shows whether a step has them all.
    max: mustBeWhole && !rules.next && (rules.by === 'page' || rules.by === 'offset') ? max + 1 : max,
    stopAt: run.call.isForProgram ? Number.POSITIVE_INFINITY : run.call.waitUntil,
    hasCursors: rules.by === 'cursor' || rules.by === 'link',
    fetch,
    onPage(number, count) {
      const total = measureOf(rules.total, data, factsOf(reply)) ?? counted;
      run.call.report(() => ({
        progress: count,
        total: total && Math.min(total, max),
        message: `Page ${number}: ${count} item${count === 1 ? '' : 's'}`,
      }));
    },
  });
  if (!pages) return run.answerOf(reply, data);
  if (pages.repeated) run.notes.push(`Paging stopped, because the service repeated a ${pages.repeated}.`);
  const cursorAt = (position: Position): string =>
    writeCursor(run.call, run.tool.name, rules, position, run.hidden.includes(position[0]));
  const goOn = (shown: number): string | undefined => {
    const position = pages.after(shown);
    if (!position) return undefined;
    const isCertain = shown < pages.items.length || rules.next || rules.isOwn || rules.by === 'link';
    return `These are ${shown} items${counted ? ` of ${counted}` : ''}, and more ${isCertain ? '' : 'may '}remain. To go on, repeat the call with ${PAGE_CURSOR.name}: "${cursorAt(position)}"`;
  };
  const items = pages.items.slice(0, max);
  const rest = run.call.isForProgram ? pages.after(items.length) : undefined;
  return {
    ...run.gatheredAnswer(reply, { kind: 'json', value: items }),
    goOn,
    cursor: rest && cursorAt(rest),
    isPartial: mustBeWhole && (rest !== undefined || pages.repeated === 'cursor'),
  };
}
