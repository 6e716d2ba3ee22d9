import { resolve } from 'node:path';
import { adapterOf } from '../../adapters/index.js';
import type { FixedRule } from '../../mapping/rules.js';
import type { KeyFormats } from '../../model/adapter.js';
import { pathToString } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { looksLikeCredential } from '../../model/secrets.js';
import { isUrl } from '../../model/service-settings.js';
import type { ServiceTools } from '../../tools/build-tools.js';
import type { Code } from './code.js';
import type { CopiedDefinition } from './copy-definition.js';
import { call, callAround, type Entry, list, object, objectIfAny, quote } from './syntax.js';
import { hasReference, sectionOf, type ValueWriter, writtenFor } from './values.js';

export interface ServicePlace {
  identifier: string;
  folder: string;
  /** Its section of the config as it was written; empty for an inline service. */
  section: JsonObject;
  /** As the config or a flag gave it. */
  protocol: string | undefined;
  mapping: JsonObject;
  copied: CopiedDefinition;
}

const COPIED_KEYS = ['http2', 'timeout', 'idle', 'retry', 'breaker', 'limits'];
const SECRET_OF: Readonly<Record<string, string>> = { basic: 'password', apiKey: 'value', oauth2: 'clientSecret' };
const VARIABLE_OF: Readonly<Record<string, string>> = { basic: 'password', apiKey: 'api key', oauth2: 'client secret' };

const oneOrList = (items: readonly Code[]): Code | undefined => (items.length > 1 ? list(items) : items[0]);

/** Whether a URL, as it was written, spells out a password or a credential in its query. */
function holdsSecret(written: string): boolean {
  const plain = written.replace(/\$\{\w+\}/g, '');
  const query = new URLSearchParams(plain.split('?')[1]);
  return /^\w+:\/\/[^/@]*[^/@:]@/.test(plain) || [...query].some(([key, value]) => value && looksLikeCredential(key));
}

function urlCode(
  values: ValueWriter,
  about: string,
  url: string | undefined,
  written: Json | undefined,
): Code | undefined {
  const text = typeof written === 'string' ? written : url;
  if (text === undefined) return undefined;
  if (holdsSecret(text)) return values.replace(text, about);
  return hasReference(written) ? values.text(text) : quote(url ?? text);
}

/** The keys that the adapter declares. `read` has the values in effect, and `written` their text in the config. */
function declaredEntries(
  keys: KeyFormats,
  read: Readonly<JsonObject>,
  written: JsonObject,
  place: ServicePlace,
  values: ValueWriter,
): Entry[] {
  return Object.entries(keys).flatMap(([name, key]): Entry[] => {
    const value = read[name];
    if (value === undefined) return [];
    if (key.type === 'section' && isObject(value))
      return [[name, object(declaredEntries(key.keys, value, sectionOf(written, name), place, values))]];
    if (key.type === 'secret') return [[name, values.secret(String(written[name] ?? value), name)]];
    if (key.type === 'paths')
      return [[name, locationsCode(name, [value].flat().map(String), written[name], place, values)]];
    return [
      [name, values.written(key.type === 'text' && !hasReference(written[name]) ? value : (written[name] ?? value))],
    ];
  });
}

const inSpecs = (path: string): Code => call('join', 'specs', quote(path));

function locationsCode(
  about: string,
  locations: readonly string[],
  written: Json | undefined,
  { copied }: ServicePlace,
  values: ValueWriter,
): Code | undefined {
  const items = locations.flatMap((location, at): Code[] => {
    if (isUrl(location)) return [urlCode(values, about, location, [written ?? []].flat()[at]) ?? ''];
    return copied.holds(location) ? [inSpecs(copied.placeOf(location))] : [];
  });
  return oneOrList(items);
}

/** Nothing says which of a login's positional fields is the password. None is copied, and none is masked. */
function loginFields(rules: readonly FixedRule[], written: JsonObject, values: ValueWriter): Code | undefined {
  const fields = rules.map((rule): Entry => {
    const { path, source } = rule;
    const position = path.at(-1);
    const text = source.kind === 'literal' && !hasReference(writtenFor(path, [written])) && source.value;
    const isUnnamed = typeof position === 'number' && typeof text === 'string';
    return [
      pathToString(path),
      isUnnamed ? values.replace(text, `login field ${position}`, 'env') : values.rule(rule, [written]),
    ];
  });
  return objectIfAny(fields);
}

function authCode({ source, login }: ServiceTools, place: ServicePlace, values: ValueWriter): Code | undefined {
  const written = sectionOf(place.section, 'auth');
  const { authKinds = {} } = adapterOf(source.settings) ?? {};
  const entries = Object.entries(written)
    .filter(([kind]) => !authKinds[kind])
    .map(([kind, settings]): Entry => {
      if (!isObject(settings)) return [kind, values.secret(String(settings), 'token')];
      if (kind === 'login' && login && source.login) {
        const fields = object([
          ['operation', quote(login.operation.id)],
          ['with', loginFields(login.plan.fixed, sectionOf(settings, 'with'), values)],
          ['set', values.rules(source.login.set, [sectionOf(settings, 'set')])],
          ['expired', values.written(settings.expired)],
        ]);
        return [kind, fields];
      }
      const fields = Object.entries(settings).map(([key, value]): Entry => {
        if (key === SECRET_OF[kind]) return [key, values.secret(String(value), VARIABLE_OF[kind] ?? key)];
        return [key, key === 'tokenUrl' ? urlCode(values, 'token url', String(value), value) : values.written(value)];
      });
      return [kind, object(fields)];
    });
  return objectIfAny([...entries, ...declaredEntries(authKinds, source.settings.options, written, place, values)]);
}

function headersCode({ source }: ServiceTools, written: JsonObject, values: ValueWriter): Code | undefined {
  const { settings, computedHeaders } = source;
  const literals = Object.entries(settings.headers).map(([name, value]): Entry => {
    const original = written[name];
    return [name, values.field(name, value, isObject(original) ? original.value : original)];
  });
  const computed = computedHeaders.map(
    ({ path: [, name] }): Entry => [String(name), values.written(written[String(name)])],
  );
  return objectIfAny([...literals, ...computed]);
}

/** The declaration of one service. Certificates stay where they are, as a key must never be copied. */
export function serviceCode(offer: ServiceTools, place: ServicePlace, values: ValueWriter): Code {
  const { name, specs, target, allowRefs, tls, edition, proxy, specHeaders, options } = offer.source.settings;
  const { section, copied, protocol } = place;
  const fetchHeaders = Object.entries(specHeaders).map(
    ([header, value]): Entry => [header, values.field(header, value, sectionOf(section, 'specHeaders')[header])],
  );
  const writtenRefs = [section.allowRefs ?? []].flat();
  const origins = allowRefs.flatMap((url, at) =>
    isUrl(url) ? [urlCode(values, 'refs', url, writtenRefs[at]) ?? ''] : [],
  );
  const certificates = Object.entries(tls ?? {}).map(([key, file]): Entry => {
    const original = sectionOf(section, 'tls')[key];
    if (hasReference(original)) return [key, values.written(original)];
    if (typeof file !== 'string' || key === 'serverName') return [key, values.written(file)];
    return [key, file && values.read(values.variableName(`tls ${key}`), resolve(file))];
  });
  const settings = object(
    [
      ['protocol', protocol === undefined ? undefined : quote(protocol)],
      ['edition', edition > 1 ? String(edition) : undefined],
      ['spec', locationsCode('spec', specs, section.spec, place, values)],
      ['specHeaders', objectIfAny(fetchHeaders)],
      ...declaredEntries(adapterOf(offer.source.settings)?.keys ?? {}, options, section, place, values),
      ['allowRefs', oneOrList([...(copied.isScattered ? [inSpecs(place.folder)] : []), ...origins])],
      ['target', urlCode(values, 'target', target, section.target)],
      ['headers', headersCode(offer, sectionOf(section, 'headers'), values)],
      ['auth', authCode(offer, place, values)],
      ['tls', objectIfAny(certificates)],
      ['proxy', proxy === false ? 'false' : urlCode(values, 'proxy', proxy, section.proxy)],
      ...COPIED_KEYS.map((key): Entry => [key, values.written(section[key])]),
      ['add', values.written(sectionOf(place.mapping, 'defaults').add)],
      ['result', values.written(sectionOf(place.mapping, 'defaults').result)],
    ],
    true,
  );
  return [
    `export const ${place.identifier} = `,
    callAround('defineService', quote(name), ['() => (', settings, ')']),
    ';',
  ];
}
