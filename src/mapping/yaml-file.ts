import { readFile } from 'node:fs/promises';
import {
  Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
  type YAMLMap,
} from 'yaml';
import * as z from 'zod';
import { messageOf, SetupError } from '../model/errors.js';
import { isObject, type Json, mapValues, nestsDeeperThan } from '../model/json.js';
import { suggest } from '../model/suggest.js';
import { namesCredentialVariable, type Secrets } from '../privacy/secrets.js';
import { type Environment, expandVariables, isUnexpanded, variablesIn } from './placeholders.js';
import { findSwallowed, passwordAsTyped } from './yaml-scalars.js';

export type Keys = readonly PropertyKey[];

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_DEPTH = 100;
/** YAML counts it as a line end, but the parser does not. */
const LONE_CR = /\r(?!\n)/g;
/** Pasted text often ends its lines so, which would put an unseen character into a name or a path. */
const TRAILING_NBSP = /(?<!\u00a0)\u00a0+(?= *$)/gm;
const EXPECTED: Readonly<Record<string, string>> = {
  object: 'keys and values',
  record: 'keys and values',
  array: 'a list',
  string: 'text',
};

/** Of a union's failed branches, the one that the writer most likely meant. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue {
  if (issue.code !== 'invalid_union') return issue;
  const isWrongKind = (each: z.core.$ZodIssue): boolean =>
    each.path.length === 0 && ['invalid_type', 'invalid_value', 'invalid_union'].includes(each.code);
  const firsts = issue.errors
    .flatMap((branch) => branch.find((each) => each.code === 'unrecognized_keys') ?? branch[0] ?? [])
    .map(innermost);
  const meant = firsts.find((each) => !isWrongKind(each));
  if (meant) return { ...meant, path: [...issue.path, ...meant.path] };
  const forms = firsts.map(({ message }) => message.replace(/^expected /, ''));
  return {
    ...issue,
    message: forms.includes('is missing') ? 'is missing' : `expected ${[...new Set(forms)].join(', or ')}`,
  };
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject)
    return /\s/.test(issue.keys[0] ?? '')
      ? 'Inside { }, put quotes around text that has a comma.'
      : suggest(issue.keys[0] ?? '', Object.keys(issue.inst.shape));
  if (issue.code !== 'invalid_type' && issue.code !== 'invalid_value') return undefined;
  if (issue.input === undefined) return 'is missing';
  return issue.code === 'invalid_type'
    ? `expected ${EXPECTED[issue.expected] ?? `a ${issue.expected}`}`
    : `expected ${issue.values.join(' or ')}`;
}

/** A config or mapping file, which can name the line of any of its keys. */
export class YamlFile {
  readonly #pairs = new Map<YAMLMap, ReadonlyMap<unknown, Pair>>();
  /** The environment variables that each value reads. */
  readonly #variables = new Map<unknown, ReturnType<typeof variablesIn>>();

  private constructor(
    readonly path: string,
    readonly text: string,
    private readonly document: Document,
    private readonly lines: LineCounter | undefined,
  ) {}

  static async read(path: string, environment: Environment): Promise<YamlFile> {
    const bytes = await readFile(path).catch((error: unknown) => {
      throw new SetupError(`cannot be read (${messageOf(error).replace(/,.*/, '')})`, {
        place: path,
        remedy: 'Check the path.',
      });
    });
    if (bytes.length > MAX_FILE_BYTES)
      throw new SetupError('is larger than 16 MB', { place: path, remedy: 'Check that it is the right file.' });
    let text: string;
    try {
      text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    } catch {
      throw new SetupError('is not UTF-8 text', { place: path, remedy: 'Save it as UTF-8.' });
    }
    return YamlFile.fromText(path, text, environment);
  }

  /** `path` names the text in errors. */
  static fromText(path: string, written: string, environment: Environment): YamlFile {
    const text = written.replace(LONE_CR, '\n').replace(TRAILING_NBSP, '');
    const lines = new LineCounter();
    const document = parseDocument(text, {
      lineCounter: lines,
      merge: true,
      prettyErrors: false,
      intAsBigInt: true,
      stringKeys: true,
    });
    const file = new YamlFile(path, text, document, lines);
    file.#refusePastedMarks();
    file.#refuseBrokenSyntax();
    file.#refuseSwallowedValues();
    file.#readScalars(environment);
    return file;
  }

  /** Settings that code gives in place of a file. They have no lines, and `${NAME}` in them is text. */
  static of(place: string, content: object): YamlFile {
    return new YamlFile(place, '', new Document(content), undefined);
  }

  /** What comes along when YAML is copied from a page or a chat. Inside quotes or a block of text it may be meant. */
  #refusePastedMarks(): void {
    const fence = /^(?:```|~~~)/m.exec(this.text);
    if (fence)
      throw new SetupError('has a Markdown code fence', {
        place: this.#placeAt(fence.index),
        remedy: 'Remove the fence lines.',
      });
    const refuse = (offset: number): SetupError =>
      new SetupError('has a non-breaking space where YAML needs a plain one', {
        place: this.#placeAt(offset),
        remedy: 'Replace each U+00A0 with a space.',
      });
    const misplaced = this.document.errors.length > 0 && /(?:^ *|^[^#\n]*[:,-])\u00a0/m.exec(this.text);
    if (misplaced) throw refuse(misplaced.index);
    visit(this.document, {
      Scalar: (role, { type, source = '', range }) => {
        if (type !== 'PLAIN' || !source.includes('\u00a0')) return;
        const start = range?.[0] ?? 0;
        const startsLine = this.text.slice(this.text.lastIndexOf('\n', start) + 1, start).trim() === '';
        // Such a line was meant as a key or an item, and was read as text.
        const isMisread =
          role === 'key'
            ? /^\u00a0|\u00a0$|[:-]\u00a0/.test(source)
            : startsLine && /^(?:[\w.-]+:|-)?\u00a0/.test(source);
        if (isMisread) throw refuse(start);
      },
    });
  }

  #refuseBrokenSyntax(): void {
    const [error] = this.document.errors;
    if (error) {
      const remedy =
        error.code === 'DUPLICATE_KEY'
          ? 'Remove one of them.'
          : 'Indent with spaces, and quote values that hold ": ", [ ], { } or ${…}.';
      // The parser's message may go on to quote the line, which can hold a secret.
      throw new SetupError(`is not valid YAML: ${error.message.split(/[:\n]/)[0]}`, {
        place: this.#placeAt(error.pos[0]),
        remedy,
      });
    }
    if (!isMap(this.document.contents))
      throw new SetupError('holds no keys', { place: `${this.path}:1`, remedy: 'Start it with `version: 1`.' });
  }

  #refuseSwallowedValues(): void {
    const found = findSwallowed(this.document, this.text);
    if (found)
      throw new SetupError(`a value starts with ${found.mark}, which YAML does not read as text`, {
        place: this.#placeAt(found.offset),
        remedy: 'Put the value in quotes.',
      });
  }

  #readScalars(environment: Environment): void {
    visit(this.document, {
      Scalar: (role, node, ancestors) => {
        const { value, source = '' } = node;
        if (role === 'key') return;
        if (typeof value === 'string') {
          if (value.includes('${')) this.#variables.set(node, variablesIn(value, environment));
          node.value = expandVariables(value, environment, this.#placeAt(node.range?.[0] ?? 0));
        } else if (typeof value === 'bigint') {
          const digits = /^\+?\d+$/.test(source) ? source : String(value);
          node.value = Number.isSafeInteger(Number(value)) ? Number(value) : digits;
        }
        if (typeof value !== 'string') node.value = passwordAsTyped(node, ancestors) ?? node.value;
      },
    });
  }

  /** Masks each variable that is named like a credential, wherever it stands. */
  noteSecretVariables(secrets: Secrets): void {
    for (const [name, value] of [...this.#variables.values()].flat())
      if (value && namesCredentialVariable(name)) secrets.addCredential(value);
  }

  /** The environment variables that are read at or under a key, with their values. */
  variablesAt(keys: Keys): ReturnType<typeof variablesIn> {
    const { node } = this.#find(keys);
    const target = isAlias(node) ? node.resolve(this.document) : node;
    const found: ReturnType<typeof variablesIn> = [];
    if (isNode(target))
      visit(target, { Scalar: (_role, each) => void found.push(...(this.#variables.get(each) ?? [])) });
    return found;
  }

  /** The file's content, checked against its format after `migrate` has brought it up to date. */
  parse<Format extends z.ZodType>(format: Format, migrate = (content: unknown): unknown => content): z.output<Format> {
    let content: unknown;
    try {
      content = this.document.toJS({ maxAliasCount: 10_000 });
    } catch (error) {
      // An alias that is not found may be a password, which the parser's message goes on to quote.
      throw new SetupError(messageOf(error).replace(/: .*/s, ''), {
        place: this.path,
        remedy: 'Quote a value that starts with *, and keep aliases few.',
      });
    }
    if (nestsDeeperThan(content, MAX_DEPTH))
      throw new SetupError(`nests more than ${MAX_DEPTH} deep`, {
        place: this.path,
        remedy: 'Look for an anchor that holds itself.',
      });
    const result = format.safeParse(migrate(content), { error: wording });
    if (result.success) return result.data;
    const issues = result.error.issues.map(innermost);
    const issue =
      issues.find(({ path }) => path[0] === 'version') ??
      issues.find(({ code }) => code === 'unrecognized_keys') ??
      issues[0];
    const keys = issue?.path ?? [];
    if (issue?.code === 'unrecognized_keys')
      throw this.error([...keys, ...issue.keys.slice(0, 1)], `unknown key ${issue.keys[0]}`, issue.message);
    const name = keys.map(String).join('.');
    throw issue?.message === 'is missing'
      ? this.error(keys, `${name} is missing`, 'Add it.')
      : this.error(keys, `${name}: ${issue?.message}`, 'Correct the value.');
  }

  error(keys: Keys, reason: string, remedy?: string): SetupError {
    const { node } = this.#find(keys);
    const hasOddSpace = isScalar(node) && node.source?.includes('\u00a0');
    return new SetupError(reason, {
      place: this.placeOf(keys),
      remedy: hasOddSpace ? 'The value has a non-breaking space (U+00A0); replace it with a plain one.' : remedy,
    });
  }

  /** `FILE:LINE` of a key, or of its nearest ancestor that is there. */
  placeOf(keys: Keys): string {
    return this.#placeAt(this.#find(keys).offset);
  }

  /** A number as it was typed. `1.10` and `007` mean other things as text than as numbers. */
  typedNumberAt(keys: Keys): string | undefined {
    const { node } = this.#find(keys);
    return isScalar(node) && typeof node.value === 'number' ? node.source : undefined;
  }

  /** A value in which each number or truth value that would be sent otherwise, such as `012345`, is the text that was typed. */
  asTypedAt(keys: Keys, value: Json, applies: (typed: string) => boolean): Json {
    if (Array.isArray(value)) return value.map((item, index) => this.asTypedAt([...keys, index], item, applies));
    if (isObject(value)) return mapValues(value, (member, key) => this.asTypedAt([...keys, key], member, applies));
    if (value === null || typeof value === 'string') return value;
    const { node } = this.#find(keys);
    const target = isAlias(node) ? node.resolve(this.document) : node;
    const typed = isScalar(target) ? target.source : undefined;
    return typed && typed !== String(value) && applies(typed) ? typed : value;
  }

  isExpandedAt(keys: Keys): boolean {
    const { node } = this.#find(keys);
    return isScalar(node) && isUnexpanded(node.source ?? '');
  }

  #find(keys: Keys): { node: unknown; offset: number } {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const key of keys) {
      const parent = isAlias(node) ? node.resolve(this.document) : node;
      const pair = isMap(parent) ? this.#pairsOf(parent).get(key) : undefined;
      node = isSeq(parent) ? parent.items[Number(key)] : pair?.value;
      const anchor = pair?.key ?? node;
      if (isNode(anchor)) offset = anchor.range?.[0] ?? offset;
    }
    return { node, offset };
  }

  /** A file of accounts has thousands of keys in one map, and each is looked up. */
  #pairsOf(map: YAMLMap): ReadonlyMap<unknown, Pair> {
    const pairs =
      this.#pairs.get(map) ?? new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.value, pair]));
    this.#pairs.set(map, pairs);
    return pairs;
  }

  #placeAt(offset: number): string {
    return this.lines ? `${this.path}:${this.lines.linePos(offset).line}` : this.path;
  }
}
