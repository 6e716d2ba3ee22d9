import { SetupError } from '../../../model/errors.js';
import { isObject } from '../../../model/json.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import { JSON_RPC } from './envelope.js';

/** Methods, parameters and tags may be references into `components`. Those of schemas stay as they are. */
function follow(value: unknown, root: Node, place: string): Node {
  const node = asNode(value);
  if (typeof node.$ref !== 'string') return node;
  const [, kind = '', name = ''] = /^#\/components\/([^/]+)\/([^/]+)$/.exec(node.$ref) ?? [];
  const target = asNode(asNode(root.components)[kind])[name];
  if (isObject(target)) return target;
  throw new SetupError(`the reference ${node.$ref} cannot be followed`, {
    place,
    remedy: "Write methods, parameters and tags in place, or under this document's `components`.",
  });
}

function operationOf(method: Node, resolve: (value: unknown) => Node): Node {
  const { name, summary, description, deprecated, paramStructure } = method;
  const params = asList(method.params).map(resolve);
  const names = (some: readonly Node[]): string[] => some.map((each) => asText(each.name) ?? '');
  const described = ({ schema, description, summary }: Node): Node => ({
    ...asNode(schema),
    ...((description ?? summary) !== undefined && { description: description ?? summary }),
  });
  const schema = {
    type: 'object',
    properties: Object.fromEntries(params.map((each) => [each.name, described(each)])),
    required: names(params.filter(({ required }) => required === true)),
    additionalProperties: false,
  };
  const json = (content: unknown): Node => ({ content: { 'application/json': { schema: content } } });
  return {
    operationId: name,
    summary,
    description,
    deprecated,
    tags: names(asList(method.tags).map(resolve)),
    // The default is `either`, but many servers that leave it unsaid take only a list.
    [JSON_RPC]: { method: name, ...(paramStructure !== 'by-name' && { positional: names(params) }) },
    ...(params.length > 0 && { requestBody: json(schema) }),
    responses: { 200: json(resolve(method.result).schema) },
  };
}

/** An OpenRPC document as OpenAPI, with one operation for each method. */
export function fromOpenRpc(root: Node, place: string): Node {
  const resolve = (value: unknown): Node => follow(value, root, place);
  const paths = asList(root.methods)
    .map(resolve)
    .map((method, at) => {
      if (typeof method.name !== 'string')
        throw new SetupError(`method ${at + 1} has no name`, { place, remedy: 'Give it one.' });
      return [`/#method=${method.name}`, { post: operationOf(method, resolve) }];
    });
  return { ...root, openapi: '3.1.0', paths: Object.fromEntries(paths) };
}
