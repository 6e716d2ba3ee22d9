import type { ToolContext, ToolResult } from '../app/library/tool.js';
import { callOf } from '../app/library/tool-context.js';
import { Call } from '../calls/call.js';
import { forProgram } from '../calls/failure.js';
import { messageOf, Rpc2McpError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import { hasWrittenReplies } from '../model/written-replies.js';
import { valueForProgram } from '../results/hide.js';
import type { Output } from '../results/output.js';
import { rememberValue } from '../results/passed-on.js';
import { present } from '../results/present.js';
import type { Backend } from './backend.js';
import type { RequestOptions, ServiceOptions } from './options.js';
import { secrets, standaloneHost } from './standalone.js';
import type { StepsHandler } from './steps-api.js';

export interface ServiceResult extends ToolResult {
  /** The whole result, for code that works on with it. Only `content` is cut to what a model can read. */
  readonly data: Json;
}

export interface UpstreamService {
  /** Checks the request against the definition, sends it, and shapes the reply. Any failure throws. */
  call(context: ToolContext, options: RequestOptions): Promise<ServiceResult>;
  /**
   * Runs several requests as the steps of one task. Progress runs on through them, a failure names its step, and what
   * one of them redacts is hidden in all that follow.
   */
  steps(context: ToolContext, handler: StepsHandler): Promise<ServiceResult>;
  /** Reads the settings and the definition ahead of the first call. After a failure, the next use tries again. */
  load(): Promise<void>;
  /** Lets calls in flight finish, and frees connections. */
  close(): Promise<void>;
}

/** One request of a handler is a call inside the handler's own, so that a later failure can list it. */
function innerCall(context: ToolContext, backend: Backend): Call {
  const { tool: name, signal, caller, headers, traceHeaders, progress, vars, canResume } = context;
  const outer = callOf(context) ?? new Call({ name }, { observer: { progress } }, standaloneHost(vars));
  const handleAfterMs = canResume ? outer.request.handleAfterMs : Number.POSITIVE_INFINITY;
  const account = outer.identity.account ?? (caller ? undefined : backend.account);
  const waiting = { handleAfterMs, canResume: canResume && outer.canResume };
  const call = outer.inner({ name }, { signal, caller, account, headers, traceHeaders, ...waiting });
  call.onProgress = outer.onProgress && progress;
  call.privacy.alsoMask(secrets);
  return call;
}

async function resultOf(
  context: ToolContext,
  backend: Backend,
  work: (call: Call) => Promise<Output>,
): Promise<ServiceResult> {
  const call = innerCall(context, backend);
  try {
    const output = await call.withProgress(work);
    let data: Json | undefined;
    const result = await present(call, output);
    rememberValue(result, () => valueForProgram(call, output));
    return {
      ...result,
      get data(): Json {
        data ??= valueForProgram(call, output);
        return data;
      },
    };
  } catch (error) {
    throw forProgram(call, error);
  }
}

/** A service that tools call. `settings` runs on first use, so that importing a tool needs no environment. */
export function defineService(name: string, settings: () => ServiceOptions): UpstreamService {
  /** By whether it is for written replies. That one may lack its secrets, so it never serves a real call. */
  const loading = new Map<boolean, Promise<Backend>>();
  let ending = new AbortController();
  const backend = (context?: ToolContext): Promise<Backend> => {
    const isForTests = Boolean(hasWrittenReplies.getStore() && context && callOf(context)?.request.tap);
    const load = async (): Promise<Backend> => {
      try {
        const { Backend } = await import('./backend.js');
        return await Backend.load(name, settings(), ending.signal);
      } catch (error) {
        loading.delete(isForTests);
        const masked = secrets.mask(messageOf(error));
        throw masked === messageOf(error) ? error : new Rpc2McpError(masked);
      }
    };
    const loaded = loading.get(isForTests) ?? hasWrittenReplies.run(isForTests, load);
    loading.set(isForTests, loaded);
    return loaded;
  };
  return {
    async call(context, options) {
      const loaded = await backend(context);
      return resultOf(context, loaded, (call) => loaded.send(context.tool, context.args, options, call));
    },
    async steps(context, handler) {
      const [loaded, { HandlerSteps }] = await Promise.all([backend(context), import('./handler-steps.js')]);
      return resultOf(context, loaded, (call) => new HandlerSteps(loaded, context, call).run(handler));
    },
    async load() {
      await backend();
    },
    async close() {
      ending.abort();
      const loaded = await Promise.all([...loading.values()].map((each) => each.catch(() => undefined)));
      loading.clear();
      ending = new AbortController();
      await Promise.all(loaded.map((each) => each?.close()));
    },
  };
}
