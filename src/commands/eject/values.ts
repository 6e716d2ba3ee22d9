import { parse } from 'yaml';
import { REFERENCE } from '../../mapping/placeholders.js';
import type { FixedRule } from '../../mapping/rules.js';
import { type FieldPath, parsePath, pathToString } from '../../model/field-path.js';
import { getOwn, isObject, type Json, type JsonObject, parseExact } from '../../model/json.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import { snakeCase } from '../../tools/tool-names.js';
import { namesSecret } from '../survey.js';
import type { Code } from './code.js';
import { call, escaped, literal, object, objectIfAny, prose, quote } from './syntax.js';

/** The variables that a generated project reads, each with its fallback if it has one. */
export type Variables = Map<string, { fallback: string | undefined; replaces?: string | undefined }>;

/** A config or mapping as it was written, with its `${NAME}` references still in it. */
export function asWritten(text: string): JsonObject {
  return sectionOf({ all: parseExact(JSON.stringify(parse(text, { merge: true, logLevel: 'silent' }))) }, 'all');
}

export function sectionOf(root: JsonObject, ...keys: string[]): JsonObject {
  return keys.reduce((section, key) => {
    const inner = getOwn(section, key);
    return isObject(inner) ? inner : {};
  }, root);
}

export function hasReference(written: Json | undefined): written is Json {
  if (typeof written === 'string') return [...written.matchAll(REFERENCE)].some(([, isEscaped]) => !isEscaped);
  return typeof written === 'object' && written !== null && Object.values(written).some(hasReference);
}

const spelling = (path: FieldPath): string => pathToString(path).replaceAll('_', '').toLowerCase();

/** What the first of some sections of values by path says about a field, in any of its spellings. */
export function writtenFor(path: FieldPath, sections: readonly JsonObject[]): Json | undefined {
  const entries = sections.flatMap((section) => Object.entries(section));
  const [, written] = entries.find(([key]) => spelling(parsePath(key.trim())) === spelling(path)) ?? [];
  return isObject(written) && Object.keys(written).join() === 'value' ? written.value : written;
}

/** Writes values for one file, turning references and secrets into reads of the environment. */
export class ValueWriter {
  /** What the file must import. */
  readonly helpers = new Set<string>();

  constructor(
    private readonly service: string,
    private readonly variables: Variables,
    /** Literal secrets by the variable that replaces each, so that two never share one. */
    private readonly replaced: Map<string, string>,
  ) {}

  helper(name: string): string {
    this.helpers.add(name);
    return name;
  }

  variableName(about: string): string {
    return snakeCase(`${this.service} ${about}`)
      .toUpperCase()
      .replace(/\W/g, '_')
      .replace(/^(?=\d|$)/, '_');
  }

  read(name: string, fallback?: string): Code {
    if (this.variables.get(name)?.fallback !== undefined || !this.variables.has(name))
      this.variables.set(name, { fallback });
    return call(this.helper('env'), ...[name, ...(fallback === undefined ? [] : [fallback])].map(quote));
  }

  readonly text = (written: string): Code =>
    this.#interpolated(written, (name, fallback) =>
      namesSecret(name) ? this.#readSecret(name, fallback) : this.read(name, fallback),
    );

  written(value: Json | undefined): Code | undefined {
    return value === undefined ? undefined : literal(value, this.text);
  }

  /** No literal survives: not the secret, and not a reference's fallback. */
  secret(written: string, about: string): Code {
    if (!hasReference(written)) return this.replace(written, about);
    return this.#interpolated(written, (name, fallback) => this.#readSecret(name, fallback));
  }

  /** A new variable in place of a whole value. */
  replace(written: string, about: string, reader: 'secret' | 'env' = 'secret'): Code {
    let name = this.variableName(about);
    for (let count = 2; (this.replaced.get(name) ?? written) !== written; count++)
      name = `${this.variableName(about)}_${count}`;
    this.replaced.set(name, written);
    this.variables.set(name, { fallback: undefined, replaces: `${about} of ${this.service}` });
    return call(this.helper(reader), quote(name));
  }

  /** A value for the field or header `name`. `written` is used where it has a reference, and else `value`. */
  field(name: string, value: Json, written?: Json): Code {
    const hasReferences = hasReference(written);
    const textCode = (text: string, key: string): Code =>
      text !== '' && (looksLikeCredential(key) || namesSecret(key))
        ? this.secret(text, key)
        : hasReferences
          ? this.text(text)
          : quote(text);
    return literal(hasReferences ? written : value, textCode, name);
  }

  /** Values by path, in a mapping's own form. */
  rules(rules: readonly FixedRule[], sections: readonly JsonObject[]): Code | undefined {
    return objectIfAny(rules.map((rule) => [pathToString(rule.path), this.rule(rule, sections)]));
  }

  rule({ path, source }: FixedRule, sections: readonly JsonObject[]): Code {
    const written = writtenFor(path, sections);
    if (source.kind === 'from')
      return hasReference(written) ? literal(written, this.text) : literal({ from: source.expression.source });
    if (source.kind !== 'literal') return literal({ generate: source.kind });
    const code = this.field(String(path.at(-1)), source.value, written);
    return isObject(source.value) ? object([['value', code]]) : code;
  }

  /** An empty fallback gives nothing away, and keeps the variable optional. */
  #readSecret(name: string, written: string | undefined): Code {
    const fallback = written === '' ? written : undefined;
    this.variables.set(name, { fallback, replaces: written ? `fallback of ${name}` : undefined });
    return call(this.helper('secret'), quote(name), ...(fallback === undefined ? [] : ['""']));
  }

  #interpolated(written: string, read: (name: string, fallback: string | undefined) => Code): Code {
    const texts = [''];
    const reads: Code[] = [];
    let copied = 0;
    for (const { 0: reference, 1: isEscaped, 2: name = '', 3: fallback, index } of written.matchAll(REFERENCE)) {
      texts.push(`${texts.pop()}${written.slice(copied, index)}${isEscaped ? reference.slice(1) : ''}`);
      copied = index + reference.length;
      if (isEscaped) continue;
      reads.push(read(name, fallback));
      texts.push('');
    }
    texts.push(texts.pop() + written.slice(copied));
    if (reads.length === 0) return prose(texts.join(''));
    if (reads.length === 1 && texts.join('') === '') return reads;
    const inTemplate = (text: string): string => escaped(text).replace(/`|\$(?=\{)/g, '\\$&');
    const parts = texts.map((text, at) => [at > 0 ? ['${', reads[at - 1] ?? '', '}'] : '', inTemplate(text)]);
    return ['`', parts, '`'];
  }
}

/** Whether a URL, as it was written, spells out a password or a credential in its query. */
function holdsSecret(written: string): boolean {
  const plain = written.replace(/\$\{\w+\}/g, '');
  const query = new URLSearchParams(plain.split('?')[1]);
  return /^\w+:\/\/[^/@]*[^/@:]@/.test(plain) || [...query].some(([key, value]) => value && looksLikeCredential(key));
}

export function urlCode(
  values: ValueWriter,
  about: string,
  url: string | undefined,
  written: Json | undefined,
): Code | undefined {
  const text = typeof written === 'string' ? written : url;
  if (text === undefined) return undefined;
  if (holdsSecret(text)) return values.replace(text, about);
  return hasReference(written) ? values.text(text) : quote(url ?? text);
}
