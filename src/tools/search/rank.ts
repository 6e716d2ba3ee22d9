import { FIT } from './actions.js';
import { type Corpus, FIELD_BITS, FIELD_MASK } from './corpus.js';
import { FIELD } from './document.js';
import { PARTICLES } from './english.js';
import { PARTICLE_WEIGHT, type Query, VERB_WEIGHT } from './query.js';

const FIELD_STRENGTHS = [
  [FIELD.name, 0.8],
  [FIELD.title, 0.8],
  [FIELD.path, 0.5],
  [FIELD.tag, 0.4],
  [FIELD.parameter, 0.3],
  [FIELD.text, 0.35],
] as const;

/** For each set of fields, how surely a word found in them describes the tool. More fields give more certainty. */
const STRENGTH = Float32Array.from({ length: FIELD_MASK + 1 }, (_, fields) => {
  return 1 - FIELD_STRENGTHS.reduce((doubt, [field, strength]) => (fields & field ? doubt * (1 - strength) : doubt), 1);
});

const FOCUS = { base: 0.5, name: 0.45, title: 0.6 };
const INTENT_BONUS = 1;
const VERB_ALONE_SHARE = 0.5;
const DEPRECATED_SHARE = 0.75;

/**
 * A score for each document, 0 where it has no word of the query. It is the product of how much of the query the tool
 * covers, how much of the tool's name and title was asked for, and how well its action fits. The second factor puts
 * `delete_user` before `delete_user_email`.
 */
export function scoreDocuments(corpus: Corpus, { terms, action }: Query): Float32Array {
  const { entries, ends, actions, weights, deprecated } = corpus;
  const fit = FIT[action];
  const detail = weightsAsDetail(corpus);
  const asked = new Float32Array(weights.length);
  for (const { matches } of terms) {
    for (const [word, quality] of matches) asked[word] = Math.max(asked[word] ?? 0, quality);
  }
  const best = new Float32Array(terms.length);

  function coverage(start: number, end: number): number {
    let total = 0;
    best.fill(0);
    for (let at = start; at < end; at++) {
      const entry = entries[at] ?? 0;
      const word = entry >>> FIELD_BITS;
      if (asked[word] === 0) continue;
      const strength = STRENGTH[entry & FIELD_MASK] ?? 0;
      terms.forEach(({ matches, ceiling }, term) => {
        const value = (matches.get(word) ?? 0) * Math.min(weights[word] ?? 0, ceiling) * strength;
        best[term] = Math.max(best[term] ?? 0, value);
      });
    }
    for (const value of best) total += value;
    // In "stop a job", the thing matters more than the verb, however rare that is.
    return action === 'other' && terms.length > 1 && total === best[0] ? total * VERB_ALONE_SHARE : total;
  }

  function shareAsked(start: number, end: number, field: number): number {
    // Starting above zero keeps a field of one common word from looking like a perfect match.
    let all = 0.6;
    let matched = 0;
    for (let at = start; at < end; at++) {
      const entry = entries[at] ?? 0;
      if ((entry & field) === 0) continue;
      const weight = detail[entry >>> FIELD_BITS] ?? 0;
      all += weight;
      matched += weight * (asked[entry >>> FIELD_BITS] ?? 0);
    }
    return matched / all;
  }

  return Float32Array.from(ends, (end, position) => {
    const start = ends[position - 1] ?? 0;
    const covered = coverage(start, end);
    if (covered === 0) return 0;
    const focus =
      FOCUS.base + FOCUS.name * shareAsked(start, end, FIELD.name) + FOCUS.title * shareAsked(start, end, FIELD.title);
    const intent = 1 + INTENT_BONUS * fit[actions[position] ?? 'other'];
    return covered * focus * intent * (deprecated.has(position) ? DEPRECATED_SHARE : 1);
  });
}

/** How much each word narrows what a tool is about. */
function weightsAsDetail({ weights, vocabulary }: Corpus): Float32Array {
  return weights.map((weight, word) => {
    if (vocabulary.actions[word] !== undefined) return Math.min(weight, VERB_WEIGHT);
    return PARTICLES.has(vocabulary.words[word] ?? '') ? PARTICLE_WEIGHT : weight;
  });
}
