import type { Route } from '../../model/operation.js';

export interface SearchDocument {
  /** The tool's name. */
  name: string;
  operationId: string;
  route?: Route | undefined;
  /** The definition's raw text: plain, Markdown or HTML. */
  summary: string;
  description: string;
  tags: readonly string[];
  readOnly: boolean;
}

/** Where in a document a word stands, as bits. */
export const FIELD = { name: 1, title: 2, path: 4, parameter: 8, tag: 16, text: 32 } as const;

/** What a tool does is said early; the rest is caveats and examples, and would only cost time. */
const MAX_TEXT = 600;
const MAX_TITLE = 160;
const MARKUP = /<[^<>]*>|\]\([^()]*\)|https?:\/\/\S+|&\w+;/g;
const SENTENCE_END = /[.!?](?:\s|$)|[。！？]|\n\s*\n/;
/** What ends a name that was shortened or would collide. */
const HASH = /_(?=[a-f]*\d)[0-9a-f]{4,}$/;

function plainText(markup: string): string {
  return markup.slice(0, MAX_TEXT).replace(MARKUP, ' ').trim();
}

export type SearchFields = Record<keyof typeof FIELD, string>;

export function fieldsOf({ name, operationId, route, summary, description, tags }: SearchDocument): SearchFields {
  const body = plainText(description);
  const text = summary === '' || summary === description ? body : `${plainText(summary)}\n\n${body}`;
  const sentenceEnd = text.search(SENTENCE_END);
  const titleLength = Math.min(sentenceEnd < 0 ? text.length : sentenceEnd, MAX_TITLE);
  return {
    name: name.replace(HASH, ''),
    title: text.slice(0, titleLength),
    path: route?.path ?? operationId,
    parameter: route?.parameters.join(' ') ?? '',
    tag: tags.join(' '),
    text: text.slice(titleLength),
  };
}

const DEPRECATED_TITLE = /deprecat|\(legacy\)|已废弃|已弃用/i;
const DEPRECATED_TEXT = /^\W*deprecat/i;

export function isDeprecated({ title, text }: SearchFields): boolean {
  return DEPRECATED_TITLE.test(title) || DEPRECATED_TEXT.test(text);
}
