import { createReadStream, readFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { messageOf, SetupError, UnavailableError } from '../model/errors.js';
import type { LoadContext } from '../model/service.js';
import { isUrl, type ServiceSettings } from '../model/service-settings.js';
import { createCredentials } from './credentials.js';
import { authorized } from './http-authorize.js';

export interface Definition {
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
    const known = error instanceof Error && 'code' in error ? FILE_FAULTS[String(error.code)] : undefined;
    throw new SetupError(known ?? messageOf(error), { place: file, remedy: 'Check the path of the definition.' });
  }
}

async function readRemote(
  location: string,
  settings: ServiceSettings,
  context: LoadContext,
  maxBytes: number,
): Promise<Definition | undefined> {
  const place = displayLocation(location);
  const url = URL.parse(location);
  if (!url) throw new SetupError('this is not a valid URL', { place, remedy: 'Check its host and port.' });
  const homes = settings.target ? [settings.target] : settings.specs;
  const isHome = homes.some((home) => URL.parse(home)?.origin === url.origin);
  // Where an API key goes may be written in the very definition that is being fetched.
  const canSign = isHome && !(settings.auth?.kind === 'apiKey' && !settings.auth.place);
  const credential = canSign ? await createCredentials(settings, context).current(context.signal) : undefined;

  const { HttpClient, USER_AGENT } = await import('./http-client.js');
  const client = new HttpClient(settings);
  const headers = { accept: '*/*', 'accept-encoding': 'gzip, br', 'user-agent': USER_AGENT };
  try {
    const response = await client.fetch(
      { method: 'GET', origin: url.origin, path: url.pathname + url.search, headers },
      {
        signal: context.signal,
        timeoutMs: settings.timeoutMs,
        authorize: (request) => (isHome ? authorized(request, [settings.headers], credential) : request),
      },
    );
    const { status, statusText, request } = response;
    if (status < 300) {
      const bytes = await response.read(maxBytes);
      return bytes && { bytes, location: request.origin + request.path };
    }
    response.discard();
    const reason = `the server answered HTTP ${status} ${statusText}`.trim();
    if (status >= 500 || status === 408 || status === 429) throw new UnavailableError(reason, { place });
    const remedy =
      status === 401 || status === 403
        ? "Check the service's auth and headers; they go only to the target's origin."
        : 'Check the URL of the definition.';
    throw new SetupError(reason, { place, remedy });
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
): Promise<Definition> {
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
