import type { Environment } from '../mapping/placeholders.js';
import type { RuleReader } from '../mapping/rule-reader.js';
import { isObject } from '../model/json.js';
import { looksLikeCredential, namesCredentialVariable } from '../privacy/secrets.js';

/** The expressions that give a caller's own credential. A login's `set` reads its reply, and is none. */
function expressionsIn(written: unknown): string[] {
  if (!isObject(written)) return [];
  if (typeof written.from === 'string') return [written.from];
  return Object.entries(written).flatMap(([key, member]) => (key === 'set' ? [] : expressionsIn(member)));
}

/** Code gives the value and not its variable, which is then found by that value. */
function variablesHolding(written: unknown, { variables }: Pick<Environment, 'variables'>): string[] {
  if (isObject(written)) return Object.values(written).flatMap((member) => variablesHolding(member, { variables }));
  if (typeof written !== 'string' || written === '') return [];
  const holds = (value: string | undefined): boolean => written === value || written.endsWith(` ${value}`);
  return Object.keys(variables).filter((name) => holds(variables[name]) && namesCredentialVariable(name));
}

/** Names each credential of a service and where its value comes from, for the error when it is turned down. */
export function credentialNamesOf(
  reader: RuleReader,
  { auth, headers }: { auth?: unknown; headers?: unknown },
  environment: Environment,
): string[] {
  const name = (label: string, entry: RuleReader, written: unknown): string => {
    const { variables } = entry;
    const sources = [
      ...(variables.length > 0 ? variables : variablesHolding(written, environment)),
      ...expressionsIn(written),
    ];
    return sources.length > 0 ? `${label} (from ${sources.join(', ')})` : label;
  };
  const entriesOf = (section: unknown): [string, unknown][] => (isObject(section) ? Object.entries(section) : []);
  const inAuth = (section: unknown, at: RuleReader): string[] =>
    Array.isArray(section)
      ? section.flatMap((each, index) => inAuth(each, at.at(index)))
      : entriesOf(section).map(([key, written]) => name(`auth.${key}`, at.at(key), written));
  return [
    ...inAuth(auth, reader.at('auth')),
    ...entriesOf(headers)
      .filter(([key]) => looksLikeCredential(key))
      .map(([key, written]) => name(`headers.${key}`, reader.at('headers', key), written)),
  ];
}
