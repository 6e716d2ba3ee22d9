import { protects } from '../mapping/protects.js';
import type { Mapping, SelectorRule } from '../mapping/rules.js';
import { isPattern, selects } from '../mapping/selector.js';
import { SetupError } from '../model/errors.js';
import { mendOrQuote, nearMiss } from '../model/near-miss.js';
import type { Operation } from '../model/operation.js';
import { snakeCase } from './tool-names.js';
import { noMatch } from './tool-source.js';

const METHOD = /^(?:GET|PUT|POST|DELETE|PATCH|HEAD|OPTIONS|TRACE|QUERY)(?= )/i;

/** People write a route with or without its base path. */
function routesOf({ id, route }: Operation): string[] {
  const [method] = id.split(' ');
  return route ? [id, `${method} ${route.key ?? ''}`, id.replace(/ (?:\/api|\/v\d\w*)+(?=\/)/, ' ')] : [];
}

/** An operation does not list its extensions, so it is asked for each that is one slip away. */
function nearExtension(name: string, operations: readonly Operation[]): string | undefined {
  const letters = ['', ...'abcdefghijklmnopqrstuvwxyz-'];
  const slips = Array.from({ length: name.length + 1 }, (_, at) => [
    ...letters.flatMap((letter) => [0, 1].map((cut) => name.slice(0, at) + letter + name.slice(at + cut))),
    name.slice(0, at) + name.charAt(at + 1) + name.charAt(at) + name.slice(at + 2),
  ]);
  return [`x-${name}`, name.toLowerCase(), ...slips.flat()]
    .map((each) => `ext:${each}`)
    .find((selector) => operations.some((operation) => selects(selector, operation)));
}

/** What a selector that matches nothing most likely meant. */
function nearOperation(selector: string, operations: readonly Operation[], prefix: string): string | undefined {
  const [, kind = '', rest = ''] = /^(ext|tag):\s*(.*)$/i.exec(selector) ?? [];
  if (kind.toLowerCase() === 'ext') return nearExtension(rest, operations);
  if (kind) {
    const tag = nearMiss(rest, [...new Set(operations.flatMap(({ tags }) => tags))]);
    return tag && `tag:${tag}`;
  }
  // Another method is no slip: the path may get it later.
  const method = METHOD.exec(selector)?.[0].toUpperCase();
  const isRoute = /^(?:\S+\s+)?\//.test(selector) || method !== undefined;
  const namesOf = (operation: Operation): string[] => {
    const { id, alias, route, nameWords } = operation;
    if (isRoute && route) return method && !id.startsWith(`${method} `) ? [] : routesOf(operation);
    return [alias ?? [], route ? [] : id, snakeCase(nameWords), `${prefix}_${snakeCase(nameWords)}`].flat();
  };
  const named = new Map(operations.flatMap((operation) => namesOf(operation).map((name) => [name, operation])));
  const withSlash = selector.replace(/^(\S+\s+)(?=\w)/, '$1/');
  const meant = named.get(nearMiss(selector.startsWith('/') ? `*${selector}` : withSlash, [...named.keys()]) ?? '');
  return meant && (isRoute ? meant.id : (meant.alias ?? meant.id));
}

/** Refuses a selector that matches nothing, unless it is a pattern that may be for operations to come. Gives warnings. */
export function checkSelectors(
  { include = [], exclude, groups }: Mapping,
  operations: readonly Operation[],
  prefix: string,
): string[] {
  const guarding = new Set<SelectorRule>([
    ...exclude,
    ...groups.flatMap(({ match, rules }) => (protects(rules) ? match : [])),
  ]);
  return [...include, ...exclude, ...groups.flatMap(({ match }) => match)].flatMap((rule) => {
    const { selector, place, isMeant } = rule;
    if (operations.some((operation) => selects(selector, operation))) return [];
    if (include.includes(rule) || !(isMeant || isPattern(selector))) throw noMatch(rule, operations);
    if (isMeant) return [];
    const meant = guarding.has(rule) ? nearOperation(selector, operations, prefix) : undefined;
    if (meant === undefined) return `${place}: no operation matches ${selector}.`;
    throw new SetupError(`no operation matches ${selector}, so it protects nothing`, {
      place,
      remedy: mendOrQuote(selector, meant),
    });
  });
}
