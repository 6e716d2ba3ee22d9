import type { AuthEntry } from '../model/auth.js';
import type { AuthValue, Credential, CredentialPlace } from '../model/credential.js';
import { Refusal } from '../model/errors.js';
import { mapValues } from '../model/json.js';
import type { KnownSecrets, SendOptions } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { MASK } from '../privacy/secrets.js';
import { headerFault } from '../wire/http-fields.js';
import { AUTHORIZATION, callValuesIn, unplacedKey } from './entries.js';
import { clientCredentials, tokenExchange } from './oauth2.js';
import type { CredentialCall, CredentialSource, Proof } from './source.js';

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

/** A credential that is made from configured values alone. If the service rejects it, there is no other to try. */
function configured(
  entry: AuthEntry,
  masked: Credential | undefined,
  write: (call: CredentialCall) => Proof,
): CredentialSource {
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
  secrets: KnownSecrets,
  keyPlace?: CredentialPlace,
): CredentialSource {
  switch (entry.kind) {
    case 'bearer':
      return configured(entry, authorization(`Bearer ${MASK}`), (call) =>
        authorization(`Bearer ${readFor(AUTHORIZATION, entry.token, call).replace(/^Bearer +/i, '')}`),
      );
    case 'basic':
      return configured(entry, authorization(`Basic ${MASK}`), (call) => {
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
      return configured(entry, { ...field, value: MASK }, (call) => ({
        ...field,
        value: readFor(place, entry.value, call),
      }));
    }
    case 'oauth2':
      return clientCredentials(entry, settings, secrets);
    case 'exchange':
      return tokenExchange(entry, settings, secrets);
    case 'aws':
      return configured(entry, authorization(`AWS4-HMAC-SHA256 ${MASK}`), (call) => {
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
      return configured(entry, undefined, (call) => ({
        authValues: { [entry.name]: mapValues(entry.values, (value) => call.read(value)) },
      }));
  }
}
