import type { CredentialPlace } from '../../../model/credential.js';
import type { Definition } from '../document/definition.js';
import { asList, asNode, asText, type Node } from '../document/node.js';

export interface SecurityScheme {
  id: string;
  /** In lower case. */
  type: string;
  /** Where the credential goes in a request. A client certificate has no place, nor has a malformed scheme. */
  place: CredentialPlace | undefined;
}

const USES_AUTHORIZATION = ['http', 'basic', 'oauth2', 'openidconnect'];

function readScheme(id: string, scheme: Node): SecurityScheme {
  const type = asText(scheme.type)?.toLowerCase() ?? '';
  if (USES_AUTHORIZATION.includes(type)) return { id, type, place: { in: 'header', name: 'Authorization' } };
  const location = asText(scheme.in)?.toLowerCase();
  const name = asText(scheme.name);
  const isKey = type === 'apikey' && name && (location === 'header' || location === 'query' || location === 'cookie');
  return { id, type, place: isKey ? { in: location, name } : undefined };
}

const keyPlacesOf = (schemes: readonly SecurityScheme[]): CredentialPlace[] =>
  schemes.flatMap(({ type, place }) => (type === 'apikey' && place ? [place] : []));

/** Where the definition's security schemes put credentials. */
export class KeyPlaces {
  readonly #schemes = new Map<string, SecurityScheme>();
  readonly #security: unknown;
  /** Of every API key. */
  readonly all: readonly CredentialPlace[];

  constructor(definition: Definition) {
    const { components, securityDefinitions, security } = definition.root;
    this.#security = security;
    for (const [id, value] of Object.entries(asNode(asNode(components).securitySchemes ?? securityDefinitions))) {
      this.#schemes.set(id, readScheme(id, definition.followIfSound(value)));
    }
    this.all = keyPlacesOf([...this.#schemes.values()]);
  }

  /** Of the API keys that an operation asks for, in its order of preference; all of them when it does not say. */
  of(operation: Node): readonly CredentialPlace[] {
    const isUnsaid = (operation.security ?? this.#security) === undefined;
    return isUnsaid || this.all.length === 0 ? this.all : keyPlacesOf(this.requirementsOf(operation).flat());
  }

  /** The sets of schemes of which a call must satisfy one. */
  requirementsOf(operation: Node): SecurityScheme[][] {
    return asList(operation.security ?? this.#security).map((requirement) =>
      Object.keys(asNode(requirement)).flatMap((id) => this.#schemes.get(id) ?? []),
    );
  }
}
