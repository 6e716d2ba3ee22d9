import { durationToString } from '../../model/duration.js';
import type { CodeLimits } from '../../tools/code/limits.js';
import type { CodeFault } from './messages.js';

const MAX_QUOTED_CHARS = 120;

/** Such as ` at line 3 (const a = b.c;)`. */
function placeOf(line: number | undefined, code: string): string {
  if (line === undefined) return '';
  const lines = code.split('\n');
  if (line > lines.length) return ` at its end, after line ${lines.length}`;
  const quoted = lines[line - 1]?.trim() ?? '';
  return quoted && quoted.length <= MAX_QUOTED_CHARS ? ` at line ${line} (${quoted})` : ` at line ${line}`;
}

export const failedAt = (line: number | undefined, code: string): string => `The code failed${placeOf(line, code)}`;

/** What a model is told of a run that gave no result. */
export function faultToText({ cause, line, message }: CodeFault, code: string, limits: CodeLimits): string {
  const place = placeOf(line, code);
  const stopped = `The code was stopped${place}`;
  switch (cause) {
    case 'syntax':
      return `The code did not run. It is not valid${place}: ${message}. Write the body of an async function in plain JavaScript, without types, imports or Markdown.`;
    case 'thrown':
      return `${failedAt(line, code)}: ${message}`;
    case 'stuck':
      return `${stopped}: it awaits a promise that can never settle, since no tool call is under way. It would have outlasted any limit (server.limits.code).`;
    case 'stack':
      return `${stopped}: stack overflow. Its calls or data nest deeper than the stack allows, which is the one limit that server.limits.code cannot raise. Use a loop.`;
    // QuickJS knows only the last line that could have thrown, which may come before the loop.
    case 'cpu':
      return `The code was stopped${line === undefined ? '' : ` near line ${line}`}: it computed for more than ${durationToString(limits.cpuMs)} (server.limits.code.cpu). Look for a loop that does not end.`;
    case 'memory':
      return `${stopped}: it needs more than ${Math.round(limits.memoryBytes / 2 ** 20)} MB of memory (server.limits.code.memory). Ask for less, or keep only the fields that you need.`;
    case 'calls':
      return `${stopped}: it makes more than ${limits.calls} tool calls (server.limits.code.calls). Ask for larger pages, or split the work over several runs.`;
    case 'logs':
      return `${stopped}: it logs more than ${limits.logs} lines (server.limits.code.logs). Return data, and log only progress.`;
  }
}
