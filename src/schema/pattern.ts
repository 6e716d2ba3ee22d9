import { createContext, Script } from 'node:vm';

/** Matching that takes this long is backtracking out of control, and would stall every other caller. */
const TIME_LIMIT_MS = 250;
/** A large value gets more time, since even a plain pattern has to read all of it. */
const CHARACTERS_PER_MS = 10_000;
/** On a busy machine, text this long can use up the time without any backtracking. */
const LARGE_TEXT = 1_000_000;

const compiled = new Map<string, RegExp | undefined>();
let sandbox: { script: Script; context: Record<string, unknown> } | undefined;

/** Syntax of other languages that JavaScript would accept and misread, such as `\A` or `[[:alpha:]]`. */
const FOREIGN_SYNTAX = /\\[AZzhQRe]|\[:[a-z]+:\]|&&\[|^\/.*\/[a-z]*$/s;
/** What some host's engine lacks: look-around, named groups, back-references, most escapes, `[^]`, counts past 1000. */
const BEYOND_HOSTS = /\(\?(?!:)|\\(?![dDwWsStnrfvx])[A-Za-z\d]|(?<!\\)\[\^?\]|[{,](?!1000)\d{4,}[,}]/;

/** An escape, or a whole character class as JavaScript reads it. */
const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\\\]])*\]/gs;

/** Java's `[a-z[0-9]]` is one class. JavaScript ends it at the first `]`, and then demands a second in the text. */
function nestsClasses(pattern: string): boolean {
  const plain = pattern.replace(/\\./gs, '_');
  const opensInside = plain.match(ESCAPE_OR_CLASS)?.some((token) => token.includes('[', 1)) ?? false;
  return opensInside && plain.replace(ESCAPE_OR_CLASS, '').includes(']');
}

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
    const isForeign = FOREIGN_SYNTAX.test(pattern.replaceAll('\\\\', '')) || nestsClasses(pattern);
    // Many real patterns escape characters that the `u` flag forbids; without it `\p{L}` would be misread.
    const regExp = tryCompile(pattern, 'u') ?? (/\\[pPux]\{/.test(pattern) ? undefined : tryCompile(pattern, ''));
    compiled.set(pattern, isForeign ? undefined : regExp);
  }
  return compiled.get(pattern);
}

/** A pattern as every host takes it, if there is such a form. One that a host cannot compile may cost it the whole tool list. */
export function portablePattern(pattern: string): string | undefined {
  if (!compilePattern(pattern)?.unicode) return undefined;
  let hasSetOperator = false;
  // Inside a class, other engines take a bare `[` to open another class, and `&&`, `--` or `~~` to combine two.
  const escaped = pattern.replace(ESCAPE_OR_CLASS, (token) => {
    if (!token.startsWith('[')) return token;
    hasSetOperator ||= /&&|--|~~/.test(token.replace(/\\./gs, '_'));
    return `[${token.slice(1).replace(/\\.|\[/gs, (each) => (each === '[' ? '\\[' : each))}`;
  });
  return hasSetOperator || BEYOND_HOSTS.test(escaped.replaceAll('\\\\', '_')) ? undefined : escaped;
}

/** Runs `work`, and stops it wherever it is once the time is up. */
function runFor(timeout: number, work: () => void): void {
  sandbox ??= { script: new Script('work()'), context: createContext({}) };
  sandbox.context.work = work;
  try {
    sandbox.script.runInContext(sandbox.context, { timeout });
  } catch {
    // What `work` has not recorded by now stays unfinished.
  } finally {
    sandbox.context.work = undefined;
  }
}

/** `slow`: time ran out on this match. `unchecked`: it overflowed the stack, or had no time to finish. */
export type MatchOutcome = 'matches' | 'differs' | 'slow' | 'unchecked';

function match(regExp: RegExp, text: string): MatchOutcome {
  try {
    return regExp.test(text) ? 'matches' : 'differs';
  } catch {
    return 'unchecked';
  }
}

/** Gathers the matches that a value needs and runs them together, because a time limit is costly to set up. */
export class PatternMatcher {
  readonly #outcomes = new Map<RegExp, Map<string, MatchOutcome>>();
  #waiting: [RegExp, string][] = [];
  #isOutOfTime = false;

  /** A match that has not run yet is taken to succeed, and waits for `settle`. */
  outcomeOf(regExp: RegExp, text: string): MatchOutcome {
    const known = this.#outcomes.get(regExp)?.get(text) ?? (this.#isOutOfTime ? 'unchecked' : undefined);
    if (!known) this.#waiting.push([regExp, text]);
    return known ?? 'matches';
  }

  forgetWaiting(): void {
    this.#waiting = [];
  }

  /** Runs the waiting matches. Gives whether all of them succeeded. */
  settle(): boolean {
    const waiting = this.#waiting;
    if (waiting.length === 0) return true;
    this.#waiting = [];
    const characters = waiting.reduce((sum, [, text]) => sum + text.length + 10, 0);
    const outcomes: MatchOutcome[] = [];
    runFor(TIME_LIMIT_MS + Math.floor(characters / CHARACTERS_PER_MS), () => {
      for (const [regExp, text] of waiting) outcomes.push(match(regExp, text));
    });
    this.#isOutOfTime = outcomes.length < waiting.length;
    const unfinished = waiting[outcomes.length];
    if (unfinished && unfinished[1].length < LARGE_TEXT) outcomes.push('slow');
    for (const [index, [regExp, text]] of waiting.entries()) {
      const byText = this.#outcomes.get(regExp) ?? new Map<string, MatchOutcome>();
      if (!byText.has(text)) this.#outcomes.set(regExp, byText.set(text, outcomes[index] ?? 'unchecked'));
    }
    return outcomes.every((outcome) => outcome === 'matches');
  }
}
