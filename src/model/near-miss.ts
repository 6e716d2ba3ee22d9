import { matchesGlob } from './patterns.js';

// Whether a name in a protective rule is a slip for a real one. A yes stops the load, so this is stricter than `suggest`.

/** Shorter words are all near each other, unless two letters are swapped. */
const MIN_TYPO_LENGTH = 4;
const TWO_TYPOS_FROM = 8;
const MAX_WORD_LENGTH = 100;

/** The edits that turn one word into the other, where swapping two neighbours is one. */
function editsBetween(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  const at = (i: number, j: number): number => rows[i]?.[j] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : i + j;
      row.push(Math.min(at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), at(i - 1, j) + 1, at(i, j - 1) + 1, swapped));
    }
  }
  return at(a.length, b.length);
}

/** For words in lower case. Another number, as in `line2`, or another first letter, as in `beta`, is no slip. */
function isTypo(written: string, real: string): boolean {
  const allowed = Math.min(written.length, real.length) >= TWO_TYPOS_FROM ? 2 : 1;
  if (written.length > MAX_WORD_LENGTH || Math.abs(written.length - real.length) > allowed) return false;
  if (written.replace(/\D/g, '') !== real.replace(/\D/g, '')) return false;
  const isSwap = [...written].sort().join('') === [...real].sort().join('');
  const isShort = Math.max(written.length, real.length) < MIN_TYPO_LENGTH;
  const startsOtherwise = written.length === MIN_TYPO_LENGTH && written[0] !== real[0];
  return (isSwap || !(isShort || startsOtherwise)) && editsBetween(written, real) <= allowed;
}

const spelling = (text: string): string => text.replace(/[-_. ]/g, '').toLowerCase();
const WORD = /[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*/g;

/** The glob with one of its words put right, in every way that the real words allow. */
function* corrections(glob: string, words: ReadonlySet<string>): Generator<string> {
  for (const { 0: word, index } of glob.matchAll(WORD)) {
    const [before, after] = [glob.slice(0, index), glob.slice(index + word.length)];
    const mayBeStart = after.startsWith('*') && word.length > MIN_TYPO_LENGTH;
    for (const real of words) {
      const forms = mayBeStart ? [real, real.slice(0, word.length), real.slice(0, word.length + 1)] : [real];
      if (forms.some((form) => isTypo(word.toLowerCase(), form))) yield before + real + after;
    }
  }
}

/** The first of `names` that a name or glob would match, but for its letter case, its separators or one mistyped word. */
export function nearMiss(written: string, names: readonly string[]): string | undefined {
  const spelled = names.map(spelling);
  const matchOf = (glob: string): string | undefined => {
    const pattern = spelling(glob);
    return names[spelled.findIndex((name) => matchesGlob(pattern, name))];
  };
  const whole = written.includes('*') ? -1 : spelled.findIndex((name) => isTypo(spelling(written), name));
  const found = matchOf(written) ?? names[whole];
  if (found !== undefined) return found;
  const words = new Set(names.flatMap((name) => name.match(WORD) ?? []).map((word) => word.toLowerCase()));
  for (const corrected of corrections(written, words)) {
    const match = matchOf(corrected);
    if (match !== undefined) return match;
  }
  return undefined;
}

/** A name in double quotes is meant as it stands, and is never taken for a slip. */
export function unquoted(written: string): { text: string; isMeant: boolean } {
  const [, inner] = /^"(.*)"$/s.exec(written) ?? [];
  return { text: inner ?? written, isMeant: inner !== undefined };
}

/** The remedy for a near miss. */
export function mendOrQuote(written: string, real: string): string {
  return `Did you mean ${real}? If it is meant as it stands, write it in both kinds of quotes: '"${written}"'.`;
}
