import { createReadStream, readFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { carrying, createCredentials } from '../auth/credentials.js';
import { isSamePlace, isShared } from '../auth/entries.js';
import type { AuthEntry } from '../model/auth.js';
import type { CookieJar } from '../model/credential.js';
import { codeOf, messageOf, SetupError, UnavailableError } from '../model/errors.js';
import { ANONYMOUS } from '../model/identity.js';
import type { LoadContext, SendOptions } from '../model/service.js';
import { isUrl, type ServiceSettings } from '../model/service-settings.js';
import { headerFields } from '../wire/http-fields.js';

export interface DefinitionBytes {
  bytes: Buffer;
  /** Where it was found, after any redirects. */
  location: string;
}

const FILE_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'this is a folder, not a file',
  EACCES: 'permission to read it is denied',
};

/** A server answered 404 for a definition's URL. */
export class DefinitionNotFound extends SetupError {}

/** A server wants credentials for a definition. */
export class DefinitionDenied extends SetupError {}

const CHECK_CREDENTIALS =
  "Check the service's auth and headers; they go only to the target's origin, and a caller's own never. Otherwise set specHeaders.";

/** A location for messages: a URL loses its user and query, which may hold secrets. */
export function displayLocation(location: string): string {
  const url = isUrl(location) ? URL.parse(location) : null;
  return url ? url.origin + url.pathname : location;
}

async function readLocal(file: string, maxBytes: number): Promise<Buffer | undefined> {
  try {
    const stats = await stat(file);
    // Reading at once is far quicker than the parsing that follows, and spares a wait for each half megabyte.
    if (stats.isFile()) return stats.size > maxBytes ? undefined : readFileSync(file);
    // A pipe has no size to ask for.
    const bytes = Buffer.concat(await createReadStream(file, { end: maxBytes }).toArray());
    return bytes.length > maxBytes ? undefined : bytes;
  } catch (error) {
    const known = FILE_FAULTS[codeOf(error)];
    throw new SetupError(known ?? messageOf(error), { place: file, remedy: 'Check the path of the definition.' });
  }
}

/** The variables that these settings still name as `${NAME}`, since they are not set. */
function unsetIn(settings: unknown): string[] {
  return [...new Set(JSON.stringify(settings).match(/(?<=\$\{)[A-Za-z_]\w*(?=\})/g))];
}

const isSet = (setting: unknown): boolean => unsetIn(setting).length === 0;

function notSet(names: readonly string[], reason: string, place: string): UnavailableError {
  return new UnavailableError(`${reason}, and ${names.join(', ')} is not set in the environment`, { place });
}

/** For a server that wants credentials: the error, if one of them comes from a variable that is not set. */
export function unsetCredential(settings: ServiceSettings, reason: string, place: string): Error | undefined {
  const names = unsetIn([settings.headers, settings.specHeaders, settings.authEntries]);
  return names.length > 0 ? notSet(names, reason, place) : undefined;
}

/** A definition is the same for all, so it is fetched in no caller's name. */
function isForDefinition(entry: AuthEntry): entry is Exclude<AuthEntry, { kind: 'signIn' }> {
  // Where an API key goes may be written in the very definition that is being fetched.
  const isKnown = entry.kind === 'apiKey' ? entry.place !== undefined : entry.kind !== 'declared';
  return isKnown && isShared(entry);
}

/**
 * Gives what a request for the definition carries; a later field wins. Unlike in a call, `auth` wins over `headers`,
 * since it may be there for the definition alone. Those two go only to the service itself. One whose variable is
 * not set is left out.
 */
export function definitionCredentials(
  settings: ServiceSettings,
  { secrets, session: given }: Pick<LoadContext, 'secrets' | 'session'>,
  { isHome, isSpecOrigin } = { isHome: true, isSpecOrigin: true },
): (signal: AbortSignal) => Promise<ReturnType<typeof carrying> & Pick<SendOptions, 'cookies'>> {
  const session = isHome ? given : undefined;
  const headers = headerFields(isHome ? settings.headers : {}).filter(isSet);
  const specHeaders = headerFields(isSpecOrigin ? settings.specHeaders : {}).filter(isSet);
  const sources = (isHome ? settings.authEntries.filter(isForDefinition).filter(isSet) : [])
    .map((entry) => createCredentials(entry, settings, secrets))
    .filter(({ masked }) => !specHeaders.some((header) => isSamePlace(header, masked)));
  return async (signal) => {
    const call = { identity: ANONYMOUS, signal, read: String, keepSecret: () => {} };
    const proofs = await Promise.all(sources.map((source) => source.current(call)));
    for (const source of sources) source.release?.();
    return {
      ...carrying([...headers, ...proofs, ...(session?.fields ?? []), ...specHeaders]),
      cookies: session?.cookies,
    };
  };
}

/** The options for a login that comes before the definition. Like any call, it goes without `specHeaders`. */
export async function loginOptions(
  settings: ServiceSettings,
  context: LoadContext,
  cookies: CookieJar,
): Promise<SendOptions> {
  const { signal } = context;
  const credentials = await definitionCredentials(settings, context, { isHome: true, isSpecOrigin: false })(signal);
  return { ...credentials, signal, timeoutMs: settings.timeoutMs, cookies, idempotent: false };
}

async function readRemote(
  location: string,
  settings: ServiceSettings,
  context: LoadContext,
  maxBytes: number,
): Promise<DefinitionBytes | undefined> {
  const place = displayLocation(location);
  if (!isSet(location)) throw notSet(unsetIn(location), 'the URL needs a variable', place);
  const url = URL.parse(location);
  if (!url) throw new SetupError('this is not a valid URL', { place, remedy: 'Check its host and port.' });
  const isAt = (other: string | undefined): boolean => URL.parse(other ?? '')?.origin === url.origin;
  const isSpecOrigin = settings.specs.some(isAt);
  const isHome = settings.target ? isAt(settings.target) : isSpecOrigin;
  const credentials = await definitionCredentials(settings, context, { isHome, isSpecOrigin })(context.signal);
  const { HttpClient, settingsForOthers } = await import('../wire/http-client.js');
  const client = new HttpClient(isHome ? { ...settings, headers: {} } : settingsForOthers(settings), context);
  try {
    const response = await client.send(
      { method: 'GET', origin: url.origin, path: url.pathname + url.search, headers: { accept: '*/*' } },
      { signal: context.signal, timeoutMs: settings.timeoutMs, ...credentials },
    );
    const { status, request } = response;
    if (status < 300) {
      const bytes = await response.read(maxBytes);
      const reply = response.reply({ kind: 'empty' });
      if (!reply.ok) throw new DefinitionDenied(reply.status, { place, remedy: CHECK_CREDENTIALS });
      return bytes && { bytes, location: request.origin + request.path };
    }
    response.discard();
    const reason = `the server answered ${response.statusLine}`;
    if (status >= 500 || status === 408 || status === 429) throw new UnavailableError(reason, { place });
    if (status === 401 || status === 403)
      throw (
        unsetCredential(settings, reason, place) ?? new DefinitionDenied(reason, { place, remedy: CHECK_CREDENTIALS })
      );
    const remedy = 'Check the URL of the definition.';
    throw new (status === 404 ? DefinitionNotFound : SetupError)(reason, { place, remedy });
  } finally {
    await client.close();
  }
}

/**
 * The bytes of a file or URL. `maxBytes` is what remains of `limits.definitionBytes`. Throws `SetupError` for a
 * wrong location, and `UnavailableError` for a server that is out of reach.
 */
export async function readDefinition(
  location: string,
  settings: ServiceSettings,
  context: LoadContext,
  maxBytes = settings.limits.definitionBytes,
): Promise<DefinitionBytes> {
  const known = context.alreadyRead?.get(location);
  if (known) return known;
  const definition = isUrl(location)
    ? await readRemote(location, settings, context, maxBytes)
    : await readLocal(location, maxBytes).then((bytes) => bytes && { bytes, location });
  if (definition) return definition;
  throw new DefinitionSizeError(`the definition is larger than ${settings.limits.definitionBytes} bytes`, {
    place: displayLocation(location),
    remedy: 'Raise limits.definitionBytes to read it.',
  });
}

export class DefinitionSizeError extends SetupError {}
