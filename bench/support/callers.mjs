// A service and a token endpoint that know their callers, and a client that calls as any of them.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { startIssuer } from '../../test/support/issuer.mjs';
import { ModernHttpClient } from './clients.mjs';

/** Every secret has it, so that one search finds any of them. */
export const SECRET_MARK = 'S3CR3T';
/** About the size of an identity provider's JWT. */
const TOKEN_BYTES = 1000;
const PLAIN_TEXT = 'An ordinary line of a reply. '.repeat(35);

export const callerNames = (count) => Array.from({ length: count }, (_, index) => `caller-${index}`);
const passwordOf = (name) => `${SECRET_MARK}-password-of-${name}`;

export class CallersClient extends ModernHttpClient {
  #token;

  /** Nothing can be asked before there is a caller. */
  async open() {
    await fetch(`http://127.0.0.1:${this.port}/healthz`).catch((error) => Promise.reject(error.cause));
  }

  exchange(method, message, headers) {
    return super.exchange(method, message, { ...headers, authorization: `Bearer ${this.#token}` });
  }

  callAs(token, name, args = {}) {
    this.#token = token;
    return this.request('tools/call', { name, arguments: args });
  }
}

/** The credentials that have been given out, each with its owner. */
class Grants {
  #owners = new Map();
  count = 0;

  constructor(lifetimeMs, bytes) {
    Object.assign(this, { lifetimeMs, bytes });
  }

  give(owner) {
    const secret = SECRET_MARK + randomBytes(this.bytes / 2).toString('hex');
    this.#owners.set(secret, { owner, endsAt: Date.now() + this.lifetimeMs });
    this.count++;
    return secret;
  }

  /** The owner of one that is good only once. */
  spend(secret) {
    const owner = this.ownerOf(secret);
    this.#owners.delete(secret);
    return owner;
  }

  ownerOf(secret) {
    const { owner, endsAt } = this.#owners.get(secret) ?? {};
    return Date.now() < endsAt ? owner : undefined;
  }
}

/**
 * The service answers with whom it takes a request for, and with the credential if it `quotes`. `failsNow()` makes the token
 * endpoint refuse, and quote the caller's token.
 */
export async function startWorld({ lifetimeMs, quotes = false, failsNow = () => false }) {
  const [tokens, sessions] = [new Grants(lifetimeMs, TOKEN_BYTES), new Grants(lifetimeMs, 32)];
  const singleUse = new Grants(Number.POSITIVE_INFINITY, 32);
  const signIns = { refreshes: 0, spentTwice: [] };
  function redeem(form) {
    const owner = singleUse.spend(form.get('code') ?? form.get('refresh_token'));
    if (!owner) {
      signIns.spentTwice.push(form.get('grant_type'));
      return [400, { error: 'invalid_grant' }];
    }
    if (form.has('refresh_token')) signIns.refreshes++;
    return [
      200,
      { access_token: tokens.give(owner), refresh_token: singleUse.give(owner), expires_in: lifetimeMs / 1000 },
    ];
  }
  let exchanges = 0;
  const issuer = await startIssuer(({ form }) => {
    const subject = form.get('subject_token');
    if (!subject) return redeem(form);
    exchanges++;
    if (failsNow()) return [400, { error: 'invalid_grant', error_description: `not ${subject}` }];
    return [200, { access_token: tokens.give(decodeJwt(subject).sub), expires_in: lifetimeMs / 1000 }];
  });
  const shared = tokens.give('everyone');
  const inboundSeen = [];
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    const { authorization = '', cookie = '', 'x-password': password, 'x-tenant': tenant } = request.headers;
    const answer = (status, json, headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
    if (authorization.includes('eyJ')) inboundSeen.push(request.url);
    if (pathname === '/login') {
      const user = searchParams.get('user');
      return password === passwordOf(user)
        ? answer(200, {}, { 'set-cookie': `sid=${sessions.give(user)}` })
        : answer(403, {});
    }
    const { sid, seen } = Object.fromEntries(cookie.split('; ').map((pair) => pair.split('=')));
    const user = sid ? sessions.ownerOf(sid) : tokens.ownerOf(authorization.slice(7));
    if (!user) return answer(401, { refused: sid ?? authorization });
    if (pathname === '/userinfo') return answer(200, { sub: user });
    answer(
      200,
      { user, tenant, seen, text: quotes ? (sid ?? authorization) : PLAIN_TEXT },
      sid && { 'set-cookie': `seen=${user}@${tenant}` },
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const target = `http://127.0.0.1:${server.address().port}`;
  const exchange = { tokenUrl: issuer.tokenUrl, clientId: 'rpc2mcp', clientSecret: `${SECRET_MARK}-of-the-client` };
  const fields = { 'query.user': { from: 'account.user' }, 'header.X-Password': { from: 'account.password' } };
  const endpoints = { authorizationUrl: `${target}/authorize`, userinfoUrl: `${target}/userinfo` };
  const ways = {
    signIn: { auth: { signIn: { ...exchange, ...endpoints, match: { user: 'sub', caller: 'sub' } } } },
    static: { auth: { bearer: shared } },
    exchange: { auth: { exchange } },
    login: { accounts: 'accounts.json', auth: { login: { operation: 'logIn', with: fields } } },
  };

  /** A config with one service for each of `chosen`, whose tool is `WAY_me`. */
  function writeConfig(folder, chosen, names, { service, server: serverKeys, ...more } = {}) {
    const write = (file, json) => writeFileSync(join(folder, file), JSON.stringify(json, null, 1));
    const parameters = [
      ['user', 'query'],
      ['X-Password', 'header'],
    ].map(([name, place]) => ({ name, in: place, schema: { type: 'string' } }));
    const paths = {
      '/me': { get: { operationId: 'me', responses: {} } },
      '/login': { post: { operationId: 'logIn', parameters, responses: {} } },
    };
    write('api.json', { openapi: '3.0.3', info: { title: 'Callers', version: '1' }, paths });
    write('accounts.json', Object.fromEntries(names.map((user) => [user, { user, password: passwordOf(user) }])));
    const common = { spec: 'api.json', target, ...service };
    const services = Object.fromEntries(chosen.map((way) => [way, { ...common, prefix: way, ...ways[way] }]));
    write('rpc2mcp.json', { version: 1, services, server: { auth: { jwt: issuer.jwt }, ...serverKeys }, ...more });
    return join(folder, 'rpc2mcp.json');
  }

  /** Does what a browser does once this person has signed in at `link`. */
  async function signIn(link, name) {
    const asked = new URL(link).searchParams;
    const answer = new URLSearchParams({ code: singleUse.give(name), state: asked.get('state') });
    return (await fetch(`${asked.get('redirect_uri')}?${answer}`)).text();
  }

  const counts = () => ({ exchanges, logins: sessions.count, refreshes: signIns.refreshes });
  const stop = () => {
    issuer.stop();
    server.close().closeAllConnections();
  };
  return { issuer, counts, inboundSeen, spentTwice: signIns.spentTwice, writeConfig, signIn, stop };
}
