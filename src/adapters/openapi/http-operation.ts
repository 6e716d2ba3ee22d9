import { SetupError } from '../../model/errors.js';
import { isObject } from '../../model/json.js';
import type { JsonSchema, Operation, Traits } from '../../model/operation.js';
import type { CredentialPlace } from '../../wire/credentials.js';
import { describeRequest, inputSchema } from './describe/describe-request.js';
import type { OperationSource, RequestLayout } from './describe/layout.js';
import { outputSchema, successContent } from './describe/responses.js';
import type { KeyPlaces } from './describe/security.js';
import type { Servers } from './describe/servers.js';
import { traitsOf } from './describe/traits.js';
import { wireFormatOf } from './describe/wire-format.js';
import type { Definition } from './document/definition.js';
import { asFlag, asNode, asText, asTexts, type Node } from './document/node.js';

/** What all operations of a service share. */
export interface Api {
  definition: Definition;
  servers: Servers;
  keyPlaces: KeyPlaces;
  /** Where the settings put the API key, if they say. */
  configuredKey: CredentialPlace | undefined;
}

const METHOD = /^(?:get|put|post|delete|options|head|patch|trace|query)$/i;

/** Everything past the name is worked out on use, so that loading costs next to nothing per operation. */
export class HttpOperation implements Operation {
  readonly id: string;
  readonly alias: string | undefined;
  readonly nameWords: string;
  readonly summary: string | undefined;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly deprecated: boolean | undefined;
  #traits: Traits | undefined;

  constructor(
    readonly source: OperationSource,
    readonly api: Api,
  ) {
    const { method, path, pathItem, operation } = source;

    this.id = `${method} ${path}`;
    this.alias = asText(operation.operationId)?.trim() || undefined;
    this.nameWords = this.alias ?? `${method.toLowerCase()} ${path}`;
    this.summary = asText(operation.summary ?? pathItem.summary);
    this.description = asText(operation.description ?? pathItem.description);
    this.tags = asTexts(operation.tags);
    this.deprecated = asFlag(operation.deprecated);
  }

  get traits(): Traits {
    this.#traits ??= traitsOf(this.source, this.api.definition);
    return this.#traits;
  }

  layout(contentType?: string): RequestLayout {
    const { definition, servers, keyPlaces, configuredKey } = this.api;
    const { path, method, operation } = this.source;
    const keys = configuredKey ? [configuredKey, ...keyPlaces.of(operation)] : keyPlaces.of(operation);
    try {
      return describeRequest(this.source, definition, { server: servers.of(this.source), keys, contentType });
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const name = this.alias ? `${this.id} (${this.alias})` : this.id;
      const place = error.place ?? definition.locator.find(path, method.toLowerCase());
      throw new SetupError(`${name}: ${error.reason}`, { place, remedy: error.remedy });
    }
  }

  input(contentType?: string): JsonSchema {
    return inputSchema(this.layout(contentType));
  }

  output(): JsonSchema | undefined {
    const { definition } = this.api;
    return outputSchema(successContent(this.source.operation, definition), definition);
  }

  wireFormat(contentType?: string): Record<string, string> {
    return wireFormatOf(this.source, this.layout(contentType));
  }
}

function pathsOf({ root, locator }: Definition, key: string): Node {
  const paths = root[key] ?? {};
  if (isObject(paths)) return paths;
  throw new SetupError(`${key} is not an object`, {
    place: locator.find(key),
    remedy: 'Write it as a map from each path to its operations.',
  });
}

/** A path that cannot be read adds to `warnings`, and the others stay. */
export function listOperations(api: Api, warnings: string[]): HttpOperation[] {
  const { definition } = api;
  const operations: HttpOperation[] = [];
  const standard = definition.follow(pathsOf(definition, 'paths'));
  const addPath = (path: string, value: unknown): void => {
    const notAnObject = (...keys: string[]): string =>
      `${definition.locator.find(...keys)}: ${keys.toReversed().join(' ')} is left out, because it is not an object.`;
    if (value !== null && !isObject(value)) warnings.push(notAnObject(path));
    const pathItem = definition.follow(value);
    const add = (key: string, method: string, operation: unknown): void => {
      if (!isObject(operation)) warnings.push(notAnObject(path, key));
      else operations.push(new HttpOperation({ method, path, pathItem, operation: definition.follow(operation) }, api));
    };
    for (const key in pathItem) if (METHOD.test(key)) add(key, key.toUpperCase(), pathItem[key]);
    for (const [key, operation] of Object.entries(asNode(pathItem.additionalOperations))) {
      if (!METHOD.test(key) && /^[\w-]+$/.test(key)) add(key, key.toUpperCase(), operation);
    }
  };
  for (const paths of [standard, pathsOf(definition, 'x-ms-paths')]) {
    for (const path in paths) {
      if (path.startsWith('x-') || (paths !== standard && path in standard)) continue;
      try {
        addPath(path, paths[path]);
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        warnings.push(new SetupError(`${path} is left out: ${error.reason}`, error).message);
      }
    }
  }
  return operations;
}
