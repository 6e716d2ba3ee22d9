import type { CredentialPlace } from '../../model/credential.js';
import { SetupError } from '../../model/errors.js';
import { groupBy } from '../../model/group-by.js';
import { getOwn, isObject } from '../../model/json.js';
import type { JsonSchema, Operation, RenamedField, Traits } from '../../model/operation.js';
import { HttpRoute } from './address.js';
import { describeRequest, inputSchema, offersMediaType } from './describe/describe-request.js';
import type { OperationNode, RequestLayout } from './describe/layout.js';
import { areTerse, type Naming, nameOf, otherNames } from './describe/names.js';
import { patchNote } from './describe/request-body.js';
import { outputSchema, successContent, successHeaders, xmlSchema, xmlSchemas } from './describe/responses.js';
import { parseKey } from './describe/route.js';
import type { KeyPlaces } from './describe/security.js';
import type { Servers } from './describe/servers.js';
import { traitsOf } from './describe/traits.js';
import { wireFormatOf } from './describe/wire-format.js';
import { renamedMembers } from './describe/xml-members.js';
import type { Definition } from './document/definition.js';
import { asFlag, asNode, asText, asTexts, type Node } from './document/node.js';
import { SchemaView } from './document/schema-view.js';
import { type RpcMethod, rpcMethodOf } from './json-rpc/envelope.js';

/** What all operations of one document share. */
export interface Api {
  definition: Definition;
  servers: Servers;
  keyPlaces: KeyPlaces;
  /** Where the settings put the API key, if they say. */
  configuredKeys: readonly CredentialPlace[];
  /** Set once its operations are listed. */
  isTerse?: boolean;
  /** Set on first use. */
  pathsByRoute?: ReadonlyMap<string, readonly string[]>;
}

/** A definition may write one route twice, with other names for its parameters or a slash at its end. */
const routeOf = (path: string): string => path.replace(/\{[^{}]*\}/g, '{}').replace(/\/$/, '');
const takesPut = (pathItem: Node): boolean => Object.keys(pathItem).some((key) => key.toLowerCase() === 'put');

const METHOD = /^(?:get|put|post|delete|options|head|patch|trace|query)$/i;

/** Everything past the name is worked out on use, so that loading costs next to nothing per operation. */
export class HttpOperation implements Operation {
  readonly id: string;
  readonly alias: string | undefined;
  readonly summary: string | undefined;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly deprecated: boolean | undefined;
  readonly #idPrefix: string;
  #traits: Traits | undefined;
  #canBePutBack: boolean | undefined;
  #replyHeaders: readonly string[] | undefined;

  constructor(
    readonly source: OperationNode,
    readonly api: Api,
    /** Goes before the path in the id, where another document has the same route. */
    idPrefix = '',
  ) {
    const { method, path, pathItem, operation } = source;

    this.#idPrefix = idPrefix;
    this.id = `${method} ${idPrefix}${path}`;
    this.alias = asText(operation.operationId)?.trim() || undefined;
    this.summary = asText(operation.summary ?? pathItem.summary);
    this.description = asText(operation.description ?? pathItem.description);
    this.tags = asTexts(operation.tags);
    this.deprecated = asFlag(operation.deprecated);
  }

  get rpc(): RpcMethod | undefined {
    return rpcMethodOf(this.source.operation);
  }

  get route(): HttpRoute {
    return new HttpRoute(this.id, this.source.path);
  }

  get nameWords(): string {
    return nameOf(this.#naming());
  }

  otherNameWords(): readonly string[] {
    return otherNames(this.#naming());
  }

  /** Its path with plain variables. It reads no parameters, so any segment like `:word` counts as a variable. */
  get template(): string {
    const { path } = this.source;
    return parseKey(path, new Set(path.match(/(?<=\/[:*<](?:\w+:)?)\w+/g))).template;
  }

  #naming(): Naming {
    const { method, path } = this.source;
    return {
      method,
      path,
      template: this.#idPrefix + this.template,
      id: this.alias,
      isTerse: this.api.isTerse === true,
    };
  }

  get traits(): Traits {
    this.#traits ??= traitsOf(this.source, this.api.definition);
    return this.#traits;
  }

  layout(contentType?: string): RequestLayout {
    const { definition, servers, keyPlaces, configuredKeys } = this.api;
    const { path, method, operation } = this.source;
    const keys = [...configuredKeys, ...keyPlaces.of(operation)];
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

  offers(contentType: string): boolean {
    return offersMediaType(this.source, this.api.definition, contentType);
  }

  inputNote(contentType?: string): string | undefined {
    const body = this.source.method === 'PATCH' ? this.layout(contentType).body : undefined;
    return body && patchNote(body, this.api.definition.resolveRef);
  }

  get canBePutBack(): boolean {
    const { api, source } = this;
    if (this.#canBePutBack === undefined) {
      const paths = asNode(api.definition.root.paths);
      api.pathsByRoute ??= groupBy(Object.keys(paths), routeOf);
      const twins = api.pathsByRoute.get(routeOf(source.path)) ?? [];
      this.#canBePutBack = takesPut(source.pathItem) || twins.some((path) => takesPut(asNode(paths[path])));
    }
    return this.#canBePutBack;
  }

  replyHeaders(): readonly string[] {
    this.#replyHeaders ??= successHeaders(this.source.operation, this.api.definition);
    return this.#replyHeaders;
  }

  extension(name: string): unknown {
    return getOwn(this.source.operation, name) ?? getOwn(this.source.pathItem, name);
  }

  output(): JsonSchema | undefined {
    const { definition } = this.api;
    const schema = outputSchema(successContent(this.source.operation, definition), definition);
    return schema ?? xmlSchema(this.source.operation, undefined, definition);
  }

  renamedInReply(): RenamedField[] {
    const { definition } = this.api;
    const schemas = xmlSchemas(this.source.operation, definition);
    return schemas.flatMap((schema) => renamedMembers(schema, definition.resolveRef));
  }

  xmlReplySchema(status: number): SchemaView | undefined {
    const { definition } = this.api;
    const schema = xmlSchema(this.source.operation, status, definition);
    const view = schema && new SchemaView([schema], definition.resolveRef);
    return view?.isStructured ? view : undefined;
  }

  wireFormat(contentType?: string): Record<string, string> {
    const { rpc } = this;
    return { ...wireFormatOf(this.source, this.layout(contentType)), ...(rpc && { call: JSON.stringify(rpc) }) };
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
function operationsOf(api: Api, warnings: string[]): HttpOperation[] {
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
  if (operations.length === 0) warnings.push(`${definition.locator.find('paths')}: the definition has no operations.`);
  api.isTerse = areTerse(operations.map(({ alias }) => alias));
  return operations;
}

/**
 * The operations of all documents. Where several have one route, each gets its base path into its id. If that is the
 * same too, only the first stays.
 */
export function listOperations(apis: readonly Api[], warnings: string[]): HttpOperation[] {
  const all = apis.flatMap((api) => operationsOf(api, warnings));
  if (apis.length === 1) return all;
  const baseOf = ({ api, source }: HttpOperation): string => api.servers.of(source).basePath;
  const basesById = new Map<string, Set<string>>();
  for (const each of all) basesById.set(each.id, (basesById.get(each.id) ?? new Set<string>()).add(baseOf(each)));
  const byId = new Map<string, HttpOperation>();
  for (const each of all) {
    const { source, api } = each;
    const operation = basesById.get(each.id)?.size === 1 ? each : new HttpOperation(source, api, baseOf(each));
    const first = byId.get(operation.id)?.api.definition.locator.find();
    if (first === undefined) byId.set(operation.id, operation);
    else
      warnings.push(
        `${api.definition.locator.find(source.path)}: ${operation.id} is left out, because ${first} has it too.`,
      );
  }
  return [...byId.values()];
}
