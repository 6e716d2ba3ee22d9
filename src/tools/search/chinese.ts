import { FILLERS, GLOSSARY } from './glossary.js';

const ENGLISH = new Map<string, string[]>(FILLERS.split(' ').map((filler) => [filler, []]));
for (const entry of GLOSSARY.trim().split(/;\s*/)) {
  const [english = '', ...chinese] = entry.split(' ');
  for (const word of chinese) ENGLISH.set(word, english.split('_'));
}

// A lone character is often part of another word (审查, 改善), so it is translated only when nothing else is left.
const LONGEST_FIRST = [...ENGLISH]
  .filter(([word, english]) => word.length > 1 || english.length === 0)
  .map(([word]) => word)
  .sort((a, b) => b.length - a.length);
const KNOWN_WORD = new RegExp(`(${LONGEST_FIRST.join('|')})`);

/** Text without spaces: known words become English, and the rest gives each character and each pair of neighbours. */
export function splitChinese(run: string): string[] {
  return run.split(KNOWN_WORD).flatMap((part) => ENGLISH.get(part) ?? singlesAndPairs([...part]));
}

function singlesAndPairs(characters: readonly string[]): string[] {
  return characters.flatMap((character, i) => (i === 0 ? [character] : [characters[i - 1] + character, character]));
}
