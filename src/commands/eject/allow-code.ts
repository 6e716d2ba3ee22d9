// Where `allow` goes in ejected code: with the tool if it reads the tool's arguments, and else with its request.
import type { AllowRule } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { startsWith } from '../../model/field-path.js';
import { fieldsRead } from '../../model/reading.js';
import { readsArguments } from '../../tools/allow.js';
import type { ServiceTool } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Code } from './code.js';
import { list, quote } from './syntax.js';
import type { ValueWriter } from './values.js';
import type { WrittenRules } from './written-rules.js';

const namesRead = (rule: AllowRule): string[] => fieldsRead(rule, 'args').filter(Boolean);
const takes = ({ flattened }: ServiceTool, name: string): boolean =>
  flattened.scope.bindings.some((binding) => binding.name === name);

export function allowOfTool(tool: ServiceTool): AllowRule[] {
  return (tool.allow ?? []).filter((rule) =>
    tool instanceof StepsTool
      ? !readsArguments(rule) || !rule.isDefault
      : namesRead(rule).every((name) => takes(tool, name)),
  );
}

/** The runtime reads such a rule's arguments back from the request, which knows no renaming and is already encoded. */
export function allowOfRequest(call: ConvertedTool, written: WrittenRules, isStep: boolean): AllowRule[] {
  const [ofJob] = [...call.allowOfFollowUp('poll').filter(readsArguments), ...call.allowOfFollowUp('cancel')];
  if (ofJob)
    throw new SetupError(
      `this allow is for a request that follows the job of ${call.name}, and ejected code has no place for it`,
      {
        place: ofJob.place,
        remedy: `Let its group match the operation of ${call.name} too, or not the one that polls or cancels.`,
      },
    );
  const rules = (call.allow ?? []).filter(readsArguments);
  const ofRequest = rules.filter((rule) => (isStep ? !rule.isOfSteps : !allowOfTool(call).includes(rule)));
  const isChanged = (name: string): boolean =>
    call.rules.args.some((rule) => rule.name === name && rule.isDefault) ||
    call.automaticScope.bindings.some(
      ({ name: own, paths: [path] }) =>
        own === name &&
        call.recipe.plan.encode.some((codec) => startsWith(path, codec.path) || startsWith(codec.path, path)),
    );
  // Zod gives the arguments before the handler fills in a default from the environment.
  const isUnseen = (name: string): boolean => [...written.referringDefaults.keys()].some((each) => each.name === name);
  const lost = ofRequest.flatMap(namesRead).find(isChanged) ?? rules.flatMap(namesRead).find(isUnseen);
  if (lost === undefined) return ofRequest;
  throw new SetupError(`an allow of ${call.name} reads args.${lost}, which ejected code would not see as it is`, {
    place: call.rules.place,
    remedy: 'Give the tool a rule of its own over its own arguments, whose defaults are written out.',
  });
}

export function allowCode(rules: readonly AllowRule[], values: ValueWriter): Code | undefined {
  // A lone rule may be written without its list.
  const codeOf = ({ keys, source }: AllowRule): Code => {
    const whole = keys?.slice(0, -1);
    return values.ifReferring(typeof values.writtenAt(whole) === 'string' ? whole : keys) ?? quote(source);
  };
  return rules.length > 0 ? list(rules.map(codeOf)) : undefined;
}
