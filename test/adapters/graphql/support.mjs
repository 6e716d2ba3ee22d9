// A library behind graphql-js, which parses, validates and runs every request.
import { join } from 'node:path';
import { buildSchema, GraphQLError, graphql } from 'graphql';
import { onTestFinished } from 'vitest';
import { Project } from '../../../src/app/project.ts';
import { folderWith, withoutReader } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';

export const SDL = `
scalar DateTime
scalar Long
scalar BigInt
scalar Shape
directive @internal on FIELD_DEFINITION

interface Node { id: ID! }
type Query {
  "Finds a shelf."
  shelf(name: String!): Shelf
  book(id: ID!): Book
  books(first: Int, after: String, last: Int, before: String, offset: Int, genre: Genre = NOVEL): BookConnection!
  search(text: String!): [Hit!]!
  node(id: ID!): Node
  relay: Query!
  apiKey: String @internal
  oldBook: Book @deprecated(reason: "Use book.")
}
type Mutation {
  addBook(input: BookInput!): BookPayload
  updateBook(id: ID!, title: String, author: AuthorInput): Book
  deleteBook(id: ID!): Boolean
  lend(to: Borrower!, days: Int! = 14): Boolean
}
type Subscription { bookAdded: Book }

enum Genre { "A long story." NOVEL POEM SAGA @deprecated(reason: "Use NOVEL.") }
type Shelf { name: String! books(first: Int!, after: String, name: String): BookConnection keepers: [Author!]! codes: [String!] }
type Book implements Node {
  id: ID! title: String! pages: Int state: Genre author: Author price: Price
  excerpt(length: Int!): String reviews(first: Int, after: String): ReviewConnection
}
type Author implements Node { id: ID! name: String! email: String state: String! mentor: Author }
type Price { amount: Float! currency: String! margin: Float }
type Review { stars: Int by: Author }
union Hit = Book | Author
type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }
type BookConnection { nodes: [Book] pageInfo: PageInfo! totalCount: Int! }
type ReviewConnection { edges: [ReviewEdge] pageInfo: PageInfo! totalCount: Int! }
type ReviewEdge { node: Review cursor: String! }
type BookPayload { book: Book userErrors: [UserError!]! }
type UserError { field: [String!] message: String! }

input AuthorInput { name: String! email: String }
input BookInput {
  "As on the cover." title: String!
  author: AuthorInput genre: Genre = NOVEL published: DateTime copies: Long serial: BigInt outline: Shape
  isbn: String @deprecated(reason: "Not kept.") sequelOf: BookInput
}
input Borrower @oneOf { card: Int email: String }
`;

const MENTOR = { id: 'a0', name: 'Mo', email: 'mo@example.com', state: 'retired' };
export const ANN = {
  __typename: 'Author',
  id: 'a1',
  name: 'Ann',
  email: 'ann@example.com',
  state: 'active',
  mentor: MENTOR,
};

/** Like GitHub, it demands a page size of at most 100. */
function pageOf(items, { first, last, after, offset }) {
  if (!(first ?? last) || (first ?? last) > 100) throw new Error('give a page size of at most 100');
  const start = last ? items.length - last : Number(after ?? 0) + (offset ?? 0);
  const nodes = items.slice(start, start + (first ?? last));
  const end = start + nodes.length;
  const pageInfo = {
    hasNextPage: end < items.length,
    hasPreviousPage: start > 0,
    startCursor: String(start),
    endCursor: String(end),
  };
  return { nodes, edges: nodes.map((node) => ({ node, cursor: 'c' })), pageInfo, totalCount: items.length };
}

const reviews = (count) => Array.from({ length: count }, () => ({ stars: 5, by: ANN }));
export const BOOKS = Array.from({ length: 230 }, (_, at) => ({
  __typename: 'Book',
  id: `b${at}`,
  title: `Book ${at}`,
  pages: 100 + at,
  state: 'POEM',
  author: ANN,
  price: { amount: 9.5, currency: 'EUR', margin: 0.3 },
  reviews: (args) => pageOf(reviews(at === 1 ? 30 : 1), args),
}));

const ROOT = {
  shelf: ({ name }) =>
    name === 'none'
      ? null
      : { name, books: (args) => pageOf(BOOKS.slice(0, 120), args), keepers: [ANN], codes: ['4711'] },
  book({ id }) {
    const book = BOOKS.find((each) => each.id === id);
    if (!book) throw new GraphQLError(`no book ${id}`, { extensions: { code: 'NOT_FOUND', stacktrace: ['at db.js'] } });
    return book;
  },
  books: (args) => pageOf(BOOKS, args),
  search: () => [BOOKS[0], ANN],
  node: () => ANN,
  relay: () => ROOT,
  apiKey: 'k-123456789',
  addBook: ({ input }) => ({ book: { ...BOOKS[0], title: input.title }, userErrors: [] }),
  updateBook: () => BOOKS[0],
  deleteBook: true,
  lend: true,
};

/** A GraphQL server. `before` may answer a request in its place. */
export function startGraphQl({ sdl = SDL, root, before } = {}) {
  const schema = buildSchema(sdl);
  return startUpstream(async (request, _response, count) => {
    const { query: source, variables: variableValues, operationName } = JSON.parse(request.text);
    Object.assign(request, { query: source, variables: variableValues });
    const rootValue = { ...ROOT, ...root };
    return (
      before?.(request, count) ?? { json: await graphql({ schema, source, rootValue, variableValues, operationName }) }
    );
  });
}

/** Loads the service in this process, from `files` or else from the SDL that the server has. */
export async function open({
  sdl = SDL,
  files = { 'schema.graphql': sdl },
  mapping,
  service,
  options,
  ...server
} = {}) {
  const upstream = await startGraphQl({ sdl, ...server });
  const spec = [...new Set(Object.keys(files).map((path) => path.split('/')[0]))];
  const given = typeof service === 'function' ? service(upstream.url) : service;
  const api = {
    protocol: 'graphql',
    spec,
    target: `${upstream.url}/graphql`,
    prefix: '',
    mapping: 'mapping.yaml',
    ...given,
  };
  const config = { services: { api }, server: { overview: false } };
  const folder = folderWith({ ...files, 'rpc2mcp.yaml': config, 'mapping.yaml': { version: 1, ...mapping } });
  const logged = [];
  const log = { enabled: () => true, write: (level, message) => level === 'warn' && logged.push(message) };
  const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml'), log, ...options });
  onTestFinished(() => project.close());
  await project.load();
  const tools = withoutReader(await project.endpoint().listTools());
  const call = async (name, args = {}) => {
    const { result, status } = await project.endpoint().callTool(name, args, {});
    const [text, ...notes] = result.content.map((block) => block.text);
    return { status, text, note: notes.join('\n') };
  };
  return {
    tools,
    logged,
    call,
    requests: upstream.requests,
    tool: (name) => tools.find((tool) => tool.name === name),
    async json(name, args) {
      const { status, text } = await call(name, args);
      if (status !== 'ok') throw new Error(text);
      return JSON.parse(text);
    },
    /** The text of a call that must be refused without a request. */
    async refusal(name, args) {
      const before = upstream.requests.length;
      const { status, text } = await call(name, args);
      if (status !== 'refused' || upstream.requests.length > before) throw new Error(`not refused: ${status} ${text}`);
      return text;
    },
  };
}
