import type { DeclaredKeys, ParsedDefinition } from '../adapters/index.js';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import type { Adapter } from '../model/adapter.js';
import type { TlsSettings } from '../model/service-settings.js';

type Spec = string | ParsedDefinition;

/** One service without a config file. Its tools get no prefix. The keys mean what they mean in a config. */
export interface InlineService extends DeclaredKeys {
  /** Files, URLs or parsed documents. Without one, the target must describe itself. */
  spec?: Spec | readonly Spec[] | undefined;
  target?: string | undefined;
  mapping?: string | undefined;
  headers?: Readonly<Record<string, string>> | undefined;
  protocol?: string | undefined;
  specHeaders?: Readonly<Record<string, string>> | undefined;
  proxy?: string | false | undefined;
  http2?: boolean | undefined;
  tls?: TlsSettings | undefined;
}

const COMMON_KEYS: readonly (keyof InlineService)[] = [
  'spec',
  'target',
  'mapping',
  'headers',
  'protocol',
  'specHeaders',
  'proxy',
  'http2',
  'tls',
];

/** Every key that an inline service may have, given a program's own adapters. */
export function inlineKeys(own: readonly Adapter[] = []): string[] {
  return [...COMMON_KEYS, ...[...own, ...BUILT_IN_ADAPTERS].flatMap(({ keys = {} }) => Object.keys(keys))];
}
