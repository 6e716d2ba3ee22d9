import * as z from 'zod';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { valueFormat, valuesByPath } from '../mapping/format.js';
import {
  byteSize,
  count,
  decimal,
  duration,
  flag,
  formatVersion,
  textList,
  wholeNumber,
} from '../mapping/format-values.js';
import type { Adapter, KeyFormat, KeyFormats } from '../model/adapter.js';
import { mapValues } from '../model/json.js';
import { PROFILES } from '../schema/profiles.js';
import { DISCOVERY_MODES } from '../tools/catalog.js';
import { introductionKeys, serverKeys } from './server-section.js';

const secret = z.string({
  error: ({ input }) => (input === undefined ? undefined : 'expected text; put it in quotes'),
});

const VALUE_FORMATS = {
  text: z.union([z.string(), z.number()]),
  secret,
  flag,
  count,
  duration,
  size: byteSize,
  texts: textList,
  paths: textList,
};

function declaredKey(key: KeyFormat): z.ZodType {
  const value = key.type === 'section' ? z.strictObject(declaredKeys(key.keys)) : VALUE_FORMATS[key.type];
  const format = key.required ? value : value.optional();
  return key.about ? format.describe(key.about) : format;
}

/** The formats of keys that adapters declare. Their values are read by `mapOptions`, and so have no static type. */
function declaredKeys(keys: KeyFormats): Record<never, z.ZodType> {
  return mapValues(keys, declaredKey);
}

const auth = z.strictObject({
  bearer: secret.optional().describe('A token, sent as Authorization: Bearer.'),
  basic: z.strictObject({ user: secret, password: secret }).optional(),
  apiKey: z
    .strictObject({
      value: secret,
      header: z.string().optional(),
      query: z.string().optional(),
      cookie: z.string().optional(),
    })
    .optional()
    .describe("Its place defaults to the definition's security scheme."),
  oauth2: z
    .strictObject({ tokenUrl: z.string(), clientId: secret, clientSecret: secret, scopes: textList.optional() })
    .optional()
    .describe('Client credentials. The token is renewed before it expires.'),
  login: z
    .strictObject({
      operation: z.string().describe('The operation that logs in. It is no tool.'),
      with: valuesByPath.optional().describe('Its fields, by path.'),
      set: valuesByPath.optional().describe("Fields of every other request, from the login's reply."),
      expired: z.string().optional().describe('Holds for a reply that says that the login has run out.'),
    })
    .optional()
    .describe('Log in through one of the operations, and keep its cookies.'),
});

const limits = z.strictObject({
  definitionBytes: byteSize.optional().describe('All files of the definition. Default: 200MB.'),
  definitionDepth: count.optional().describe('Nesting in the definition. Default: 500.'),
  yamlAliasNodes: count.optional().describe('Nodes that YAML aliases may add. Default: 5000000.'),
  replyBytes: byteSize.optional().describe('One reply after decompression, or one message. Default: 64MB.'),
  streamMessages: count.optional().describe('Messages that one call reads. Default: 100000.'),
  valueDepth: count.optional().describe('Nesting in arguments or a reply. Default: 200.'),
  concurrency: count.optional().describe('Upstream calls in flight. Default: 256.'),
  queue: wholeNumber.optional().describe('Calls that wait for a place. Default: 1024.'),
  rate: decimal.pipe(z.number().positive()).optional().describe('Upstream calls a second. Default: no limit.'),
});

const commonKeys = z.strictObject({
  spec: textList.optional().describe('The definition: files or URLs.'),
  specHeaders: z.record(z.string(), secret).optional().describe('Sent only when the definition is fetched.'),
  target: z.string().optional().describe('The URL that calls go to.'),
  edition: z
    .literal([1, 2, '1', '2'], { error: 'expected 1 or 2; a later edition needs a later rpc2mcp' })
    .transform((edition) => (Number(edition) === 1 ? 1 : 2))
    .optional()
    .describe('2 has better tool names and defaults. Default: 1.'),
  allowRefs: textList.optional().describe("Folders and origins that references may reach, beyond the spec's own."),
  mapping: z.string().optional(),
  prefix: z.string().optional().describe('Of tool names. Default: the key of the service; "" for none.'),
  headers: z.record(z.string(), valueFormat).optional().describe('Sent with every call.'),
  tls: z
    .strictObject({
      ca: z.string().optional(),
      cert: z.string().optional(),
      key: z.string().optional(),
      serverName: z
        .string()
        .optional()
        .describe("The name that the certificate must have. Default: the target's host."),
      verify: flag.optional().describe('false accepts any certificate. Default: true.'),
    })
    .optional()
    .describe('ca, cert and key are PEM files.'),
  proxy: z
    .union([z.string(), z.literal(false)])
    .optional()
    .describe("A proxy's URL; env for HTTP_PROXY, HTTPS_PROXY and NO_PROXY; or false. Default: env from edition 2."),
  http2: flag.optional().describe('Offer HTTP/2 by ALPN. Default: false.'),
  timeout: duration.optional().describe('For one request. Default: 60s.'),
  idle: duration.optional().describe('An unused connection closes after this long. Default: 60s.'),
  preconnect: flag.optional().describe('Connect at start, not on first use.'),
  refresh: duration.optional().describe('How often a remote definition is read again; 0s for never. Default: 5m.'),
  retry: z
    .union([count, z.strictObject({ attempts: count.optional(), backoff: duration.optional() })])
    .optional()
    .describe('Attempts of an idempotent call, the first included. Default: 1.'),
  breaker: z
    .strictObject({ failures: wholeNumber.optional(), cooldown: duration.optional() })
    .optional()
    .describe('After this many calls in a row get no answer, refuse calls for a while. Default: 10 and 5s.'),
  limits: limits.optional(),
});

/** A service's section, with the keys that these adapters declare. */
export function serviceFormat(adapters: readonly Adapter[]) {
  const declared = (which: 'keys' | 'authKinds'): Record<never, z.ZodType> =>
    Object.assign({}, ...adapters.map((adapter) => declaredKeys(adapter[which] ?? {})));
  return z.strictObject({
    protocol: z
      .enum(adapters.map(({ name }) => name))
      .optional()
      .describe("Default: told from the target and the definition's content."),
    ...commonKeys.shape,
    auth: auth.extend(declared('authKinds')).optional().describe('One way to authenticate upstream.'),
    ...declared('keys'),
  });
}

const toolset = z.strictObject({
  ...introductionKeys,
  include: textList.optional().describe('Globs of tool names, or tag:NAME. Default: all.'),
  exclude: textList.optional(),
  readOnly: flag.optional(),
  discovery: z.enum(DISCOVERY_MODES).optional().describe('Default: server.discovery.'),
  vars: z.record(z.string(), z.json()).optional().describe('Values that mappings and headers read as vars.NAME.'),
  allow: z.string().optional().describe('An expression over caller that must hold.'),
});

const server = z.strictObject({
  discovery: z
    .enum(DISCOVERY_MODES)
    .optional()
    .describe('auto lists up to 80 tools and about 20,000 tokens, and offers search above that. code offers run_code.'),
  profile: z.enum(PROFILES).optional().describe('The dialect of published schemas.'),
  secret: secret.optional().describe('Seals handles and confirmations. Replicas share it. Default: random.'),
  confirmDestructive: flag.optional().describe('Ask a person before every destructive tool.'),
  handleAfter: duration.optional().describe('Waiting gives back a handle after this long. Default: 50s.'),
  handleLifetime: duration.optional().describe('How long a handle can be used. Default: 1h.'),
  watch: flag.optional().describe('Reload when a file changes. Default: true.'),
  ...serverKeys,
});

export function configFormatFor(adapters: readonly Adapter[]) {
  return z.strictObject({
    $schema: z.string().optional(),
    version: formatVersion,
    services: z.record(z.string(), serviceFormat(adapters)),
    toolsets: z
      .record(z.string(), toolset.nullable())
      .nullish()
      .describe('Each is served at /mcp/NAME, or on stdio with --toolset.'),
    server: server.nullish(),
  });
}

export const configFormat = configFormatFor(BUILT_IN_ADAPTERS);

export type ServiceSection = z.output<ReturnType<typeof serviceFormat>>;
export type AuthSection = z.output<typeof auth>;
export type ToolsetSection = z.output<typeof toolset>;
