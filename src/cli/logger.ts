import { LOG_LEVELS, type LogFields, type Logger, type LogLevel } from '../model/logger.js';
import type { Secrets } from '../model/secrets.js';

type Format = (level: LogLevel, message: string, fields: LogFields | undefined) => string;

/** For `serve`, whose log is read by programs. */
export const JSON_LINES: Format = (level, message, fields) =>
  JSON.stringify({ time: new Date(), level, message, ...fields });

export const PLAIN_TEXT: Format = (level, message, fields) =>
  `${level === 'warn' ? 'warning' : level}: ${message}${fields?.error ? `: ${fields.error}` : ''}`;

export function stderrLogger(threshold: LogLevel, format: Format, secrets: Secrets): Logger {
  const levels = new Set(LOG_LEVELS.slice(LOG_LEVELS.indexOf(threshold)));
  return {
    enabled: (level) => levels.has(level),
    write(level, message, fields) {
      if (levels.has(level)) process.stderr.write(`${secrets.mask(format(level, message, fields))}\n`);
    },
  };
}
