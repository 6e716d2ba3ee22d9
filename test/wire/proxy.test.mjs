import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { proxyAdvice, proxyFor } from '../../src/wire/proxy.ts';
import { loadFiles, loadSpec, sendOptions, serviceWith, settingsWith, specWith } from '../adapters/openapi/support.mjs';
import { startUpstream } from '../support/upstream.mjs';

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
    vi.stubEnv(name, '');
    vi.stubEnv(name.toUpperCase(), '');
  }
});
afterEach(() => vi.unstubAllEnvs());

describe('the choice of a proxy', () => {
  const choice = (url, settings) => proxyFor(new URL(url), settingsWith(settings))?.origin;
  beforeEach(() => {
    vi.stubEnv('HTTP_PROXY', 'plain.test:3128');
    vi.stubEnv('https_proxy', 'http://ada:p%40ss@secure.test:3128');
  });

  test.each([
    [{}, 'http://a.test', 'http://plain.test:3128'],
    [{ proxy: 'env' }, 'https://a.test', 'http://secure.test:3128'],
    [{ proxy: false }, 'https://a.test', undefined],
    [{ proxy: 'env' }, 'http://localhost:8080', undefined],
    [{ proxy: 'env' }, 'http://127.0.0.2', undefined],
    [{ proxy: 'env' }, 'http://[::1]:8080', undefined],
    [{ proxy: 'http://own.test' }, 'http://localhost', 'http://own.test'],
  ])('%j sends %s by way of %s', (settings, url, expected) => {
    expect(choice(url, settings)).toBe(expected);
  });

  test.each([
    ['*', 'http://a.test', true],
    ['x.test, .Corp.test', 'http://api.corp.test', true],
    ['*.corp.test', 'http://corp.test', true],
    ['corp.test', 'http://mycorp.test', false],
    ['a.test:8080', 'http://a.test:8080', true],
    ['a.test:8080', 'http://a.test', false],
    ['192.0.2.0/24', 'http://192.0.2.7', true],
    ['192.0.2.0/99', 'http://192.0.2.7', false],
    ['[2001:db8::1]:80', 'http://[2001:db8::1]', true],
  ])('NO_PROXY=%s covers %s: %s', (list, url, isDirect) => {
    vi.stubEnv('NO_PROXY', list);
    expect(choice(url, { proxy: 'env' }) === undefined).toBe(isDirect);
  });

  test('a failed connection mentions a variable that is not read, and never a password', () => {
    const advice = (settings) => proxyAdvice(new URL('https://a.test'), settingsWith(settings));
    expect(advice({ proxy: false })).toBe('');
    expect(advice({})).toBe(' The connection goes through the proxy at http://secure.test:3128.');
  });

  test('a proxy of another kind is refused by the name of its variable', () => {
    vi.stubEnv('HTTP_PROXY', 'socks5://plain.test');
    expect(() => choice('http://a.test', {})).toThrow(/^HTTP_PROXY is not the URL of an HTTP proxy/);
  });
});

test('plain HTTP asks the proxy for the whole URL, with its password', async () => {
  const proxy = await startUpstream();
  const { send, upstream, requests } = await serviceWith({}, undefined, {
    proxy: proxy.url.replace('//', '//ada:p%40ss@'),
  });
  expect((await send()).status).toBe('HTTP 200 OK');
  const headers = { host: new URL(upstream.url).host, 'proxy-authorization': `Basic ${btoa('ada:p@ss')}` };
  expect([proxy.requests, requests]).toMatchObject([[{ url: `${upstream.url}/run`, headers }], []]);
});

test.each(['http', 'https'])('a proxy that refuses a request for %s has sent nothing', async (scheme) => {
  const proxy = await startUpstream(() => ({ status: 407, json: {} }));
  proxy.server.on('connect', (_request, socket) => socket.end('HTTP/1.1 407 Who\r\n\r\n'));
  const target = (await startUpstream()).url.replace('http', scheme);
  const service = await loadFiles({ 'api.json': specWith() }, { target, proxy: proxy.url });
  await expect(service.send(service.operations[0], {}, sendOptions())).rejects.toMatchObject({
    code: 'UNSENT',
    message: expect.stringMatching(/the proxy answered HTTP 407 .* user and password/),
  });
});

test('a definition is fetched through the proxy', async () => {
  const proxy = await startUpstream(() => ({ json: specWith() }));
  const spec = `${(await startUpstream()).url}/api.json`;
  await loadSpec(spec, { proxy: proxy.url });
  expect(proxy.requests).toMatchObject([{ url: spec }]);
});
