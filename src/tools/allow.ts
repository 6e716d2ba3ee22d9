import { NOW } from '../mapping/clock.js';
import { isTruthy } from '../mapping/expression.js';
import type { AllowRule } from '../mapping/rules.js';
import { Refusal, Rpc2McpError } from '../model/errors.js';
import type { Identity } from '../model/identity.js';
import type { JsonObject } from '../model/json.js';
import { reads } from '../model/reading.js';

// Whether a mapping's `allow` lets a caller in. A rule that does not read `args` also decides who sees the tool.

/** Whom rules judge. `claims` are absent where the operator calls, as on stdio, and empty for a stranger over HTTP. */
export type Applicant = Pick<Identity, 'vars' | 'now'> & { claims: JsonObject | undefined };

export const readsArguments = (rule: AllowRule): boolean => reads(rule, 'args');

const lacksCaller = (rule: AllowRule, claims: JsonObject = {}): boolean =>
  reads(rule, 'caller') && Object.keys(claims).length === 0;

export function holds(rule: AllowRule, { claims, vars, now }: Applicant, args: JsonObject = {}): boolean {
  if (lacksCaller(rule, claims) && readsArguments(rule)) return false;
  if (!claims && reads(rule, 'caller')) return true;
  const clock = { [NOW]: now };
  try {
    return isTruthy(rule.evaluate({ caller: claims ?? null, vars, args, ...clock }));
  } catch (error) {
    // An expression fails on a value that is missing or of another type, and such a call is not let in.
    if (error instanceof Rpc2McpError) return false;
    throw error;
  }
}

/** Throws a `Refusal` for the first rule that does not hold. */
export function requireAllowed(
  tool: string,
  rules: readonly AllowRule[],
  applicant: Applicant,
  args: JsonObject,
): void {
  const broken = rules.find((rule) => !holds(rule, applicant, args));
  if (!broken) return;
  if (!readsArguments(broken)) throw Refusal.nothingSent(`: this caller is not allowed to use ${tool}.`);
  const lack = lacksCaller(broken, applicant.claims) ? ', and this call has no caller' : '';
  throw Refusal.nothingSent(`: this call is not allowed. ${tool} has the rule ${broken.source}${lack}.`);
}
