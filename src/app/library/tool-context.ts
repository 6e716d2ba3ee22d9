import type { Call } from '../../calls/call.js';
import { callInner } from '../../calls/inner-call.js';
import { compileExpression } from '../../mapping/expression.js';
import { Refusal } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { idempotencyKeyOf, rootsOf } from '../../tools/request/values.js';
import type { ToolContext, ToolDefinition } from './tool.js';

/** A key and not a weak map, so that a copy of a context, such as one with another signal, still has it. */
const CALL = Symbol('call');
const OUTPUT = Symbol('output');
type Hidden = { [CALL]?: Call; [OUTPUT]?: ToolDefinition['output'] };

/** The call that a handler runs in. A context that was made by hand, as in a test, has none. */
export function callOf(context: ToolContext & Hidden): Call | undefined {
  return context[CALL];
}

/** The output schema of the tool that a handler belongs to. */
export function outputOf(context: ToolContext & Hidden): ToolDefinition['output'] {
  return context[OUTPUT];
}

/** What a handler gets of the call that it runs in. */
export function toolContext(
  { name: tool, output }: ToolDefinition,
  args: JsonObject,
  call: Call,
  canResume: boolean,
): ToolContext & Hidden {
  const { identity, signal } = call;
  const { traceHeaders } = call.request;
  const { caller, headers, vars } = identity;
  return {
    ...{ tool, args, caller, headers, vars, signal, traceHeaders, canResume },
    [CALL]: call,
    [OUTPUT]: output,
    progress: (update) => call.report(() => update),
    from(source) {
      const found = compileExpression(source, 'from', tool, []).evaluate(rootsOf({ tool, identity, args }));
      if (found === null) throw new Refusal(`${tool} needs ${source}, which this call does not have.`);
      return found;
    },
    idempotencyKey: (write) => idempotencyKeyOf({ tool, identity, args, write, spell: call.numbers.spellOut }),
    call: (name, given = {}) => callInner(call, name, given, { inheritsConfirmation: true }),
  };
}
