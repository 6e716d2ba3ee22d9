import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what must lie or travel outside this process, so that nobody without the key can read, alter or forge it. */
export class Seal {
  /** `key` has 32 bytes. */
  constructor(private readonly key: Buffer) {}

  /** A seal from `server.secret`. What was sealed for one purpose does not open for another. */
  static for(purpose: string, secret: string): Seal {
    return new Seal(createHash('sha256').update(`rpc2mcp ${purpose}\n${secret}`).digest());
  }

  /** The value is bound to `name`, so that a copy under another name does not open. */
  close(name: string, value: string | Uint8Array): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce).setAAD(Buffer.from(name));
    return Buffer.concat([nonce, cipher.update(value), cipher.final(), cipher.getAuthTag()]);
  }

  /** Gives `undefined` for anything that was not sealed with this key and name. A text is read as base64url. */
  open(name: string, sealed: Buffer | string): Buffer | undefined {
    const bytes = typeof sealed === 'string' ? Buffer.from(sealed, 'base64url') : sealed;
    // The decoder skips stray characters, so an altered text could give the same bytes.
    if (typeof sealed === 'string' && bytes.toString('base64url') !== sealed) return undefined;
    try {
      const decipher = createDecipheriv(CIPHER, this.key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(name)).setAuthTag(bytes.subarray(-TAG_BYTES));
      const value = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      return value;
    } catch {
      return undefined;
    }
  }
}
