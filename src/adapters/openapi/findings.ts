// What `check` reports about a definition: faults that only show when a call goes wrong.

import { freePlaces, isSamePlace, placeOfEntry, unplacedKeys } from '../../auth/entries.js';
import type { FindingRule, ServiceFinding, ServiceUse } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import { isObject } from '../../model/json.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { declaredParameters } from './describe/parameters.js';
import type { SecurityScheme } from './describe/security.js';
import type { Definition } from './document/definition.js';
import type { Api, HttpOperation } from './http-operation.js';

const rule = (id: string, level: FindingRule['level'], about: string): FindingRule => ({ id, level, about });
export const DANGLING = rule('dangling-reference', 'warning', 'A $ref leads nowhere, so a field has no type.');
export const UNPLACED = rule(
  'unplaced-parameter',
  'warning',
  'A path parameter has no placeholder, and is never sent.',
);
export const REPEATED_BASE = rule('repeated-base-path', 'warning', 'Every path starts with the base path again.');
export const NO_CREDENTIAL = rule('missing-credential', 'warning', 'Nothing supplies a credential that is required.');

/** These hold values and not schemas, so a `$ref` inside them is data. */
const HOLDS_DATA = /^(?:examples?|default|enum|const|x-.*)$/;

/** Follows every reference that the inputs can reach. Tools read a deep type only when a call uses it. */
function reachAll(inputs: readonly unknown[], definition: Definition): void {
  const reached = new Set(inputs);
  for (const schema of reached) {
    if (typeof schema !== 'object' || schema === null) continue;
    if (isObject(schema) && typeof schema.$ref === 'string') {
      const { $ref } = schema;
      reached.add(unlessBroken(() => definition.resolveRef($ref)));
    }
    for (const [key, child] of Object.entries(schema)) {
      if (typeof child === 'object' && !HOLDS_DATA.test(key)) reached.add(child);
    }
  }
}

/** A broken operation has a finding of its own. */
function unlessBroken<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}

function danglingReferences({ definition }: Api, operations: readonly HttpOperation[]): ServiceFinding[] {
  reachAll(
    operations.map((operation) => operation.input()),
    definition,
  );
  return [...definition.losses.values()].map(({ place, reason, remedy = 'Correct it.' }) => {
    return { rule: DANGLING, place, reason, remedy };
  });
}

function unplacedParameters(operation: HttpOperation): ServiceFinding[] {
  const { source, api } = operation;
  const inPath = operation.layout().parameters.filter((parameter) => parameter.in === 'path');
  const placed = inPath.flatMap(({ name, variable }) => [name, variable?.written]);
  return declaredParameters(source, api.definition)
    .filter((parameter) => parameter.in === 'path' && !placed.includes(parameter.name))
    .map(({ name }) => ({
      rule: UNPLACED,
      operation,
      place: api.definition.locator.find(source.path),
      reason: `${operation.id} declares the path parameter ${name}, but its path has no {${name}}, so it is not sent`,
      remedy: 'Correct the path, or the parameter\'s "in", in the definition or with an overlay.',
    }));
}

function repeatedBasePath({ servers, definition }: Api, operations: readonly HttpOperation[]): ServiceFinding[] {
  const { basePath } = servers.of();
  const repeats = ({ source }: HttpOperation): boolean => `${source.path}/`.startsWith(`${basePath}/`);
  if (basePath === '' || !servers.usesOwnBasePath || operations.length === 0 || !operations.every(repeats)) return [];
  return [
    {
      rule: REPEATED_BASE,
      place: definition.locator.find(definition.isSwagger ? 'basePath' : 'servers'),
      reason: `every path starts with the base path ${basePath}, so calls go to ${basePath}${basePath}/…`,
      remedy: `Set the service's \`basePath: /\` if it is meant once, or \`basePath: ${basePath}\` if twice.`,
    },
  ];
}

function isSupplied(
  scheme: SecurityScheme,
  operation: HttpOperation,
  settings: ServiceSettings,
  use: ServiceUse,
): boolean {
  const { authEntries, tls, keepCookies, target = '' } = settings;
  const { place } = scheme;
  if (!place) return scheme.type !== 'mutualtls' || tls?.cert !== undefined;
  if (use.supplies(operation, [place.in, place.name])) return true;
  if (place.in === 'cookie' && (keepCookies || use.supplies(operation, ['header', 'cookie']))) return true;
  if (place.in === 'query' && URL.parse(target)?.searchParams.has(place.name)) return true;
  if (authEntries.some((entry) => isSamePlace(place, placeOfEntry(entry)))) return true;
  if (scheme.type !== 'apikey') return false;
  const wanted = freePlaces(operation.api.keyPlaces.of(operation.source.operation), authEntries);
  return wanted.slice(0, unplacedKeys(authEntries).length).some((free) => isSamePlace(place, free));
}

function missingCredentials(
  operations: readonly HttpOperation[],
  settings: ServiceSettings,
  use: ServiceUse,
): ServiceFinding[] {
  const needs = new Map<SecurityScheme, HttpOperation[]>();
  for (const operation of operations) {
    const choices = operation.api.keyPlaces.requirementsOf(operation.source.operation);
    const lacks = choices.map((schemes) => schemes.filter((scheme) => !isSupplied(scheme, operation, settings, use)));
    const [fewest = []] = lacks.sort((a, b) => a.length - b.length);
    for (const scheme of fewest) {
      const needy = needs.get(scheme) ?? [];
      needy.push(operation);
      needs.set(scheme, needy);
    }
  }
  return [...needs].map(([{ id, place }, [first, ...others]]) => {
    const who = others.length > 0 ? `${first?.id} and ${others.length} more require` : `${first?.id} requires`;
    const what = place
      ? `the ${place.in === 'query' ? 'query field' : place.in} ${place.name}`
      : 'a client certificate';
    return {
      rule: NO_CREDENTIAL,
      place: first?.api.definition.locator.find(
        first.api.definition.isSwagger ? 'securityDefinitions' : 'securitySchemes',
        id,
      ),
      reason: `${who} the credential ${id} (${what}), and nothing supplies it`,
      remedy: place
        ? "Set the service's `auth`, or give it under `headers` or `fixed`."
        : 'Set `tls.cert` and `tls.key`.',
    };
  });
}

export function findingsOf(
  all: readonly HttpOperation[],
  settings: ServiceSettings,
  use: ServiceUse,
): ServiceFinding[] {
  const offered = new Set(use.operations.map(({ id }) => id));
  const operations = all.filter((operation) => offered.has(operation.id) && unlessBroken(() => operation.input()));
  const ofDocuments = [...new Set(operations.map(({ api }) => api))].flatMap((api) => {
    const isOwn = (operation: HttpOperation): boolean => operation.api === api;
    return [...danglingReferences(api, operations.filter(isOwn)), ...repeatedBasePath(api, all.filter(isOwn))];
  });
  return [...ofDocuments, ...operations.flatMap(unplacedParameters), ...missingCredentials(operations, settings, use)];
}
