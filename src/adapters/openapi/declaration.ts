import type { OpenAPI } from 'openapi-types';
import type { Adapter, KeyFormats } from '../../model/adapter.js';
import type { Drafts } from '../../model/advice.js';
import type { Service } from '../../model/service.js';

/** What a program may give as `spec` in place of a file. */
export type ParsedDefinition = OpenAPI.Document;

export const OPENAPI_KEYS = {
  overlays: { type: 'paths', flag: '--overlay <file>', about: 'OpenAPI Overlay files, applied in order.' },
  basePath: { type: 'text', about: "Replaces the definition's base path." },
} as const satisfies KeyFormats;

/** The version key, in JSON and in YAML. Generators that sort keys put it last. */
const VERSION_KEYS = ['"openapi"', 'openapi:', '"swagger"', 'swagger:', '"openrpc"', 'openrpc:'];

export const openapi = {
  name: 'openapi',
  reads: 'Swagger 2.0, OpenAPI 3 or OpenRPC, as JSON or YAML',
  recognises: ({ head, bytes }) =>
    !head.startsWith('<') &&
    (VERSION_KEYS.some((key) => head.includes(key)) || VERSION_KEYS.some((key) => bytes.includes(key))),
  isFallback: true,
  keys: OPENAPI_KEYS,
  checkRules: ['dangling-reference', 'unplaced-parameter', 'repeated-base-path', 'missing-credential'],
  drafts: [
    {
      flag: '--curl <file>',
      about: 'write an OpenAPI definition from the curl commands in this file; none is run',
      read: async (file): Promise<Drafts> => (await import('./drafts/curl/index.js')).draftsFromCurl(file),
    },
    {
      flag: '--postman <file>',
      about: 'write one from a Postman collection',
      read: async (file): Promise<Drafts> => (await import('./drafts/postman.js')).draftsFromPostman(file),
    },
    {
      flag: '--har <file>',
      about: "write one from a browser's recording; none of its values is kept",
      read: async (file, targets): Promise<Drafts> => (await import('./drafts/har.js')).draftsFromHar(file, targets),
    },
  ],
  exampleTarget: 'http://127.0.0.1:3000',
  load: async (...args): Promise<Service> => (await import('./index.js')).loadOpenApi(...args),
} satisfies Adapter;
