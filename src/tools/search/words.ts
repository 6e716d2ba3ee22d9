import { stem } from 'porter2';
import { ABBREVIATIONS } from './english.js';
import { splitChinese } from './glossary.js';

const TOKEN = /[\p{L}\p{M}\p{N}]+/gu;
const ASCII_TOKEN = /[A-Za-z0-9]+/g;
const NOT_ASCII = /[\u0080-\uffff]/;
const LATIN_ACCENTS = /[\u0300-\u036f]/g;
const UNSPACED_RUN = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+)/u;
/** Before `Id` in `petId`, and before `Server` in `HTTPServer`; `IDs` and `URLs` stay whole. */
const CASE_CHANGE = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})(?!\p{Lu}s(?!\p{Ll}))/u;

/** Runs of letters and digits, without accents and in their ordinary width. */
export function splitTokens(text: string): string[] {
  if (!NOT_ASCII.test(text)) return text.match(ASCII_TOKEN) ?? [];
  return text.normalize('NFKD').replace(LATIN_ACCENTS, '').normalize('NFC').match(TOKEN) ?? [];
}

/** The lower-case words of a token, with abbreviations spelled out: `listOrgPRs` is list, organization, pull, requests. */
export function splitWords(token: string): string[] {
  return token.split(UNSPACED_RUN).flatMap((part, index) => {
    if (index % 2 === 1) return splitChinese(part);
    return part === '' ? [] : part.split(CASE_CHANGE).flatMap((word) => spellOut(word.toLowerCase()));
  });
}

function spellOut(word: string): string[] {
  const singular = word.length > 2 && word.endsWith('s') ? ABBREVIATIONS.get(word.slice(0, -1)) : undefined;
  const plural = singular && `${singular.replace(/(?<![aeiou])y$/, 'ie')}s`;
  return (ABBREVIATIONS.get(word) ?? plural ?? word).split(' ');
}

/** The tool name that an identifier or a phrase would have: `getPetById` and "get pet by id" are `get_pet_by_id`. */
export function asToolName(text: string): string {
  return splitTokens(text)
    .flatMap((token) => token.split(CASE_CHANGE))
    .join('_')
    .toLowerCase();
}

export function isUnspaced(word: string): boolean {
  return UNSPACED_RUN.test(word);
}

/** One stem for the forms of a word, and for its British and American spellings. */
export function stemOf(word: string): string {
  // As stems, these nouns would pass for two of the commonest verbs.
  if (/^(?:setting|listing)s?$/.test(word)) return word.replace(/s$/, '');
  return stem(word.replace(/(?<=..[^aeiou])is(?=e[ds]?$|ing$|ations?$)/, 'iz').replace(/(?<=...)our/, 'or'));
}
