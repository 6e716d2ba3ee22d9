import { createContext, Script } from 'node:vm';

/** A match that takes this long is backtracking out of control, and would stall every other caller. */
const TIME_LIMIT_MS = 250;

const compiled = new Map<string, RegExp | undefined>();
let sandbox: { script: Script; context: Record<string, unknown> } | undefined;

/** Syntax of other languages that JavaScript would accept and misread, such as `\A` or `[[:alpha:]]`. */
const FOREIGN_SYNTAX = /\\[AZzhQRe]|\[:[a-z]+:\]|&&\[|^\/.*\/[a-z]*$/s;

function tryCompile(pattern: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return undefined;
  }
}

/** A pattern that JavaScript cannot read is neither published nor checked. */
export function compilePattern(pattern: string): RegExp | undefined {
  if (!compiled.has(pattern)) {
    const isForeign = FOREIGN_SYNTAX.test(pattern.replaceAll('\\\\', ''));
    // Many real patterns escape characters that the `u` flag forbids; without it `\p{L}` would be misread.
    const regExp = tryCompile(pattern, 'u') ?? (/\\[pPux]\{/.test(pattern) ? undefined : tryCompile(pattern, ''));
    compiled.set(pattern, isForeign ? undefined : regExp);
  }
  return compiled.get(pattern);
}

/** Runs a check that matches patterns, or gives `undefined` once it has run too long. */
export function withinTimeLimit<T>(check: () => T): T | undefined {
  sandbox ??= { script: new Script('check()'), context: createContext({}) };
  sandbox.context.check = check;
  try {
    return sandbox.script.runInContext(sandbox.context, { timeout: TIME_LIMIT_MS });
  } catch {
    return undefined;
  } finally {
    sandbox.context.check = undefined;
  }
}
