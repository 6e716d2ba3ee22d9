import { createHash, createHmac, type Hash, type Hmac } from 'node:crypto';
import { parse as parseQuery } from 'node:querystring';
import { SignatureV4 } from '@smithy/signature-v4';
import type { UnsignedRequest } from '../model/credential.js';
import { mapValues } from '../model/json.js';

export interface AwsSigner {
  region: string;
  service: string;
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string | undefined;
}

type SourceData = string | ArrayBuffer | ArrayBufferView;

function bytesOf(data: SourceData): string | Uint8Array {
  if (typeof data === 'string') return data;
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}

/** Node's SHA-256 in the form that the signing library asks for. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(key?: SourceData) {
    this.#hash = key === undefined ? createHash('sha256') : createHmac('sha256', bytesOf(key));
  }

  update(data: SourceData): void {
    this.#hash.update(bytesOf(data));
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

/** Only letters, digits and `-._~` stand for themselves in a signed path. */
function strictlyEscaped(path: string): string {
  return path.replace(/%[0-9a-f]{2}|[^\w\-.~/]/gi, (found) => {
    const code = found.length > 1 ? Number.parseInt(found.slice(1), 16) : found.charCodeAt(0);
    const character = String.fromCharCode(code);
    return /[\w\-.~/]/.test(character) ? character : `%${code.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}

/** The request's headers with those of Signature Version 4. */
export async function signedHeaders(signer: AwsSigner, request: UnsignedRequest): Promise<Record<string, string>> {
  const { region, service, accessKeyId, secretAccessKey, sessionToken } = signer;
  const { protocol, hostname, host } = new URL(request.origin);
  const [path = '/', ...query] = request.path.split('?');
  // S3 signs the object's name, escaped once. The others sign the path as it is sent, escaped once more.
  const isS3 = service === 's3' || service.startsWith('s3-');
  const signed = await new SignatureV4({
    region,
    service,
    credentials: { accessKeyId, secretAccessKey, ...(sessionToken && { sessionToken }) },
    sha256: Sha256,
    uriEscapePath: !isS3,
  }).sign(
    {
      method: request.method,
      protocol,
      hostname,
      path: isS3 ? strictlyEscaped(path) : path,
      query: mapValues(parseQuery(query.join('?'), '&', '=', { maxKeys: 0 }), (value) => value ?? ''),
      headers: { host, ...request.headers },
      body: request.body,
    },
    // Proxies change these on the way.
    { unsignableHeaders: new Set(['accept-encoding', 'traceparent', 'tracestate']) },
  );
  // The connection writes the same `Host` by itself, and undici can take one given here for the TLS name.
  const { host: _host, ...added } = signed.headers;
  return { ...request.headers, ...added };
}
