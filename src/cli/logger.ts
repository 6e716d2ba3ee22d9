import { LOG_LEVELS, type LogFields, type Logger, type LogLevel } from '../model/logger.js';
import type { Secrets } from '../privacy/secrets.js';
import { printable } from './output.js';

type Format = (level: LogLevel, message: string, fields: LogFields | undefined) => string;

let stamped = { ms: 0, text: '' };

/** Formatting a date costs more than the rest of a line, and a busy server writes several in one millisecond. */
function timestamp(): string {
  const ms = Date.now();
  if (ms !== stamped.ms) stamped = { ms, text: new Date(ms).toISOString() };
  return stamped.text;
}

/** For `serve`, whose log is read by programs. */
export const JSON_LINES: Format = (level, message, fields) => {
  const rest = fields ? JSON.stringify(fields).slice(1, -1) : '';
  return `{"time":"${timestamp()}","level":"${level}","message":${JSON.stringify(message)}${rest && `,${rest}`}}`;
};

export const PLAIN_TEXT: Format = (level, message, fields) =>
  printable(`${level === 'warn' ? 'warning' : level}: ${message}${fields?.error ? `: ${fields.error}` : ''}`);

/** A host that never reads stderr must not make the process grow. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

const FLUSH_MS = 25;

let unwritten = '';

export function flushLog(): void {
  if (unwritten && process.stderr.writableLength < MAX_UNREAD_BYTES) process.stderr.write(unwritten);
  unwritten = '';
}

/** Routine lines are gathered for a moment, since a write costs as much as a tenth of a call; warnings and errors go at once. */
export function stderrLogger(threshold: LogLevel, format: Format, secrets: Secrets): Logger {
  const levels = new Set(LOG_LEVELS.slice(LOG_LEVELS.indexOf(threshold)));
  return {
    enabled: (level) => levels.has(level),
    write(level, message, fields) {
      if (!levels.has(level)) return;
      if (!unwritten) setTimeout(flushLog, FLUSH_MS).unref();
      unwritten += `${secrets.mask(format(level, message, fields))}\n`;
      if (level === 'warn' || level === 'error') flushLog();
    },
  };
}
