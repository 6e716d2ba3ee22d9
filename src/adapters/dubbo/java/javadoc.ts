/** A Javadoc comment as prose. Its HTML stays, since every published description is cleaned of that. */
export interface Javadoc {
  text: string | undefined;
  parameters: ReadonlyMap<string, string>;
  returns: string | undefined;
  /** What `@deprecated` says. */
  deprecation: string | undefined;
}

const NO_JAVADOC: Javadoc = { text: undefined, parameters: new Map(), returns: undefined, deprecation: undefined };

/** No description is published at this length, so no more is read. */
const MAX_COMMENT = 20_000;
const INLINE_TAG = /\{@(\w+)\s*((?:[^{}]|\{[^{}]*\})*)\}/g;

function inlineTagToText(_whole: string, tag: string, content: string): string {
  if (tag === 'code') return `\`${content.trim()}\``;
  if (tag !== 'link' && tag !== 'linkplain') return content;
  const [, target = '', label] = /^([^\s(]*(?:\([^)]*\))?)\s*(.*)$/s.exec(content) ?? [];
  return label || target.replace(/^(?:[a-z]\w*\.)*#?/, '').replace('#', '.');
}

/** Text that was saved in another encoding than UTF-8 would only mislead, so it counts as none. */
function proseOf(text: string | undefined): string | undefined {
  if (text === undefined || text.includes('\ufffd')) return undefined;
  return text.replace(INLINE_TAG, inlineTagToText).replace(/\s+/g, ' ').trim() || undefined;
}

export function parseJavadoc(comment: string | undefined): Javadoc {
  if (comment === undefined) return NO_JAVADOC;
  const [main, ...blocks] = comment
    .slice(3, -2)
    .slice(0, MAX_COMMENT)
    .replace(/\\u([\da-f]{4})/gi, (_escape, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/^[ \t]*\**[ \t]*/gm, '')
    .replace(/\*+$/, '')
    .split(/^@(?=\w)/m);
  const tags = new Map<string, string | undefined>();
  const parameters = new Map<string, string>();
  for (const block of blocks) {
    const [, tag = '', content = ''] = /^(\w+)[:：\s]*(.*)$/s.exec(block) ?? [];
    const [, name = '', about] = /^([^\s:：]*)[:：\s-]*(.*)$/s.exec(content) ?? [];
    const prose = proseOf(tag === 'param' ? about : content);
    if (tag !== 'param') tags.set(tag.toLowerCase(), prose);
    else if (prose) parameters.set(name, prose);
  }
  return {
    // `@description` is no standard tag, but the comment templates of many teams put the text there.
    text: proseOf(main) ?? tags.get('description'),
    parameters,
    returns: tags.get('return'),
    deprecation: tags.get('deprecated'),
  };
}
