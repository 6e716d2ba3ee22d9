import type { LearningHints } from '../../model/advice.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import type { Operation } from '../../model/operation.js';
import type { Service } from '../../model/service.js';
import { asNode, asTexts, type Node } from './document/node.js';
import type { Api, HttpOperation } from './http-operation.js';
import { kindOf } from './media-type.js';

const USUAL_BASE_PATHS = ['/v1', '/api', '/api/v1', '/api/v2', '/v2', '/'];
const MAX_FOLDERS = 3;
const OVERLAY_START = `# Reply schemas that \`rpc2mcp learn\` has seen: names and types, without values.
overlay: 1.1.0
info: { title: Learned replies, version: "1" }
`;

/** A definition is often served from under its own base path, as in `/v1/sys/specs/openapi`. */
function basePathsFor({ servers }: Api, source: URL | undefined): string[] {
  if (!servers.usesOwnBasePath) return [];
  const { basePath } = servers.of();
  const folders = (source?.pathname ?? '').split('/').slice(1, -1).slice(0, MAX_FOLDERS);
  const own = folders.map((_folder, at) => `/${folders.slice(0, at + 1).join('/')}`);
  const all = [...own.flatMap((path) => [path, path + basePath]), ...USUAL_BASE_PATHS];
  return [...new Set(all)].filter((path) => path !== (basePath || '/'));
}

/** Whether a schema can be merged into this one, which is so where it says nothing else. */
function takes(present: unknown, schema: unknown): boolean {
  const [old, now] = [asNode(present), asNode(schema)];
  const isPlain = Object.keys(old).every((key) => /^(?:type|items|title|description|nullable|example)$/.test(key));
  return (
    present === undefined ||
    (isObject(present) && isPlain && (old.type ?? now.type) === now.type && takes(old.items, now.items))
  );
}

/** The overlay's action that gives a reply its schema. There is none for an operation that stands behind a reference. */
function describeReply(
  { source, api: { definition } }: HttpOperation,
  status: string,
  schema: JsonObject,
): JsonObject | undefined {
  const { path, method, operation } = source;
  const verb = method.toLowerCase();
  const responses = asNode(operation.responses);
  const response: Node = asNode(responses[status]);
  const isInPlace = asNode(asNode(definition.root.paths)[path])[verb] === operation;
  if (!isInPlace || responses.$ref || response.$ref) return undefined;
  const offered = definition.isSwagger
    ? asTexts(operation.produces ?? definition.root.produces)
    : Object.keys(asNode(response.content));
  const type =
    offered.length === 0 ? 'application/json' : offered.find((each) => kindOf(each) === 'json' || each === '*/*');
  if (!type || !takes((definition.isSwagger ? response : asNode(asNode(response.content)[type])).schema, schema))
    return undefined;
  const described: JsonObject = definition.isSwagger ? { schema } : { content: { [type]: { schema } } };
  return {
    target: `$.paths[${JSON.stringify(path)}].${verb}`,
    update: {
      responses: { [status]: { ...(response.description === undefined && { description: 'OK' }), ...described } },
    },
  };
}

const isDefinition = (body: Json): boolean =>
  isObject(body) && isObject(body.paths) && typeof (body.openapi ?? body.swagger) === 'string';

export function learningHints(
  [api, ...others]: readonly Api[],
  source: URL | undefined,
  own: (operation: Operation) => HttpOperation,
  open: (basePath: string) => Service,
): LearningHints<Service> {
  // Several documents may each have their own base path, and an overlay's target could match in more than one.
  if (!api || others.length > 0) return { addresses: [], isDefinition };
  return {
    isDefinition,
    addresses: basePathsFor(api, source).map((value) => ({ key: 'basePath', value, open: () => open(value) })),
    replies: {
      key: 'overlays',
      suffix: '.replies.yaml',
      start: OVERLAY_START,
      list: 'actions',
      describe: (operation, { code }, schema) => describeReply(own(operation), String(code), schema),
    },
  };
}
