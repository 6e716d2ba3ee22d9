import { PAGE_CURSOR } from '../mapping/input-plan.js';
import {
  asText,
  isObject,
  type Json,
  mapValues,
  nestsDeeperThan,
  quoteBigIntegers,
  type WireObject,
  type WireValue,
} from '../model/json.js';
import type { Request } from '../model/operation.js';
import type { SendOptions } from '../model/service.js';
import { Conformer } from '../schema/conform.js';
import { type Complaint, rebuild } from '../schema/rebuild.js';
import { buildRequest, type Draft } from './build-request.js';
import type { Call } from './call.js';
import { firstPosition, type Paging, readCursor } from './paginate.js';
import { Refusal } from './refusal.js';

export interface Prepared {
  request: Request;
  options: SendOptions;
  paging: Paging | undefined;
}

/** Turns a call's arguments into its request, or throws a `Refusal`. Nothing is sent. */
export function prepare(call: Call): Prepared {
  const { tool, values } = call;
  const { scope } = tool.flattened;
  const { valueDepth } = tool.source.settings.limits;
  if (nestsDeeperThan(values.args, valueDepth))
    throw new Refusal(`The arguments nest more than ${valueDepth} deep (limits.valueDepth).`);
  const conformer = new Conformer();
  const complaints: Complaint[] = [];
  const settled: WireObject = {};
  call.input = rebuild(scope, values.args, conformer, complaints, settled);
  values.args = mapValues(settled, quoteBigIntegers);
  const { [PAGE_CURSOR.location]: cursor, ...value } = isObject(call.input) ? call.input : {};
  return prepareDraft(call, { value, scope, conformer, complaints, redact: tool.rules.result.redact }, cursor);
}

/** The part of `prepare` that follows once the arguments are nested. */
export function prepareDraft(call: Call, draft: Draft, cursor: WireValue | undefined): Prepared {
  const { tool } = call;
  const { plan, contentType } = tool.recipe;
  const { paginate } = plan;
  const build = (page: Json, isTrusted: boolean): Request => {
    const path = page === null || paginate?.by === 'link' ? undefined : paginate?.into;
    // Each page is a request of its own to an idempotency key.
    if (path) call.values.args = { ...call.values.args, [PAGE_CURSOR.name]: page };
    return buildRequest(plan, path ? { ...draft, page: { path, value: page, isTrusted } } : draft, (rule) =>
      call.resolveValue(rule),
    );
  };
  const start =
    paginate &&
    (cursor === undefined ? firstPosition(plan, paginate, draft.value) : readCursor(call, paginate, asText(cursor)));
  const request = build(start?.[0] ?? null, cursor === undefined);
  const options = call.sendOptions({ contentType, multiSegment: plan.multiSegment, idempotent: tool.idempotent });
  return {
    request,
    options,
    paging: paginate && start && { rules: paginate, start, requestFor: (page) => build(page, true) },
  };
}
