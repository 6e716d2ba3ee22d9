import { AWS_HEADERS } from '../../auth/entries.js';
import type { AuthHint, StarterHints } from '../../model/advice.js';
import type { Operation } from '../../model/operation.js';
import { isUrl } from '../../model/service-settings.js';
import { effectOf, wordsOf } from '../../model/verbs.js';
import type { Definition } from './document/definition.js';
import { asList, asNode, asText, type Node } from './document/node.js';
import type { HttpOperation } from './http-operation.js';
import { JSON_RPC } from './json-rpc/envelope.js';

const BEARER: AuthHint = { kind: 'bearer', value: { variable: 'token' } };
export const BASIC: AuthHint = {
  kind: 'basic',
  value: { fields: { user: { variable: 'user' }, password: { variable: 'password' } } },
};
const CLIENT = { clientId: { variable: 'client_id' }, clientSecret: { variable: 'client_secret' } };

export function apiKeyHint(place: string, name: string, variable = 'api_key'): AuthHint {
  return { kind: 'apiKey', value: { fields: { value: { variable }, [place]: name } } };
}

/** The `auth` for one security scheme. */
interface Choice {
  id: string;
  /** Lower suits a server better. */
  rank: number;
  auth: AuthHint;
  /** Of an API key that leaves `Authorization` free, and so may stand beside another credential. */
  key?: { place: string; name: string };
}

/** AWS's own definitions name the service in their address. Those that API Gateway exports are all `execute-api`. */
function awsHint(root: Node): AuthHint {
  const address = asText(asNode(asList(root.servers)[0]).url) ?? asText(root.host) ?? '';
  const named = asText(asNode(root.info)['x-serviceName']);
  const service = named ?? /(?:^|\/\/)([a-z0-9-]+)\.(?:[\w{}-]+\.)?amazonaws\.com/.exec(address)?.[1] ?? 'execute-api';
  const keys = { accessKeyId: { variable: 'access_key_id' }, secretAccessKey: { variable: 'secret_access_key' } };
  return { kind: 'aws', value: { fields: { region: { variable: 'region' }, service, ...keys } }, fills: AWS_HEADERS };
}

function urlOf(value: unknown): string | undefined {
  const text = asText(value);
  return text && isUrl(text) ? text : undefined;
}

function signInAt(provider: Record<string, string>): Omit<Choice, 'id'> {
  const note = 'Each person signs in. Add the scopes that the tools need, and over HTTP `match`.';
  return { rank: 4, auth: { kind: 'signIn', value: { fields: { ...provider, ...CLIENT } }, note } };
}

function oauthChoice(scheme: Node): Omit<Choice, 'id'> {
  const flow = (name: string, inSwagger: string): Node =>
    scheme.flow === inSwagger ? scheme : asNode(asNode(scheme.flows)[name]);
  const tokenUrl = urlOf(flow('clientCredentials', 'application').tokenUrl);
  if (tokenUrl) return { rank: 3, auth: { kind: 'oauth2', value: { fields: { tokenUrl, ...CLIENT } } } };
  const code = flow('authorizationCode', 'accessCode');
  const issuer = /^(.+)\/\.well-known\/openid-configuration$/.exec(urlOf(scheme.openIdConnectUrl) ?? '')?.[1];
  const [authorizationUrl, codeUrl] = [urlOf(code.authorizationUrl), urlOf(code.tokenUrl)];
  if (issuer) return signInAt({ issuer });
  return authorizationUrl && codeUrl ? signInAt({ authorizationUrl, tokenUrl: codeUrl }) : { rank: 5, auth: BEARER };
}

function choiceOf(scheme: Node, root: Node): Omit<Choice, 'id'> | undefined {
  const [type, kind, place] = [scheme.type, scheme.scheme, scheme.in].map((value) => asText(value)?.toLowerCase());
  const name = asText(scheme.name);
  if (/^aws_?(?:sigv4|s3)$/i.test(asText(scheme['x-amazon-apigateway-authtype']) ?? '') || kind === 'aws4-hmac-sha256')
    return { rank: 0, auth: awsHint(root) };
  if (type === 'http' && kind === 'bearer') return { rank: 0, auth: BEARER };
  if (type === 'apikey' && name && (place === 'header' || place === 'query' || place === 'cookie')) {
    const auth = apiKeyHint(place, name);
    if (place === 'header' && /^authorization$/i.test(name)) return { rank: 1, auth };
    return { rank: place === 'header' ? 2 : 7, auth, key: { place, name } };
  }
  if (type === 'oauth2' || type === 'openidconnect') return oauthChoice(scheme);
  return type === 'basic' || kind === 'basic' ? { rank: 6, auth: BASIC } : undefined;
}

/** The schemes that most operations require together with `best`, itself included. */
function requiredWith(best: Choice, choices: readonly Choice[], operations: readonly HttpOperation[]): Choice[] {
  const sets = operations.flatMap(({ api, source }) => {
    const fitting = api.keyPlaces
      .requirementsOf(source.operation)
      .filter((set) => set.some(({ id }) => id === best.id));
    return fitting.sort((a, b) => a.length - b.length).slice(0, 1);
  });
  const isUsual = ({ id }: Choice): boolean =>
    sets.filter((set) => set.some((scheme) => scheme.id === id)).length * 2 > sets.length;
  const together = choices.filter((choice) => choice === best || isUsual(choice));
  // Only one credential fits in `Authorization`.
  const first = together.find(({ key }) => !key);
  return together.filter((choice) => choice.key || choice === first);
}

export function starterHints(definition: Definition, operations: readonly HttpOperation[]): StarterHints {
  const { root } = definition;
  const schemes = Object.entries(asNode(asNode(root.components).securitySchemes ?? root.securityDefinitions));
  const choices = schemes
    .flatMap(([id, scheme]) => {
      const choice = choiceOf(definition.followIfSound(scheme), root);
      return choice ? { id, ...choice } : [];
    })
    .sort((a, b) => a.rank - b.rank);
  const [best] = choices;
  const needed = best ? requiredWith(best, choices, operations) : [];
  const hasManyKeys = needed.filter(({ key }) => key).length > 1;
  const [auth, ...moreAuth] = needed.map(({ key, auth }) =>
    key && hasManyKeys ? apiKeyHint(key.place, key.name, key.name.replace(/^x-/i, '')) : auth,
  );
  const server = operations[0]?.api.servers.of();
  const address = server?.origin && server.origin + server.basePath;
  // Every JSON-RPC call is a POST, so only its name hints at what it does.
  const seemsReadOnly = (operation: Operation): boolean => {
    const name = operation.extension?.(JSON_RPC) ? (operation.alias ?? '') : '';
    return (effectOf(name) ?? (wordsOf(name).includes('tell') && 'reads')) === 'reads';
  };
  return { auth, moreAuth, hasAddress: true, address, seemsReadOnly };
}
