import { type Action, actionOfVerb } from './actions.js';
import { STOP_WORDS, SYNONYMS } from './english.js';
import { splitWords, stemOf } from './words.js';

/** Numbers the words of a catalog, so that documents are stored and compared as integers. */
export class Vocabulary {
  readonly words: string[] = [];
  /** For each word, the number of the first word that had its stem. */
  readonly families: number[] = [];
  /** For each word that is a plain verb, its action. */
  readonly actions: (Action | undefined)[] = [];
  readonly #ids = new Map<string, number>();
  readonly #idsByStem = new Map<string, number[]>();

  /** The numbers of a token's words, leaving out stop words. */
  add(token: string): number[] {
    return splitWords(token)
      .filter((word) => !STOP_WORDS.has(word))
      .map((word) => this.#ids.get(word) ?? this.#addWord(word));
  }

  has(word: string): boolean {
    return this.#ids.has(word);
  }

  /** The known words that share a stem with `word`. */
  formsOf(word: string): readonly number[] {
    return this.#idsByStem.get(stemOf(word)) ?? [];
  }

  #addWord(word: string): number {
    const id = this.words.push(word) - 1;
    const stem = stemOf(word);
    const forms = this.#idsByStem.get(stem) ?? [];
    forms.push(id);
    this.#ids.set(word, id);
    this.#idsByStem.set(stem, forms);
    this.families.push(forms[0] ?? id);
    this.actions.push(actionOfVerb(word));
    return id;
  }
}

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
