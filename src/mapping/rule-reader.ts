import { SetupError } from '../model/errors.js';
import { ANY_DEPTH, EVERY_VALUE, type FieldPath, parsePath } from '../model/field-path.js';
import { isObject, type Json, mapValues } from '../model/json.js';
import { rootsRead } from '../model/reading.js';
import { suggest } from '../model/suggest.js';
import { looksLikeCredential, type Secrets } from '../privacy/secrets.js';
import { createCodec } from './codecs.js';
import { compileExpression, type Expression, firstField, withLowerCaseHeaders } from './expression.js';
import type { CodecSection } from './format.js';
import {
  CODE,
  type CodecRule,
  type FixedRule,
  type Measure,
  NAMES_USER,
  type Placed,
  type ValueSource,
} from './rules.js';
import type { Keys, YamlFile } from './yaml-file.js';

const CALLER_ROOTS = ['account', 'caller', 'headers', 'vars'];
const CALL_ROOTS = ['args', ...CALLER_ROOTS];

/** Reads the paths, expressions, values and codecs under one key of a file, each with its place. */
export class RuleReader {
  constructor(
    private readonly file: YamlFile,
    readonly warnings: string[],
    private readonly secrets: Secrets,
    readonly keys: Keys = [],
    private readonly callRoots: readonly string[] = CALL_ROOTS,
  ) {}

  at(...keys: Keys): RuleReader {
    return new RuleReader(this.file, this.warnings, this.secrets, [...this.keys, ...keys], this.callRoots);
  }

  /** A reader under which expressions over the call may start with these names too. */
  withRoots(...roots: string[]): RuleReader {
    return new RuleReader(this.file, this.warnings, this.secrets, this.keys, [...this.callRoots, ...roots]);
  }

  /** A rule that decides who may call. It reads only these names. */
  condition(key: string | number, source: string, roots: readonly string[]): Expression & Placed {
    return new RuleReader(this.file, this.warnings, this.secrets, this.keys, roots).overCall(key, source);
  }

  get placed(): Placed {
    const { keys } = this;
    return { place: this.file.placeOf(keys), keys, isDefault: keys[0] === 'defaults' || keys[0] === 'groups' };
  }

  get typedNumber(): string | undefined {
    return this.file.typedNumberAt(this.keys);
  }

  /** The names of the environment variables that are read under this key. */
  get variables(): string[] {
    return [...new Set(this.file.variablesAt(this.keys).map(([name]) => name))];
  }

  /** A value with codes such as `012345` and `+4790011223` as the text that was typed. `isCode` tells them. */
  asTyped(value: Json, isCode = (typed: string): boolean => CODE.test(typed)): Json {
    return this.file.asTypedAt(this.keys, value, isCode);
  }

  error(reason: string, remedy?: string): SetupError {
    return this.file.error(this.keys, reason, remedy);
  }

  #withPlace<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw error instanceof SetupError ? this.error(error.reason, error.remedy) : error;
    }
  }

  path(text: string, allowsWildcards = false): FieldPath {
    const path = this.#withPlace(() => parsePath(text.trim(), allowsWildcards ? EVERY_VALUE : '*'));
    if (path.includes(ANY_DEPTH) && !allowsWildcards)
      throw this.error(`${text} has **, which works in encode and decode only`, 'Spell the path out.');
    if (path.at(-1) === ANY_DEPTH) throw this.error(`${text} ends in **`, 'Name a field after it.');
    return path;
  }

  expression(key: string | number, source: string): Expression & Placed;
  expression<Off extends null | undefined>(key: string, source: string | Off): (Expression & Placed) | Off;
  expression(key: string | number, source: string | null | undefined): (Expression & Placed) | null | undefined {
    if (typeof source !== 'string') return source;
    const { placed } = this.at(key);
    const name = this.#nameOf(key);
    return {
      ...this.at(key).#withPlace(() => compileExpression(source, name, placed.place, this.warnings)),
      ...placed,
    };
  }

  #nameOf(key: string | number): string {
    return String(this.keys.at(-1)) + (typeof key === 'number' ? '' : `.${key}`);
  }

  measure(key: string, source: string | number | undefined): Measure | undefined {
    return typeof source === 'string' && !/^\d+$/.test(source)
      ? this.expression(key, source)
      : source === undefined
        ? source
        : Number(source);
  }

  /** `name` is the field or header that the value is for; a literal for a credential is kept out of all output. */
  value(written: Json, name: string): ValueSource {
    const [only, ...others] = isObject(written) ? Object.entries(written) : [];
    const [form, inner] = only && others.length === 0 ? only : [];
    if (form === 'generate') {
      if (inner === 'uuid' || inner === 'hash') return { kind: inner };
      throw this.error(
        `generate takes uuid or hash, not ${JSON.stringify(inner)}`,
        'For a literal of this form, wrap it in {value: …}.',
      );
    }
    if (form === 'from') {
      if (typeof inner !== 'string')
        throw this.error('from takes an expression', 'For a literal of this form, wrap it in {value: …}.');
      return { kind: 'from', expression: this.overCall('from', inner) };
    }
    if (form === 'secret' && inner !== undefined && typeof inner !== 'object') return this.at(form).#secret(inner);
    const isWrapped = form === 'value' && inner !== undefined;
    const value = isWrapped ? inner : written;
    const own = isWrapped ? this.at(form) : this;
    own.noteSecret(value, name);
    // A lone number is judged by its field's type later. Inside a list or an object, nothing would look at it again.
    return { kind: 'literal', value: typeof value === 'object' ? own.asTyped(value) : value, typed: own.typedNumber };
  }

  /** The whole is masked, and so is each variable in it, since a service may quote only that part. */
  #secret(written: Json): ValueSource {
    const value = this.asTyped(written, () => true);
    this.secrets.addCredential(String(value));
    for (const [, part] of this.file.variablesAt(this.keys)) if (part) this.secrets.add(part);
    return { kind: 'literal', value, typed: this.typedNumber, isSecret: true };
  }

  /** In a login, whatever comes from the environment is a secret unless it is the user's name. */
  noteSecret(value: Json, name: string): void {
    const isLoginSecret = this.keys.includes('login') && this.file.isExpandedAt(this.keys) && !NAMES_USER.test(name);
    if (isObject(value)) for (const [key, member] of Object.entries(value)) this.at(key).noteSecret(member, key);
    if (typeof value !== 'object' && (isLoginSecret || looksLikeCredential(name)))
      this.secrets.addCredential(this.typedNumber ?? String(value));
  }

  /** An expression that reads the call, and not a reply. */
  overCall(key: string | number, source: string): Expression & Placed {
    const expression = this.expression(key, withLowerCaseHeaders(source));
    const roots = this.#roots();
    const root = rootsRead(expression).find((name) => !roots.includes(name));
    if (root === undefined) return expression;
    throw this.at(key).error(
      `${typeof key === 'number' ? this.#nameOf(key) : key}: ${source} ${firstField(expression.tree) === root ? 'starts with' : 'reads'} ${root}, which is not known here`,
      suggest(root, roots),
    );
  }

  /** A credential serves all of a caller's calls, and only what follows a request has a reply. */
  #roots(): readonly string[] {
    const section = this.keys.at(-2);
    if (this.keys[0] === 'services' && this.keys[2] === 'auth') return section === 'set' ? ['reply'] : CALLER_ROOTS;
    return section === 'with' ? [...this.callRoots, 'reply'] : this.callRoots;
  }

  values(section: Readonly<Record<string, Json>> = {}): FixedRule[] {
    return Object.entries(section).map(([text, written]) => {
      const entry = this.at(text);
      const path = entry.path(text);
      return { ...entry.placed, path, source: entry.value(written, String(path.at(-1))) };
    });
  }

  /** In a reply, the path `@` is the whole of it, as in an expression. */
  codecs(section: Readonly<Record<string, CodecSection>> = {}, isReply = false): CodecRule[] {
    return Object.entries(section).map(([text, written]) => {
      const entry = this.at(text);
      const { date, zone, values: codes } = typeof written === 'string' ? {} : written;
      // A code such as 01 is text that YAML took for a number.
      const values =
        codes && mapValues(codes, (code, name) => entry.at('values', name).typedNumber?.match(/^0\d+$/)?.[0] ?? code);
      const spec =
        typeof written === 'string'
          ? written
          : date !== undefined && !values
            ? { date, zone }
            : values && !date && !zone
              ? { values }
              : undefined;
      if (!spec || (values && Object.keys(values).length === 0))
        throw entry.error('a codec needs either date or some values', 'Give exactly one of them.');
      const path = isReply && text.trim() === '@' ? [] : entry.path(text, true);
      return { ...entry.placed, path, codec: entry.#withPlace(() => createCodec(spec)) };
    });
  }
}
