import { split } from 'shlex';
import { SetupError } from '../../../../model/errors.js';

export interface ShellCommand {
  /** The words after `curl`. */
  words: string[];
  /** `FILE:LINE` of its start. */
  place: string;
  /** The lines of the comment right above it. */
  comment: string[];
}

/** `curl`, after a prompt and variable assignments, as docs print them. */
const START = /^\s*(?:[$%>]\s+|(?:PS )?[A-Z]:\\[^>]*>\s*)?(?:\w+=\S*\s+)*curl(?:\.exe)?(?=\s|$)/i;
/** Blank lines, comments of both shells, and Markdown's fences. */
const IGNORED = /^\s*(?:$|#|::|rem\s|```)/i;
/** What a shell reads as the end of the command's own words. */
const OPERATOR = /^(?:[;&|]|&&|\|\||\d?>.*|#.*)$/s;
/** Only cmd needs a caret before these. Inside the single quotes of a POSIX shell, it is text. */
const CARET = /\s\^"|\^\s*$|^(?!.*\s\$?').*\^[&{[%\\]/;
const MAX_LINES = 5000;

/** Windows cmd marks a literal character or a continued line with `^`. What remains is quoted as in a POSIX shell. */
function withoutCarets(text: string): string {
  // A caret before two line breaks stands for one.
  return text.replace(/\^(\n\n|.)/gs, (_, escaped: string) => (escaped === '\n' ? ' ' : escaped.slice(0, 1)));
}

/** Firefox on Windows writes a quote inside quotes twice. */
function withoutDoubledQuotes(text: string): string {
  if (/\s\$?'/.test(text) || !/[^\s\\]""/.test(text)) return text;
  return text.replace(/(?<=\s)"((?:[^"]|"")*)"(?=\s|$)/g, (_, inner: string) => `"${inner.replaceAll('""', '\\"')}"`);
}

/** The words of a command, or `undefined` while it goes on in the next line. */
function wordsOf(text: string, isCmd: boolean): string[] | undefined {
  const isContinued = isCmd ? /(?<!\^)(?:\^\^)*\^$/.test(text) : /\s[\\`]\s*$/.test(text);
  if (isContinued) return undefined;
  try {
    // Copying from a page often leaves spaces behind the backslash that continues a line.
    return split(withoutDoubledQuotes(isCmd ? withoutCarets(text) : text.replace(/ [\\`][ \t]*\n/g, ' ')));
  } catch {
    // A quote is still open.
    return undefined;
  }
}

/** The words of each curl command in a line such as `curl A | jq . && curl B`, whose first `curl` is already gone. */
function commandsIn(words: readonly string[]): string[][] {
  let own: string[] | undefined = [];
  const commands = [own];
  let startsCommand = false;
  for (const [at, word] of words.entries()) {
    // After a flag, even `#1` or `|` may be its value.
    const isOperator = OPERATOR.test(word) && !(word.length > 2 && words[at - 1]?.startsWith('-'));
    if (isOperator && word.startsWith('#')) break;
    const endsCommand =
      word.endsWith(';') && (at === words.length - 1 || /^(?:curl|echo|sleep)$/.test(words[at + 1] ?? ''));
    if (startsCommand && /^curl(?:\.exe)?$/i.test(word)) {
      own = [];
      commands.push(own);
    } else if (!isOperator) own?.push(endsCommand ? word.slice(0, -1) : word);
    startsCommand = isOperator || endsCommand;
    if (startsCommand) own = undefined;
  }
  return commands;
}

/** The comment that ends before this line. A command that is switched off, or a setting, describes nothing. */
function commentAbove(lines: readonly string[], at: number): string[] {
  const comment: string[] = [];
  for (let above = at - 1; above >= 0; above--) {
    const text = /^\s*(?:#+|::|rem\s)(.*)/i.exec(lines[above] ?? '')?.[1]?.trim();
    if (text === undefined || /^[!{-]|\bcurl\s|\w=\S|(?:password|token|secret|key): /i.test(text)) break;
    if (text) comment.unshift(text);
  }
  return comment;
}

/** Splits a file into its curl commands. Nothing is run or expanded. */
export function readCommands(text: string, file: string): ShellCommand[] {
  const lines = text.split(/\r\n?|\n/);
  const commands: ShellCommand[] = [];
  for (let at = 0; at < lines.length; at++) {
    const first = lines[at] ?? '';
    const place = `${file}:${at + 1}`;
    if (IGNORED.test(first)) continue;
    if (!START.test(first))
      throw new SetupError('this line does not start a curl command', {
        place,
        remedy: 'Remove it or put # before it. If it belongs to the command above, end that line with a backslash.',
      });
    const isCmd = CARET.test(first);
    const comment = commentAbove(lines, at);
    let command = first.replace(START, '');
    let words = wordsOf(isCmd ? command.trimEnd() : command, isCmd);
    for (const last = Math.min(lines.length - 1, at + MAX_LINES); !words && at < last; ) {
      command = `${isCmd ? command.replace(/\^[ \t]+$/, '^') : command}\n${lines[++at]}`;
      words = wordsOf(command, isCmd);
    }
    if (!words)
      throw new SetupError('this command does not end', {
        place,
        remedy: 'Close its quote, or remove the mark that continues its last line.',
      });
    commands.push(
      ...commandsIn(words).map((own, index) => ({ words: own, place, comment: index === 0 ? comment : [] })),
    );
  }
  return commands;
}
