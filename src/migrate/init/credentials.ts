import { grpc } from '../../adapters/grpc/declaration.js';
import { Definition } from '../../adapters/openapi/document/definition.js';
import { loadDocuments } from '../../adapters/openapi/document/load-documents.js';
import { asNode, asText, type Node } from '../../adapters/openapi/document/node.js';
import type { LoadContext } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { takesSecret } from '../secret-names.js';
import { groupBy } from '../survey.js';
import { scalar, variable } from './yaml-text.js';

/** The config's key under `auth` for one security scheme, and its rank: lower suits a server better. */
function authOf(scheme: Node, service: string): { rank: number; line: string } | undefined {
  const [type, kind, place] = [scheme.type, scheme.scheme, scheme.in].map((value) => asText(value)?.toLowerCase());
  const name = asText(scheme.name);
  const bearer = `bearer: ${variable(service, 'token')}`;
  if (type === 'http' && kind === 'bearer') return { rank: 0, line: bearer };
  if (type === 'apikey' && name && (place === 'header' || place === 'query' || place === 'cookie')) {
    const rank = place !== 'header' ? 6 : /^authorization$/i.test(name) ? 1 : 2;
    return { rank, line: `apiKey: { value: ${variable(service, 'api_key')}, ${place}: ${scalar(name)} }` };
  }
  const tokenUrl = asText(
    scheme.flow === 'application' ? scheme.tokenUrl : asNode(asNode(scheme.flows).clientCredentials).tokenUrl,
  );
  if (type === 'oauth2' && tokenUrl && isUrl(tokenUrl)) {
    const client = `clientId: ${variable(service, 'client_id')}, clientSecret: ${variable(service, 'client_secret')}`;
    return { rank: 3, line: `oauth2: { tokenUrl: ${scalar(tokenUrl)}, ${client} }` };
  }
  if (type === 'oauth2' || type === 'openidconnect') return { rank: 4, line: bearer };
  if (type === 'basic' || kind === 'basic')
    return {
      rank: 5,
      line: `basic: { user: ${variable(service, 'user')}, password: ${variable(service, 'password')} }`,
    };
  return undefined;
}

/** The key under `auth` that the definition's security schemes call for, if it has any. */
export async function declaredAuth(settings: ServiceSettings, context: LoadContext): Promise<string | undefined> {
  const [spec] = settings.specs;
  if (spec === undefined || settings.protocol === grpc.name) return undefined;
  const [documents] = await loadDocuments(settings, [], context);
  if (!documents) return undefined;
  const definition = new Definition(documents, () => {});
  const { components, securityDefinitions } = definition.root;
  const schemes = Object.values(asNode(asNode(components).securitySchemes ?? securityDefinitions));
  const choices = schemes.flatMap((scheme) => authOf(definition.followIfSound(scheme), settings.name) ?? []);
  return choices.sort((a, b) => a.rank - b.rank)[0]?.line;
}

/** Headers that most operations take a secret in, which a definition should have made a security scheme. */
export function secretHeaders(tools: readonly ConvertedTool[]): string[] {
  const names = tools.flatMap(({ flattened }) =>
    flattened.scope.bindings
      .filter((binding) => binding.paths[0][0] === 'header' && takesSecret(binding))
      .map(({ paths }) => String(paths[0][1])),
  );
  const common = [...groupBy(names, (name) => name.toLowerCase()).values()].filter(
    (uses) => uses.length * 2 >= tools.length,
  );
  return common.map(([name]) => name).filter((name) => /^[\w-]+$/.test(name));
}
