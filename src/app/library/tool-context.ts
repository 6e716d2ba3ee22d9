import { idempotencyKeyOf, rootsOf } from '../../calls/operation/values.js';
import { compileExpression } from '../../mapping/expression.js';
import { Refusal } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import type { RunContext } from '../../tools/tool.js';
import type { ToolContext, ToolDefinition } from './tool.js';

/** A key and not a weak map, so that a copy of a context, such as one with another signal, still has it. */
const RUN = Symbol('run');
const OUTPUT = Symbol('output');
type Hidden = { [RUN]?: RunContext; [OUTPUT]?: ToolDefinition['output'] };

/** The call that a handler runs in. A context that was made by hand, as in a test, has none. */
export function runOf(context: ToolContext & Hidden): RunContext | undefined {
  return context[RUN];
}

/** The output schema of the tool that a handler belongs to. */
export function outputOf(context: ToolContext & Hidden): ToolDefinition['output'] {
  return context[OUTPUT];
}

/** What a handler gets of the call that it runs in. */
export function toolContext(
  { name: tool, output }: ToolDefinition,
  args: JsonObject,
  run: RunContext,
  canResume: boolean,
): ToolContext & Hidden {
  const { identity, signal, traceHeaders } = run;
  const { caller, headers, vars } = identity;
  return {
    ...{ tool, args, caller, headers, vars, signal, traceHeaders, canResume },
    [RUN]: run,
    [OUTPUT]: output,
    progress: (update) => run.report(() => update),
    from(source) {
      const found = compileExpression(source, 'from', tool, []).evaluate(rootsOf({ tool, identity, args }));
      if (found === null) throw new Refusal(`${tool} needs ${source}, which this call does not have.`);
      return found;
    },
    idempotencyKey: (write) => idempotencyKeyOf({ tool, identity, args, write }),
    call: (name, given = {}) => run.call(name, given, { inheritsConfirmation: true }),
  };
}
