import { type Action, actionOfVerb } from './actions.js';
import type { Corpus } from './corpus.js';
import { STOP_WORDS, SYNONYMS } from './english.js';
import { splitTokens, splitWords, stemOf } from './words.js';

/** One word of a query: how much it counts, and how well each word of the catalog stands for it (0 to 1). */
export interface Term {
  weight: number;
  matches: Map<number, number>;
}

export interface Query {
  terms: Term[];
  action: Action;
}

const MAX_TERMS = 32;

const RELATED = new Map<string, string[]>();
for (const rule of SYNONYMS) {
  const [from = '', to = from] = rule.split(' > ');
  for (const phrase of from.split(' ')) {
    const key = phrase.split('_').map(stemOf).join('_');
    RELATED.set(key, [...(RELATED.get(key) ?? []), ...to.split(' ')]);
  }
}

export function parseQuery(text: string, { vocabulary, rarity }: Corpus): Query {
  const words = splitTokens(text).flatMap(splitWords);
  const terms = words.map((): Term => ({ weight: 0, matches: new Map() }));
  const offer = (from: number, length: number, word: string, quality: number): void => {
    for (const { matches } of terms.slice(from, from + length)) {
      for (const id of vocabulary.formsOf(word)) {
        matches.set(id, Math.max(matches.get(id) ?? 0, quality * (vocabulary.words[id] === word ? 1 : 0.9)));
      }
    }
  };
  words.forEach((word, at) => {
    if (!STOP_WORDS.has(word)) offer(at, 1, word, 1);
    if (at + 1 < words.length) offer(at, 2, word + words[at + 1], 1);
    for (let length = 1; length <= 3 && at + length <= words.length; length++) {
      const key = words
        .slice(at, at + length)
        .map(stemOf)
        .join('_');
      for (const related of RELATED.get(key) ?? []) offer(at, length, related, 0.7);
    }
  });
  for (const term of terms) {
    const [first] = term.matches.keys();
    term.weight = first === undefined ? 0 : (rarity[first] ?? 0);
  }
  return {
    terms: terms.filter((term) => term.weight > 0).slice(0, MAX_TERMS),
    action: actionOfVerb(words[0] ?? '') ?? 'other',
  };
}
