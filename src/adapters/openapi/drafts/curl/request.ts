import { SetupError } from '../../../../model/errors.js';
import { suggest } from '../../../../model/suggest.js';
import { headerOf, isHttpMethod, type Part, type SampleRequest } from '../sample.js';
import type { ShellCommand } from './commands.js';

const words = (text: string): string[] => text.split(' ');

const SHORT_OPTIONS = new Map(
  Object.entries({
    X: 'request',
    H: 'header',
    d: 'data',
    F: 'form',
    u: 'user',
    b: 'cookie',
    T: 'upload-file',
    G: 'get',
    I: 'head',
    A: 'user-agent',
    e: 'referer',
    o: 'output',
    w: 'write-out',
    m: 'max-time',
    x: 'proxy',
    c: 'cookie-jar',
    E: 'cert',
    D: 'dump-header',
    r: 'range',
    U: 'proxy-user',
    C: 'continue-at',
  }),
);
const SHORT_SWITCHES = 'sSLkvifOJgNnjqR46#0';
const DATA_OPTIONS = words('data data-raw data-binary data-ascii data-urlencode json');
/** Those that change the request, and then those that only steer curl. */
const WITH_VALUE = new Set([
  ...DATA_OPTIONS,
  ...words('request header form form-string user cookie upload-file url url-query oauth2-bearer'),
  ...words('user-agent referer output write-out max-time connect-timeout proxy proxy-user noproxy cookie-jar cert key'),
  ...words('cacert capath cert-type key-type pass dump-header range continue-at retry retry-delay retry-max-time'),
  ...words('max-redirs resolve connect-to limit-rate output-dir trace trace-ascii stderr interface proto'),
]);
const SWITCHES = new Set([
  ...words('get head basic silent show-error location location-trusted insecure verbose include fail fail-with-body'),
  ...words(
    'compressed globoff no-buffer netrc remote-name remote-header-name progress-bar no-progress-meter ipv4 ipv6',
  ),
  ...words('http1.0 http1.1 http2 http2-prior-knowledge http3 tlsv1.2 tlsv1.3 path-as-is ssl-no-revoke show-headers'),
]);

/** The options of a command under their long names. A word that is no option is a `url`. */
function optionsOf({ words: all, place }: ShellCommand): [name: string, value: string][] {
  const options: [string, string][] = [];
  const rest = all.toReversed();
  const add = (name: string, attached: string): void => {
    const value = WITH_VALUE.has(name) ? attached || rest.pop() : '';
    if (value === undefined) throw new SetupError(`--${name} has no value`, { place, remedy: 'Give it one.' });
    options.push([name, value]);
  };
  const unknown = (option: string): SetupError =>
    new SetupError(`the option ${option} is not understood`, {
      place,
      remedy: `Remove it. ${suggest(option.replace(/^-+/, ''), [...WITH_VALUE, ...SWITCHES])}`,
    });
  for (let word = rest.pop(); word !== undefined; word = rest.pop()) {
    if (!word.startsWith('-')) options.push(['url', word]);
    else if (word.startsWith('--')) {
      const [name = '', ...attached] = word.slice(2).split('=');
      if (!WITH_VALUE.has(name) && !SWITCHES.has(name)) throw unknown(`--${name}`);
      add(name, attached.join('='));
    } else {
      // Short options run together, and the first that takes a value takes the rest of the word.
      for (const [at, letter] of [...word.slice(1)].entries()) {
        const name = SHORT_OPTIONS.get(letter);
        if (!name && !SHORT_SWITCHES.includes(letter)) throw unknown(`-${letter}`);
        if (name) add(name, word.slice(at + 2));
        if (name && WITH_VALUE.has(name)) break;
      }
    }
  }
  return options;
}

/** `name=value` with the value encoded, as `--data-urlencode` sends it. With `name@file`, the value is unknown. */
function encodedPair(text: string): string {
  const [, name = '', mark, value = ''] = /^([^=@]*)([=@])(.*)$/s.exec(text) ?? [];
  return mark
    ? `${name}=${mark === '=' ? encodeURIComponent(Buffer.from(value).toString()) : ''}`
    : encodeURIComponent(text);
}

/** No URL is repeated in an error, since it may hold a secret. */
function splitUrl(urls: readonly string[], place: string): { url: URL; path: string; query: string } {
  if (urls.length !== 1)
    throw new SetupError(`this command has ${urls.length} URLs`, {
      place,
      remedy: 'Give one, and put quotes around every value that has a space.',
    });
  const [, scheme = 'http://', host = '', path = '', query = ''] =
    /^(\w+:\/\/)?([^/?#]*)([^?#]*)(?:\?([^#]*))?/s.exec(urls.join().trim()) ?? [];
  const isVariable = /[$%{<]/.test(host.slice(host.lastIndexOf('@') + 1));
  const url = /^https?:/i.test(scheme) && !isVariable ? URL.parse(scheme + host) : null;
  if (url) return { url, path: path || '/', query };
  throw new SetupError('the URL has no host that can be read', {
    place,
    remedy: 'Write it out, like https://api.example.com/orders. Variables are not expanded.',
  });
}

/** What one curl command would send. */
export function readRequest(command: ShellCommand): SampleRequest {
  const { place, comment } = command;
  const options = optionsOf(command);
  const valuesOf = (...names: string[]): string[] =>
    options.flatMap(([name, value]) => (names.includes(name) ? value : []));
  const has = (...names: string[]): boolean => valuesOf(...names).length > 0;
  const { url, path, query } = splitUrl(valuesOf('url'), place);
  const data = options.filter(([name]) => DATA_OPTIONS.includes(name));
  const isFromFile = data.some(([name, value]) => value.startsWith('@') && name !== 'data-raw');
  const text = isFromFile
    ? undefined
    : data
        .map(([name, value]) => (name === 'data-urlencode' ? encodedPair(value) : value))
        .join(has('json') ? '' : '&');
  const parts = options.flatMap(([option, part]): Part | [] => {
    const [name = '', ...rest] = part.split('=');
    const value = rest.join('=');
    if (option === 'form-string') return { name, value, isFile: false };
    if (option !== 'form') return [];
    const type = /;\s*type=([\w.+-]+\/[\w.+-]+)/.exec(value)?.[1];
    const text = value.replace(/;\s*(?:type|filename)=.*$/s, '').replace(/^"(.*)"$/s, '$1');
    return { name, value: text, isFile: value.startsWith('@'), type };
  });
  const hasBody = !has('get') && (data.length > 0 || has('upload-file'));
  const implied = has('head') ? 'HEAD' : has('upload-file') ? 'PUT' : hasBody || parts.length > 0 ? 'POST' : 'GET';
  const method = (valuesOf('request').at(-1) ?? implied).toUpperCase();
  if (!isHttpMethod(method))
    throw new SetupError('OpenAPI 3.0 has no such method', { place, remedy: 'Correct -X, or remove the command.' });
  const headers = [
    ...valuesOf('header'),
    ...valuesOf('cookie').map((cookies) => `Cookie: ${cookies}`),
    ...valuesOf('oauth2-bearer').map((token) => `Authorization: Bearer ${token}`),
    ...(has('json') ? ['Content-Type: application/json'] : []),
  ].flatMap((line): [string, string][] => {
    const [, name, value = ''] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:(.*)$/s.exec(line) ?? [];
    return name && value.trim() ? [[name, value.trim()]] : [];
  });
  const isFromBrowser =
    headers.some(([name]) => /^sec-/i.test(name)) || /^Mozilla/.test(headerOf({ headers }, 'user-agent') ?? '');
  const pairs = [query, ...valuesOf('url-query').map(encodedPair), has('get') ? text : ''];
  return {
    place,
    method,
    base: url.origin,
    path,
    query: new URLSearchParams(pairs.join('&')),
    headers,
    usesBasicAuth: has('user') || url.username !== '',
    password: valuesOf('user')[0]?.replace(/^[^:]*:?/, '') ?? url.password,
    body: hasBody ? { text: has('upload-file') ? undefined : text, isUpload: has('upload-file') } : undefined,
    parts,
    origin: isFromBrowser ? 'recorded' : 'typed',
    summary: comment[0],
    description: comment.slice(1).join(' '),
  };
}
