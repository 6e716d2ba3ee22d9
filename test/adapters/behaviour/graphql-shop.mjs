// The shop behind GraphQL. graphql-js validates and runs each request.
import { once } from 'node:events';
import { join } from 'node:path';
import { buildSchema, GraphQLError, graphql } from 'graphql';
import { folderWith } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';

const SDL = `
scalar Long
scalar Base64
scalar JSONObject
enum Speed { UNSET SLOW FAST }
input Order {
  customer: Customer! lines: [Line!] speed: Speed account_id: Long gift: Boolean prio: Int ext_info: String note: Base64
  tags: String due: Long labels: JSONObject card: String iban: String replaces: Order
}
input Customer { "The name on the parcel." name: String! address: Address }
input Address { city: String! zip: String }
input Line { product: Product quantity: Int }
input Product { sku: String }
type Envelope { success: Boolean error_code: String data: Receipt }
type Receipt { id: String status: Int phone: String ext_info: String note: Base64 account_id: Long }
type Page { rows: [Receipt!] next: String }
type Task { id: String state: String percent: Int }
type Mutation {
  "Place an order." shopPlaceOrder(order: Order!): Envelope
  "List orders." shopListOrders(cursor: String, page: Int, offset: Int): Page
  "Start an export." shopStartExport(id: String, state: String, percent: Int): Task
  "Look at an export." shopGetExport(id: String, state: String, percent: Int): Task
}`;
const SCHEMA = buildSchema(SDL, { assumeValid: true });
// Handlers see a long as a string, as they do behind the other adapters.
SCHEMA.getType('Long').parseValue = String;

/** GraphQL gives null for each selected field that a handler leaves out, where the other protocols give nothing. */
const withoutNulls = (value) => JSON.parse(JSON.stringify(value, (_key, member) => member ?? undefined));

async function start(handlers) {
  const calls = [];
  const { url, close } = await startUpstream(async ({ text, headers }, response) => {
    const { query: source, variables: variableValues } = JSON.parse(text);
    let status = 200;
    const resolve = (method) => async (args) => {
      const call = { method, request: withoutNulls(args.order ?? args), headers };
      const cancelled = once(response, 'close').then(() => Object.assign(call, { aborted: !response.writableEnded }));
      calls.push(call);
      try {
        return await handlers[method](call.request, {
          count: calls.filter((each) => each.method === method).length,
          cancelled,
        });
      } catch ({ kind, message }) {
        if (kind === 'busy') status = 503;
        throw new GraphQLError(message, { extensions: { code: kind === 'busy' ? 'UNAVAILABLE' : 'NOT_FOUND' } });
      }
    };
    const rootValue = Object.fromEntries(Object.keys(handlers).map((method) => [`shop${method}`, resolve(method)]));
    const json = withoutNulls(await graphql({ schema: SCHEMA, source, rootValue, variableValues }));
    return { status, json };
  });
  return { spec: join(folderWith({ 'shop.graphql': SDL }), 'shop.graphql'), target: url, calls: () => calls, close };
}

export const GRAPHQL = {
  name: 'GraphQL',
  start,
  select: (method) => `Mutation.shop${method}`,
  notFound: 'NOT_FOUND',
  // By default only the id of a related object is selected, and the other protocols give all of it.
  groups: [
    { match: 'Mutation.shopPlaceOrder', fixed: { 'query.fields': ['success', 'error_code', 'data'] } },
    { match: 'Mutation.shopListOrders', fixed: { 'query.fields': ['rows', 'next'] } },
    { match: 'Mutation.shop*Export', hide: ['query.fields'] },
  ],
  lacksMaps: 'GraphQL has no map, so `labels` is a scalar, whose values have no type',
  lacksBounds: 'GraphQL has no way to state a minimum',
  lacksJobs: 'GraphQL has no standard for long-running work',
};
