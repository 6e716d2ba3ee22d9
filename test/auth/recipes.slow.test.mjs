import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith, ROOT } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { startIssuer } from '../support/issuer.mjs';
import { object, openApi, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { linkIn, startProvider } from './sign-in/setting.mjs';

const PAGE = ['users', 'connect'].map((name) => readFileSync(join(ROOT, `docs/${name}.md`), 'utf8')).join('\n');
const blocksUnder = (heading) =>
  [
    ...PAGE.split(/^##+ /m)
      .find((section) => section.startsWith(heading))
      .matchAll(/```yaml\n(.*?)```/gs),
  ].map(([, text]) => text);

/** Each variable is set to its own name. */
const env = Object.fromEntries([...PAGE.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, name]));
const exchanged = (grant) => ({ authorization: `Bearer ${grant}-for-ada` });

test.each([
  ['Token exchange', 0, exchanged('token-exchange')],
  ['Token exchange', 1, exchanged('jwt-bearer')],
  ['Sign-in', 0, { authorization: expect.stringMatching(/^Bearer [\w-]{36}$/) }],
  ['Accounts', 0, { authorization: 'Bearer ADA_TOKEN', 'x-region': 'north' }],
  ['A session for each caller', 0, { cookie: 'sid=ada.l+ADA_PASSWORD' }],
  ['Values in credentials', 0, { authorization: `Basic ${btoa('ada:from-the-client')}` }],
  [
    'AWS signatures',
    0,
    { authorization: expect.stringMatching(/=AWS_ACCESS_KEY_ID\/\d{8}\/eu-west-1\/execute-api\//) },
  ],
  ['Several credentials', 0, { ...exchanged('token-exchange'), 'x-gateway-key': 'GATEWAY_KEY' }],
])('the recipe under "%s" (%i) works as it is written', async (heading, position, headers) => {
  const issuer = await startIssuer(async ({ form }) => {
    const { sub } = await issuer.verify(form.get('subject_token') ?? form.get('assertion'));
    return [200, { access_token: `${form.get('grant_type').split(':').at(-1)}-for-${sub}` }];
  });
  onTestFinished(issuer.stop);
  const service = await startUpstream(({ text }) => ({
    headers: text ? { 'set-cookie': `sid=${Object.values(JSON.parse(text)).join('+')}` } : {},
    json: {},
  }));
  const provider = await startProvider();
  const hosts = { 'mcp.example': 'https://mcp.example', 'crm.example': service.url, 'login.crm.example': provider.url };
  const local = (text) => parse(text.replace(/https:\/\/([\w.]+)/g, (_url, host) => hosts[host] ?? issuer.jwt.issuer));
  const config = local(blocksUnder('Token exchange')[0]);
  const recipe = local(blocksUnder(heading)[position]);
  Object.assign(config.services.crm, recipe.services?.crm ?? recipe);
  const cwd = folderWith({
    'rpc2mcp.yaml': config,
    'crm.yaml': openApi({ me: {}, logIn: { body: object({ user: string, password: string }) } }),
    'accounts.yaml': blocksUnder('Accounts')[1],
  });
  const server = await serveHttp([], { cwd, env: { ...env, XDG_STATE_HOME: cwd } });
  const inbound = {
    token: await issuer.issue('ada', { email: 'ada@example.test' }),
    headers: { 'X-Crm-Password': 'from-the-client' },
  };
  const client = await connectHttp(`${server.url}/mcp`, inbound);
  const call = () => client.callTool({ name: 'crm_me', arguments: {} });
  if (heading === 'Sign-in') await provider.signIn(linkIn(await call()), 'ada');
  expect(await call()).not.toHaveProperty('isError', true);
  expect(service.requests.at(-1)).toMatchObject({ url: '/me', headers });
});
