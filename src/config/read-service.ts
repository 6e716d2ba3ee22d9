import { createHash } from 'node:crypto';
import { dirname, isAbsolute, join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { callValuesIn } from '../auth/entries.js';
import { isUnexpanded } from '../mapping/placeholders.js';
import { readMapping } from '../mapping/read-mapping.js';
import { RuleReader } from '../mapping/rule-reader.js';
import { type FixedRule, loginValues, NO_MAPPING } from '../mapping/rules.js';
import { YamlFile } from '../mapping/yaml-file.js';
import { mapOptions } from '../model/adapter.js';
import { mapValues } from '../model/json.js';
import {
  DEFAULT_SERVICE_SETTINGS as DEFAULTS,
  isUrl,
  type ServiceSettings,
  type TlsSettings,
} from '../model/service-settings.js';
import { looksLikeCredential } from '../privacy/secrets.js';
import {
  BEFORE_HOST_TIMEOUT_MS,
  DEFAULT_REFRESH_MS,
  type ReadContext,
  type ServiceConfig,
  UNVERIFIED_TLS,
} from './config.js';
import { credentialNamesOf } from './credential-names.js';
import { type ServiceSection, serviceFormat } from './format.js';
import { migrateService } from './migrate.js';
import { noteAccountSecrets, readAccounts } from './read-accounts.js';
import { readAuth } from './read-auth.js';
import { checkedTarget, checkHeader, lacksDefinition, noDefinition } from './service-checks.js';

function readHeaders(
  reader: RuleReader,
  section: ServiceSection['headers'] = {},
): { literal: Record<string, string>; computed: FixedRule[] } {
  const literal: [string, string][] = [];
  const computed: FixedRule[] = [];
  for (const [name, written] of Object.entries(section)) {
    const entry = reader.at(name);
    const source = entry.value(written, name);
    if (source.kind === 'literal' && typeof source.value === 'object')
      throw entry.error(`the header ${name} needs text`, 'Give text, {from: …} or {generate: …}.');
    const text = source.kind === 'literal' ? (source.typed ?? String(source.value)).trim() : '';
    checkHeader(name, text, entry.placed.place);
    if (source.kind === 'literal') literal.push([name, text]);
    else computed.push({ ...entry.placed, path: ['header', name], source });
  }
  return { literal: Object.fromEntries(literal), computed };
}

function readSpecHeaders(
  reader: RuleReader,
  headers: Record<string, string> = {},
  { secrets }: ReadContext,
): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    checkHeader(name, value.trim(), reader.at(name).placed.place);
    if (looksLikeCredential(name)) secrets.addCredential(value);
  }
  return mapValues(headers, (value) => value.trim());
}

function readProxy(
  reader: RuleReader,
  proxy: ServiceSection['proxy'],
  { secrets }: ReadContext,
): ServiceSettings['proxy'] {
  if (typeof proxy !== 'string') return proxy;
  const text = proxy.trim();
  if (isUnexpanded(text)) return undefined;
  if (/^(false|no|off)$/i.test(text)) return false;
  if (text.toLowerCase() === 'env') return 'env';
  if (!isUrl(text) || !URL.canParse(text))
    throw reader.error('the proxy is not a URL', 'Write it like http://proxy.internal:3128, or give env or false.');
  const { password } = new URL(text);
  secrets.add(password);
  secrets.add(percentDecode(password));
  return text;
}

function readTls(
  reader: RuleReader,
  tls: ServiceSection['tls'],
  locate: (path: string) => string,
): TlsSettings | undefined {
  if (!tls) return undefined;
  if (tls.verify === false) reader.warnings.push(`${reader.at('verify').placed.place}: ${UNVERIFIED_TLS}`);
  const { ca, cert, key } = tls;
  return { ...tls, ca: ca && locate(ca), cert: cert && locate(cert), key: key && locate(key) };
}

/** Relative paths start from the folder of `file`. */
export async function readService(
  name: string,
  section: ServiceSection,
  reader: RuleReader,
  file: string,
  context: ReadContext,
): Promise<ServiceConfig> {
  const locate = (path: string): string => (isUrl(path) || isAbsolute(path) ? path : join(dirname(file), path));
  const { adapters = BUILT_IN_ADAPTERS } = context;
  const { spec = [], protocol, target, retry, breaker } = section;
  if (lacksDefinition(spec, target, protocol)) throw noDefinition(reader.placed.place, adapters);
  const optionPaths: string[] = [];
  const readOption = (text: string, type: 'secret' | 'paths'): string => {
    if (type === 'secret') context.secrets.add(text);
    else if (!isUrl(text)) optionPaths.push(locate(text));
    return type === 'paths' ? locate(text) : text;
  };
  const {
    authEntries,
    login,
    options: authOptions,
  } = readAuth(reader.at('auth'), section.auth ?? {}, { ...context, adapters }, readOption);
  const accountsFile = typeof section.accounts === 'string' ? locate(section.accounts) : undefined;
  const accounts =
    section.accounts === undefined
      ? undefined
      : await readAccounts(reader.at('accounts'), accountsFile ?? section.accounts, context);
  const values = [...callValuesIn(authEntries), ...(login ? loginValues(login) : [])];
  noteAccountSecrets(accounts?.values() ?? [], values, context.secrets);
  const options: ServiceSettings['options'] = Object.assign(
    {},
    ...adapters.map(({ keys = {} }) =>
      mapOptions(keys, section, readOption, (...path) => reader.at(...path).typedNumber),
    ),
    authOptions,
  );
  const prefix = section.prefix ?? name.replace(/\W+/g, '_');
  if (!/^([A-Za-z_]\w{0,29})?$/.test(prefix))
    throw reader
      .at('prefix')
      .error(
        `${prefix} cannot start a tool name`,
        'Give a `prefix` of up to 30 letters, digits and _, with no digit first.',
      );
  const headers = readHeaders(reader.at('headers'), section.headers);
  const mappingFile = section.mapping && locate(section.mapping);
  const mapping = mappingFile ? await readMapping(mappingFile, context.environment, context.secrets) : NO_MAPPING;
  const { attempts = DEFAULTS.retry.attempts, backoff = DEFAULTS.retry.backoffMs } =
    typeof retry === 'number' ? { attempts: retry } : (retry ?? {});
  return {
    settings: {
      ...DEFAULTS,
      name,
      protocol,
      options,
      specs: spec.map(locate),
      specSource: section.specSource,
      specHeaders: readSpecHeaders(reader.at('specHeaders'), section.specHeaders, context),
      allowRefs: (section.allowRefs ?? []).map(locate),
      target: checkedTarget(target, reader.at('target').placed.place, adapters),
      headers: headers.literal,
      authEntries,
      credentialNames: credentialNamesOf(reader, section, context.environment),
      accounts,
      forgetAfterMs: section.forgetAfter || DEFAULTS.forgetAfterMs,
      keepCookies: login !== undefined,
      tls: readTls(reader.at('tls'), section.tls, locate),
      proxy: readProxy(reader.at('proxy'), section.proxy, context),
      http2: section.http2 ?? DEFAULTS.http2,
      timeoutMs: section.timeout ?? DEFAULTS.timeoutMs,
      idleMs: section.idle ?? DEFAULTS.idleMs,
      retry: { attempts, backoffMs: backoff },
      breaker: {
        failures: breaker?.failures ?? DEFAULTS.breaker.failures,
        cooldownMs: breaker?.cooldown ?? DEFAULTS.breaker.cooldownMs,
      },
      limits: { ...DEFAULTS.limits, ...section.limits },
    },
    prefix,
    mapping,
    mappingFile,
    accountsFile,
    optionPaths,
    computedHeaders: headers.computed,
    login,
    streamMs: section.timeout ?? BEFORE_HOST_TIMEOUT_MS,
    preconnect: section.preconnect ?? false,
    refreshMs: section.refresh ?? DEFAULT_REFRESH_MS,
    fingerprint: createHash('sha256')
      .update(JSON.stringify([section, mapping.text, [...(accounts ?? [])]]))
      .digest('hex'),
  };
}

/** Reads a service's keys as flags or code give them. `place` stands in messages where a file's line would. */
export async function readGivenService(
  name: string,
  keys: object,
  place: string,
  context: ReadContext,
): Promise<{ config: ServiceConfig; warnings: string[] }> {
  const file = YamlFile.of(place, { services: { [name]: { ...keys, prefix: '' } } });
  const reader = new RuleReader(file, [], context.secrets, ['services', name]);
  const section = YamlFile.of(place, { ...keys, prefix: '' }).parse(
    serviceFormat(context.adapters ?? BUILT_IN_ADAPTERS),
    (content) => migrateService(content, reader),
  );
  return { config: await readService(name, section, reader, '', context), warnings: reader.warnings };
}
