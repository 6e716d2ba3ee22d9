import type { Client } from '../client/client.js';
import type { ClientHost } from '../client/invocation.js';
import { protects } from '../mapping/protects.js';
import type { FixedRule, LoginRules, Mapping, SelectorRule } from '../mapping/rules.js';
import { selectorsOf, selects } from '../mapping/selector.js';
import { SetupError } from '../model/errors.js';
import type { Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { suggest } from '../model/suggest.js';
import type { Normaliser } from '../schema/normalise.js';
import { oldAutomaticNames, operationsOnceNamed } from './old-names.js';
import { automaticNames, snakeCase } from './tool-names.js';

/** What config says about calling a service, beyond what its adapter needs. */
export interface CallingRules {
  settings: ServiceSettings;
  /** Configured headers whose value is found anew for each call. */
  computedHeaders: readonly FixedRule[];
  login?: LoginRules | undefined;
  /** How long a stream is read when its tool does not say. */
  streamMs: number;
}

/** What config says about a service and its tools. */
export interface ServiceRules extends CallingRules {
  prefix: string;
  mapping: Mapping;
  accountsFile?: string | undefined;
  /** Absent where tools are only looked at. */
  host?: ClientHost | undefined;
}

/** A loaded definition, with all that building its requests needs. */
export interface RecipeSource extends CallingRules {
  service: Service;
  normaliser: Normaliser;
}

/** A service that can be called, with all that its tools share. */
export interface ToolSource extends RecipeSource, ServiceRules {
  client: Client;
}

export function noMatch({ selector, place }: SelectorRule, operations: readonly Operation[]): SetupError {
  return new SetupError(`no operation matches ${selector}`, {
    place,
    remedy: suggest(selector, selectorsOf(operations)),
  });
}

/** The operations whose automatic tool has this name, or else had it in an earlier release. */
function namedAs(name: string, operations: readonly Operation[], protocol: string | undefined): Operation[] {
  const plain = operations.filter(({ nameWords }) => snakeCase(nameWords) === name);
  if (plain.length === 1) return plain;
  const [current] = [...automaticNames(operations, '', [])].find(([, own]) => own === name) ?? [];
  if (current) return [current];
  const old = operationsOnceNamed(name, operations, protocol);
  return old.length > 0 ? old : plain;
}

/** The one operation that a selector, or the name of an automatic tool, names. */
export function findOperation(rule: SelectorRule, { service, settings }: RecipeSource): Operation {
  const { operations } = service;
  const selected = operations.filter((operation) => selects(rule.selector, operation));
  const [found, ...others] = selected.length > 0 ? selected : namedAs(rule.selector, operations, settings.protocol);
  if (!found) throw noMatch(rule, operations);
  if (others.length === 0) return found;
  const some = [found, ...others].slice(0, 5).map(({ id }) => id);
  throw new SetupError(`${rule.selector} matches ${others.length + 1} operations`, {
    place: rule.place,
    remedy: `Name one, such as ${some.join(', ')}.`,
  });
}

/**
 * Warns of each entry whose name meant another operation in an earlier release, since its rules have left that one.
 * Where they protect something, it throws.
 */
export function movedEntries(source: ToolSource): string[] {
  const { operations } = source.service;
  const named = source.mapping.tools.filter(
    ({ operation: { selector } }) => !operations.some((operation) => selects(selector, operation)),
  );
  if (named.length === 0) return [];
  const oldNames = oldAutomaticNames(operations, source.settings.protocol, '', []);
  return named.flatMap(({ operation: rule, rules, isByName }) => {
    const now = findOperation(rule, source);
    const before = operations.find((each) => each !== now && oldNames.get(each)?.includes(rule.selector));
    if (!before) return [];
    const cause = `${rule.selector} means ${now.id}, but meant ${before.id} before 0.3.0`;
    if (isByName && protects(rules))
      throw new SetupError(`${cause}, which its rules would no longer protect`, {
        place: rules.place,
        remedy: `Add \`operation: "${before.id}"\` to the entry, or \`operation: "${now.id}"\` if you mean that.`,
      });
    return `${rule.place}: ${cause}. Its rules apply only to the first. Say which you mean with \`operation\`.`;
  });
}
