import { escapeRegExp } from '../model/patterns.js';

const QUOTED_VALUE = /\\?"[^"]*"|'[^']*'|&quot;.{0,500}?&quot;/.source;
const BRACKETED_VALUE = /\[[^[\]]*\]|\{[^{}]*\}/.source;
const BARE_VALUE = /[^\s,;&)}\]"'][^\n,;&)}\]"']*/.source;
/** What stands between a key and its value in `phone  : 1`, `"phone": 1`, `user[phone]=1` and `[phone] => 1`. */
const AFTER_LABEL = /(?:\\?["']|&quot;)?(?:\]|%5D){0,2}[ \t.]{0,80}(?:=>|[:=：])[ \t]{0,80}/.source;
const [TAG_START, TAG_END] = ['(?:<|&lt;)', '(?:>|&gt;)'];
const NAMESPACE = /(?:[\w.-]{1,40}:)?/.source;

/** Matches a key in any spelling. A `*` stands for more of the same word, so that it never swallows a sentence. */
function keyPattern(key: string): string {
  const spelled = (part: string): string => [...part.replaceAll('_', '')].map(escapeRegExp).join('[_ -]?');
  return key.split(/\*+/).map(spelled).join('[\\w-]{0,40}');
}

/** Finds the values that text labels with one of some keys. Old services print their objects into messages. */
export class LabelledText {
  readonly #anyKey: RegExp;
  readonly #closingTag: RegExp;
  readonly #elements: RegExp;
  /** Each has two groups: the label, and the value. */
  readonly #labels: readonly RegExp[];

  constructor(keys: readonly string[]) {
    const key = `(?:${keys.map(keyPattern).join('|')})`;
    const closing = `${TAG_START}/${NAMESPACE}`;
    const attributes = `(?:\\s(?:(?!&[lg]t;)[^<>]){0,500})?(?<!/)${TAG_END}`;
    this.#anyKey = new RegExp(key, 'i');
    this.#closingTag = new RegExp(`${closing}${key}\\s*${TAG_END}`, 'i');
    this.#elements = new RegExp(
      `(${TAG_START}${NAMESPACE}(${key})${attributes})([^]*?)(?=${closing}\\2\\s*${TAG_END}|$)`,
      'gi',
    );
    this.#labels = [
      // <field name="phone">1</field> and <entry key="phone" value="1"/>
      `(\\s(?:name|key)=["']${key}["'](?:\\s+value=["']|${attributes}))(<!\\[CDATA\\[[^\\]]*\\]\\]>|[^<"']+)`,
      // An element whose end was cut off.
      `(${TAG_START}${NAMESPACE}${key}${TAG_END})([^\\s<&][^<&\\n]*)$`,
      `((?:(?<![\\w-])|(?<=%5B|\\\\[nt]))${key}${AFTER_LABEL})(${QUOTED_VALUE}|${BRACKETED_VALUE}|${BARE_VALUE})`,
      // A line in which only a gap parts the label from its value.
      `((?:^|\\n)[ \\t]{0,80}${key}(?:\\t|  )[ \\t]{0,80})([^\\s:=：][^\\r\\n]*)`,
    ].map((source) => new RegExp(source, 'gi'));
  }

  /** Puts what `replace` gives in place of each value. It is handed the value without its quotes. */
  replaceIn(text: string, replace: (value: string) => string): string {
    if (!this.#anyKey.test(text)) return text;
    const hide = (label: string, value: string): string =>
      label + replace(value.replace(/^(?:\\?["']|<!\[CDATA\[)|(?:\\?["']|\]\]>)$/g, '').trim());
    const withoutElements = this.#closingTag.test(text)
      ? text.replace(this.#elements, (_match, tag: string, _key, content: string) => hide(tag, content))
      : text;
    return this.#labels.reduce(
      (rest, labelled) => rest.replace(labelled, (_match, label: string, value: string) => hide(label, value)),
      withoutElements,
    );
  }
}
