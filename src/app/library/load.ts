import { dirname, join } from 'node:path';
import type { CallRequest } from '../../calls/call-request.js';
import { Rpc2McpError, SetupError } from '../../model/errors.js';
import { isObject, parseExact } from '../../model/json.js';
import type { Logger, LogLevel } from '../../model/logger.js';
import { maskSecrets } from '../../privacy/redact.js';
import { Secrets } from '../../privacy/secrets.js';
import { Project } from '../project.js';
import { checkOptions } from './check-options.js';
import type { CallOptions, Gateway, LoadOptions, LogEntry } from './gateway.js';
import { checkDefinitions, handWritten } from './hand-written.js';

const isReported = (level: LogLevel): level is LogEntry['level'] => ['info', 'warn', 'error'].includes(level);

function maskingLogger(log: (entry: LogEntry) => void, secrets: Secrets): Logger {
  return {
    enabled: isReported,
    write(level, message, given = {}) {
      if (!isReported(level)) return;
      const fields = maskSecrets(parseExact(JSON.stringify(given)), (text) => secrets.mask(text));
      log({ level, message: secrets.mask(message), fields: isObject(fields) ? fields : {} });
    },
  };
}

function requestOf({ signal, onProgress, confirm, caller, account, headers }: CallOptions): CallRequest {
  const lowered = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  const ask = async (question: string): Promise<boolean> => Boolean(await confirm?.(question));
  return { signal, observer: { progress: onProgress }, ask, caller, account, headers: Object.fromEntries(lowered) };
}

function gatewayOf(project: Project, { toolset, readOnly, account, env }: LoadOptions): Gateway {
  const endpoint = project.endpoint(toolset);
  const stops: (() => Promise<void>)[] = [];
  let closing: Promise<void> | undefined;
  const checkOpen = (): void => {
    if (closing) throw new Rpc2McpError('this gateway is closed', { remedy: 'Load a new one.' });
  };
  return {
    listTools: async ({ caller } = {}) => structuredClone([...(await endpoint.stateFor(caller)).catalog.published]),
    async callTool(name, args = {}, options = {}) {
      checkOpen();
      const { status, result } = await endpoint.callTool(name, args, { overview: false, ...requestOf(options) });
      return { status, ...result };
    },
    preview: (name, args = {}, options = {}) => endpoint.preview(name, args, requestOf(options)),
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
    async test(files = [], options = {}) {
      const { runTests } = await import('../../commands/test/index.js');
      checkOpen();
      return runTests(project, [files].flat(), { ...options, toolset, env });
    },
    close() {
      closing ??= Promise.all(stops.map((stop) => stop())).then(() => project.close());
      return closing;
    },
  };
}

/** Reads a config or one inline service, and its definitions. Whatever is wrong with them throws a `SetupError`. */
export async function load(given: LoadOptions = {}): Promise<Gateway> {
  checkOptions(given);
  const { tools = [], toolset, watch, log, ...options } = given;
  checkDefinitions(tools);
  const secrets = new Secrets();
  const project = await Project.open({
    ...options,
    localTools: tools.map((tool) => handWritten(tool)),
    log: log && maskingLogger(log, secrets),
    secrets,
  });
  try {
    const gateway = gatewayOf(project, given);
    await (watch ? project.start() : project.load());
    return gateway;
  } catch (error) {
    await project.close();
    throw error;
  }
}
