import { PAGE_CURSOR } from '../mapping/input-plan.js';
import {
  asText,
  isObject,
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
import { firstPosition, type Position, readCursor } from './paginate.js';
import { Refusal } from './refusal.js';

export interface Prepared {
  request: Request;
  options: SendOptions;
  /** Where paging starts, for a tool that pages. */
  position: Position | undefined;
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
  const request = buildRequest(plan, draft, (rule) => call.resolveValue(rule));
  const options = call.sendOptions({ contentType, multiSegment: plan.multiSegment, idempotent: tool.idempotent });
  const position =
    plan.paginate &&
    (cursor === undefined
      ? firstPosition(call, plan.paginate, request)
      : readCursor(call, plan.paginate, asText(cursor)));
  return { request, options, position };
}
