// Adds entries to a YAML file that a person wrote. New text is spliced in, so comments, quoting and layout stay.
import {
  Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  stringify,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { type Json, nestsDeeperThan } from '../model/json.js';
import { hunkBetween, linesOf } from './hunk.js';
import { groupBy } from './survey.js';

/** Sets one value. Maps on the way are made where they are missing, and a number picks an item of a list. */
export interface YamlEntry {
  keys: readonly (string | number)[];
  value: Json;
  /** Adds the value to the end of the list at `keys`. A single text there becomes the list's first item. */
  isItem?: boolean | undefined;
}

export interface MergeOptions {
  /** Where an entry leads into a text, that text is short for a map with this one key, as `id: a` is for `id: {to: a}`. */
  shorthandFor?: string;
  /** A list of single values that is shorter than this is written as `[a, b]`, and a value that nests as a block. */
  maxInlineList?: number;
}

type Tree = Map<string | number, Tree | Json>;
type Splice = { from: number; to: number; text: string };

const STYLE = { lineWidth: 0, aliasDuplicateObjects: false } as const;

/** The failsafe schema leaves each value as it was typed, such as `007`. */
const parse = (text: string): Document => parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
const rangeOf = (node: unknown): readonly [number, number, number] => (isNode(node) && node.range) || [0, 0, 0];
const inline = (value: Tree | Json): string =>
  stringify([value], { ...STYLE, collectionStyle: 'flow', blockQuote: false })
    .trim()
    .slice(1, -1)
    .trim();
const isNull = (typed: unknown): boolean => /^(?:|~|null)$/.test(String(typed));

function block(value: Tree | Json, indent: number, inlineChars: number): string {
  const document = new Document(value, STYLE);
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar) && list.items.join(', ').length < inlineChars;
    },
  });
  const text = document.toString({ ...STYLE, flowCollectionPadding: false }).trimEnd();
  return `\n${text}`.replace(/\n(?=.)/g, `\n${' '.repeat(indent)}`);
}

function treeOf(entries: readonly YamlEntry[], { shorthandFor }: MergeOptions): Tree {
  const root: Tree = new Map();
  for (const { keys, value } of entries) {
    let holder = root;
    for (const key of keys.slice(0, -1)) {
      const known = holder.get(key);
      const inner: Tree = known instanceof Map ? known : new Map();
      if (typeof known === 'string' && shorthandFor !== undefined) inner.set(shorthandFor, known);
      holder.set(key, inner);
      holder = inner;
    }
    holder.set(keys.at(-1) ?? '', value);
  }
  return root;
}

/** What a map has under a key, by itself or through `<<`. */
function valueIn(map: unknown, key: string | number, document: Document): unknown {
  const node = isAlias(map) ? map.resolve(document) : map;
  if (!isMap(node)) return undefined;
  const bases: unknown = node.get('<<', true);
  if (node.has(key) || !bases) return node.get(key, true);
  return (isSeq(bases) ? bases.items : [bases]).map((base) => valueIn(base, key, document)).find(isNode);
}

/** Writes out the aliases that an entry would go through or show up in, so that it changes one place only. */
function withoutSharing(text: string, tree: Tree): string {
  const document = parse(text);
  let hasChanged = false;
  const copyOf = (node: Node): Node => {
    const copy = ((isAlias(node) && node.resolve(document)) || node).clone();
    if (!isNode(copy)) return node;
    visit(copy, { Value: (_key, each) => void delete each.anchor });
    hasChanged = true;
    return copy;
  };
  const unshare = (node: unknown, below: Tree | Json): void => {
    if (isNode(node) && node.anchor)
      visit(document, { Alias: (_key, alias) => (alias.resolve(document) === node ? copyOf(alias) : undefined) });
    if (!isCollection(node) || !(below instanceof Map)) return;
    for (const [key, inner] of below) {
      const own: unknown = node.get(key, true);
      const shared = own ?? valueIn(node, key, document);
      if (isNode(shared) && (isAlias(own) || !own)) node.set(key, copyOf(shared));
      unshare(node.get(key, true), inner);
    }
  };
  unshare(document.contents, tree);
  return hasChanged ? document.toString(STYLE) : text;
}

/** Where the text of a node ends, without the comments that the parser counts as its own. */
function endOf(node: unknown): number {
  if (isPair(node)) return endOf(node.value ?? node.key);
  return isCollection(node) && !node.flow ? endOf(node.items.at(-1)) : rangeOf(node)[1];
}

class Splicer {
  /** Those at one offset are in the order in which they must stand. */
  readonly splices: Splice[] = [];

  constructor(
    private readonly text: string,
    private readonly options: MergeOptions,
  ) {}

  mergeMap(map: YAMLMap, tree: Tree): void {
    const start = rangeOf(map.items[0]?.key)[0];
    const indent = map.flow ? undefined : start - this.text.lastIndexOf('\n', start) - 1;
    const added: Tree = new Map();
    for (const [key, value] of tree) {
      if (map.has(key)) this.#merge(map.get(key, true), value, indent);
      else added.set(key, value);
    }
    if (added.size === 0) return;
    const last = map.items.at(-1);
    if (indent !== undefined) this.#insert(this.#afterComments(endOf(last), indent), this.#block(added, indent));
    else if (last) this.#insert(endOf(last), `, ${inline(added).slice(1, -1).trim()}`);
    else this.#insert(rangeOf(map)[0] + 1, inline(added).slice(1, -1));
  }

  /** `indent` is that of the node's key, unless it stands in braces or is an item of a list. */
  #merge(node: unknown, value: Tree | Json, indent: number | undefined): void {
    if (!(value instanceof Map)) this.#replace(node, value, indent);
    else if (isMap(node) && node.items.length > 0) this.mergeMap(node, value);
    else if (isSeq(node)) for (const [at, inner] of value) this.#merge(node.get(at, true), inner, undefined);
    else if (!isScalar(node) || isNull(node.value)) this.#replace(node, value, indent);
    else if (this.options.shorthandFor === undefined) throw new Error(`cannot add keys to ${node.value}`);
    else this.#replace(node, new Map([[this.options.shorthandFor, String(node.value)], ...value]), indent);
  }

  #replace(node: unknown, value: Tree | Json, indent: number | undefined): void {
    if (!isNode(node)) throw new Error('an entry leads to an item that is not there');
    const before = this.text.slice(0, rangeOf(node)[0]).replace(/(?<=\S) +$/, '');
    const end = Math.max(before.length, this.text.slice(0, endOf(node)).trimEnd().length);
    const isBlock =
      (value instanceof Map || (this.options.maxInlineList && nestsDeeperThan(value, 1))) && indent !== undefined;
    this.splices.push({ from: before.length, to: end, text: isBlock ? '' : ` ${inline(value)}` });
    if (isBlock) this.#insert(this.#afterComments(end, indent + 2), this.#block(value, indent + 2));
  }

  /** Adds items to a list that has some. */
  append(list: YAMLSeq, items: Json[]): void {
    const [start] = rangeOf(list);
    const end = endOf(list.items.at(-1));
    const indent = start - this.text.lastIndexOf('\n', start) - 1;
    if (list.flow) this.#insert(end, items.map((item) => `, ${inline(item)}`).join(''));
    else
      this.#insert(
        this.#afterComments(end, indent),
        items.map((item) => this.#block(item, indent + 2).replace(/^(\n *) {2}/, '$1- ')).join(''),
      );
  }

  #block(value: Tree | Json, indent: number): string {
    return block(value, indent, this.options.maxInlineList ?? 0);
  }

  #insert(at: number, text: string): void {
    this.splices.push({ from: at, to: at, text });
  }

  /** The end of the line, and of the comments below it that are indented deeper and so belong to what is above. */
  #afterComments(offset: number, indent: number): number {
    const rest = new RegExp(`[^\\n]*(?:(?:\\n *)*\\n {${indent + 1},}#[^\\n]*)*`, 'y');
    rest.lastIndex = this.text[offset - 1] === '\n' ? offset - 1 : offset;
    rest.test(this.text);
    return rest.lastIndex;
  }
}

/** Makes one round of changes. `tree` has the places that they touch. */
function spliced(
  text: string,
  tree: Tree,
  options: MergeOptions,
  change: (splicer: Splicer, top: YAMLMap) => void,
): string {
  const source = withoutSharing(text, tree);
  const { contents } = parse(source);
  if (!isMap(contents)) throw new Error('entries can only be merged into a map');
  const splicer = new Splicer(source, options);
  change(splicer, contents);
  let [merged, done] = ['', 0];
  for (const { from, to, text: part } of splicer.splices.sort((a, b) => a.from - b.from)) {
    merged += source.slice(done, from) + part;
    done = to;
  }
  return merged + source.slice(done);
}

function withItems(text: string, keys: YamlEntry['keys'], items: Json[], options: MergeOptions): string {
  const touched = treeOf([{ keys, value: null }], options);
  return spliced(text, touched, options, (splicer, top) => {
    const present: unknown = top.getIn(keys, true);
    if (isSeq(present) && present.items.length > 0) return splicer.append(present, items);
    const first = isScalar(present) && !isNull(present.value) ? [String(present.value)] : [];
    splicer.mergeMap(top, treeOf([{ keys, value: [...first, ...items] }], options));
  });
}

/** Edits a text in its plain form, and gives it back its byte order mark and its line ends. */
function inPlainForm(text: string, edit: (plain: string) => string): string {
  const [mark = ''] = /^\ufeff/.exec(text) ?? [];
  const [lineEnd = '\n'] = /\r\n?/.exec(text) ?? [];
  const plain = text
    .slice(mark.length)
    .replace(/\r\n?/g, '\n')
    .replace(/(?<!\n)$/, '\n');
  return mark + edit(plain).replaceAll('\n', lineEnd);
}

/** `text` with the entries in it. It must be valid YAML with a map at its top. A value that is there is replaced. */
export function mergeYaml(text: string, entries: readonly YamlEntry[], options: MergeOptions = {}): string {
  if (entries.length === 0) return text;
  const tree = treeOf(
    entries.filter(({ isItem }) => !isItem),
    options,
  );
  const lists = groupBy(
    entries.filter(({ isItem }) => isItem),
    ({ keys }) => JSON.stringify(keys),
  );
  return inPlainForm(text, (plain) =>
    [...lists.values()].reduce(
      (merged, items) =>
        withItems(
          merged,
          items[0].keys,
          items.map(({ value }) => value),
          options,
        ),
      tree.size > 0 ? spliced(plain, tree, options, (splicer, top) => splicer.mergeMap(top, tree)) : plain,
    ),
  );
}

/** `text` with the entries as comments. They stand where removing the `# ` puts them to work, if lines of their own can. */
export function commentedOut(text: string, entries: readonly YamlEntry[]): string {
  const options = { maxInlineList: Number.POSITIVE_INFINITY };
  return inPlainForm(text, (plain) => {
    const inPlace = hunkBetween(plain, mergeYaml(plain, entries, options));
    const lines = linesOf(plain);
    const { added } =
      inPlace.removed.length === 0 ? inPlace : hunkBetween('a: b\n', mergeYaml('a: b\n', entries, options));
    const indent = /^ */.exec(added[0] ?? '')?.[0] ?? '';
    const comments = added.map((line) => `${indent}# ${line.slice(indent.length)}`);
    return `${lines.toSpliced(inPlace.removed.length === 0 ? inPlace.line - 1 : lines.length, 0, ...comments).join('\n')}\n`;
  });
}
