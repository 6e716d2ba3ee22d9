import type { RequestChecks } from '../../calls/operation/operation-run.js';
import { type InputPlan, PAGE_CURSOR } from '../../mapping/input-plan.js';
import { Refusal } from '../../model/errors.js';
import { isObject, type JsonObject, type WireValue } from '../../model/json.js';
import type { Complaint } from '../../schema/binding.js';
import { Conformer } from '../../schema/conform.js';
import { complaintLines } from '../../schema/explain.js';
import { overlay } from '../../schema/overlay.js';
import { rebuild } from '../../schema/rebuild.js';
import { ANY } from '../../schema/shape.js';
import { valueAt } from '../../schema/value-paths.js';
import type { ServiceTool } from '../../tools/build-tools.js';
import { buildRequest } from '../../tools/request/build-request.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import { oneLine, someOf } from '../wording.js';
import { type Finding, toolFinding } from './finding.js';

/** Adds what a request would be refused for. Fixed values may need a caller or an earlier step, so any value stands in. */
function judge(plan: InputPlan, input: WireValue | undefined, checks: RequestChecks): void {
  const { [PAGE_CURSOR.location]: _cursor, ...value } = isObject(input) ? input : {};
  const outer = plan.fixed.reduce((shape, { path }) => overlay(shape, path, () => ANY), plan.outer);
  try {
    buildRequest({ ...plan, outer }, { value, ...checks }, ({ source }) =>
      source.kind === 'literal' && !JSON.stringify(source.value).includes('${') ? source.value : null,
    );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

/** What a call with these arguments would be refused for. */
function complaintsAbout(tool: ServiceTool, example: JsonObject): Complaint[] {
  const { scope } = tool.flattened;
  const conformer = new Conformer();
  const complaints: Complaint[] = [];
  const input = rebuild(scope, example, conformer, complaints);
  if (tool instanceof StepsTool)
    for (const { name, plan } of tool.inputs)
      judge(plan, valueAt(input, [name]), { scope: tool.scopeOf(name), conformer, complaints });
  else judge(tool.recipe.plan, input, { scope, conformer, complaints });
  return complaints;
}

export function* exampleFindings(tool: ServiceTool): Generator<Finding> {
  for (const [index, example] of (tool.rules.examples ?? []).entries()) {
    const complaints = complaintsAbout(tool, example);
    if (complaints.length === 0) continue;
    const faults = complaintLines(complaints).map((line) => oneLine(line).trim().replace(/\.$/, ''));
    yield toolFinding(
      'bad-example',
      tool,
      `example ${index + 1} would be refused: ${faults.join('; ')}`,
      'Correct the example, since a model copies it.',
    );
  }
  const { scope, schema } = tool.flattened;
  const misleading = scope.bindings.filter(({ name, shape }) => {
    const examples = schema.properties[name]?.examples;
    return (
      Array.isArray(examples) && examples.some((example) => new Conformer().check(example, shape).issues.length > 0)
    );
  });
  if (misleading.length > 0)
    yield toolFinding(
      'bad-definition-example',
      tool,
      `an example of ${someOf(misleading.map(({ name }) => name))} does not fit its own schema`,
      'Correct it in the definition, or give the argument `examples` in the mapping.',
    );
}
