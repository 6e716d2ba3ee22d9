import { AGREEMENT } from './actions.js';
import { type Corpus, FIELD_BITS, FIELD_MASK } from './corpus.js';
import { FIELD } from './document.js';
import type { Query } from './query.js';

const STRENGTHS = [
  [FIELD.name, 0.85],
  [FIELD.title, 0.85],
  [FIELD.path, 0.6],
  [FIELD.tag, 0.4],
  [FIELD.parameter, 0.3],
  [FIELD.text, 0.35],
] as const;

/** For each set of fields, how strongly a word found in them describes the tool. */
const STRENGTH = Float32Array.from(
  { length: FIELD_MASK + 1 },
  (_, fields) =>
    1 - STRENGTHS.reduce((doubt, [field, strength]) => (fields & field ? doubt * (1 - strength) : doubt), 1),
);

/** A score for each document; 0 where it has no word of the query. */
export function scoreDocuments({ entries, ends, actions, rarity }: Corpus, { terms, action }: Query): Float32Array {
  const asked = new Float32Array(rarity.length);
  for (const { matches } of terms)
    for (const [word, quality] of matches) asked[word] = Math.max(asked[word] ?? 0, quality);
  const total = terms.reduce((sum, term) => sum + term.weight, 0);
  const best = new Float32Array(terms.length);
  let at = 0;
  return Float32Array.from(ends, (end, position) => {
    best.fill(0);
    let [name, nameAsked, title, titleAsked] = [1, 0, 1, 0];
    for (; at < end; at++) {
      const entry = entries[at] ?? 0;
      const word = entry >>> FIELD_BITS;
      const weight = rarity[word] ?? 0;
      const quality = asked[word] ?? 0;
      if (entry & FIELD.name) {
        name += weight;
        nameAsked += weight * quality;
      }
      if (entry & FIELD.title) {
        title += weight;
        titleAsked += weight * quality;
      }
      if (quality === 0) continue;
      terms.forEach(({ matches }, i) => {
        best[i] = Math.max(best[i] ?? 0, (matches.get(word) ?? 0) * (STRENGTH[entry & FIELD_MASK] ?? 0));
      });
    }
    const covered = terms.reduce((sum, term, i) => sum + term.weight * (best[i] ?? 0), 0) / (total || 1);
    const focus = (nameAsked / name + titleAsked / title) / 2;
    return covered * (0.5 + focus) * (1 + 0.6 * AGREEMENT[action][actions[position] ?? 'other']);
  });
}
