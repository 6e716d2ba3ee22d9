import type { Json } from './json.js';

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFields = Readonly<Record<string, Json | undefined>>;

export interface Logger {
  enabled(level: LogLevel): boolean;
  write(level: Exclude<LogLevel, 'silent'>, message: string, fields?: LogFields): void;
}

export const SILENT_LOGGER: Logger = { enabled: () => false, write: () => {} };
