import type { CallPolicy } from '../calls/call.js';
import { Refusal } from '../calls/refusal.js';
import type { CallContext } from '../calls/surface.js';
import { resolveValue } from '../calls/values.js';
import { compileExpression } from '../mapping/expression.js';
import type { JsonObject } from '../model/json.js';
import type { ToolContext } from './tool.js';

export function toolContext(
  tool: string,
  args: JsonObject,
  { signal = new AbortController().signal, caller, headers, traceHeaders }: CallContext,
  { vars }: CallPolicy,
  { progress, canResume }: Pick<ToolContext, 'progress' | 'canResume'>,
): ToolContext {
  const values = { tool, args, caller, headers, vars };
  return {
    ...values,
    signal,
    traceHeaders,
    canResume,
    progress,
    from(source) {
      const scope = { args, caller: caller ?? null, headers: headers ?? {}, vars };
      const found = compileExpression(source, 'from', tool, []).evaluate(scope);
      if (found === null) throw new Refusal(`${tool} needs ${source}, which this call does not have.`);
      return found;
    },
    idempotencyKey: () => String(resolveValue({ place: tool, path: [], source: { kind: 'hash' } }, values)),
  };
}
