import { readFile } from 'node:fs/promises';
import type { ConnectionOptions } from 'node:tls';
import { messageOf, SetupError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';

/** The contents of a service's PEM files. */
export interface TlsMaterial {
  ca?: Buffer;
  cert?: Buffer;
  key?: Buffer;
}

const EXPECTED = { ca: 'CERTIFICATE', cert: 'CERTIFICATE', key: 'PRIVATE KEY' } as const;

async function readPem(file: string, setting: keyof TlsMaterial): Promise<Buffer> {
  const pem = await readFile(file).catch((error: unknown) => {
    throw new SetupError(`tls.${setting} cannot be read (${messageOf(error)})`, {
      place: file,
      remedy: 'Check the path; it is relative to the config file.',
    });
  });
  if (pem.includes(`${EXPECTED[setting]}-----`)) return pem;
  throw new SetupError(`tls.${setting} holds no PEM ${EXPECTED[setting].toLowerCase()}`, {
    place: file,
    remedy: `Give a file with a "-----BEGIN ${EXPECTED[setting]}-----" block.`,
  });
}

/** Reads and checks the files under `tls`. Throws a `SetupError` for one that cannot be used. */
export async function readTls({ name, tls }: ServiceSettings): Promise<TlsMaterial> {
  const material: TlsMaterial = {};
  if (!tls) return material;
  if (!tls.cert !== !tls.key) {
    throw new SetupError('tls.cert and tls.key go together', { place: name, remedy: 'Set both or neither.' });
  }
  for (const setting of ['ca', 'cert', 'key'] as const) {
    const file = tls[setting];
    if (file) material[setting] = await readPem(file, setting);
  }
  const { createSecureContext } = await import('node:tls');
  try {
    createSecureContext(material);
  } catch (error) {
    throw new SetupError(`the client certificate cannot be used (${messageOf(error)})`, {
      place: tls.key ?? name,
      remedy: 'tls.key must be the unencrypted key of tls.cert.',
    });
  }
  return material;
}

/** What `tls.connect` needs, beside the host and port, to reach `host` as the service's `tls` says. */
export async function tlsOptions(settings: ServiceSettings, host: string): Promise<ConnectionOptions> {
  const [tls, { isIP }] = await Promise.all([import('node:tls'), import('node:net')]);
  const { ca, ...identity } = await readTls(settings);
  const name = settings.tls?.serverName ?? host;
  return {
    // A private CA adds to the public ones, which a token endpoint or a redirect may still need.
    secureContext: tls.createSecureContext({ ...identity, ca: ca && [...tls.rootCertificates, ca] }),
    // RFC 6066 forbids an IP address as the server name.
    ...(isIP(name) === 0 && { servername: name }),
    checkServerIdentity: (_sent, certificate) => tls.checkServerIdentity(name, certificate),
    ...(settings.tls?.verify === false && { rejectUnauthorized: false }),
  };
}

/** OpenSSL puts its reason between codes and the name of a source file. */
export function withoutOpenSslCodes(message: string): string {
  return /:SSL routines:[^:]*:([^:]+):/.exec(message)?.[1] ?? message;
}
