import { type Action, actionOfDocument } from './actions.js';
import { FIELD, fieldsOf, isDeprecated, type SearchDocument } from './document.js';
import { Vocabulary } from './vocabulary.js';
import { splitTokens } from './words.js';

export const FIELD_BITS = 6;
export const FIELD_MASK = (1 << FIELD_BITS) - 1;

/** Every document's words in one array. A search reads it all, as a score also depends on words not asked for. */
export interface Corpus {
  names: string[];
  vocabulary: Vocabulary;
  /** For each distinct word of each document: `word << FIELD_BITS | fields`. */
  entries: Uint32Array;
  /** Where each document's entries end. */
  ends: Uint32Array;
  actions: Action[];
  /** The documents that call themselves deprecated. */
  deprecated: Set<number>;
  /** For each word, how rare its stem is in the catalog. */
  weights: Float32Array;
}

export function buildCorpus(documents: readonly SearchDocument[]): Corpus {
  const vocabulary = new Vocabulary();
  const wordsOfToken = new Map<string, number[]>();
  const entries: number[] = [];
  const latestEntry: number[] = [];
  const ends = new Uint32Array(documents.length);
  const deprecated = new Set<number>();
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

  function firstVerb(end: number, field: number): Action | undefined {
    for (let at = start; at < end; at++) {
      const entry = entries[at] ?? 0;
      const action = entry & field ? vocabulary.actions[entry >>> FIELD_BITS] : undefined;
      if (action !== undefined) return action;
    }
    return undefined;
  }

  // The title is added first, so that its opening word is the document's first entry.
  const actions = documents.map((document, position) => {
    const fields = fieldsOf(document);
    start = entries.length;
    addField(fields.title, FIELD.title);
    const titleVerb = firstVerb(Math.min(start + 1, entries.length), FIELD.title);
    addField(fields.name, FIELD.name);
    const nameVerb = firstVerb(entries.length, FIELD.name);
    addField(fields.path, FIELD.path);
    addField(fields.parameter, FIELD.parameter);
    addField(fields.tag, FIELD.tag);
    addField(fields.text, FIELD.text);
    if (isDeprecated(fields)) deprecated.add(position);
    ends[position] = entries.length;
    return actionOfDocument(document, titleVerb, nameVerb);
  });

  const packed = new Uint32Array(entries);
  return {
    names: documents.map((document) => document.name),
    vocabulary,
    entries: packed,
    ends,
    actions,
    deprecated,
    weights: measureWeights(packed, ends, vocabulary.families),
  };
}

function measureWeights(entries: Uint32Array, ends: Uint32Array, families: readonly number[]): Float32Array {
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
    // BM25's inverse document frequency, flattened: a catalog's commonest words are the things that it is about.
    return Math.log(1 + (ends.length - count + 0.5) / (count + 0.5)) ** 0.7;
  });
}
