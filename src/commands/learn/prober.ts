import type { CallHost } from '../../calls/call.js';
import { runCall } from '../../calls/chain.js';
import type { Invocation, Invoke, Tap } from '../../client/invocation.js';
import { discard } from '../../client/streams.js';
import { durationToString } from '../../model/duration.js';
import {
  CredentialError,
  FieldError,
  Refusal,
  Rpc2McpError,
  SetupError,
  TimedOutError,
  UnavailableError,
} from '../../model/errors.js';
import { pathToString } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject, stringifyExact } from '../../model/json.js';
import { dataOf, type Reply } from '../../model/reply.js';
import { SignInNeeded } from '../../model/sign-in.js';
import type { Binding } from '../../schema/binding.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';

const MAX_WAIT_MS = 10_000;
const MAX_RUN_MS = 180_000;
/** One slow or forbidden read is that read's own matter. This many in a row are the service's. */
const MAX_IN_A_ROW = { silent: 3, refused: 5, broken: 5 };

/** A tool's arguments by the fields that they fill, which stay the same when its rules change. */
export type Inputs = ReadonlyMap<string, Json>;
export const fieldOf = ({ paths }: Binding): string => pathToString(paths[0]);

/** A read that the service has answered. Nothing in its reply is hidden, so no part of it may be shown. */
export interface Sighting {
  tool: ConvertedTool;
  inputs: Inputs;
  reply: Reply;
  body: Json;
}

interface Trouble {
  kind: keyof typeof MAX_IN_A_ROW;
  cause: string;
  /** It may concern only some operations, as a missing permission does. */
  mayBeLocal?: boolean;
}

function troubleIn(reply: Reply): Trouble | undefined {
  const { unauthenticated, code, status, transient } = reply;
  const body = dataOf(reply.body);
  const codes = [code ?? status, ...(isObject(body) && !body.data ? [body.code] : [])];
  if (unauthenticated || codes.some((each) => /^(?:40[13]|PERMISSION_DENIED)$/.test(String(each))))
    return {
      kind: 'refused',
      mayBeLocal: !unauthenticated,
      cause: `it refuses the credential (${status}). Check its auth and headers in the config.`,
    };
  if (!transient && Number(code) >= 500)
    return { kind: 'broken', mayBeLocal: true, cause: `its reads fail (${status}).` };
  return transient ? { kind: 'silent', cause: `it is unavailable (${status}). Try again later.` } : undefined;
}

function troubleOf(error: UnavailableError, timeoutMs: number): Trouble {
  const tooSlow = `it is too slow: a read timed out after ${durationToString(timeoutMs)}.`;
  return { kind: 'silent', cause: error instanceof TimedOutError ? tooSlow : `it cannot be reached: ${error.message}` };
}

/** Runs `work` on each item, two at once, and gives the results in the items' order. */
export async function inPairs<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const worker = async (): Promise<void> => {
    for (const [at, item] of queue) results[at] = await work(item);
  };
  await Promise.all([worker(), worker()]);
  return results;
}

/** Sends the reads of one service through the ordinary call path. It keeps to the limit, and stops at lasting trouble. */
export class Prober {
  sent = 0;
  /** Aborted with the cause, once the service gives one to stop. That also ends the read that is still under way. */
  readonly #givingUp = new AbortController();
  #answered = 0;
  #inARow: Trouble[] = [];
  /** Why the first call was refused before it was sent. */
  #refusal: string | undefined;
  readonly #stopAt = Date.now() + MAX_RUN_MS;
  /** A first page that was read already is not asked for again. */
  readonly #known = new Map<object, Map<string, Reply>>();

  constructor(
    private readonly host: CallHost,
    readonly limit: number,
    private readonly signal: AbortSignal | undefined,
    private readonly onSend: (tool: string) => void,
  ) {}

  get isStopped(): boolean {
    return this.#givingUp.signal.aborted || this.sent >= this.limit || this.signal?.aborted === true;
  }

  /** Why the run ended early. Trouble with every request counts, however few there were. */
  get cause(): string | undefined {
    const { aborted, reason } = this.#givingUp.signal;
    const unsent = this.sent === 0 && this.#refusal ? `no read could be sent: ${this.#refusal}` : undefined;
    const cause = aborted ? String(reason) : this.#answered === 0 ? (this.#inARow.at(-1)?.cause ?? unsent) : undefined;
    return cause && this.host.secrets.mask(cause);
  }

  /** The first reply of a call. `undefined` if the arguments were refused, or no answer came. */
  async read(tool: ConvertedTool, inputs: Inputs): Promise<Sighting | undefined> {
    return (await this.pages(tool, inputs, () => false))[0];
  }

  /** The replies of one call. It goes on to a further page only while `goesOn` holds of those so far. */
  async pages(tool: ConvertedTool, inputs: Inputs, goesOn: (seen: Sighting[]) => boolean): Promise<Sighting[]> {
    const seen: Sighting[] = [];
    if (!tool.readOnly) throw new TypeError(`${tool.name} is not read-only`);
    const tap: Tap = async (invocation, { next, service }) => {
      const known = this.#known.get(service) ?? new Map<string, Reply>();
      this.#known.set(service, known);
      const key = stringifyExact([invocation.operation.id, invocation.token ?? null, { ...invocation.request }]);
      const reply = known.get(key) ?? (await this.#send(tool, invocation, next));
      if (reply) {
        known.set(key, reply);
        seen.push({ tool, inputs, reply, body: dataOf(reply.body) });
        if (reply.ok && goesOn(seen)) return reply;
      }
      // Ending the call here also keeps a failed read from being tried again.
      throw new Rpc2McpError('Enough was read.');
    };
    const args: JsonObject = Object.fromEntries(
      tool.flattened.scope.bindings
        .filter((binding) => inputs.has(fieldOf(binding)))
        .map((binding) => [binding.name, inputs.get(fieldOf(binding)) ?? null]),
    );
    const signal = AbortSignal.any([this.#givingUp.signal, ...(this.signal ? [this.signal] : [])]);
    const { result } = await runCall(tool, args, { signal, tap }, this.host);
    const [said] = result.content;
    // Until a request is sent, no error can quote a reply.
    if (this.sent === 0 && !signal.aborted && said?.type === 'text') this.#refusal ??= said.text;
    return seen;
  }

  async #send(tool: ConvertedTool, invocation: Invocation, next: Invoke): Promise<Reply | undefined> {
    if (Date.now() > this.#stopAt) this.#givingUp.abort(`it is too slow: ${durationToString(MAX_RUN_MS)} have passed.`);
    if (this.isStopped) return undefined;
    this.sent++;
    this.onSend(tool.name);
    const timeoutMs = Math.min(invocation.options.timeoutMs, MAX_WAIT_MS);
    try {
      // As a follow-up, it waits for the service's rate limit in place of being refused by it.
      const reply = await next({ ...invocation, options: { ...invocation.options, timeoutMs, followUp: true } });
      this.#note(troubleIn(reply));
      discard(reply);
      return reply.body.kind === 'stream' ? { ...reply, body: { kind: 'empty' } } : reply;
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
      if (error instanceof FieldError) this.sent--;
      else if (error instanceof SignInNeeded)
        this.#givingUp.abort(`it needs a sign-in. Run \`rpc2mcp login ${tool.serviceName}\`.`);
      else if (error instanceof SetupError || error instanceof CredentialError || error instanceof Refusal)
        this.#givingUp.abort(error.message);
      else if (error instanceof UnavailableError) this.#note(troubleOf(error, timeoutMs));
      return undefined;
    }
  }

  #note(trouble: Trouble | undefined): void {
    if (!trouble) {
      this.#answered++;
      this.#inARow = [];
      return;
    }
    const { length } = [...this.#inARow, trouble].filter(({ kind }) => kind === trouble.kind);
    this.#inARow.push(trouble);
    // A credential that has opened much may merely lack the right to one part.
    const isLasting = !trouble.mayBeLocal || length > this.#answered;
    const limit = this.#answered === 0 && trouble.kind === 'silent' ? 2 : MAX_IN_A_ROW[trouble.kind];
    if (isLasting && length >= limit) this.#givingUp.abort(trouble.cause);
  }
}
