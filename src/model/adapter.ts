import type { Drafts } from './advice.js';
import { getOwn, isObject, type Json } from './json.js';
import type { LoadContext, Service } from './service.js';
import type { ServiceSettings } from './service-settings.js';

/** One config key of an adapter. It is plain data, so that declaring it loads no validator. */
export type KeyFormat = {
  /** One sentence, which editors and `--help` show. */
  readonly about?: string;
  /** Within a section, which may itself be left out. */
  readonly required?: boolean;
} & (
  | {
      /** A `secret` is masked and never ejected. A `duration` arrives in milliseconds, and a `size` in bytes. */
      readonly type: 'text' | 'secret' | 'flag' | 'count' | 'duration' | 'size';
    }
  | {
      /** One or a list. `paths` are files, folders or URLs: relative to the config, watched, and copied by `eject`. */
      readonly type: 'texts' | 'paths';
      /** Its repeatable flag for an inline service, such as `--import <dir>`. */
      readonly flag?: string;
    }
  | { readonly type: 'section'; readonly keys: KeyFormats }
);

export type KeyFormats = Readonly<Record<string, KeyFormat>>;

interface ValueTypes {
  text: string;
  secret: string;
  flag: boolean;
  count: number;
  duration: number;
  size: number;
  texts: readonly string[];
  paths: readonly string[];
}

type KeyValue<Key extends KeyFormat> = Key extends { keys: infer Inner extends KeyFormats }
  ? KeyValues<Inner>
  : ValueTypes[Exclude<Key['type'], 'section'>];

export type KeyValues<Keys extends KeyFormats> = {
  readonly [Name in keyof Keys]: KeyValue<Keys[Name]> | (Keys[Name] extends { required: true } ? never : undefined);
};

/** Numbers and flags also take text, because the environment always gives text. */
interface GivenTypes {
  text: string;
  secret: string;
  flag: boolean | string;
  count: number | string;
  duration: string;
  size: number | string;
  texts: string | readonly string[];
  paths: string | readonly string[];
}

/** `Value` is what a text or a secret may be besides. */
type GivenValues<Keys extends KeyFormats, Value> = {
  [Name in keyof Keys]?: Keys[Name] extends { keys: infer Inner extends KeyFormats }
    ? GivenValues<Inner, Value>
    :
        | GivenTypes[Exclude<Keys[Name]['type'], 'section'>]
        | (Keys[Name]['type'] extends 'text' | 'secret' ? Value : never);
};

/** What code may give for the `keys` or `authKinds` of all these adapters. */
export type GivenKeys<Adapters, Which extends string> = Adapters extends readonly [infer First, ...infer Others]
  ? (First extends Record<Which, infer Keys extends KeyFormats>
      ? GivenValues<Keys, Which extends 'authKinds' ? { from: string } : never>
      : unknown) &
      GivenKeys<Others, Which>
  : unknown;

/** The values of an adapter's `keys` or `authKinds`, typed by their declaration. */
export function optionsOf<Keys extends KeyFormats>(_keys: Keys, { options }: ServiceSettings): KeyValues<Keys> {
  // The config's reader has checked them against this very declaration.
  return options as KeyValues<Keys>;
}

/** Copies the declared keys of `values`, with each text that is a secret or a path passed through `change`. */
export function mapOptions(
  keys: KeyFormats,
  values: Readonly<Record<string, unknown>>,
  change: (text: string, type: 'secret' | 'paths') => string,
  /** How a number was typed, since the version `1.0` is not `1`. */
  typedAt: (...keys: string[]) => string | undefined = () => undefined,
): Record<string, Json> {
  const changed: Record<string, Json> = {};
  for (const [name, key] of Object.entries(keys)) {
    const value = getOwn(values, name);
    if (key.type === 'section' && isObject(value))
      changed[name] = mapOptions(key.keys, value, change, (...inner) => typedAt(name, ...inner));
    else if (key.type === 'text' && typeof value === 'number') changed[name] = typedAt(name) ?? String(value);
    else if (Array.isArray(value))
      changed[name] = value.map((text) => (key.type === 'paths' ? change(String(text), key.type) : String(text)));
    else if (typeof value === 'string') changed[name] = key.type === 'secret' ? change(value, key.type) : value;
    else if (typeof value === 'number' || typeof value === 'boolean') changed[name] = value;
  }
  return changed;
}

/** The first of a service's `spec`, for telling its protocol. */
export interface DefinitionSample {
  location: string;
  isFolder: boolean;
  /** All of it; empty for a folder. `readDefinition` gives these bytes to the chosen adapter without a second read. */
  bytes: Buffer;
  /** The first 4 KB as text, without a byte order mark or leading space. */
  head: string;
}

/**
 * One protocol. A declaration is loaded at every start, so it imports the protocol's code only inside `load`.
 * A service goes to the adapter that its `protocol` names, or else to the first that claims it by `accepts`, then by
 * `schemes`, then by `fileNames`, then by `recognises`.
 */
export interface Adapter {
  /** Its value of `protocol`. */
  readonly name: string;
  /** The definitions that it reads, for help and errors, as a few words. */
  readonly reads?: string;
  /** Decides from the settings alone, without reading anything. */
  accepts?: ((settings: ServiceSettings) => boolean) | undefined;
  /** Target schemes that no other protocol uses, in lower case and without `://`. */
  readonly schemes?: readonly string[];
  /** Those of `schemes` whose targets need no `spec`. */
  readonly selfDescribing?: readonly string[];
  /** Tried on each file or URL of `spec`; on a URL both with and without its query. */
  readonly fileNames?: RegExp;
  recognises?(sample: DefinitionSample): boolean;
  /** It is given a definition that none recognises, because it can best say what is wrong with it. */
  readonly isFallback?: boolean;
  /** Its own keys in a service's section. Their values arrive in `settings.options`; see `optionsOf`. */
  readonly keys?: KeyFormats;
  /**
   * Its own keys under `auth`, which may stand beside a common kind. They arrive in `settings.options` too. A text or
   * secret in a section may be `{from: …}`: it is then a mask there, and each call has it in `options.authValues`.
   */
  readonly authKinds?: KeyFormats;
  /** The ids of the rules that its services' findings may have, which `check --ignore` accepts. */
  readonly checkRules?: readonly string[];
  /** Flags of `init` that write definitions from files of other kinds. `targets` are those of `--target`. */
  readonly drafts?: readonly {
    flag: string;
    about: string;
    read(file: string, targets: readonly string[]): Promise<Drafts>;
  }[];
  /** A target as help and starter configs show it. */
  readonly exampleTarget?: string;
  /** For `init`: whether this file forms one service with the others of its kind, and not a service of its own. */
  joinsOthers?(location: string): boolean;
  /** For `init`: whether this file is no definition by itself, and belongs to the one that is given before it. */
  isAttachedFile?(location: string): boolean;
  /** Throws `SetupError` for a wrong definition, and `UnavailableError` for a remote one that is out of reach. */
  load(settings: ServiceSettings, context: LoadContext): Promise<Service>;
}
