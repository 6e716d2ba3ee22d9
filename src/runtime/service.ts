import { Refusal } from '../calls/refusal.js';
import type { ToolContext, ToolResult } from '../library/tool.js';
import { messageOf, Rpc2McpError } from '../model/errors.js';
import { type Json, tryParseExact } from '../model/json.js';
import type { Backend } from './backend.js';
import type { CallOptions, ServiceOptions } from './options.js';
import { secrets } from './policy.js';

export interface ServiceResult extends ToolResult {
  /** The first block as JSON, or else its text, for code that works on with it. */
  readonly data: Json;
}

export interface UpstreamService {
  /** Checks the request against the definition, sends it, and shapes the reply. Any failure throws. */
  call(context: ToolContext, options: CallOptions): Promise<ServiceResult>;
  /** Reads the settings and the definition ahead of the first call. After a failure, the next use tries again. */
  load(): Promise<void>;
  /** Lets calls in flight finish, and frees connections. */
  close(): Promise<void>;
}

/** A service that tools call. `settings` runs on first use, so that importing a tool needs no environment. */
export function defineService(name: string, settings: () => ServiceOptions): UpstreamService {
  let loading: Promise<Backend> | undefined;
  let ending = new AbortController();
  const backend = (): Promise<Backend> => {
    loading ??= import('./backend.js')
      .then(({ Backend }) => Backend.load(name, settings(), ending.signal))
      .catch((error: unknown) => {
        loading = undefined;
        const masked = secrets.mask(messageOf(error));
        throw masked === messageOf(error) ? error : new Rpc2McpError(masked);
      });
    return loading;
  };
  return {
    async call(context, options) {
      const { status, result } = await (await backend()).call(context, options);
      const [first] = result.content;
      const text = first?.type === 'text' ? first.text : '';
      if (status !== 'ok') throw status === 'refused' ? new Refusal(text) : new Rpc2McpError(text);
      return {
        ...result,
        get data(): Json {
          const json = tryParseExact(text);
          return json === undefined ? text : json;
        },
      };
    },
    async load() {
      await backend();
    },
    async close() {
      ending.abort();
      const loaded = await loading?.catch(() => undefined);
      [loading, ending] = [undefined, new AbortController()];
      await loaded?.close();
    },
  };
}
