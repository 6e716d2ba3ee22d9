import { REFERENCE } from '../../mapping/placeholders.js';
import type { FixedRule } from '../../mapping/rules.js';
import { pathToString } from '../../model/field-path.js';
import { isObject, type Json } from '../../model/json.js';
import { looksLikeCredential, namesCredentialVariable } from '../../privacy/secrets.js';
import { snakeCase } from '../../tools/tool-names.js';
import { namesSecret } from '../survey.js';
import type { Code } from './code.js';
import { call, escaped, literal, object, objectIfAny, prose, quote } from './syntax.js';
import { hasReference, type WrittenAt } from './written-files.js';

/** The variables that a generated project reads, each with its fallback if it has one. */
export type Variables = Map<string, { fallback: string | undefined; replaces?: string | undefined }>;

/** Writes values for one file, turning references and secrets into reads of the environment. */
export class ValueWriter {
  /** What the file must import. */
  readonly helpers = new Set<string>();

  constructor(
    private readonly service: string,
    private readonly variables: Variables,
    /** Literal secrets by the variable that replaces each, so that two never share one. */
    private readonly replaced: Map<string, string>,
    readonly writtenAt: WrittenAt,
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
      namesSecret(name) || namesCredentialVariable(name) ? this.#readSecret(name, fallback) : this.read(name, fallback),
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

  /** A fixed value as it was written, without the `{value: …}` or `{secret: …}` that may be around it. */
  writtenValue({ keys, source }: FixedRule): Json | undefined {
    const written = this.writtenAt(keys);
    const form = source.kind === 'literal' && source.isSecret ? 'secret' : 'value';
    return isObject(written) && Object.keys(written).join() === form ? written[form] : written;
  }

  /** The code for what is written under some keys, if that reads the environment. */
  ifReferring(...keys: Parameters<WrittenAt>): Code | undefined {
    const written = this.writtenAt(...keys);
    return hasReference(written) ? this.written(written) : undefined;
  }

  /** Values by path, in a mapping's own form. */
  rules(rules: readonly FixedRule[]): Code | undefined {
    return objectIfAny(rules.map((rule) => [pathToString(rule.path), this.rule(rule)]));
  }

  rule(rule: FixedRule): Code {
    const { path, source } = rule;
    const written = this.writtenValue(rule);
    if (source.kind === 'from')
      return hasReference(written) ? literal(written, this.text) : literal({ from: source.expression.source });
    if (source.kind !== 'literal') return literal({ generate: source.kind });
    if (source.isSecret) {
      const text = typeof written === 'string' ? written : String(source.value);
      return object([['secret', this.secret(text, pathToString(path))]]);
    }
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
