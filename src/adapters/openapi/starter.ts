import type { AuthHint, StarterHints } from '../../model/advice.js';
import { isUrl } from '../../model/service-settings.js';
import { asNode, asText, type Node } from './document/node.js';
import type { Api } from './http-operation.js';

const BEARER: AuthHint = { kind: 'bearer', value: { variable: 'token' } };
export const BASIC: AuthHint = {
  kind: 'basic',
  value: { fields: { user: { variable: 'user' }, password: { variable: 'password' } } },
};

export function apiKeyHint(place: string, name: string): AuthHint {
  return { kind: 'apiKey', value: { fields: { value: { variable: 'api_key' }, [place]: name } } };
}

/** The `auth` for one security scheme, and its rank: lower suits a server better. */
function authOf(scheme: Node): { rank: number; auth: AuthHint } | undefined {
  const [type, kind, place] = [scheme.type, scheme.scheme, scheme.in].map((value) => asText(value)?.toLowerCase());
  const name = asText(scheme.name);
  if (type === 'http' && kind === 'bearer') return { rank: 0, auth: BEARER };
  if (type === 'apikey' && name && (place === 'header' || place === 'query' || place === 'cookie')) {
    const rank = place !== 'header' ? 6 : /^authorization$/i.test(name) ? 1 : 2;
    return { rank, auth: apiKeyHint(place, name) };
  }
  const tokenUrl = asText(
    scheme.flow === 'application' ? scheme.tokenUrl : asNode(asNode(scheme.flows).clientCredentials).tokenUrl,
  );
  if (type === 'oauth2' && tokenUrl && isUrl(tokenUrl)) {
    const fields = { tokenUrl, clientId: { variable: 'client_id' }, clientSecret: { variable: 'client_secret' } };
    return { rank: 3, auth: { kind: 'oauth2', value: { fields } } };
  }
  if (type === 'oauth2' || type === 'openidconnect') return { rank: 4, auth: BEARER };
  return type === 'basic' || kind === 'basic' ? { rank: 5, auth: BASIC } : undefined;
}

export function starterHints({ definition }: Api): StarterHints {
  const { components, securityDefinitions } = definition.root;
  const schemes = Object.values(asNode(asNode(components).securitySchemes ?? securityDefinitions));
  const choices = schemes.flatMap((scheme) => authOf(definition.followIfSound(scheme)) ?? []);
  return { auth: choices.sort((a, b) => a.rank - b.rank)[0]?.auth, hasAddress: true };
}
