import type { Credential, CredentialPlace, Credentials } from '../model/credential.js';
import { SetupError } from '../model/errors.js';
import { MASK } from '../model/secrets.js';
import type { LoadContext } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { clientCredentials } from './oauth2.js';

function fixed(credential?: Credential, prefix = ''): Credentials {
  return {
    masked: credential && { ...credential, value: prefix + MASK },
    current: () => credential,
    invalidate: () => false,
  };
}

export function unplacedKey({ name }: ServiceSettings): SetupError {
  return new SetupError('the definition does not say where the API key goes', {
    place: name,
    remedy: 'Name a header, query or cookie under auth.apiKey.',
  });
}

/** `keyPlace` is where the definition wants an API key; a place in the settings wins over it. */
export function createCredentials(
  settings: ServiceSettings,
  { secrets }: Pick<LoadContext, 'secrets'>,
  keyPlace?: CredentialPlace,
): Credentials {
  const { auth } = settings;
  const authorization = (scheme: string, secret: string): Credentials => {
    secrets.add(secret);
    return fixed({ in: 'header', name: 'authorization', value: `${scheme} ${secret}` }, `${scheme} `);
  };
  switch (auth?.kind) {
    case undefined:
      return fixed();
    case 'bearer':
      // A secret read from a file often ends in a line break.
      return authorization('Bearer', auth.token.trim());
    case 'basic':
      secrets.add(auth.password);
      return authorization('Basic', Buffer.from(`${auth.user}:${auth.password}`).toString('base64'));
    case 'oauth2':
      secrets.add(auth.clientSecret);
      return clientCredentials(auth, settings, secrets);
    case 'apiKey': {
      const place = auth.place ?? keyPlace;
      if (!place) throw unplacedKey(settings);
      const value = auth.value.trim();
      secrets.add(value);
      const name = place.in === 'header' ? place.name.toLowerCase() : place.name;
      return fixed({ in: place.in, name, value, ...(name !== place.name && { spelling: place.name }) });
    }
  }
}
