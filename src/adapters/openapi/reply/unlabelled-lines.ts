import { tryParseExact } from '../../../model/json.js';

const NEWLINE = 0x0a;
const OPEN_BRACE = 0x7b;

/** Docker and gRPC gateways stream JSON lines labelled `application/json`. A second object gives them away. */
export class LineSniffer {
  isLines = false;
  #isDecided = false;
  #endsLine = false;

  /** Sees a reply's chunks each time that there is one more. Only the first line break matters. */
  readonly see = (chunks: readonly Buffer[]): boolean => {
    const chunk = chunks.at(-1);
    if (this.#isDecided || !chunk) return false;
    const next = this.#endsLine ? 0 : chunk.indexOf(NEWLINE) + 1;
    if (next === 0 && !this.#endsLine) return false;
    this.#endsLine = next === chunk.length;
    if (this.#endsLine) return false;
    this.#isDecided = true;
    if (chunk[next] !== OPEN_BRACE) return false;
    const firstLine = Buffer.concat([...chunks.slice(0, -1), chunk.subarray(0, next)]).toString();
    this.isLines = tryParseExact(firstLine) !== undefined;
    return this.isLines;
  };
}
