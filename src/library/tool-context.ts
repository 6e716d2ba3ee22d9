import { compileExpression } from '../mapping/expression.js';
import { Refusal } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import { idempotencyKeyOf, rootsOf } from '../tools/operation/values.js';
import type { RunContext } from '../tools/tool.js';
import type { ToolContext } from './tool.js';

/** A key and not a weak map, so that a copy of a context, such as one with another signal, still has it. */
const RUN = Symbol('run');

/** The call that a handler runs in. A context that was made by hand, as in a test, has none. */
export function runOf(context: ToolContext & { [RUN]?: RunContext }): RunContext | undefined {
  return context[RUN];
}

/** What a handler gets of the call that it runs in. */
export function toolContext(
  tool: string,
  args: JsonObject,
  run: RunContext,
  canResume: boolean,
): ToolContext & { [RUN]: RunContext } {
  const { identity, signal, traceHeaders } = run;
  const { caller, headers, vars } = identity;
  return {
    ...{ tool, args, caller, headers, vars, signal, traceHeaders, canResume },
    [RUN]: run,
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
