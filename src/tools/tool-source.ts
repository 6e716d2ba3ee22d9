import type { FixedRule, LoginRules, Mapping, SelectorRule } from '../mapping/rules.js';
import { selectorsOf, selects } from '../mapping/selector.js';
import { SetupError } from '../model/errors.js';
import type { Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { suggest } from '../model/suggest.js';
import type { Normaliser } from '../schema/normalise.js';
import { snakeCase } from './tool-names.js';

/** What config says about a service, beyond what its adapter needs. */
export interface ServiceRules {
  settings: ServiceSettings;
  prefix: string;
  mapping: Mapping;
  /** Configured headers whose value is found anew for each call. */
  computedHeaders: readonly FixedRule[];
  login?: LoginRules | undefined;
  /** How long a stream is read when its tool does not say. */
  streamMs: number;
}

/** A loaded service, with all that its tools share. */
export interface ToolSource extends ServiceRules {
  service: Service;
  normaliser: Normaliser;
}

export function noMatch({ selector, place }: SelectorRule, operations: readonly Operation[]): SetupError {
  return new SetupError(`no operation matches ${selector}`, {
    place,
    remedy: suggest(selector, selectorsOf(operations)),
  });
}

/** The one operation that a selector, or the name of an automatic tool, names. */
export function findOperation(rule: SelectorRule, operations: readonly Operation[]): Operation {
  const selected = operations.filter((operation) => selects(rule.selector, operation));
  const [found, ...others] =
    selected.length > 0 ? selected : operations.filter(({ nameWords }) => snakeCase(nameWords) === rule.selector);
  if (!found) throw noMatch(rule, operations);
  if (others.length === 0) return found;
  const some = [found, ...others].slice(0, 5).map(({ id }) => id);
  throw new SetupError(`${rule.selector} matches ${others.length + 1} operations`, {
    place: rule.place,
    remedy: `Name one, such as ${some.join(', ')}.`,
  });
}
