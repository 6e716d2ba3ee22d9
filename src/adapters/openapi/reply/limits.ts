import { Rpc2McpError } from '../../../model/errors.js';
import { type Json, nestsDeeperThan, tryParseExact } from '../../../model/json.js';
import type { Limits } from '../../../model/service-settings.js';

export function tooLarge(what: string, { replyBytes }: Limits): Rpc2McpError {
  return new Rpc2McpError(`${what} is larger than ${replyBytes} bytes`, {
    remedy: 'Ask for less, or raise limits.replyBytes.',
  });
}

export function tooDeep({ valueDepth }: Limits): Rpc2McpError {
  return new Rpc2McpError(`the reply nests deeper than ${valueDepth} levels`, {
    remedy: 'Raise limits.valueDepth to read it.',
  });
}

/** `undefined` for text that is not JSON. */
export function parseBounded(text: string, limits: Limits): Json | undefined {
  const value = tryParseExact(text);
  // Each level takes two brackets, so short text needs no walk.
  if (text.length > 2 * limits.valueDepth && nestsDeeperThan(value, limits.valueDepth)) throw tooDeep(limits);
  return value;
}
