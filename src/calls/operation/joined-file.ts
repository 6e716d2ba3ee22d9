import { isUtf8 } from 'node:buffer';
import type { WholeBody } from '../../client/streams.js';
import type { Expression } from '../../mapping/expression.js';
import { Rpc2McpError } from '../../model/errors.js';
import { type Json, parseInnerJson } from '../../model/json.js';
import type { ReplyFacts } from '../../model/reply.js';
import { isBase64 } from '../../schema/constraints.js';

/** Room that is never written to takes no memory, so it can grow in large steps. */
const GROWTH = 8;

/** The chunks of a byte stream, as one file. */
export class JoinedFile {
  size = 0;
  /** Chunks are decoded straight into it, since joining them at the end would hold the file twice. */
  #room = Buffer.alloc(0);

  constructor(
    private readonly join: Expression,
    private readonly mediaType = 'application/octet-stream',
    private readonly maxBytes: number,
  ) {}

  /** A message without a chunk, such as a leading one with the file's name, adds nothing and gives false. */
  add(message: Json, facts: ReplyFacts): boolean {
    const found = this.join.evaluate(message, facts);
    if (found === null || found === '') return false;
    if (typeof found !== 'string' || !isBase64(found)) {
      throw new Rpc2McpError(`stream.join (${this.join.source}) found something other than bytes`, {
        remedy: 'Name a field of bytes that no codec decodes.',
      });
    }
    const needed = this.size + Buffer.byteLength(found, 'base64');
    if (needed > this.maxBytes)
      throw new Rpc2McpError(`The file is larger than ${this.maxBytes} bytes`, { remedy: 'Raise limits.replyBytes.' });
    if (needed > this.#room.length) {
      const larger = Buffer.alloc(Math.min(needed * GROWTH, this.maxBytes));
      this.#room.copy(larger, 0, 0, this.size);
      this.#room = larger;
    }
    this.size += this.#room.write(found, this.size, 'base64');
    return true;
  }

  /** Text and JSON become what a model can read, and so are redacted and cut like any other reply. */
  body(): WholeBody {
    const { mediaType } = this;
    const bytes = this.#room.subarray(0, this.size);
    const isJson = /[/+]json$/i.test(mediaType);
    if (!(isJson || /^text\//i.test(mediaType)) || !isUtf8(bytes)) return { kind: 'binary', bytes, mediaType };
    const text = bytes.toString();
    const value = isJson ? parseInnerJson(text) : undefined;
    return value === undefined ? { kind: 'text', text } : { kind: 'json', value };
  }
}
