import { createHash } from 'node:crypto';
import { dirname, isAbsolute, join } from 'node:path';
import { isUnexpanded } from '../mapping/environment.js';
import { readMapping } from '../mapping/read-mapping.js';
import { readFollowUp } from '../mapping/read-tool-rules.js';
import type { RuleReader } from '../mapping/rule-reader.js';
import { type FixedRule, type LoginRules, NO_MAPPING } from '../mapping/rules.js';
import { LOCATIONS } from '../model/operation.js';
import { DEFAULT_SERVICE_SETTINGS as DEFAULTS, isUrl, type UpstreamAuth } from '../model/service-settings.js';
import { BEFORE_HOST_TIMEOUT_MS, DEFAULT_REFRESH_MS, type ReadContext, type ServiceConfig } from './config.js';
import type { AuthSection, ServiceSection } from './format.js';
import { checkedTarget, checkHeader } from './service-checks.js';

function readAuth(reader: RuleReader, section: AuthSection = {}, { secrets }: ReadContext): UpstreamAuth | undefined {
  const { bearer, basic, apiKey, oauth2 } = section;
  const kinds = Object.keys(section).filter((kind) => kind !== 'login');
  if (kinds.length > 1)
    throw reader.error(`auth has both ${kinds.join(' and ')}`, 'Keep one, and send anything further under headers.');
  for (const secret of [bearer, basic?.password, apiKey?.value, oauth2?.clientSecret])
    if (secret) secrets.addCredential(secret);
  if (bearer?.trim() === '' || apiKey?.value.trim() === '')
    throw reader.error('the token or key is empty', 'Check the variable that it comes from.');
  if (bearer !== undefined) {
    checkHeader('Authorization', bearer.trim(), reader.at('bearer').placed.place);
    return { kind: 'bearer', token: bearer.trim().replace(/^Bearer +/i, '') };
  }
  if (basic) return { kind: 'basic', ...basic };
  if (oauth2) {
    if (!isUrl(oauth2.tokenUrl) && !isUnexpanded(oauth2.tokenUrl))
      throw reader.at('oauth2', 'tokenUrl').error('tokenUrl is not a URL', 'Start it with https://.');
    return { kind: 'oauth2', ...oauth2, scopes: oauth2.scopes ?? [] };
  }
  if (!apiKey) return undefined;
  const places = (['header', 'query', 'cookie'] as const).flatMap((where) =>
    apiKey[where] === undefined ? [] : { in: where, name: apiKey[where] },
  );
  if (places.length > 1)
    throw reader.at('apiKey').error('apiKey has several places', 'Keep one of header, query and cookie.');
  return { kind: 'apiKey', value: apiKey.value.trim(), place: places[0] };
}

function readLogin(reader: RuleReader, section: NonNullable<AuthSection['login']>): LoginRules {
  const set = reader.at('set').values(section.set);
  const stray = set.find(({ path }) => path.length < 2 || !LOCATIONS.some((location) => location === path[0]));
  if (stray)
    throw reader
      .at('set')
      .error('a path under set must name a location and a field', 'Write it like header.X-Token or query.token.');
  return {
    ...readFollowUp(reader, section.operation, section.with),
    set,
    expired: reader.expression('expired', section.expired),
  };
}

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

export async function readService(
  name: string,
  section: ServiceSection,
  reader: RuleReader,
  file: string,
  context: ReadContext,
): Promise<ServiceConfig> {
  const locate = (path: string): string => (isUrl(path) || isAbsolute(path) ? path : join(dirname(file), path));
  const { spec = [], target, tls, retry, breaker, auth } = section;
  if (spec.length === 0 && (target === undefined || isUrl(target)))
    throw reader.error(`${name} has no spec`, 'Add `spec`, or a grpc:// target that offers reflection.');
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
      specs: spec.map(locate),
      imports: (section.imports ?? []).map(locate),
      allowRefs: (section.allowRefs ?? []).map(locate),
      target: checkedTarget(target, reader.at('target').placed.place),
      headers: headers.literal,
      auth: readAuth(reader.at('auth'), auth, context),
      keepCookies: auth?.login !== undefined,
      tls: tls && { ca: tls.ca && locate(tls.ca), cert: tls.cert && locate(tls.cert), key: tls.key && locate(tls.key) },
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
    computedHeaders: headers.computed,
    login: auth?.login && readLogin(reader.at('auth', 'login'), auth.login),
    streamMs: section.timeout ?? BEFORE_HOST_TIMEOUT_MS,
    preconnect: section.preconnect ?? false,
    refreshMs: section.refresh ?? DEFAULT_REFRESH_MS,
    fingerprint: createHash('sha256')
      .update(JSON.stringify([section, mapping.text]))
      .digest('hex'),
  };
}
