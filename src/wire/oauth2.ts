import { Rpc2McpError, UnavailableError } from '../model/errors.js';
import { isObject, type JsonObject, tryParseExact } from '../model/json.js';
import { MASK, type Secrets } from '../model/secrets.js';
import type { ServiceSettings, UpstreamAuth } from '../model/service-settings.js';
import type { Credential, Credentials } from './credentials.js';

type OAuth2 = Extract<UpstreamAuth, { kind: 'oauth2' }>;

const MAX_REPLY_BYTES = 1024 * 1024;
/** A token is renewed this long before it expires, or halfway through a shorter life. */
const RENEWAL_MARGIN_MS = 30_000;

const bearer = (token: string): Credential => ({ in: 'header', name: 'authorization', value: `Bearer ${token}` });

/** RFC 6749, section 4.4. The client authenticates by Basic, or in the form when `basic` is absent. */
async function askForToken(
  { tokenUrl, clientId, clientSecret, scopes }: OAuth2,
  settings: ServiceSettings,
  basic: string | undefined,
): Promise<{ status: number; reply: JsonObject }> {
  const { HttpClient, USER_AGENT } = await import('./http-client.js');
  const { origin, pathname, search } = new URL(tokenUrl);
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scopes.length > 0 && { scope: scopes.join(' ') }),
    ...(!basic && { client_id: clientId, client_secret: clientSecret }),
  });
  const body = Buffer.from(form.toString());
  const headers = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
    'user-agent': USER_AGENT,
    ...(basic && { authorization: `Basic ${basic}` }),
  };
  const client = new HttpClient(settings);
  try {
    // The renewal is shared, so no single caller's signal may end it.
    const deadline = { signal: new AbortController().signal, timeoutMs: settings.timeoutMs };
    const response = await client.fetch({ method: 'POST', origin, path: pathname + search, headers, body }, deadline);
    const reply = tryParseExact(new TextDecoder().decode(await response.read(MAX_REPLY_BYTES)));
    return { status: response.status, reply: isObject(reply) ? reply : {} };
  } finally {
    await client.close();
  }
}

function refusal({ tokenUrl }: OAuth2, status: number, reply: JsonObject, secrets: Secrets): Rpc2McpError {
  const details = [reply.error, reply.error_description].filter((text) => typeof text === 'string');
  const cause = secrets.mask([`HTTP ${status}`, ...details].join(': ')).slice(0, 300);
  const reason = `${new URL(tokenUrl).origin} gave no usable access token (${cause})`;
  if (status >= 500 || status === 429) return new UnavailableError(reason, { remedy: 'Try again later.' });
  return new Rpc2McpError(reason, { remedy: 'Check tokenUrl, clientId, clientSecret and scopes under auth.oauth2.' });
}

function unlessAborted<T>(shared: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    shared.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** OAuth2 client credentials. Calls that need a token at the same time share one request for it. */
export function renewingCredentials(auth: OAuth2, settings: ServiceSettings, secrets: Secrets): Credentials {
  const basic = Buffer.from([auth.clientId, auth.clientSecret].map(encodeURIComponent).join(':')).toString('base64');
  secrets.add(basic);
  let usesBasic = true;
  let held: { credential: Credential; renewAt: number } | undefined;
  let renewal: Promise<Credential> | undefined;

  async function renew(): Promise<Credential> {
    let { status, reply } = await askForToken(auth, settings, usesBasic ? basic : undefined);
    // Servers must accept Basic, yet many read the form alone.
    if (usesBasic && status >= 400 && status <= 403) {
      const second = await askForToken(auth, settings, undefined);
      usesBasic = second.status !== 200;
      if (!usesBasic) ({ status, reply } = second);
    }
    const token = reply.access_token;
    if (status >= 300 || typeof token !== 'string' || !/^[ -~]+$/.test(token)) {
      throw refusal(auth, status, reply, secrets);
    }
    secrets.addRenewed(token);
    const lifeMs = Number(reply.expires_in) * 1000 || Number.POSITIVE_INFINITY;
    held = { credential: bearer(token), renewAt: Date.now() + lifeMs - Math.min(RENEWAL_MARGIN_MS, lifeMs / 2) };
    return held.credential;
  }

  return {
    masked: bearer(MASK),
    current(signal) {
      if (held && Date.now() < held.renewAt) return held.credential;
      renewal ??= renew().finally(() => {
        renewal = undefined;
      });
      return unlessAborted(renewal, signal);
    },
    invalidate(rejected) {
      // A late rejection of an older token says nothing about the one now held.
      if (held?.credential === rejected) held = undefined;
      return true;
    },
  };
}
