import { type Intent, intentOf, USUAL_VERBS, withoutPreamble } from './actions.js';
import type { Corpus } from './corpus.js';
import { PARTICLES, STOP_WORDS } from './english.js';
import { expandInitials, guessWords, longerWords, splitCompound } from './guesses.js';
import { LONGEST_PHRASE, synonymsOf, type Vocabulary } from './vocabulary.js';
import { isUnspaced, splitTokens, splitWords } from './words.js';

/** One word of a query. */
export interface Term {
  word: string;
  /** How well each word of the catalog stands for it, from 0 to 1. */
  matches: Map<number, number>;
  /** The most that a match is worth: a rare synonym counts no more than the word that was typed. */
  ceiling: number;
}

export interface Query {
  terms: Term[];
  action: Intent['action'];
}

const MAX_WORDS = 48;
const MAX_ACRONYMS = 3;
const ACRONYM = /^([A-Z]{3,5})s?$/;
/** In "get the details of a user", the noun only repeats the verb. */
const ABOUT = /^(?:details?|information)$/;
const QUALITY = {
  sameAction: 0.95,
  otherForm: 0.9,
  joined: 0.9,
  synonym: 0.8,
  guess: 0.6,
  part: 0.5,
  insidePhrase: 0.6,
};
/** A plain verb already counts as the intent, so it gets little weight even where it is rare, as "show" is. */
export const VERB_WEIGHT = 1.2;
export const PARTICLE_WEIGHT = 0.15;
/** A Chinese word outside the glossary arrives as about three terms. */
const CHARACTER_SHARE = 0.4;

const isMinor = (word: string): boolean => STOP_WORDS.has(word) || PARTICLES.has(word);

export function parseQuery(text: string, corpus: Corpus): Query {
  const { vocabulary } = corpus;
  const words = readWords(text, corpus);
  const { action, verbAt } = intentOf(words);
  const terms = words.map((word, at): Term => {
    const term = { word, matches: new Map(), ceiling: ceilingOf(word, at === verbAt, corpus) };
    if (!STOP_WORDS.has(word)) offer(vocabulary, [term], word, 1);
    const usualVerbs = at === verbAt ? USUAL_VERBS[action] : undefined;
    for (const verb of usualVerbs ?? []) offer(vocabulary, [term], verb, QUALITY.sameAction);
    return term;
  });
  for (let at = 0; at < terms.length; at++) {
    for (let end = Math.min(at + LONGEST_PHRASE, terms.length); end > at; end--) {
      offerForPhrase(vocabulary, terms.slice(at, end));
    }
  }
  terms.forEach((term, at) => {
    if (at !== verbAt && !isMinor(term.word) && !isUnspaced(term.word)) offerGuesses(vocabulary, term);
  });
  return { terms: terms.filter((term) => term.matches.size > 0), action };
}

function ceilingOf(word: string, isVerb: boolean, { vocabulary, weights }: Corpus): number {
  const own = weights[vocabulary.formsOf(word)[0] ?? -1] ?? Number.POSITIVE_INFINITY;
  if (PARTICLES.has(word)) return PARTICLE_WEIGHT;
  // "Search" keeps its weight, since it is what tells a search from a list.
  if ((isVerb && word !== 'search') || ABOUT.test(word)) return Math.min(own, VERB_WEIGHT);
  return isUnspaced(word) ? own * CHARACTER_SHARE : own;
}

/** The query's words, with those that the catalog lacks put into words that it has. */
function readWords(text: string, { vocabulary, names }: Corpus): string[] {
  const isUnknown = (word: string): boolean => vocabulary.formsOf(word).length === 0 && !STOP_WORDS.has(word);
  let acronyms = 0;
  const typed = splitTokens(text).flatMap((token) => {
    const words = splitWords(token);
    const initials = ACRONYM.exec(token)?.[1];
    if (initials === undefined || !words.every(isUnknown) || ++acronyms > MAX_ACRONYMS) return words;
    const expanded = expandInitials(initials, names);
    return expanded.length > 0 ? expanded.flatMap(splitWords) : words;
  });
  const words = withoutPreamble(typed.slice(0, MAX_WORDS));
  // "Stop following" is `unfollow` where the catalog has that word.
  const reversal = `un${words[1]}`;
  if (words[0] === 'stop' && reversal.endsWith('ing') && !isUnknown(reversal)) words.splice(0, 2, reversal);
  return words.flatMap((word, at) => {
    if (!isUnknown(word) || isUnspaced(word) || synonymsOf([word]).length > 0) return word;
    // A catalog without `unpin` will say "remove pin".
    if (at === 0 && word.startsWith('un') && !isUnknown(word.slice(2))) return ['remove', word.slice(2)];
    const parts = splitCompound(word, vocabulary);
    return parts.length > 0 ? parts : word;
  });
}

function offer(vocabulary: Vocabulary, terms: readonly Term[], word: string, quality: number): void {
  for (const id of vocabulary.formsOf(word)) {
    const value = quality * (vocabulary.words[id] === word ? 1 : QUALITY.otherForm);
    for (const { matches } of terms) matches.set(id, Math.max(matches.get(id) ?? 0, value));
  }
}

/** Synonyms of one word or of several, and several written as one: "config map" finds `configmaps`. */
function offerForPhrase(vocabulary: Vocabulary, span: readonly Term[]): void {
  const phrase = span.map((term) => term.word);
  const telling = span.filter((term) => !isMinor(term.word));
  const receivers = telling.length > 0 ? telling : span.slice(0, 1);
  const synonyms = synonymsOf(phrase);
  if (span.length > 1 && synonyms.length > 0) {
    // "Log in" is seldom about logs.
    for (const { matches } of telling) for (const [id, value] of matches) matches.set(id, value * QUALITY.insidePhrase);
  }
  if (span.length > 1 && telling[0] === span[0]) offer(vocabulary, receivers, phrase.join(''), QUALITY.joined);
  for (const synonym of synonyms) offer(vocabulary, receivers, synonym, QUALITY.synonym);
}

function offerGuesses(vocabulary: Vocabulary, term: Term): void {
  const isKnown = term.matches.size > 0;
  const guesses = isKnown
    ? [...splitCompound(term.word, vocabulary), ...longerWords(term.word, vocabulary)]
    : guessWords(term.word, vocabulary);
  for (const guess of guesses) offer(vocabulary, [term], guess, isKnown ? QUALITY.part : QUALITY.guess);
}
