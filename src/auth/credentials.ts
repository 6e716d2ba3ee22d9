import { AUTHORIZATION, type AuthEntry, callValuesIn, unplacedKeys } from '../model/auth.js';
import type {
  AuthValue,
  Credential,
  CredentialCall,
  CredentialPlace,
  Credentials,
  Proof,
} from '../model/credential.js';
import { Refusal, SetupError } from '../model/errors.js';
import { mapValues } from '../model/json.js';
import type { SendOptions } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { MASK, type Secrets } from '../privacy/secrets.js';
import { headerFault } from '../wire/http-authorize.js';
import { clientCredentials, tokenExchange } from './oauth2.js';

export function unplacedKey({ name, authEntries }: ServiceSettings): SetupError {
  const which = unplacedKeys(authEntries).length > 1 ? 'each' : 'the';
  return new SetupError(`the definition does not say where ${which} API key goes`, {
    place: name,
    remedy: 'Name a header, query or cookie under auth.apiKey.',
  });
}

/** For a protocol that has headers of some kind, but is not HTTP. `carrier` is its word for them. */
export function refuseHttpOnlyAuth({ name, authEntries }: ServiceSettings, protocol: string, carrier: string): void {
  if (authEntries.some((entry) => entry.kind === 'apiKey' && entry.place?.in !== 'header')) {
    throw new SetupError(`${protocol} carries an API key only as ${carrier}`, {
      place: name,
      remedy: 'Name it with auth.apiKey.header.',
    });
  }
  if (authEntries.some(({ kind }) => kind === 'aws')) {
    throw new SetupError(`${protocol} cannot carry auth.aws, which signs an HTTP request`, {
      place: name,
      remedy: "Use another kind of auth, or call the service's HTTP interface.",
    });
  }
}

/** The options of a request that carries these. */
export function carrying(proofs: readonly Proof[]): Pick<SendOptions, 'credentials' | 'sign' | 'authValues'> {
  const credentials: Credential[] = [];
  const others: Pick<SendOptions, 'sign' | 'authValues'> = {};
  for (const proof of proofs) {
    if ('in' in proof) credentials.push(proof);
    else if ('sign' in proof) others.sign = proof.sign;
    else others.authValues = { ...others.authValues, ...proof.authValues };
  }
  return { credentials, ...others };
}

/** A credential that is written from its values alone, so that a rejected one cannot be renewed. */
function written(
  entry: AuthEntry,
  masked: Credential | undefined,
  write: (call: CredentialCall) => Proof,
): Credentials {
  let shared: Proof | undefined;
  const writeOnce = (call: CredentialCall): Proof => {
    shared ??= write(call);
    return shared;
  };
  return { masked, current: callValuesIn(entry).length > 0 ? write : writeOnce, invalidate: () => false };
}

/** A secret that was read from a file often ends in a line break. A caller's own must not add fields to the request. */
function readFor(place: CredentialPlace, value: AuthValue, call: CredentialCall): string {
  const text = call.read(value).trim();
  if (typeof value === 'string' || place.in === 'query') return text;
  const fault = place.in === 'cookie' && text.includes(';') ? 'a cookie cannot hold ;' : headerFault('x', text);
  if (fault) throw Refusal.nothingSent(`: the credential from ${value.source} cannot be sent, since ${fault}.`);
  return text;
}

const authorization = (value: string): Credential => ({ value, ...AUTHORIZATION });

/** `keyPlace` is where the definition wants an API key; a place in the entry wins over it. */
export function createCredentials(
  entry: Exclude<AuthEntry, { kind: 'signIn' }>,
  settings: ServiceSettings,
  secrets: Secrets,
  keyPlace?: CredentialPlace,
): Credentials {
  switch (entry.kind) {
    case 'bearer':
      return written(entry, authorization(`Bearer ${MASK}`), (call) =>
        authorization(`Bearer ${readFor(AUTHORIZATION, entry.token, call).replace(/^Bearer +/i, '')}`),
      );
    case 'basic':
      return written(entry, authorization(`Basic ${MASK}`), (call) => {
        const user = call.read(entry.user);
        if (typeof entry.user !== 'string' && user.includes(':'))
          throw Refusal.nothingSent(`: the user from ${entry.user.source} has a colon, which Basic cannot carry.`);
        const pair = Buffer.from(`${user}:${call.read(entry.password)}`).toString('base64');
        if (callValuesIn(entry).length > 0) call.keepSecret(pair);
        else secrets.add(pair);
        return authorization(`Basic ${pair}`);
      });
    case 'apiKey': {
      const place = entry.place ?? keyPlace;
      if (!place) throw unplacedKey(settings);
      const name = place.in === 'header' ? place.name.toLowerCase() : place.name;
      const field = { in: place.in, name, ...(name !== place.name && { spelling: place.name }) };
      return written(entry, { ...field, value: MASK }, (call) => ({
        ...field,
        value: readFor(place, entry.value, call),
      }));
    }
    case 'oauth2':
      return clientCredentials(entry, settings, secrets);
    case 'exchange':
      return tokenExchange(entry, settings, secrets);
    case 'aws':
      return written(entry, authorization(`AWS4-HMAC-SHA256 ${MASK}`), (call) => {
        const signer = {
          region: readFor(AUTHORIZATION, entry.region, call),
          service: entry.service,
          accessKeyId: readFor(AUTHORIZATION, entry.accessKeyId, call),
          secretAccessKey: call.read(entry.secretAccessKey).trim(),
          sessionToken: entry.sessionToken && readFor(AUTHORIZATION, entry.sessionToken, call),
        };
        return { sign: async (request) => (await import('./aws-signature.js')).signedHeaders(signer, request) };
      });
    case 'declared':
      return written(entry, undefined, (call) => ({
        authValues: { [entry.name]: mapValues(entry.values, (value) => call.read(value)) },
      }));
  }
}
