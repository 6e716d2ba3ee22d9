import type { InputPlan } from '../../mapping/input-plan.js';
import type { FixedRule, StepRules } from '../../mapping/rules.js';
import { FieldError, Rpc2McpError } from '../../model/errors.js';
import { type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import type { JsonObject } from '../../model/json.js';
import { rootsRead } from '../../model/reading.js';
import type { StepPreview } from '../../model/service.js';
import type { Shape } from '../../schema/shape.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { listOf } from '../../tools/output-schema.js';
import { findOperation, type ToolSource } from '../../tools/tool-source.js';
import type { OperationRun } from '../operation/operation-run.js';
import { ReadyRequest, type RequestChecks } from '../operation/ready-request.js';
import { withUnchecked } from '../operation/request-recipe.js';

/** One step of a tool. */
export interface ToolStep extends StepRules {
  /** Its operation under the step's rules and the mapping's defaults. It is never listed. */
  mapped: ConvertedTool;
}

export function stepOf(tool: string, rules: StepRules, source: ToolSource): ToolStep {
  const operation = findOperation(rules.operation, source.service.operations);
  return { ...rules, mapped: new ConvertedTool(tool, operation, source, rules.rules) };
}

/** The shape of what `steps.NAME` holds. */
export function shapeOfStep({ each, mapped }: ToolStep): Shape {
  return each ? listOf(mapped.resultShape()) : mapped.resultShape();
}

/** Where a request of ejected steps finds the values that its code gives when it sends it. */
export const LATER = 'later';
export const STEP_ROOTS = ['steps', 'item', LATER];

/** Whether a fixed value reads what only a step's turn can give, apart from what is `known` ahead. */
export function readsSteps({ source }: FixedRule, known: JsonObject = {}): boolean {
  return (
    source.kind === 'from' && rootsRead(source.expression).some((root) => STEP_ROOTS.includes(root) && !(root in known))
  );
}

/** Whether a fixed value is known only once earlier steps have run. */
function isDeferred(run: OperationRun, rule: FixedRule, mayBeSkipped: boolean): boolean {
  if (readsSteps(rule, run.values.more)) return true;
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

const sourceOf = ({ source }: FixedRule): string => (source.kind === 'from' ? source.expression.source : '');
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
  const deferred = plan.fixed.filter((rule) => isDeferred(run, rule, mayBeSkipped));
  const unknown = Object.fromEntries(deferred.map((rule) => [pathToString(rule.path), sourceOf(rule)]));
  // A typed protocol refuses a mark where it wants a number, so that one field is left out and the rest is tried again.
  for (let marked = deferred; ; ) {
    const request = new ReadyRequest(run, checks, planAhead(plan, deferred, marked));
    const shown = await request.tryPreview();
    if (!(shown instanceof FieldError)) return { unknown, request: shown };
    const isBlamed = ({ path }: FixedRule): boolean => overlaps(path, shown.path);
    if (marked.some(isBlamed)) marked = marked.filter((rule) => !isBlamed(rule));
    else if (deferred.some(isBlamed)) return { unknown, request: undefined };
    else throw request.inCallersTerms(shown);
  }
}
