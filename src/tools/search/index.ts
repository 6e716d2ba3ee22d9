import { buildCorpus } from './corpus.js';
import type { SearchDocument } from './document.js';
import { parseQuery } from './query.js';
import { scoreDocuments } from './rank.js';
import { asToolName } from './words.js';

export type { SearchDocument };

export interface SearchIndex {
  /** Positions of at most `limit` documents, best first; equals keep their order. Empty when nothing matches. */
  search(query: string, limit: number): number[];
}

/** The rest of a query is ignored, so that its cost is bounded. */
const MAX_QUERY_LENGTH = 500;

export function createSearchIndex(documents: readonly SearchDocument[]): SearchIndex {
  const corpus = buildCorpus(documents);
  const operationIds = documents.map((document) => document.operationId);
  return {
    search(query, limit) {
      const text = query.slice(0, MAX_QUERY_LENGTH).trim();
      const scores = scoreDocuments(corpus, parseQuery(text, corpus));
      const named = [corpus.names.indexOf(text), operationIds.indexOf(text), corpus.names.indexOf(asToolName(text))];
      const first = named.find((position) => position >= 0);
      if (first !== undefined) scores[first] = Number.POSITIVE_INFINITY;
      return [...scores.keys()]
        .filter((position) => scores[position] !== 0)
        .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))
        .slice(0, Math.max(0, limit));
    },
  };
}
