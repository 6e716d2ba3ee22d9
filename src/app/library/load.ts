import { isObject, parseExact } from '../../model/json.js';
import type { Logger, LogLevel } from '../../model/logger.js';
import { maskSecrets } from '../../privacy/redact.js';
import { Secrets } from '../../privacy/secrets.js';
import { Project } from '../project.js';
import { checkOptions } from './check-options.js';
import type { Gateway, LoadOptions, LogEntry } from './gateway.js';
import { checkDefinitions, handWritten } from './hand-written.js';
import { gatewayOf } from './project-gateway.js';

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
    const gateway = gatewayOf(project, { toolset, readOnly: options.readOnly, account: options.account });
    await (watch ? project.start() : project.load());
    return gateway;
  } catch (error) {
    await project.close();
    throw error;
  }
}
