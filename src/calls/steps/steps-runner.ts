import { OWN_ARGUMENTS } from '../../mapping/rules.js';
import { Refusal } from '../../model/errors.js';
import { mapValues, type WireValue } from '../../model/json.js';
import { fieldsRead } from '../../model/reading.js';
import type { StepPreview } from '../../model/service.js';
import { wrongArguments } from '../../results/output.js';
import { shapeAt } from '../../schema/overlay.js';
import { toFieldType } from '../../schema/repair.js';
import { changeAt, valueAt } from '../../schema/value-paths.js';
import { buildRequest } from '../../tools/request/build-request.js';
import type { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Arguments } from '../../tools/tool.js';
import type { Call, Runner } from '../call.js';
import { OperationRun } from '../operation/operation-run.js';
import { rehearse } from './rehearse.js';
import { redactorOf, StepResults } from './step-results.js';
import { StepsRun } from './steps-run.js';

/** How a tool with steps runs. */
export function stepsRunner(tool: StepsTool): Runner {
  const { client } = tool.source;
  return {
    async prepare(given, call) {
      const args = { ...given, nested: inFieldTypes(tool, given.nested) };
      const previews = await rehearseSteps(tool, args, call);
      await rehearseItems(tool, args, call);
      return {
        shown: () => ({
          names: tool.argumentNames(),
          values: mapValues(args.shown, (value) => redactorOf(tool.steps).apply(value)),
        }),
        run: () => client.use(() => StepsRun.start(tool, args.flat, args.nested, call)),
        async preview() {
          const first = previews.find(({ request }) => request)?.request;
          return { method: '', url: '', headers: {}, ...first, steps: previews };
        },
      };
    },
    resume: (state, call) => client.use(() => StepsRun.resume(tool, state, call)),
  };
}

/** An argument has the type of the first field that it fills. A later step may want a number as text, or the reverse. */
function inFieldTypes(tool: StepsTool, nested: WireValue): WireValue {
  const copies = tool.flattened.scope.bindings.flatMap(({ paths }) => paths.slice(1));
  return copies.reduce((input, path) => {
    const plan = tool.inputs.find(({ name }) => name === path[0])?.plan;
    return changeAt(input, path, (copy) => toFieldType(copy, plan && shapeAt(plan.outer, path.slice(1))));
  }, nested);
}

/** Checks every step's arguments before the first is sent, and names all faults at once. */
async function rehearseSteps(
  tool: StepsTool,
  { nested, flat, conformer, complaints }: Arguments,
  call: Call,
): Promise<StepPreview[]> {
  const previews: StepPreview[] = [];
  const collecting = async (
    step: string,
    check: (checks: Omit<Arguments, 'nested' | 'flat' | 'shown'>) => unknown,
  ): Promise<void> => {
    const checks = { scope: tool.scopeOf(step), conformer, complaints: [] };
    try {
      await check(checks);
    } catch (error) {
      if (!(error instanceof Refusal) || checks.complaints.length === 0) throw error;
      complaints.push(...checks.complaints);
    }
  };
  await collecting(OWN_ARGUMENTS, (checks) =>
    buildRequest(tool.ownPlan, { ...checks, value: valueAt(nested, [OWN_ARGUMENTS]) ?? {} }, () => null),
  );
  for (const { name, mapped, when, each } of tool.steps) {
    // A step with `each` is shown as its first item would go.
    const write = each ? `${name}[0]` : name;
    const run = new OperationRun(mapped, call, { args: flat, write }, valueAt(nested, [name]), name);
    await collecting(name, async (checks) => {
      const known = await rehearse(run, checks, { plan: mapped.recipe.plan, mayBeSkipped: Boolean(when ?? each) });
      previews.push({ name, when: when?.source, each: each?.source, ...known });
    });
  }
  if (complaints.length > 0) throw wrongArguments(complaints);
  return previews;
}

/** Items that no step gives are as good as arguments, so they too are checked before the first step. */
async function rehearseItems(tool: StepsTool, { nested, flat: args, conformer }: Arguments, call: Call): Promise<void> {
  const results = new StepResults(tool, args, call);
  for (const { name, mapped, when, each, max } of tool.steps) {
    if (!each || [when, each].some((read) => read && fieldsRead(read, 'steps').length > 0)) continue;
    let subject = `Step ${name}`;
    try {
      for (const { value, index } of when && !results.holds(when) ? [] : results.itemsOf(each, max)) {
        subject = `Item ${index + 1} of step ${name}`;
        const run = new OperationRun(mapped, call, { args, more: { item: value.real } }, valueAt(nested, [name]));
        const checks = { scope: tool.scopeOf(name), conformer, complaints: [] };
        await rehearse(run, checks, { plan: mapped.recipe.plan, mayBeSkipped: false });
      }
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(`${subject} cannot run. ${error.message}`) : error;
    }
  }
}
