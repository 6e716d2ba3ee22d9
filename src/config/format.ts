import * as z from 'zod';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { valueFormat } from '../mapping/format.js';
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
import type { Adapter, KeyFormat } from '../model/adapter.js';
import { mapValues } from '../model/json.js';
import { PROFILES } from '../schema/profiles.js';
import { DISCOVERY_MODES } from '../tools/catalog.js';
import { accountsFormat, authFormat, callValue, secret } from './auth-format.js';
import { introductionKeys, serverKeys } from './server-section.js';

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

/** `isCredential` lets the texts in a section be values, as in the common kinds of `auth`. */
function declaredKey(key: KeyFormat, isCredential: boolean, takesValue = false): z.ZodType {
  const plain =
    key.type === 'section'
      ? z.strictObject(mapValues(key.keys, (inner) => declaredKey(inner, false, isCredential)))
      : VALUE_FORMATS[key.type];
  const value = takesValue && (key.type === 'text' || key.type === 'secret') ? z.union([plain, callValue]) : plain;
  const format = key.required ? value : value.optional();
  return key.about ? format.describe(key.about) : format;
}

const limits = z.strictObject({
  definitionBytes: byteSize.optional().describe('The size of all files of the definition. Default: 200MB.'),
  definitionDepth: count.optional().describe('Nesting in the definition. Default: 500.'),
  yamlAliasNodes: count.optional().describe('Nodes that YAML aliases may add. Default: 5000000.'),
  replyBytes: byteSize
    .optional()
    .describe('The size of one reply after decompression, or of one message. Default: 64MB.'),
  streamMessages: count.optional().describe('Messages that one call reads from a stream. Default: 100000.'),
  valueDepth: count.optional().describe('Nesting in arguments or a reply. Default: 200.'),
  concurrency: count.optional().describe('Upstream calls in flight. Default: 256.'),
  queue: wholeNumber.optional().describe('Calls that may wait beyond those, each up to the timeout. Default: 1024.'),
  rate: decimal
    .pipe(z.number().positive())
    .optional()
    .describe('Upstream calls a second. A new call above it is refused. Default: no limit.'),
});

const commonKeys = z.strictObject({
  spec: textList.optional().describe('The definition: files or URLs.'),
  specSource: z
    .string()
    .optional()
    .describe('The URL that `spec` is a copy of. `rpc2mcp init --renew` reads it again.'),
  specHeaders: z
    .record(z.string(), secret)
    .optional()
    .describe('Headers that are sent only when the definition is fetched.'),
  target: z.string().optional().describe('The URL that calls go to.'),
  allowRefs: textList.optional().describe("Folders and origins that references may reach, beyond the spec's own."),
  mapping: z.string().optional().describe('The mapping file.'),
  prefix: z.string().optional().describe('Starts each tool name. Default: the key of the service; "" for none.'),
  headers: z.record(z.string(), valueFormat).optional().describe('Headers that are sent with every call.'),
  tls: z
    .strictObject({
      ca: z.string().optional().describe('A PEM file of certificates to trust.'),
      cert: z.string().optional().describe('A PEM file of the client certificate, for mutual TLS.'),
      key: z.string().optional().describe('A PEM file of its key, unencrypted.'),
      serverName: z
        .string()
        .optional()
        .describe("The name that the certificate must have. Default: the target's host."),
      verify: flag.optional().describe('false accepts any certificate. Default: true.'),
    })
    .optional(),
  proxy: z
    .union([z.string(), z.literal(false)])
    .optional()
    .describe("A proxy's URL; env for HTTP_PROXY, HTTPS_PROXY and NO_PROXY; or false. Default: env."),
  http2: flag.optional().describe('Offer HTTP/2 by ALPN. Default: false.'),
  timeout: duration.optional().describe('The time for one whole reply, or until a stream opens. Default: 60s.'),
  idle: duration.optional().describe('An unused connection closes after this long. Default: 60s.'),
  preconnect: flag.optional().describe('Connect at start, not on first use.'),
  refresh: duration.optional().describe('How often a remote definition is read again; 0s for never. Default: 5m.'),
  retry: z
    .union([
      count,
      z.strictObject({
        attempts: count.optional(),
        backoff: duration.optional().describe('The first pause. It doubles up to 10s. Default: 200ms.'),
      }),
    ])
    .optional()
    .describe('Attempts of an idempotent call, the first included. Default: 1.'),
  breaker: z
    .strictObject({
      failures: wholeNumber.optional().describe('Attempts in a row without an answer; 0 for no breaker. Default: 10.'),
      cooldown: duration.optional().describe('How long calls are then refused. Default: 5s.'),
    })
    .optional()
    .describe('Refuse calls for a while when the service does not answer.'),
  limits: limits.optional(),
});

/** A service's section, with the keys that these adapters declare. */
export function serviceFormat(adapters: readonly Adapter[]) {
  // Their values are read by `mapOptions`, and so have no static type.
  const declared = (which: 'keys' | 'authKinds'): Record<never, z.ZodType> =>
    Object.assign(
      {},
      ...adapters.map((adapter) => mapValues(adapter[which] ?? {}, (key) => declaredKey(key, which === 'authKinds'))),
    );
  const auth = authFormat.extend(declared('authKinds'));
  return z.strictObject({
    protocol: z
      .enum(adapters.map(({ name }) => name))
      .optional()
      .describe("The service's protocol. Default: told from the target and the definition."),
    ...commonKeys.shape,
    auth: z
      .union([auth, z.array(auth)])
      .optional()
      .describe('One way to authenticate upstream, or a list of several that are all sent.'),
    accounts: accountsFormat.optional(),
    forgetAfter: duration
      .optional()
      .describe("A caller's tokens, session and cookies are dropped after this long without a call. Default: 30m."),
    ...declared('keys'),
  });
}

const toolset = z.strictObject({
  ...introductionKeys,
  include: textList.optional().describe('Globs of tool names, or tag:NAME. Default: all.'),
  exclude: textList.optional().describe('Globs of tools to leave out.'),
  readOnly: flag.optional().describe('Only tools that change nothing.'),
  discovery: z.enum(DISCOVERY_MODES).optional().describe('How its tools are offered. Default: server.discovery.'),
  vars: z.record(z.string(), z.json()).optional().describe('Values that mappings and headers read as vars.NAME.'),
  allow: z.string().optional().describe('An expression over caller and vars that must hold for a caller over HTTP.'),
});

const server = z.strictObject({
  discovery: z
    .enum(DISCOVERY_MODES)
    .optional()
    .describe('auto lists up to 80 tools and about 20,000 tokens, and offers search above that. code offers run_code.'),
  profile: z.enum(PROFILES).optional().describe('The dialect of published schemas. Default: portable.'),
  secret: secret
    .optional()
    .describe(
      'Seals handles and the store. Use 32 random characters or more. Default: a random one that is kept on disk.',
    ),
  confirmDestructive: flag.optional().describe('Ask a person before every destructive tool.'),
  overview: flag.optional().describe('false gives long lists whole, and not as overviews.'),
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
      .describe('Each entry of `toolsets` is served at /mcp/NAME, or on stdio with --toolset.'),
    server: server.nullish(),
  });
}

export const configFormat = configFormatFor(BUILT_IN_ADAPTERS);

export type ServiceSection = z.output<ReturnType<typeof serviceFormat>>;
export type ToolsetSection = z.output<typeof toolset>;
