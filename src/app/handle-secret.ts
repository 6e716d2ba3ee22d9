import { resolve } from 'node:path';
import { serviceKeyOf } from '../calls/shown-marks.js';
import type { Config } from '../config/config.js';
import { messageOf } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { localSecret } from '../store/state-folder.js';

/**
 * What seals handles. Without `server.secret` it is this machine's own, so that a handle outlasts a restart. It then
 * holds only for the same config and targets, so that steps begun against one system never go on against another.
 */
export function handleSecretOf(config: Config, ofProcess: string, log: Logger): () => string {
  let secret = config.secret;
  const local = (): string => {
    try {
      return JSON.stringify([
        localSecret(),
        config.file && resolve(config.file),
        config.services.map(({ settings }) => serviceKeyOf(settings)),
      ]);
    } catch (error) {
      log.write('warn', 'handles end with this process. Set server.secret, or XDG_STATE_HOME to a writable folder', {
        error: messageOf(error),
      });
      return ofProcess;
    }
  };
  return () => {
    secret ??= local();
    return secret;
  };
}
