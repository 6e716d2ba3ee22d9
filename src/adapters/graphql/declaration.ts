import { readdirSync } from 'node:fs';
import type { Adapter, DefinitionSample } from '../../model/adapter.js';
import type { Service } from '../../model/service.js';
import { isUrl } from '../../model/service-settings.js';

export const GRAPHQL_FILE = /\.(?:graphqls?|gql)$/i;

/** Whether a `spec` is the address of the service itself, and not of a file. */
export function isEndpoint(spec: string): boolean {
  return isUrl(spec) && /\/graphql\/?$/i.test(URL.parse(spec)?.pathname ?? '');
}

/** Whether the start of a file is that of an introspection's result. */
export const isIntrospection = (head: string): boolean => head.startsWith('{') && /"__schema"\s*:\s*\{/.test(head);

function recognises({ location, isFolder, head, bytes }: DefinitionSample): boolean {
  if (/^[{<]/.test(head)) return isIntrospection(head);
  if (!isFolder) return /^(?:schema ?\{|type Query\b)/m.test(head) || bytes.includes('\ntype Query ');
  try {
    return readdirSync(location, { recursive: true, encoding: 'utf8' }).some((name) => GRAPHQL_FILE.test(name));
  } catch {
    return false;
  }
}

export const graphql = {
  name: 'graphql',
  reads: 'SDL, introspection JSON or the service itself',
  accepts: ({ specs }) => specs.some(isEndpoint),
  fileNames: GRAPHQL_FILE,
  recognises,
  joinsOthers: (location) => !isUrl(location),
  checkRules: ['reads-any-record'],
  load: async (...args): Promise<Service> => (await import('./index.js')).loadGraphQl(...args),
} satisfies Adapter;
