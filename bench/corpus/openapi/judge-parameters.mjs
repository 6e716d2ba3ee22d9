// What the OpenAPI style table says each parameter looks like once it is decoded.
import { assertSame, isObject } from '../values.mjs';
import { VARIABLE } from './document.mjs';

const DELIMITERS = { spaceDelimited: ' ', pipeDelimited: '|' };

const sortedKeys = (_, value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

export const asText = (value) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** The order of keys in JSON text means nothing. */
export function canonical(text) {
  try {
    return /^[[{]/.test(text) ? JSON.stringify(JSON.parse(text), sortedKeys) : text;
  } catch {
    return text;
  }
}

function joined(value, delimiter = ',') {
  if (typeof value !== 'object') return String(value);
  const items = Array.isArray(value) ? value.flat() : Object.entries(value).flat();
  return items.map(asText).join(delimiter);
}

/** OpenAPI defines one level of brackets. Deeper levels follow the documented convention. */
const bracketed = (name, value) =>
  typeof value === 'object'
    ? Object.entries(value).flatMap(([key, member]) => bracketed(`${name}[${key}]`, member))
    : [[name, String(value)]];

function exploded(name, value) {
  const isPlainList = Array.isArray(value) && value.every((item) => typeof item !== 'object');
  return isPlainList ? value.map((item) => [name, String(item)]) : bracketed(name, value);
}

const asContent = (value, content) => (/json/.test(Object.keys(content)[0]) ? JSON.stringify(value) : asText(value));

export function pairsOf({ name, content, style = 'form', explode = style === 'form' }, value) {
  if (content) return [[name, asContent(value, content)]];
  if (style === 'deepObject') return bracketed(name, value);
  if (!explode) return [[name, joined(value, DELIMITERS[style])]];
  return isObject(value)
    ? Object.entries(value).flatMap(([key, member]) => exploded(key, member))
    : exploded(name, value);
}

function expansion({ name, content, style, explode }, value) {
  if (content) return asContent(value, content);
  const prefix = { matrix: ';', label: '.' }[style] ?? '';
  const named = (text) => (style === 'matrix' ? `${name}=${text}` : text);
  if (!explode || typeof value !== 'object') return prefix + named(joined(value));
  const members = Object.entries(value).map(([key, each]) =>
    isObject(value) ? `${key}=${asText(each)}` : named(asText(each)),
  );
  return prefix + members.join(prefix || ',');
}

export function assertSamePairs(sent, arrived, place) {
  const grouped = (pairs) => {
    const byName = Object.create(null);
    for (const [name, text] of pairs) byName[name] = [...(byName[name] ?? []), canonical(text)];
    return byName;
  };
  assertSame(grouped(sent), grouped(arrived), place);
}

const decodeLiteral = (text) => text.replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent);

export function judgeParameters({ template, parameters, request }, { url, headers }) {
  const given = (place) =>
    parameters.filter(({ in: at, name }) => at === place && request[place]?.[name] !== undefined);
  const pairs = (place) => given(place).flatMap((parameter) => pairsOf(parameter, request[place][parameter.name]));
  const fill = (text) =>
    decodeLiteral(text).replace(VARIABLE, (_, name) =>
      expansion(
        given('path').find((each) => each.name === name),
        request.path[name],
      ),
    );

  const [path, ...fixedQuery] = template.split('?');
  const [arrivedPath, ...arrivedQuery] = url.split('?');
  assertSame(path.split('/').map(fill), arrivedPath.split('/').map(decodeURIComponent), 'path');

  const fixed = [...new URLSearchParams(fixedQuery.join('&'))].filter(([name]) => request.query?.[name] === undefined);
  const query = [...fixed.map((pair) => pair.map(fill)), ...pairs('query')];
  assertSamePairs(query, new URLSearchParams(arrivedQuery.join('?')), 'query');

  for (const parameter of given('header')) {
    const { name } = parameter;
    const arrived = headers[name.toLowerCase()];
    assertSame(
      canonical(expansion(parameter, request.header[name])),
      arrived && canonical(String(arrived)),
      `header.${name}`,
    );
  }
  if (given('cookie').length === 0) return;
  const cookies = (headers.cookie ?? '').split('; ').map((cookie) => cookie.split(/=(.*)/, 2).map(decodeURIComponent));
  assertSamePairs(pairs('cookie'), cookies, 'cookie');
}
