import type { Position } from '../../client/pages.js';
import { type InputPlan, PAGE_CURSOR } from '../../mapping/input-plan.js';
import type { PaginateRules } from '../../mapping/rules.js';
import { Refusal } from '../../model/errors.js';
import { asText, type Json, type WireValue } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import { outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { valueAt } from '../../schema/value-paths.js';
import type { Call } from '../call.js';

export interface Paging {
  rules: PaginateRules;
  start: Position;
  requestFor(page: Json): Request;
}

/** Starts a cursor that is sealed for what it holds. The base64 of a plain one never does. */
const SEALED = 's';

export const isSealed = (cursor: string): boolean => cursor.startsWith(SEALED);

/**
 * A link could lead anywhere on the service, so it is sealed, and so is a position that `isHidden`. Any other is one
 * field's value, which works in any process.
 */
export function writeCursor(
  call: Call,
  tool: string,
  { by }: PaginateRules,
  position: Position,
  isHidden: boolean,
): string {
  if (by === 'link') return call.seal(PAGE_CURSOR.name, [...position], tool);
  if (isHidden) return SEALED + call.seal(PAGE_CURSOR.name, [...position], tool);
  return Buffer.from(call.numbers.spellOut(JSON.stringify(position))).toString('base64url');
}

export function readCursor(call: Call, tool: string, { by }: PaginateRules, text: string): Position {
  const sealed =
    by === 'link' ? text : /^s[\w-]{40,}$/.test(text.trim()) ? text.trim().slice(SEALED.length) : undefined;
  const position =
    sealed === undefined
      ? call.numbers.parse(Buffer.from(text, 'base64url').toString())
      : call.open(PAGE_CURSOR.name, sealed, tool);
  const [page, skip] = Array.isArray(position) ? position : [];
  const isPage = by === 'page' || by === 'offset' ? Number.isSafeInteger(page) : page !== undefined;
  if (page !== undefined && isPage && typeof skip === 'number' && Number.isSafeInteger(skip) && skip >= 0)
    return [page, skip];
  throw new Refusal(
    `${PAGE_CURSOR.name} is not a value that this tool gave. Pass it exactly as in the note, or leave it out to start again.`,
  );
}

/** Where a request says how many items it wants, no more are gathered. */
export function limitedBy(request: Request, { paging }: Operation, rules: PaginateRules): PaginateRules {
  const wanted = (paging?.limits ?? []).map((path) => valueAt({ ...request }, path)).find(Number.isSafeInteger);
  return rules.isOwn && typeof wanted === 'number' && wanted > 0 && wanted < rules.max
    ? { ...rules, max: wanted, maxFrom: 'request' }
    : rules;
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
