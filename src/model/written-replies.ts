import { AsyncLocalStorage } from 'node:async_hooks';

/**
 * Holds `true` during a test whose replies are written. Nothing is sent then, so an ejected tool may read variables
 * that are not set. It reads them in its own code, where no argument could tell it so.
 */
export const hasWrittenReplies = new AsyncLocalStorage<boolean>();
