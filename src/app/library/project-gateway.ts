import { dirname, join } from 'node:path';
import type { CallContext } from '../../calls/surface.js';
import { Rpc2McpError, SetupError } from '../../model/errors.js';
import { textResult } from '../../tools/output.js';
import type { Project } from '../project.js';
import type { CallOptions, Gateway, LoadOptions } from './gateway.js';

function contextOf({ signal, onProgress, caller, account, headers }: CallOptions): CallContext {
  const lowered = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  return { signal, onProgress, caller, account, headers: Object.fromEntries(lowered) };
}

export function gatewayOf(project: Project, { toolset, readOnly, account }: LoadOptions): Gateway {
  const endpoint = project.endpoint(toolset);
  const stops: (() => Promise<void>)[] = [];
  let closing: Promise<void> | undefined;
  const checkOpen = (): void => {
    if (closing) throw new Rpc2McpError('this gateway is closed', { remedy: 'Load a new one.' });
  };
  return {
    listTools: async () => structuredClone([...(await endpoint.state()).catalog.published]),
    async callTool(name, args = {}, options = {}) {
      checkOpen();
      const context = contextOf(options);
      let outcome = await endpoint.callTool(name, args, context);
      if (outcome.question !== undefined) {
        if (!(await options.confirm?.(outcome.question)))
          return {
            status: 'unconfirmed',
            ...textResult(`Not confirmed, so nothing was sent: ${outcome.question}`, true),
          };
        outcome = await endpoint.callTool(name, args, { ...context, confirmed: true });
      }
      return { status: outcome.status, ...outcome.result };
    },
    preview: (name, args = {}, options = {}) => endpoint.preview(name, args, contextOf(options)),
    async httpHandler() {
      if (account !== undefined)
        throw new SetupError('over HTTP each caller has their own account', {
          place: 'account',
          remedy: 'Leave it out.',
        });
      const { createHttpHandler } = await import('../../server/http/listen.js');
      checkOpen();
      const handler = createHttpHandler(project, toolset);
      stops.push(handler.close);
      return handler;
    },
    async serveStdio() {
      const { serveStdio } = await import('../../server/stdio.js');
      checkOpen();
      const serving = serveStdio(project, { toolset });
      stops.push(serving.drain);
      await serving.closed;
    },
    async check() {
      const { checkProject } = await import('../../commands/check/index.js');
      return checkProject(project, { toolset });
    },
    async diff(lockFile = join(dirname(project.config.file ?? '.'), 'rpc2mcp.lock.json')) {
      const { diffProject, readLock } = await import('../../commands/lock/index.js');
      return diffProject(project, await readLock(lockFile), { toolset, readOnly });
    },
    close() {
      closing ??= Promise.all(stops.map((stop) => stop())).then(() => project.close());
      return closing;
    },
  };
}
