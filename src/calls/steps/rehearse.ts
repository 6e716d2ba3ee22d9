import type { InputPlan } from '../../mapping/input-plan.js';
import type { FixedRule } from '../../mapping/rules.js';
import { FieldError, Rpc2McpError, SetupError } from '../../model/errors.js';
import { type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import type { StepPreview } from '../../model/service.js';
import { withUnchecked } from '../../tools/request/request-recipe.js';
import { readsSteps } from '../../tools/steps/step.js';
import type { OperationRun, RequestChecks } from '../operation/operation-run.js';
import { tryPreview } from '../operation/preview.js';

/** Whether a fixed value is known only once earlier steps have run. */
function isDeferred(run: OperationRun, rule: FixedRule, { fixed }: InputPlan, mayBeSkipped: boolean): boolean {
  if (readsSteps(rule, run.values.more)) return true;
  if (rule.source.kind === 'hash') return fixed.some((other) => readsSteps(other));
  if (rule.source.kind !== 'from' || !mayBeSkipped) return false;
  // A step that may be skipped can do without a value that this call lacks.
  try {
    run.resolveValue(rule);
    return false;
  } catch (error) {
    if (error instanceof Rpc2McpError) return true;
    throw error;
  }
}

const sourceOf = ({ source }: FixedRule): string => (source.kind === 'from' ? source.expression.source : source.kind);
const overlaps = (a: FieldPath, b: FieldPath): boolean => startsWith(a, b) || startsWith(b, a);

/** The plan in which the `marked` ones of the deferred values are `<EXPRESSION>`, and the others are left out. */
function planAhead(plan: InputPlan, deferred: readonly FixedRule[], marked: readonly FixedRule[]): InputPlan {
  const paths = deferred.map(({ path }) => path);
  const marks = marked.map(
    (rule): FixedRule => ({ ...rule, source: { kind: 'literal', value: `<${sourceOf(rule)}>` } }),
  );
  return {
    ...withUnchecked(plan, paths),
    fixed: [...plan.fixed.filter((rule) => !deferred.includes(rule)), ...marks],
    encode: plan.encode.filter((rule) => !paths.some((path) => startsWith(rule.path, path))),
  };
}

type Rehearsal = Pick<StepPreview, 'unknown' | 'request'>;

/** Builds a step's request as far as it is known before the first step runs. Adds to `checks.complaints`, and throws them. */
export async function rehearse(
  run: OperationRun,
  checks: RequestChecks,
  { plan, mayBeSkipped }: { plan: InputPlan; mayBeSkipped: boolean },
): Promise<Rehearsal> {
  const deferred = plan.fixed.filter((rule) => isDeferred(run, rule, plan, mayBeSkipped));
  const unknown = Object.fromEntries(deferred.map((rule) => [pathToString(rule.path), sourceOf(rule)]));
  const ahead = { ...checks, unknown: mayBeSkipped ? [[]] : deferred.map(({ path }) => path) };
  // A typed protocol refuses a mark where it wants a number, so that one field is left out and the rest is tried again.
  for (let marked = deferred; ; ) {
    const shown = await tryPreview(run, run.build(ahead, planAhead(plan, deferred, marked))).catch((error) => {
      // A tap may answer in the service's place, and then the service needs no address.
      if (run.call.request.tap && error instanceof SetupError) return undefined;
      throw error;
    });
    if (!(shown instanceof FieldError)) return { unknown, request: shown };
    const isBlamed = ({ path }: FixedRule): boolean => overlaps(path, shown.path);
    if (marked.some(isBlamed)) marked = marked.filter((rule) => !isBlamed(rule));
    else if (deferred.some(isBlamed)) return { unknown, request: undefined };
    else throw run.inCallersTerms(shown);
  }
}
