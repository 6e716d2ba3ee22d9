import type { Vocabulary } from './vocabulary.js';
import { splitWords, stemOf } from './words.js';

/** A shorter word is one letter away from too many others. */
const MIN_TYPO_LENGTH = 5;
const MIN_PREFIX_LENGTH = 4;
const MIN_SUFFIX_LENGTH = 4;
const MAX_COMPLETIONS = 8;
/** A longer word is an identifier or noise, and guessing costs time by the letter. */
const MAX_LENGTH = 30;

/** The two words that `word` runs together, if the catalog has both: `configmap`, `rerun`. */
export function splitCompound(word: string, vocabulary: Vocabulary): string[] {
  if (word.length > MAX_LENGTH) return [];
  for (let cut = word.length - 3; cut >= 2; cut--) {
    const parts = [word.slice(0, cut), word.slice(cut)].flatMap(splitWords);
    if (parts.every((part) => vocabulary.formsOf(part).length > 0)) return parts;
  }
  return [];
}

/** The words of the first name that has these initials: `PVC` finds `list_persistent_volume_claims`. */
export function expandInitials(initials: string, names: readonly string[]): string[] {
  const words = [...initials.toLowerCase()].map((letter) => `${letter}[a-z]{2,}`);
  const pattern = new RegExp(`(?:^|_)${words.join('_')}`);
  return (
    pattern
      .exec(names.find((name) => pattern.test(name)) ?? '')?.[0]
      .split('_')
      .filter(Boolean) ?? []
  );
}

/** Known words that are built on this one: `member` gives `membership`, but `star` does not give `start`. */
export function longerWords(word: string, vocabulary: Vocabulary): string[] {
  const stem = stemOf(word);
  return stem.length < MIN_PREFIX_LENGTH ? [] : completionsOf(stem, MIN_SUFFIX_LENGTH, vocabulary);
}

function completionsOf(prefix: string, minAdded: number, { words }: Vocabulary): string[] {
  const isCompletion = (known: string): boolean => known.length >= prefix.length + minAdded && known.startsWith(prefix);
  return words.filter(isCompletion).slice(0, MAX_COMPLETIONS);
}

/** Known words that an unknown one may be the start of, or a slip for. */
export function guessWords(word: string, vocabulary: Vocabulary): string[] {
  if (word.length < MIN_PREFIX_LENGTH || word.length > MAX_LENGTH || /\d/.test(word)) return [];
  const completions = completionsOf(word, 1, vocabulary);
  if (word.length < MIN_TYPO_LENGTH) return completions;
  return [...completions, ...slipsOf(word).filter((slip) => vocabulary.has(slip))];
}

/** Every spelling with one letter dropped, added, replaced or swapped. First letters are rarely mistyped. */
function slipsOf(word: string): string[] {
  const slips: string[] = [];
  for (let at = 1; at <= word.length; at++) {
    const [head, tail] = [word.slice(0, at), word.slice(at)];
    slips.push(head + tail.slice(1), head + tail.charAt(1) + tail.charAt(0) + tail.slice(2));
    for (const letter of 'abcdefghijklmnopqrstuvwxyz') slips.push(head + letter + tail, head + letter + tail.slice(1));
  }
  return slips;
}
