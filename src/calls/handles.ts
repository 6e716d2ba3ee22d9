import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { Refusal } from '../model/errors.js';
import { type Json, tryParseExact } from '../model/json.js';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MAX_HANDLE_LENGTH = 65_536;

/** Most servers never make a handle, and loading zlib would slow every start. */
const zlib = (): typeof import('node:zlib') => process.getBuiltinModule('node:zlib');
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
const fingerprint = (owner: string): string => digest(owner).toString('base64url', 0, 12);

/** Seals state into text that a model carries between calls. Any replica with the secret can open it; nobody else can read or alter it. */
export class HandleSigner {
  readonly #key: Buffer;

  constructor(
    secret: string,
    readonly lifetimeMs: number,
  ) {
    this.#key = digest(`rpc2mcp handle\n${secret}`);
  }

  /** `kind` is what the text is called, and keeps one kind from standing in for another. */
  seal(kind: string, owner: string, state: Json): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#key, nonce).setAAD(Buffer.from(kind));
    const plain = zlib().deflateRawSync(JSON.stringify([fingerprint(owner), Date.now() + this.lifetimeMs, state]));
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]).toString('base64url');
  }

  open(kind: string, owner: string, text: string): Json {
    const content = this.#decrypt(kind, text.trim());
    if (!Array.isArray(content)) {
      throw new Refusal(
        `This ${kind} is not valid: it was altered, or a server with another secret made it. Pass it exactly as it was given.`,
      );
    }
    const [holder, expiresAt, state = null] = content;
    if (holder !== fingerprint(owner)) throw new Refusal(`This ${kind} belongs to another caller or toolset.`);
    if (Number(expiresAt) < Date.now())
      throw new Refusal(`This ${kind} expired at ${new Date(Number(expiresAt)).toISOString()}.`);
    return state;
  }

  #decrypt(kind: string, text: string): Json | undefined {
    const bytes = Buffer.from(text.slice(0, MAX_HANDLE_LENGTH), 'base64url');
    if (bytes.toString('base64url') !== text || bytes.length <= NONCE_BYTES + TAG_BYTES) return undefined;
    const decipher = createDecipheriv('aes-256-gcm', this.#key, bytes.subarray(0, NONCE_BYTES))
      .setAAD(Buffer.from(kind))
      .setAuthTag(bytes.subarray(-TAG_BYTES));
    try {
      return tryParseExact(
        zlib()
          .inflateRawSync(Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]))
          .toString(),
      );
    } catch {
      return undefined;
    }
  }
}
