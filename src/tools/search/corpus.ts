import { type Action, actionOfDocument, actionOfVerb } from './actions.js';
import { FIELD, fieldsOf, type SearchDocument } from './document.js';
import { Vocabulary } from './vocabulary.js';
import { splitTokens } from './words.js';

export const FIELD_BITS = 6;
export const FIELD_MASK = (1 << FIELD_BITS) - 1;

/** Every document's words in one array. A search reads it through, which takes less than inverting it would. */
export interface Corpus {
  vocabulary: Vocabulary;
  /** For each distinct word of each document: `word << FIELD_BITS | fields`. */
  entries: Uint32Array;
  /** Where each document's entries end. */
  ends: Uint32Array;
  actions: Action[];
  /** For each word, BM25's inverse document frequency of its stem. */
  rarity: Float32Array;
}

export function buildCorpus(documents: readonly SearchDocument[]): Corpus {
  const vocabulary = new Vocabulary();
  const wordsOfToken = new Map<string, number[]>();
  const entries: number[] = [];
  const latestEntry: number[] = [];
  const ends = new Uint32Array(documents.length);
  let start = 0;

  function addField(text: string, field: number): void {
    for (const token of splitTokens(text)) {
      let words = wordsOfToken.get(token);
      if (words === undefined) {
        words = vocabulary.add(token);
        wordsOfToken.set(token, words);
      }
      for (const word of words) {
        const at = latestEntry[word] ?? -1;
        if (at >= start) entries[at] = (entries[at] ?? 0) | field;
        else latestEntry[word] = entries.push((word << FIELD_BITS) | field) - 1;
      }
    }
  }

  function firstVerb(end: number): Action | undefined {
    for (let at = start; at < end; at++) {
      const action = actionOfVerb(vocabulary.words[(entries[at] ?? 0) >>> FIELD_BITS] ?? '');
      if (action !== undefined) return action;
    }
    return undefined;
  }

  const actions = documents.map((document, position) => {
    const fields = fieldsOf(document);
    start = entries.length;
    addField(fields.title, FIELD.title);
    const inTitle = firstVerb(Math.min(start + 1, entries.length));
    addField(fields.name, FIELD.name);
    const said = inTitle ?? firstVerb(entries.length);
    addField(fields.path, FIELD.path);
    addField(fields.parameter, FIELD.parameter);
    addField(fields.tag, FIELD.tag);
    addField(fields.text, FIELD.text);
    ends[position] = entries.length;
    return actionOfDocument(document, said);
  });

  const packed = new Uint32Array(entries);
  return { vocabulary, entries: packed, ends, actions, rarity: measureRarity(packed, ends, vocabulary.families) };
}

function measureRarity(entries: Uint32Array, ends: Uint32Array, families: readonly number[]): Float32Array {
  const counts = new Uint32Array(families.length);
  const countedIn = new Int32Array(families.length).fill(-1);
  let at = 0;
  ends.forEach((end, position) => {
    for (; at < end; at++) {
      const family = families[(entries[at] ?? 0) >>> FIELD_BITS] ?? 0;
      if (countedIn[family] !== position) counts[family] = (counts[family] ?? 0) + 1;
      countedIn[family] = position;
    }
  });
  return Float32Array.from(families, (family) => {
    const count = counts[family] ?? 0;
    return Math.log(1 + (ends.length - count + 0.5) / (count + 0.5));
  });
}
