import { clip, firstSentence, plainProse } from './prose.js';
import type { Shape } from './shape.js';

export interface Detail {
  /** Characters of a description. Below the fullest level it is also cut to one sentence. */
  prose: number;
  sketch: number;
  examples: number;
  /** An enum or a pattern that takes more characters is left to validation. */
  constraint: number;
}

/** How much is said about each argument, from the most to the least. */
export const DETAIL = {
  full: { prose: 1000, sketch: 400, examples: 3, constraint: 3000 },
  sentence: { prose: 200, sketch: 300, examples: 1, constraint: 1500 },
  clause: { prose: 90, sketch: 180, examples: 0, constraint: 700 },
  phrase: { prose: 50, sketch: 80, examples: 0, constraint: 350 },
} as const satisfies Record<string, Detail>;

const cleaned = new WeakMap<object, string>();

export function proseOf({ facts }: Shape, detail: Detail): string {
  if (!facts.description) return '';
  const prose = cleaned.get(facts) ?? plainProse(facts.description);
  cleaned.set(facts, prose);
  return clip(detail === DETAIL.full ? prose : firstSentence(prose), detail.prose);
}
