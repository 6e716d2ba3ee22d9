import type { InvokeContext } from '../../client/invocation.js';
import { type Page, type Position, walkPages } from '../../client/pages.js';
import type { WholeReply } from '../../client/streams.js';
import { isTruthy } from '../../mapping/expression.js';
import { type InputPlan, PAGE_CURSOR } from '../../mapping/input-plan.js';
import type { PaginateRules } from '../../mapping/rules.js';
import { Refusal } from '../../model/errors.js';
import { asText, type Json, tryParseExact, type WireValue } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import { factsOf } from '../../model/reply.js';
import { outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { valueAt } from '../../schema/value-paths.js';
import type { Answer } from '../../tools/output.js';
import { measureOf } from './measures.js';
import type { OperationRun } from './operation-run.js';

export interface Paging {
  rules: PaginateRules;
  start: Position;
  requestFor(page: Json): Request;
}

/** A link could lead anywhere on the service, so it is sealed. Any other position is one field's value. */
function writeCursor({ context, mapped }: OperationRun, { by }: PaginateRules, position: Position): string {
  if (by === 'link') return context.seal(PAGE_CURSOR.name, [...position], mapped.name);
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

export function readCursor({ context, mapped }: OperationRun, { by }: PaginateRules, text: string): Position {
  const position =
    by === 'link'
      ? context.open(PAGE_CURSOR.name, text, mapped.name)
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

/** An empty page is the end only where the service names no next one. */
function nextPage({ by, next }: PaginateRules, page: Json, count: number, reply: WholeReply, data: Json): Json {
  const said = next ? next.evaluate(data, factsOf(reply)) : true;
  if (!isTruthy(said)) return null;
  if (by === 'cursor') return said;
  if (by === 'link') return reply.nextPage ?? null;
  return count === 0 ? null : Number(page) + (by === 'page' ? 1 : count);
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

/** Gathers pages up to the limit of items, and says how to go on from there. */
export async function collectPages(
  run: OperationRun,
  { rules, start, requestFor }: Paging,
  first: Request,
  context: InvokeContext,
): Promise<Answer> {
  const { operation, source } = run.mapped;
  const later = { ...context, delivery: undefined, options: { ...context.options, followUp: true } };
  const send = (page: Json, isFirst: boolean): Promise<WholeReply> => {
    const sending = isFirst ? context : later;
    if (rules.by === 'link' && page !== null)
      return source.client.follow(operation, String(page), { header: first.header, cookie: first.cookie }, sending);
    return source.client.invoke(operation, isFirst ? first : requestFor(page), sending);
  };
  let reply = await send(start[0], true);
  let data = run.accept(reply);
  const fetch = async (page: Json, number: number): Promise<Page | undefined> => {
    if (number > 1) {
      reply = await send(page, false);
      data = run.accept(reply, `Page ${number} failed: `);
    }
    const items = itemsOf(run, rules, reply, data);
    run.sending.succeeded = true;
    const next = items ? nextPage(rules, page, items.length, reply, data) : null;
    if (items && rules.by === 'link' && next === null && reply.note) run.notes.push(reply.note);
    return items && { items, next };
  };
  const pages = await walkPages({
    start,
    max: rules.max,
    stopAt: run.context.isForProgram ? Number.POSITIVE_INFINITY : run.context.handleAt,
    hasCursors: rules.by === 'cursor' || rules.by === 'link',
    fetch,
    onPage(number, count) {
      const total = measureOf(rules.total, data, factsOf(reply));
      run.context.report(() => ({
        progress: count,
        total: total && Math.min(total, rules.max),
        message: `Page ${number}: ${count} item${count === 1 ? '' : 's'}`,
      }));
    },
  });
  if (!pages) return run.answerOf(reply, data);
  if (pages.repeated) run.notes.push(`Paging stopped, because the service repeated a ${pages.repeated}.`);
  const goOn = (shown: number): string | undefined => {
    const position = pages.after(shown);
    if (!position) return undefined;
    const isCertain = shown < pages.items.length || rules.next || rules.by === 'link';
    return `These are ${shown} items, and more ${isCertain ? '' : 'may '}remain. To go on, repeat the call with ${PAGE_CURSOR.name}: "${writeCursor(run, rules, position)}"`;
  };
  const items = pages.items.slice(0, rules.max);
  const rest = run.context.isForProgram ? pages.after(items.length) : undefined;
  return { ...run.listOf(reply, items), goOn, cursor: rest && writeCursor(run, rules, rest) };
}
