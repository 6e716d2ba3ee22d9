import { expect, test } from 'vitest';
import { createSearchIndex } from '../../src/tools/search/index.ts';
import { documentsOf, readQueries, readSpec, SPECS } from './search-sets.mjs';

/** For each query of one use, the place of the first right tool, counted from 1; 0 when it is not in the top five. */
function places(use) {
  return Object.entries(SPECS).flatMap(([set, file]) => {
    const documents = documentsOf(JSON.parse(readSpec(file)));
    const index = createSearchIndex(documents);
    const queries = readQueries(set).filter((entry) => entry.use === use);
    return queries.map(({ query, labels }) => {
      expect(documents.map((document) => document.label)).toEqual(expect.arrayContaining(labels));
      return {
        set,
        place: 1 + index.search(query, 5).findIndex((position) => labels.includes(documents[position].label)),
      };
    });
  });
}

function tally(results) {
  const count = (holds) => results.filter(({ place }) => holds(place)).length;
  return { queries: results.length, first: count((place) => place === 1), topFive: count((place) => place > 0) };
}

// The ranking was adjusted on the tuning queries only, so the held-out ones are the fair measure.
test.each([
  ['tuning', 0.95],
  ['held-out', 0.85],
])('the right tool is in the top five for most %s queries', (use, floor) => {
  const results = places(use);
  const sets = [...new Set(results.map(({ set }) => set))];
  const all = tally(results);
  console.table({
    ...Object.fromEntries(sets.map((name) => [name, tally(results.filter(({ set }) => set === name))])),
    all,
  });
  expect(all.topFive / all.queries).toBeGreaterThanOrEqual(floor);
});

test('finds the plain tool among the 22,000 of Microsoft Graph', () => {
  const documents = documentsOf(JSON.parse(readSpec('microsoft.com/graph-beta.json')));
  const index = createSearchIndex(documents);
  const best = (query) => documents[index.search(query, 1)[0]].operationId;
  expect(['show all users', 'remove a user'].map(best)).toEqual(['GET /users', 'DELETE /users/{user-id}']);
});
