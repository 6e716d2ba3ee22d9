import { isSamePlace, isSecretParam, placeOfEntry } from '../auth/entries.js';
import { isUnexpanded } from '../mapping/placeholders.js';
import { readFollowUp } from '../mapping/read-tool-rules.js';
import type { RuleReader } from '../mapping/rule-reader.js';
import type { LoginRules } from '../mapping/rules.js';
import { type Adapter, type KeyFormats, mapOptions } from '../model/adapter.js';
import type { AuthEntry, TokenRequest } from '../model/auth.js';
import type { AuthValue, CallValue } from '../model/credential.js';
import { getOwn, isObject, type Json, mapValues } from '../model/json.js';
import { LOCATIONS } from '../model/operation.js';
import { isUrl } from '../model/service-settings.js';
import { MASK, type Secrets } from '../privacy/secrets.js';
import type { AuthSection, WrittenValue } from './auth-format.js';
import { checkHeader } from './service-checks.js';

/** Of these, one item of `auth` has at most one. A login and an adapter's own kind may stand beside it. */
const KINDS = ['bearer', 'basic', 'apiKey', 'oauth2', 'exchange', 'signIn', 'aws'] as const;

const FLOW_PARAMETER = /^(?:response_type|response_mode|client_id|redirect_uri|scope|state|code_challenge.*)$/;

/** Reads the values under one key of `auth`. */
class ValueReader {
  constructor(
    readonly reader: RuleReader,
    private readonly secrets: Secrets,
  ) {}

  at(key: string): ValueReader {
    return new ValueReader(this.reader.at(key), this.secrets);
  }

  fromCall(key: string, source: string, isSecret: boolean): CallValue {
    return { ...this.reader.at(key).overCall('from', source), isSecret };
  }

  text(key: string, written: WrittenValue): AuthValue {
    return typeof written === 'string' ? written : this.fromCall(key, written.from, false);
  }

  secret(key: string, written: WrittenValue): AuthValue {
    if (typeof written !== 'string') return this.fromCall(key, written.from, true);
    this.secrets.addCredential(written);
    return written;
  }

  checkUrl(key: string, written: string | undefined): void {
    if (written === undefined || isUnexpanded(written) || (isUrl(written) && URL.canParse(written))) return;
    throw this.reader.at(key).error(`${key} is not a URL`, 'Start it with https://.');
  }

  /** A secret that is all there is to a credential, and so cannot be empty. */
  token(key: string, written: WrittenValue): AuthValue {
    if (typeof written !== 'string') return this.secret(key, written);
    if (written.trim() === '')
      throw this.reader.error('the token or key is empty', 'Check the variable that it comes from.');
    return this.secret(key, written.trim());
  }
}

function readTokenRequest(values: ValueReader, section: NonNullable<AuthSection['exchange']>): TokenRequest {
  const { tokenUrl, clientId, clientSecret = '', scopes = [], audience, resource, params } = section;
  values.checkUrl('tokenUrl', tokenUrl);
  const param = (written: WrittenValue, name: string): AuthValue =>
    values.at('params')[isSecretParam(name) ? 'secret' : 'text'](name, written);
  return {
    tokenUrl,
    clientId: values.text('clientId', clientId),
    clientSecret: values.secret('clientSecret', clientSecret),
    scopes,
    audience,
    resource,
    params: params && mapValues(params, param),
  };
}

function readExchange(values: ValueReader, section: NonNullable<AuthSection['exchange']>): AuthEntry {
  const { style = 'rfc8693', subjectToken, scopes = [], resource } = section;
  if (style === 'on-behalf-of' && scopes.length === 0 && !resource && !section.params?.scope)
    throw values.reader.error('on-behalf-of needs scopes', "Give the service's, such as api://CLIENT_ID/.default.");
  return {
    kind: 'exchange',
    ...readTokenRequest(values, section),
    style,
    subjectToken: subjectToken && values.token('subjectToken', subjectToken),
  };
}

function readSignIn(values: ValueReader, section: NonNullable<AuthSection['signIn']>): AuthEntry {
  const { issuer, authorizationUrl, tokenUrl, clientSecret = '', scopes = [], params = {}, callbackPort = 0 } = section;
  const { reader } = values;
  if (issuer === undefined && (authorizationUrl === undefined || tokenUrl === undefined))
    throw reader.error(
      'signIn needs an `issuer`, or both `authorizationUrl` and `tokenUrl`',
      "Copy them from the provider's settings.",
    );
  for (const key of ['issuer', 'authorizationUrl', 'tokenUrl', 'userinfoUrl'] as const)
    values.checkUrl(key, section[key]);
  const taken = Object.keys(params).find((name) => FLOW_PARAMETER.test(name));
  if (taken) throw reader.at('params').at(taken).error(`the sign-in sets ${taken} itself`, 'Remove it from params.');
  if (callbackPort > 65_535) throw reader.at('callbackPort').error('this is no port', 'Give one up to 65535.');
  values.secret('clientSecret', clientSecret);
  return {
    kind: 'signIn',
    ...section,
    clientSecret,
    scopes: scopes.flatMap((scope) => scope.match(/\S+/g) ?? []),
    params,
  };
}

function readApiKey(values: ValueReader, section: NonNullable<AuthSection['apiKey']>): AuthEntry {
  const places = (['header', 'query', 'cookie'] as const).flatMap((where) =>
    section[where] === undefined ? [] : { in: where, name: section[where] },
  );
  if (places.length > 1)
    throw values.reader.error('apiKey has several places', 'Keep one of header, query and cookie.');
  return { kind: 'apiKey', value: values.token('value', section.value), place: places[0] };
}

function readAws(values: ValueReader, section: NonNullable<AuthSection['aws']>): AuthEntry {
  for (const key of ['region', 'service'] as const) {
    const written = section[key];
    if (typeof written === 'string' && !/^[\w.-]+$/.test(written.trim()) && !isUnexpanded(written))
      throw values.reader
        .at(key)
        .error(`this is no AWS ${key}`, 'Write a region like eu-west-1, and a service like s3.');
  }
  return {
    kind: 'aws',
    region: values.text('region', section.region),
    service: section.service.trim(),
    accessKeyId: values.text('accessKeyId', section.accessKeyId),
    secretAccessKey: values.token('secretAccessKey', section.secretAccessKey),
    // An empty one stands for none, as `${AWS_SESSION_TOKEN:-}` gives it.
    sessionToken: section.sessionToken ? values.secret('sessionToken', section.sessionToken) : undefined,
  };
}

function readEntry(values: ValueReader, section: AuthSection): AuthEntry | undefined {
  const kinds = KINDS.filter((kind) => section[kind] !== undefined);
  if (kinds.length > 1)
    throw values.reader.error(`auth has both ${kinds.join(' and ')}`, 'Keep one, or make auth a list of several.');
  const { bearer, basic, apiKey, oauth2, exchange, signIn, aws } = section;
  if (bearer !== undefined) {
    if (typeof bearer !== 'string') return { kind: 'bearer', token: values.token('bearer', bearer) };
    checkHeader('Authorization', bearer.trim(), values.reader.at('bearer').placed.place);
    return { kind: 'bearer', token: values.token('bearer', bearer.trim().replace(/^Bearer +/i, '')) };
  }
  if (basic) {
    const fields = values.at('basic');
    return {
      kind: 'basic',
      user: fields.text('user', basic.user),
      password: fields.secret('password', basic.password),
    };
  }
  if (oauth2) return { kind: 'oauth2', ...readTokenRequest(values.at('oauth2'), oauth2) };
  if (exchange) return readExchange(values.at('exchange'), exchange);
  if (signIn) return readSignIn(values.at('signIn'), signIn);
  if (aws) return readAws(values.at('aws'), aws);
  return apiKey && readApiKey(values.at('apiKey'), apiKey);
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

/** Takes the values out of one of an adapter's own kinds. A mask stays in the place of each, for previews. */
function splitDeclared(values: ValueReader, keys: KeyFormats, section: unknown): [unknown, Record<string, CallValue>] {
  if (!isObject(section)) return [section, {}];
  const found: Record<string, CallValue> = {};
  const rest = mapValues(section, (written, key) => {
    const { type } = keys[key] ?? {};
    if (type === 'section' || !isObject(written)) return written;
    found[key] = values.fromCall(key, String(written.from), type === 'secret');
    return MASK;
  });
  return [rest, found];
}

export interface ServiceAuth {
  authEntries: AuthEntry[];
  login: LoginRules | undefined;
  /** Of the adapters' own kinds. */
  options: Record<string, Json>;
}

export function readAuth(
  reader: RuleReader,
  written: AuthSection | readonly AuthSection[],
  { secrets, adapters }: { secrets: Secrets; adapters: readonly Adapter[] },
  readOption: Parameters<typeof mapOptions>[2],
): ServiceAuth {
  const read: ServiceAuth = { authEntries: [], login: undefined, options: {} };
  const declared: KeyFormats = Object.assign({}, ...adapters.map(({ authKinds }) => authKinds));
  for (const [position, section] of [written].flat().entries()) {
    const item = Array.isArray(written) ? reader.at(position) : reader;
    const values = new ValueReader(item, secrets);
    const twice = (kind: string): Error => item.at(kind).error(`auth has ${kind} twice`, 'Keep one.');
    const entry = readEntry(values, section);
    const place = entry && placeOfEntry(entry);
    const rival = place && read.authEntries.find((other) => isSamePlace(place, placeOfEntry(other)));
    if (entry && rival)
      throw item.error(`${rival.kind} and ${entry.kind} both set the ${place.in} ${place.name}`, 'Keep one.');
    if (entry) read.authEntries.push(entry);
    if (section.login && read.login) throw twice('login');
    if (section.login) read.login = readLogin(item.at('login'), section.login);
    for (const [name, format] of Object.entries(declared)) {
      const own = getOwn<unknown>(section, name);
      if (own === undefined) continue;
      if (name in read.options) throw twice(name);
      const [rest, found] = splitDeclared(values.at(name), format.type === 'section' ? format.keys : {}, own);
      const typedAt = (...path: string[]): string | undefined => item.at(...path).typedNumber;
      Object.assign(read.options, mapOptions({ [name]: format }, { [name]: rest }, readOption, typedAt));
      read.authEntries.push({ kind: 'declared', name, values: found });
    }
  }
  return read;
}
