import { SYNONYMS } from './english.js';
import { stemOf } from './words.js';

export const LONGEST_PHRASE = 3;

// Phrases are not stemmed, or "logs in a pod" would be about signing in.
const keyOf = (phrase: readonly string[]): string => (phrase.length > 1 ? phrase : phrase.map(stemOf)).join(' ');

const RELATED = new Map<string, string[]>();
for (const rule of SYNONYMS) {
  const [from = '', to = from] = rule.split(' > ');
  for (const phrase of from.split(' ')) {
    const key = keyOf(phrase.split('_'));
    RELATED.set(key, [...(RELATED.get(key) ?? []), ...to.split(' ')]);
  }
}

/** The words that a definition may use for this word or phrase of a query. */
export function synonymsOf(phrase: readonly string[]): readonly string[] {
  return RELATED.get(keyOf(phrase)) ?? [];
}
