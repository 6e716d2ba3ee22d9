import { isObject } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import type { Definition } from '../document/definition.js';
import { asNode, asTexts, type Node } from '../document/node.js';
import { bestMediaType, covers, kindOf } from '../media-type.js';

/** An operation's successful responses, the lowest status first. */
function successes(operation: Node, definition: Definition): Node[] {
  const responses = asNode(operation.responses);
  const statuses = Object.keys(responses).filter((status) => status.startsWith('2'));
  return (statuses.length > 0 ? statuses : ['default']).map((status) => definition.followIfSound(responses[status]));
}

/** The lower-case names of the headers that successful responses declare. OpenAPI says to ignore `Content-Type`. */
export function successHeaders(operation: Node, definition: Definition): string[] {
  const names = successes(operation, definition).flatMap(({ headers }) => Object.keys(asNode(headers)));
  return [...new Set(names.map((name) => name.toLowerCase()))].filter((name) => name !== 'content-type');
}

/** The Media Type Objects of an operation's successful responses. The lowest status has the first say. */
export function successContent(operation: Node, definition: Definition): Map<string, unknown> {
  const content = new Map<string, unknown>();
  for (const response of successes(operation, definition)) {
    const produces = definition.isSwagger ? asTexts(operation.produces ?? definition.root.produces) : undefined;
    const offered = produces
      ? (produces.length > 0 ? produces : ['*/*']).map((type): [string, unknown] => [type, response])
      : Object.entries(asNode(response.content));
    for (const [type, media] of offered) if (!content.has(type)) content.set(type, media);
  }
  return content;
}

export function isStreamType(mediaType: string): boolean {
  const kind = kindOf(mediaType);
  return kind === 'events' || kind === 'lines';
}

/**
 * Kubernetes declares `application/json;stream=watch`, and answers with plain `application/json`. This matches the
 * requests that get that stream: all of an operation with `watch` in its path, else those with `watch=true`.
 */
export function streamRequests(content: ReadonlyMap<string, unknown>, path: string): RegExp | undefined {
  const name = /json; *stream=(\w+)/.exec([...content.keys()].join())?.[1];
  if (name === undefined) return undefined;
  return new RegExp(path.split('/').includes(name) ? '' : `[?&]${name}=(?:true|1)(?:&|$)`);
}

/** The `Accept` header: JSON and streams where they are offered, else whatever is. */
export function acceptFor(content: ReadonlyMap<string, unknown>): string {
  const types = [...content.keys()].filter((type) => /^[\w.+-]+\/[\w.+*-]+(?:;[ -~]*)?$/.test(type));
  const json = bestMediaType(types.filter((type) => kindOf(type) === 'json'));
  const accepted = json ? [json, ...types.filter(isStreamType)] : types;
  return accepted.join(', ') || 'application/json, */*;q=0.8';
}

/** The schema of a JSON reply, or of one message of a stream. */
export function outputSchema(content: ReadonlyMap<string, unknown>, definition: Definition): JsonSchema | undefined {
  const isReadable = (type: string): boolean =>
    kindOf(type) === 'json' || isStreamType(type) || covers(type, 'application/json');
  const type = bestMediaType([...content.keys()].filter(isReadable));
  if (type === undefined) return undefined;
  const { schema, itemSchema } = definition.followIfSound(content.get(type));
  let found = schema;
  if (isStreamType(type)) {
    const whole = definition.followIfSound(schema);
    found = itemSchema ?? whole.items ?? (whole.type === 'string' ? undefined : schema);
  }
  if (kindOf(type) === 'events' && itemSchema) {
    found = definition.followIfSound(asNode(definition.followIfSound(itemSchema).properties).data).contentSchema;
  }
  return isObject(found) ? found : undefined;
}

/** The schema of the XML that is sent under `status`, or else under the first successful one. */
export function xmlSchema(operation: Node, status: number | undefined, definition: Definition): Node | undefined {
  const responses = asNode(operation.responses);
  const range = String(status).charAt(0);
  const declared = responses[String(status)] ?? responses[`${range}XX`] ?? responses[`${range}xx`];
  const isSuccess = status === undefined || (range === '2' && !declared);
  const [response] = isSuccess
    ? successes(operation, definition)
    : [definition.followIfSound(declared ?? responses.default)];
  return xmlSchemaIn(response, definition);
}

/** Of every response, failures too. */
export function xmlSchemas(operation: Node, definition: Definition): Node[] {
  return Object.values(asNode(operation.responses))
    .map((response) => xmlSchemaIn(definition.followIfSound(response), definition))
    .filter((schema) => schema !== undefined);
}

function xmlSchemaIn(response: Node | undefined, definition: Definition): Node | undefined {
  const content = asNode(response?.content);
  const types = Object.keys(content);
  const type = types.find((each) => kindOf(each) === 'xml') ?? types.find((each) => covers(each, 'application/xml'));
  const { schema } = definition.isSwagger ? asNode(response) : definition.followIfSound(content[type ?? '']);
  return isObject(schema) ? schema : undefined;
}
