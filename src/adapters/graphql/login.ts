// Many services show their schema, or all of it, only after a login, which is itself a part of that schema.
import { type GraphQLSchema, Kind, print } from 'graphql';
import { SetupError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject, type WireObject, type WireValue } from '../../model/json.js';
import type { RefResolver, Request } from '../../model/operation.js';
import { dataOf, type Reply } from '../../model/reply.js';
import type { DefinitionLogin, DefinitionSession, LoadContext, SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { HttpClient } from '../../wire/http-client.js';
import { loginOptions } from '../read-definition.js';
import { fieldOperations } from './field-operation.js';
import { documentOf } from './named-operation.js';
import type { Found, GraphQlOperation, QueryBody } from './operation.js';
import { errorsIn, interpret, readHttpReply } from './read-reply.js';
import { InputSchemas } from './schema/input-schemas.js';
import type { GraphQlSources } from './schema/read-sources.js';
import { postQuery } from './write-request.js';

interface Introspection {
  ask(session?: DefinitionSession): Promise<GraphQLSchema>;
  target: URL;
  sources: GraphQlSources;
  settings: ServiceSettings;
  context: LoadContext;
}

interface FoundLogin {
  operation: GraphQlOperation;
  resolveRef: RefResolver;
}

const BUILT_IN = /^\[*(?:String|Int|Float|Boolean|ID)\b/;
const AS_NAMED_OPERATION =
  'Write the login as a named operation in a file under `spec`, or give the schema as a file there.';

function loginIn(schema: GraphQLSchema, name: string): FoundLogin | undefined {
  const inputs = new InputSchemas(schema);
  const operation = fieldOperations(schema, inputs, new Set()).find(({ id, alias }) => id === name || alias === name);
  return operation && { operation, resolveRef: inputs.resolveRef };
}

/** A named operation declares its own variables, and so needs no schema. */
function namedQuery(name: string, body: WireObject, { definitions }: GraphQlSources): QueryBody | undefined {
  const node = definitions
    .filter((each) => each.kind === Kind.OPERATION_DEFINITION)
    .find((each) => each.name?.value === name);
  if (!node) return undefined;
  const query = documentOf(node, definitions);
  const [first, ...others] = node.variableDefinitions ?? [];
  const lone =
    first && others.length === 0 && !BUILT_IN.test(print(first.type)) ? first.variable.name.value : undefined;
  const isInputObject = lone !== undefined && Object.keys(body).join() !== lone;
  return { query, operationName: name, variables: isInputObject ? { [lone]: body } : body };
}

function selectionText(paths: DefinitionLogin['pathsRead']): string {
  const names = new Set(paths.flatMap(([name]) => name ?? []));
  const parts = [...names].map(
    (name) => name + selectionText(paths.flatMap(([first, ...rest]) => (first === name ? [rest] : []))),
  );
  return parts.length > 0 ? ` { ${parts.join(' ')} }` : '';
}

/** The usual forms of a login field. At most one is valid, and a server runs none of the others. */
function guessedQueries({ operation, pathsRead }: DefinitionLogin, body: WireObject): QueryBody[] {
  const [, root, field] = /^(?:(Query|Mutation)\.)?(\w+)$/.exec(operation) ?? [];
  if (!field) return [];
  const declarations: string[] = [];
  const variables: WireObject = {};
  const write = (value: WireValue): string => {
    if (isObject(value)) return `{ ${argumentsOf(value)} }`;
    const name = `v${declarations.length}`;
    declarations.push(
      `$${name}: ${typeof value === 'string' ? 'String' : typeof value === 'boolean' ? 'Boolean' : 'Int'}!`,
    );
    variables[name] = value;
    return `$${name}`;
  };
  const argumentsOf = (object: WireObject): string =>
    Object.entries(object)
      .map(([name, value]) => `${name}: ${write(value)}`)
      .join(', ');
  const given = argumentsOf(body);
  const start = `${root === 'Query' ? 'query' : 'mutation'}${given && `(${declarations.join(', ')})`}`;
  const selections = pathsRead.length > 0 ? [selectionText(pathsRead)] : [' { __typename }', ''];
  return (given ? [`(${given})`, `(input: { ${given} })`] : ['']).flatMap((args) =>
    selections.map((selection) => ({ query: `${start} { ${field}${args}${selection} }`, variables })),
  );
}

/** A server gives no `data` for a query that it has not begun to run. */
function isInvalid({ body, code }: Reply): boolean {
  const reply = dataOf(body);
  const errors = errorsIn(reply);
  const hasRun = (isObject(reply) && isObject(reply.data)) || errors.some((error) => isObject(error) && error.path);
  return errors.length > 0 && !hasRun && code !== 401 && code !== 403 && code !== 429;
}

function loneValue(data: JsonObject): Found {
  const values: Json[] = Object.values(data);
  return { value: values.length === 1 ? (values[0] ?? null) : data };
}

async function sendLogin(
  login: DefinitionLogin,
  known: GraphQlOperation | undefined,
  request: Request,
  options: SendOptions,
  { target, sources, settings, context }: Introspection,
): Promise<Reply> {
  const { header, cookie, query: { fields: _fields, ...query } = {} } = request;
  const body = isObject(request.body) ? request.body : {};
  const exact = namedQuery(login.operation, body, sources) ?? known?.queryFor(request, {});
  const find = (data: JsonObject): Found => (known ? known.findIn(data, request, {}) : loneValue(data));
  const client = new HttpClient(settings, context);
  try {
    for (const each of exact ? [exact] : guessedQueries(login, body)) {
      const response = await client.send(postQuery(target, each, { header, cookie, query }), options);
      const reply = await readHttpReply(response, settings.limits);
      if (exact || !isInvalid(reply)) return interpret(reply, true, find);
    }
  } finally {
    await client.close();
  }
  throw new SetupError(`the schema is not shown without a login, and the service did not take ${login.operation}`, {
    place: settings.name,
    remedy: `Check auth.login. ${AS_NAMED_OPERATION}`,
  });
}

/** The schema as the service's login sees it. `lacking` is that login, where only those who are not logged in see it. */
export async function schemaAfterLogin(
  login: DefinitionLogin,
  from: Introspection,
): Promise<{ schema: GraphQLSchema; lacking?: FoundLogin | undefined; warnings: string[] }> {
  const { ask, settings, context } = from;
  // Some servers turn a stranger away with a 500, so any failure here leaves the login to be tried.
  const open = await ask().catch(() => undefined);
  const known = open && loginIn(open, login.operation);
  try {
    const schema = await login.during(
      async (request, cookies) =>
        sendLogin(login, known?.operation, request, await loginOptions(settings, context, cookies), from),
      ask,
    );
    return { schema, lacking: loginIn(schema, login.operation) ? undefined : known, warnings: [] };
  } catch (error) {
    if (!open || !(error instanceof SetupError)) throw error;
    return { schema: open, warnings: [`The schema is the one that is shown without a login. ${error.message}`] };
  }
}
