/** No description is published longer than this, so no more is cleaned. */
const MAX_READ = 6000;
const BLOCK_TAG =
  /<\/?(?:p|br|div|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th|dl|dt|dd|pre|note|important|fullname)(?:\s[^<>]*)?\/?>/gi;
const INLINE_TAG = /<\/?(?:a|b|i|u|em|strong|span|sup|sub|small|font|img)(?:\s[^<>]*)?\/?>/gi;
const LINK = /!?\[([^[\]]*)\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?\)/g;
const ENTITIES: Readonly<Record<string, string>> = {
  '&lt;': '<',
  '&gt;': '>',
  '&amp;': '&',
  '&quot;': '"',
  '&#39;': "'",
  '&nbsp;': ' ',
};
/** A sentence that only points at a page, which a model cannot open. */
const POINTER =
  /(?<=^|[.!?] )(?:For (?:more|further|additional) (?:information|details|info)\b[^.]{0,120}?,? see|More info:|Learn more\b)(?:[^.]|\.(?=[^\s"])){0,200}(?:\."?|$) ?/g;

/** A description without the markup and link targets that cost tokens and tell a model nothing. */
export function plainProse(description: string, maxRead = MAX_READ): string {
  let text = description.slice(0, maxRead);
  if (/[<&]/.test(text)) {
    text = text
      .replace(BLOCK_TAG, ' ')
      .replace(INLINE_TAG, '')
      .replace(/<\/?code>/gi, '`')
      .replace(/&[#\w]{2,4};/g, (entity) => ENTITIES[entity] ?? entity);
  }
  if (text.includes('](')) text = text.replace(LINK, '$1');
  if (text.includes('**')) text = text.replace(/\*\*(\w[^*\n]{0,400})\*\*/g, '$1');
  text = text.replace(/\s{2,}|[\t\n\r]/g, ' ');
  return (
    /For (?:more|further|additional) |More info:|Learn more/.test(text) ? text.replace(POINTER, '') : text
  ).trim();
}

/** By default a label such as "Required." does not count as a sentence. */
export function firstSentence(text: string, minLength = 14): string {
  const end = /(?<!\b(?:e\.g|i\.e|etc|vs|approx|no))[.!?](?=\s|$)|[。！？]/gi;
  end.lastIndex = Math.min(minLength, text.length);
  const match = end.exec(text);
  return match ? text.slice(0, match.index + 1) : text;
}

/** At most `limit` characters, ending at a sentence where one ends late enough, else at a word. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const head = text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '');
  const sentenceEnd = Math.max(head.lastIndexOf('. '), head.lastIndexOf('。'));
  if (sentenceEnd > limit / 2) return head.slice(0, sentenceEnd + 1);
  const wordEnd = head.lastIndexOf(' ');
  return `${wordEnd > limit / 2 ? head.slice(0, wordEnd) : head}…`;
}

/** Joins sentences, ending each but the last. */
export function joinSentences(sentences: readonly (string | undefined | false)[]): string {
  let text = '';
  for (const next of sentences) {
    if (next) text = text ? `${text}${/[.!?…。]["`)_*]?$/.test(text.slice(-2)) ? '' : '.'} ${next}` : next;
  }
  return text;
}
