import { LRUCache } from 'lru-cache';
import { asText } from '../model/json.js';
import { clip, firstSentence, joinSentences, plainProse } from './prose.js';
import type { Shape } from './shape.js';

export interface Detail {
  /** Characters of a description. Below the fullest level it is also cut to one sentence. */
  prose: number;
  sketch: number;
  examples: number;
  /** An enum or a pattern that takes more characters is left to validation. */
  constraint: number;
  /** Leaves out the hints: meanings of values, formats, tags. They are worth terser prose, but never a fold. */
  isBare?: boolean;
}

/** How much is said about each argument, from the most to the least. */
export const DETAIL = {
  full: { prose: 1000, sketch: 400, examples: 3, constraint: 3000 },
  sentence: { prose: 200, sketch: 300, examples: 1, constraint: 1500 },
  clause: { prose: 90, sketch: 180, examples: 0, constraint: 700 },
  phrase: { prose: 50, sketch: 80, examples: 0, constraint: 350 },
} as const satisfies Record<string, Detail>;

const MAX_FORMAT_SENTENCE = 140;
const GIVES_FORMAT =
  /\bISO[- ]?(?:8601|4217|3166|639)|\bRFC[- ]?3339|\bE\.164|\byyyy|\b(?:unix|epoch) (?:time|epoch|seconds)|\bin (?:the (?:form|format)\b|(?:milli|micro|nano)?seconds|minutes|hours|days|ms\b|(?:kilo|mega|giga)?bytes|[KMG]i?B\b|cents|pixels|percent|(?:kilo|centi|milli)?(?:met(?:er|re)s|grams))|\b(?:smallest|minor) (?:currency )?unit|\b(?:format|units?):|\bformatted as|\bcomma[- ](?:separated|delimited)|单位|格式/i;

interface Prose {
  text: string;
  first?: string;
  /** The sentence that gives a format or unit, and the words that do; `null` if there is none. */
  format?: { sentence: string; words: string } | null;
}

/** Definitions repeat their descriptions. The cleaned forms of this many are kept. */
const MAX_CLEANED = 20_000;
const cleaned = new LRUCache<string, Prose>({ maxSize: MAX_CLEANED, sizeCalculation: () => 1 });

function formatIn(text: string): Prose['format'] {
  const match = GIVES_FORMAT.exec(text);
  if (!match) return null;
  const before = text.slice(Math.max(0, match.index - MAX_FORMAT_SENTENCE / 2), match.index);
  const start = [...before.matchAll(/(?<!e\.g|i\.e)[.!?] |[。；]/g)].at(-1);
  const lead = start
    ? before.slice(start.index + start[0].length)
    : before.length < match.index
      ? before.replace(/^\S*/, '…')
      : before;
  const rest = firstSentence(text.slice(match.index), 0);
  return { sentence: clip(lead + rest, MAX_FORMAT_SENTENCE), words: match[0] };
}

/** A description, shortened. The sentence that gives a format or unit stays, since no value is right without it. */
export function proseOf({ facts: { description, format } }: Shape, detail: Detail): string {
  if (!description) return '';
  let prose = cleaned.get(description);
  if (!prose) {
    prose = { text: plainProse(description) };
    cleaned.set(description, prose);
  }
  if (detail !== DETAIL.full) prose.first ??= firstSentence(prose.text);
  const short = clip((detail !== DETAIL.full && prose.first) || prose.text, detail.prose);
  // The schema itself tells how to write a date.
  if (detail.isBare || short.length === prose.text.length || format === 'date-time' || format === 'date') return short;
  if (prose.format === undefined) prose.format = formatIn(prose.text);
  const { sentence, words } = prose.format ?? {};
  if (!sentence || !words || (short.includes(words) && !short.endsWith('…'))) return short;
  if (prose.text.startsWith(sentence.replace(/…$/, ''))) return sentence.length > short.length ? sentence : short;
  return short.includes(words) ? short : joinSentences([short, sentence]);
}

/** A sentence that says what the listed values of a shape mean, if the definition does. */
export function meaningsOf({ facts }: Shape, detail: Detail): string | undefined {
  const values = facts.enum ?? facts.itemValues;
  if (detail.isBare || !values || (!facts.itemValues && (!facts.meanings || values.length < 2))) return undefined;
  const room = Math.max(detail.prose / 8, 30);
  const told = values.flatMap((value) => {
    const meaning = clip(firstSentence(plainProse(facts.meanings?.get(value) ?? '')), room).replace(/\.$/, '');
    // Some generators have written the same into the description already.
    if (meaning && !(detail === DETAIL.full && facts.description?.includes(meaning)))
      return `${asText(value)} = ${meaning}`;
    return facts.itemValues ? asText(value) : [];
  });
  if (told.length === 0) return undefined;
  return `${facts.itemValues ? 'Each item is one of: ' : ''}${clip(`${told.join('; ')}.`, detail.constraint / 2)}`;
}
