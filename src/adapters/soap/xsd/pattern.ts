const NAME_START = '\\p{L}_:';
const NAME_REST = '\\p{L}\\p{M}\\p{Nd}_:.\\-\\u00b7';
/** XML Schema's `\w` is far wider than JavaScript's, but lacks the `_` that most authors take it to have. */
const WORD = '\\p{L}\\p{M}\\p{N}\\p{S}_';

/** What an escape stands for inside a character class. Its upper-case twin is everything else. */
const CLASSES = new Map([
  ['\\i', NAME_START],
  ['\\c', NAME_REST],
  ['\\w', WORD],
  ['\\p{IsBasicLatin}', '\\x00-\\x7f'],
  ['\\p{IsLatin-1Supplement}', '\\x80-\\xff'],
]);

const TOKEN = /\\[pP]\{[^}]*\}|\\.|-\[|./gsu;

function opposite(token: string): string | undefined {
  return /^\\[A-Z]/.test(token) ? CLASSES.get(token.slice(0, 2).toLowerCase() + token.slice(2)) : undefined;
}

/** With the `u` flag, only characters of the syntax may be escaped. */
function plainEscape(token: string, isInClass: boolean): string {
  const needsEscape = /^\\[\w^$\\.*+?()[\]{}|/]/.test(token) || (isInClass && token === '\\-');
  return token.startsWith('\\') && !needsEscape ? token.slice(1) : token;
}

/** Takes the tokens of a class from `tokens`, whose opening bracket is already gone. */
function translateClass(tokens: string[]): string | undefined {
  let members = '';
  for (let token = tokens.pop(); token !== undefined; token = tokens.pop()) {
    if (token === ']') return `[${members}]`;
    if (token === '-[') {
      const subtracted = translateClass(tokens);
      return subtracted && tokens.pop() === ']' ? `(?:(?!${subtracted})[${members}])` : undefined;
    }
    if (opposite(token)) return undefined;
    members += CLASSES.get(token) ?? plainEscape(token, true);
  }
  return undefined;
}

function translate(pattern: string): string | undefined {
  const tokens = (pattern.match(TOKEN) ?? []).toReversed();
  let translated = '';
  for (let token = tokens.pop(); token !== undefined; token = tokens.pop()) {
    if (token === '[' || token === '-[') {
      const members = translateClass(tokens);
      if (members === undefined) return undefined;
      translated += token.slice(0, -1) + members;
    } else if (token === '^' || token === '$') {
      // These are plain characters to XML Schema, yet at either end most authors mean them as anchors.
      const isAtEnd = token === '^' ? translated === '' : tokens.length === 0;
      translated += `\\${token}${isAtEnd ? '?' : ''}`;
    } else if (CLASSES.has(token)) translated += `[${CLASSES.get(token)}]`;
    else translated += opposite(token) ? `[^${opposite(token)}]` : plainEscape(token, false);
  }
  return translated;
}

/** One JavaScript pattern for the alternatives of a restriction. `undefined` if any of them has no equivalent. */
export function toJsonPattern(alternatives: readonly string[]): string | undefined {
  const translated = alternatives.map(translate);
  if (translated.includes(undefined)) return undefined;
  const whole = translated.join('|');
  return whole.includes('|') ? `^(?:${whole})$` : `^${whole}$`;
}
