import { createHash } from 'node:crypto';
import { Refusal } from '../model/errors.js';
import { type Json, tryParseExact } from '../model/json.js';
import { Seal } from '../store/seal.js';

/** Most servers never make a handle, and loading zlib would slow every start. */
const zlib = (): typeof import('node:zlib') => process.getBuiltinModule('node:zlib');
const fingerprint = (owner: string): string => createHash('sha256').update(owner).digest().toString('base64url', 0, 12);

/** Seals state into text that a model carries between calls. Any replica with the secret can open it; nobody else can read or alter it. */
export class HandleSealer {
  #made: Seal | undefined;

  /** `secret` is asked for with the first handle, since it may have to be read from a file. */
  constructor(
    private readonly secret: () => string,
    readonly lifetimeMs: number,
  ) {}

  get #seal(): Seal {
    this.#made ??= Seal.for('handle', this.secret());
    return this.#made;
  }

  /** `kind` is what the text is called, and keeps one kind from standing in for another. */
  seal(kind: string, owner: string, state: Json): string {
    const plain = zlib().deflateRawSync(JSON.stringify([fingerprint(owner), Date.now() + this.lifetimeMs, state]));
    return this.#seal.close(kind, plain).toString('base64url');
  }

  open(kind: string, owner: string, text: string): Json {
    const plain = this.#seal.open(kind, text.trim());
    const content = plain && tryParseExact(zlib().inflateRawSync(plain).toString());
    if (!Array.isArray(content)) {
      throw new Refusal(
        `This ${kind} is not valid: it was altered, or a server with another secret made it, as one on another machine does without server.secret. Pass it exactly as it was given.`,
      );
    }
    const [holder, expiresAt, state = null] = content;
    if (holder !== fingerprint(owner)) throw new Refusal(`This ${kind} belongs to another caller or toolset.`);
    if (Number(expiresAt) < Date.now())
      throw new Refusal(`This ${kind} expired at ${new Date(Number(expiresAt)).toISOString()}.`);
    return state;
  }
}
