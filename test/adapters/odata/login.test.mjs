import { expect, test } from 'vitest';
import { load } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { FARMS, page, tag, typed } from './support.mjs';

const PARAMETERS = typed('Parameter', { User: 'String', Password: 'String' });
const METADATA = {
  2: FARMS[2].replace(
    '</EntityContainer>',
    `${tag('FunctionImport', { Name: 'Login', ReturnType: 'Edm.String', 'm:HttpMethod': 'POST' }, PARAMETERS)}$&`,
  ),
  4: FARMS[4]
    .replace('<EntityContainer', `${tag('Action', { Name: 'Login' }, PARAMETERS, '<ReturnType Type="Edm.String"/>')}$&`)
    .replace('</EntityContainer>', `${tag('ActionImport', { Name: 'Login', Action: 's.Login' })}$&`),
};

/** A service that shows nothing, not even its metadata, unless `isKnown` holds for the request's headers. */
function gated(version, auth, isKnown) {
  return load({
    operations: {},
    service: (url) => ({ spec: `${url}/odata/$metadata?client=100`, target: undefined, auth }),
    answer({ url, text, headers }) {
      if (url.startsWith('/odata/Login') && (url + text).includes('sesame'))
        return {
          headers: { 'set-cookie': 'SESSION=session-cookie; Path=/odata' },
          json: version === 2 ? { d: { Login: 'login-token' } } : { '@odata.context': 'x', value: 'login-token' },
        };
      if (!isKnown(headers)) return { status: 401, json: {} };
      return url.includes('$metadata') ? { body: METADATA[version] } : page(version, [{ Code: 'a' }]);
    },
  });
}

const loginWith = (place, password) => ({
  login: {
    operation: 'Login',
    with: { [`${place}.User`]: "o'neil", [`${place}.Password`]: password },
    set: { 'header.X-Token': { from: 'reply' } },
  },
});
const hasSession = (headers) => headers.cookie === 'SESSION=session-cookie' && headers['x-token'] === 'login-token';

test.each([
  [2, 'query'],
  [4, 'body'],
])('metadata of version %i is fetched after the same login that calls send', async (version, place) => {
  const { call, requests } = await gated(version, loginWith(place, 'open-sesame'), hasSession);
  expect((await call({}, { name: 'list_farms' })).json()).toEqual([{ Code: 'a' }]);
  const [forMetadata, forCalls] = requests
    .filter(({ url }) => url.startsWith('/odata/Login'))
    .map(({ method, url, text }) => [method, decodeURIComponent(url), text]);
  expect(forMetadata).toEqual(forCalls);
});

test('a refused login stops the load', async () => {
  await expect(gated(4, loginWith('body', 'wrong-words'), hasSession)).rejects.toThrow(/Logging in to api failed.*401/);
});

test('metadata is fetched with basic credentials, and with an OAuth2 token', async () => {
  const issuer = await startUpstream(() => ({ json: { access_token: 'granted-token', token_type: 'Bearer' } }));
  for (const [auth, expected] of [
    [{ basic: { user: 'ann', password: 'sesame' } }, `Basic ${btoa('ann:sesame')}`],
    [{ oauth2: { tokenUrl: issuer.url, clientId: 'me', clientSecret: 'client-secret' } }, 'Bearer granted-token'],
  ]) {
    const { call } = await gated(4, auth, ({ authorization }) => authorization === expected);
    expect((await call({}, { name: 'list_farms' })).status).toBe('ok');
  }
});
