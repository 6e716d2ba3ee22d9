import { SetupError } from '../../model/errors.js';
import type { ServiceSettings } from '../../model/service-settings.js';

export interface Target {
  /** A name or an IP address, without brackets. */
  host: string;
  /** `HOST:PORT`. */
  address: string;
  secure: boolean;
  /** `grpc://HOST:PORT` or `grpcs://HOST:PORT`. */
  origin: string;
}

export function parseTarget({ name, target, tls }: ServiceSettings): Target | undefined {
  if (target === undefined) return undefined;
  const [, secureMark, rest] = /^(?:grpc|http)(s?):\/\/(.+)$/i.exec(target.trim()) ?? [];
  const secure = Boolean(secureMark);
  const url = rest === undefined ? null : URL.parse(`${secure ? 'https' : 'http'}://${rest}`);
  if (!url || url.href !== `${url.origin}/`) {
    throw new SetupError('the target of a gRPC service is a scheme, a host and a port, and nothing else', {
      place: name,
      remedy: 'Write it like grpc://127.0.0.1:50051, or grpcs://api.example.com for TLS.',
    });
  }
  const address = `${url.hostname}:${url.port || (secure ? 443 : 80)}`;
  if (!secure && (tls?.ca || tls?.cert)) {
    throw new SetupError('`tls` is set, but this target is plain text', {
      place: name,
      remedy: `Use grpcs://${address}, or remove \`tls\`.`,
    });
  }
  return {
    host: url.hostname.replace(/[[\]]/g, ''),
    address,
    secure,
    origin: `${secure ? 'grpcs' : 'grpc'}://${address}`,
  };
}
