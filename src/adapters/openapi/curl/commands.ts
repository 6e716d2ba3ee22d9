import { split } from 'shlex';
import { SetupError } from '../../../model/errors.js';

export interface ShellCommand {
  /** The words after `curl`. */
  words: string[];
  /** `FILE:LINE` of its start. */
  place: string;
}

/** `curl`, after a prompt and variable assignments, as docs print them. */
const START = /^\s*(?:[$%>]\s+|(?:PS )?[A-Z]:\\[^>]*>\s*)?(?:\w+=\S*\s+)*curl(?:\.exe)?(?=\s|$)/i;
/** Blank lines, comments of both shells, and Markdown's fences. */
const IGNORED = /^\s*(?:$|#|::|rem\s|```)/i;
/** What a shell reads as the end of the command's own words. */
const OPERATOR = /^(?:[;&|]|&&|\|\||\d?>.*|#.*)$/s;
const MAX_LINES = 5000;

/** Windows cmd marks a literal character or a continued line with `^`. What remains is quoted as in a POSIX shell. */
function withoutCarets(text: string): string {
  // A caret before two line breaks stands for one.
  return text.replace(/\^(\n\n|.)/gs, (_, escaped: string) => (escaped === '\n' ? ' ' : escaped.slice(0, 1)));
}

/** The words of a command, or `undefined` while it goes on in the next line. */
function wordsOf(text: string, isCmd: boolean): string[] | undefined {
  const isContinued = isCmd ? /(?<!\^)(?:\^\^)*\^$/.test(text) : /\s[\\`]\s*$/.test(text);
  if (isContinued) return undefined;
  try {
    // Copying from a page often leaves spaces behind the backslash that continues a line.
    return split(isCmd ? withoutCarets(text) : text.replace(/ [\\`][ \t]*\n/g, ' '));
  } catch {
    // A quote is still open.
    return undefined;
  }
}

function ownWords(words: readonly string[]): string[] {
  // After a flag, even `#1` or `|` may be its value.
  const end = words.findIndex(
    (word, at) => OPERATOR.test(word) && !(word.length > 2 && words[at - 1]?.startsWith('-')),
  );
  const own = end === -1 ? [...words] : words.slice(0, end);
  return own.map((word, at) => (at === own.length - 1 ? word.replace(/;$/, '') : word));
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
    const isCmd = /\s\^"|\^\s*$/.test(first);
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
    commands.push({ words: ownWords(words), place });
  }
  return commands;
}
