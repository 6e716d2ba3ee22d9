import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  buildClientSchema,
  buildSchema,
  getNamedType,
  getNullableType,
  getVariableValues,
  isEnumType,
  isInputObjectType,
  isListType,
  isRequiredArgument,
  parse,
  validate,
} from 'graphql';
import { expect, onTestFinished, test } from 'vitest';
import { flatArguments } from '../../bench/corpus/flat-arguments.mjs';
import { Project } from '../../src/app/project.ts';
import { folderWith, ROOT } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { packageFile } from './programs.mjs';

const SCALARS = {
  Int: 2,
  Float: 1.5,
  Boolean: true,
  Decimal: '1.50',
  BigInt: '7',
  UnsignedInt64: '7',
  Base64String: 'aGk=',
};

/** Values for some arguments or input fields. Optional ones are given down to `depth`. */
function sampleOf(fields, depth) {
  const sample = (type) => {
    const bare = getNullableType(type);
    if (isListType(bare)) return [sample(bare.ofType)];
    if (isEnumType(bare)) return bare.getValues().at(-1).name;
    if (!isInputObjectType(bare)) return SCALARS[bare.name] ?? 'text';
    const inner = Object.values(bare.getFields());
    return bare.isOneOf ? sampleOf(inner.slice(0, 1), Math.max(depth - 1, 1)) : sampleOf(inner, depth - 1);
  };
  const given = fields.filter((field) => depth > 0 || isRequiredArgument(field));
  return Object.fromEntries(given.map(({ name, type }) => [name, sample(type)]));
}

/** A body for an operation, worked out from the schema alone, and the variables that it must become. */
function sampleFor(id, roots, depth) {
  const [kind, rootName, innerName] = id.split('.');
  const { args, type } = roots[kind].getFields()[rootName];
  const isTaken = (name) => args.some((each) => each.name === name);
  const inner = (innerName ? getNamedType(type).getFields()[innerName].args : []).map((each) =>
    isTaken(each.name) ? { ...each, name: `${innerName}_${each.name}` } : each,
  );
  // The cursor is the pager's.
  const variables = sampleOf(
    [...args, ...inner].filter(({ name }) => name !== 'after'),
    depth,
  );
  const isLone = kind === 'Mutation' && args.length === 1 && isInputObjectType(getNullableType(args[0].type));
  return { body: isLone ? (variables[args[0].name] ?? {}) : variables, variables };
}

function schemaAt(file) {
  const text = readFileSync(file, 'utf8');
  if (file.endsWith('.graphql')) return buildSchema(text, { assumeValid: true });
  const json = JSON.parse(text);
  return buildClientSchema(json.data ?? json, { assumeValid: true });
}

/** What graphql-js finds wrong with a request's document and variables. */
function faultsOf(schema, text) {
  const { query, variables } = JSON.parse(text);
  const document = parse(query);
  const { errors = [] } = getVariableValues(schema, document.definitions[0].variableDefinitions, variables);
  return [...validate(schema, document), ...errors].map(({ message }) => message);
}

test.each([
  ['GitHub, as SDL', packageFile('@octokit/graphql-schema/schema.graphql'), 497],
  ["Shopify's storefront", join(ROOT, '.cache/shopify/storefront.schema.json'), 139],
  ["Shopify's customer accounts", join(ROOT, '.cache/shopify/customer-account.schema.json'), 105],
])(
  'every operation of %s is a portable tool whose requests are valid',
  { timeout: 300_000 },
  async (_name, spec, count) => {
    const schema = schemaAt(spec);
    const { url: target, requests } = await startUpstream(() => ({ json: { data: {} } }));
    const config = { services: { api: { spec, target, prefix: '' } }, server: { discovery: 'list' } };
    const project = await Project.open({ config: join(folderWith({ 'rpc2mcp.yaml': config }), 'rpc2mcp.yaml') });
    onTestFinished(() => project.close());
    await project.load();
    const endpoint = project.endpoint();
    const { tools } = (await endpoint.state()).catalog;
    const roots = { Query: schema.getQueryType(), Mutation: schema.getMutationType() };
    const rootIds = Object.entries(roots).flatMap(([kind, root]) =>
      Object.keys(root.getFields()).map((name) => `${kind}.${name}`),
    );
    expect(tools.map(({ operation }) => operation.id)).toEqual(expect.arrayContaining(rootIds));
    expect(tools.length).toBe(count);

    const faults = [];
    for (const tool of tools) {
      const published = tool.publish('portable');
      const { inputSchema } = published;
      faults.push(...portableFaults(published));
      const relations = /Relations: (.*)\./.exec(inputSchema.properties.fields?.description)?.[1].match(/\w+/g);
      // Once with the fewest arguments and the default fields, and once with every argument and relation.
      for (const depth of [0, 4]) {
        const { body, variables } = sampleFor(tool.operation.id, roots, depth);
        const args = flatArguments(
          { body, query: depth && relations ? { fields: relations } : {} },
          tool.flattened.scope,
          inputSchema,
        );
        requests.length = 0;
        const { result } = await endpoint.callTool(tool.name, args, {});
        const found = requests[0] ? faultsOf(schema, requests[0].text) : [result.content[0].text.slice(0, 300)];
        faults.push(...found.map((fault) => `${tool.name}: ${fault}`));
        if (requests[0]) expect(JSON.parse(requests[0].text).variables, tool.name).toMatchObject(variables);
      }
    }
    expect(faults).toEqual([]);
  },
);
