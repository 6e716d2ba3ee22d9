import { getOwn } from '../../../model/json.js';
import type { CredentialPlace } from '../../../wire/credentials.js';
import type { Definition } from '../document/definition.js';
import { asList, asNode, asText, type Node } from '../document/node.js';

/** Where the definition's security schemes put API keys. */
export class KeyPlaces {
  readonly #byScheme: Record<string, CredentialPlace>;
  readonly #security: unknown;
  readonly all: readonly CredentialPlace[];

  constructor(definition: Definition) {
    const { components, securityDefinitions, security } = definition.root;
    const schemes = Object.entries(asNode(asNode(components).securitySchemes ?? securityDefinitions));
    this.#security = security;
    this.#byScheme = Object.fromEntries(
      schemes.flatMap(([id, value]): [string, CredentialPlace][] => {
        const scheme = definition.followIfSound(value);
        const place = asText(scheme.in)?.toLowerCase();
        const name = asText(scheme.name);
        const isKey = asText(scheme.type)?.toLowerCase() === 'apikey' && name;
        return isKey && (place === 'header' || place === 'query' || place === 'cookie')
          ? [[id, { in: place, name }]]
          : [];
      }),
    );
    this.all = Object.values(this.#byScheme);
  }

  /** Those that an operation asks for, in its order of preference; all of them when it does not say. */
  of(operation: Node): readonly CredentialPlace[] {
    const security = operation.security ?? this.#security;
    if (security === undefined || this.all.length === 0) return this.all;
    return asList(security)
      .flatMap((requirement) => Object.keys(asNode(requirement)))
      .flatMap((id) => getOwn(this.#byScheme, id) ?? []);
  }
}
