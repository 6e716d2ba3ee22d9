import { resolve } from 'node:path';
import { adapterOf } from '../../adapters/index.js';
import type { KeyFormats } from '../../model/adapter.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { isUrl } from '../../model/service-settings.js';
import type { ServiceTools } from '../../tools/build-tools.js';
import { accountsEntries, authCode } from './auth-code.js';
import type { Code } from './code.js';
import type { CopiedDefinition } from './copy-definition.js';
import { call, callAround, type Entry, list, object, objectIfAny, quote } from './syntax.js';
import { urlCode, type ValueWriter } from './values.js';
import { hasReference, sectionOf, type WrittenAt } from './written-files.js';

export interface ServicePlace {
  identifier: string;
  folder: string;
  /** Its section of the config as it was written; empty for an inline service. */
  section: JsonObject;
  /** As the config or a flag gave it. */
  protocol: string | undefined;
  writtenAt: WrittenAt;
  copied: CopiedDefinition;
}

const COPIED_KEYS = ['http2', 'timeout', 'idle', 'forgetAfter', 'retry', 'breaker', 'limits'];

const oneOrList = (items: readonly Code[]): Code | undefined => (items.length > 1 ? list(items) : items[0]);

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

function headersCode({ source }: ServiceTools, written: JsonObject, values: ValueWriter): Code | undefined {
  const { settings, computedHeaders } = source;
  const literals = Object.entries(settings.headers).map(([name, value]): Entry => {
    const original = written[name];
    const secret = isObject(original) ? original.secret : undefined;
    if (secret !== undefined) return [name, values.secret(typeof secret === 'string' ? secret : value, name)];
    return [name, values.field(name, value, isObject(original) ? original.value : original)];
  });
  const computed = computedHeaders.map(
    ({ path: [, name] }): Entry => [String(name), values.written(written[String(name)])],
  );
  return objectIfAny([...literals, ...computed]);
}

/** `include` and `exclude` matter to code only where a caller can choose what is read. */
function offeredEntries({ source }: ServiceTools, { writtenAt }: ServicePlace, values: ValueWriter): Entry[] {
  if (!source.service.operations.some(({ bounded }) => bounded)) return [];
  return ['include', 'exclude'].map((key): Entry => [key, values.written(writtenAt([key]))]);
}

/** The declaration of one service. Certificates stay where they are, as a key must never be copied. */
export function serviceCode(offer: ServiceTools, place: ServicePlace, values: ValueWriter): Code {
  const { name, specs, target, allowRefs, tls, proxy, specHeaders, options } = offer.source.settings;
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
      ['spec', locationsCode('spec', specs, section.spec, place, values)],
      ['specHeaders', objectIfAny(fetchHeaders)],
      ...declaredEntries(adapterOf(offer.source.settings)?.keys ?? {}, options, section, place, values),
      ['allowRefs', oneOrList([...(copied.isScattered ? [inSpecs(place.folder)] : []), ...origins])],
      ['target', urlCode(values, 'target', target, section.target)],
      ['headers', headersCode(offer, sectionOf(section, 'headers'), values)],
      ['auth', authCode(offer, section.auth, values)],
      ...accountsEntries(section.accounts, offer.source.accountsFile, values),
      ['tls', objectIfAny(certificates)],
      ['proxy', proxy === false ? 'false' : urlCode(values, 'proxy', proxy, section.proxy)],
      ...COPIED_KEYS.map((key): Entry => [key, values.written(section[key])]),
      ...offeredEntries(offer, place, values),
      ['add', values.written(values.writtenAt(['defaults', 'add']))],
      ['result', values.written(values.writtenAt(['defaults', 'result']))],
    ],
    true,
  );
  return [
    `export const ${place.identifier} = `,
    callAround('defineService', quote(name), ['() => (', settings, ')']),
    ';',
  ];
}
