import { setMaxListeners } from 'node:events';
import { forwardedBy } from '../auth/forwarded.js';
import type { Expression } from '../mapping/expression.js';
import { type Identity, ownerOf } from '../model/identity.js';
import { isObject, type Json, type JsonObject } from '../model/json.js';
import { LongNumbers } from '../model/long-numbers.js';
import { dataOf, type Progress, type Reply } from '../model/reply.js';
import type { WirePreview } from '../model/service.js';
import { CallPrivacy } from '../privacy/call-privacy.js';
import type { Redactor } from '../privacy/redact.js';
import type { Secrets } from '../privacy/secrets.js';
import type { Keeping } from '../results/kept-results.js';
import type { Output, ToolResult } from '../results/output.js';
import type { Recipient } from '../results/recipient.js';
import type { Profile } from '../schema/profiles.js';
import type { Lease } from '../store/lease.js';
import type { Store } from '../store/store.js';
import type { Applicant } from '../tools/allow.js';
import { isServiceTool } from '../tools/build-tools.js';
import type { Arguments, Tool } from '../tools/tool.js';
import { type CallObserver, type CallOutcome, type CallRequest, claimsOf } from './call-request.js';
import type { HandleSealer } from './handles.js';
import { Ledger } from './ledger.js';
import type { JobState } from './operation/job-state.js';
import { ProgressReporter } from './progress.js';

const NEVER_ABORTED = new AbortController().signal;
setMaxListeners(0, NEVER_ABORTED);
const NOBODY_LISTENS: CallObserver = {};
const MAX_PROGRESS_MESSAGE = 200;

export type Handler<Result = CallOutcome> = (call: Call) => Promise<Result>;
/** One link of the chain. It may end the call itself, or pass it on. */
export type Stage = (next: Handler) => Handler;

/** What all calls on one endpoint share, until the next reload. */
export interface CallHost {
  toolset: string | undefined;
  vars: JsonObject;
  /** The key that `--account` gave, for calls that have no caller. */
  account?: string | undefined;
  /** The inbound headers that reach a service, and so tell callers apart. */
  passedOn: readonly string[];
  secrets: Secrets;
  handles: HandleSealer;
  store: Store;
  keeping: Keeping;
  /** Whether `read_result` is the built-in tool, so that a note may send a model to it. */
  canReadOn: boolean;
  confirmDestructive: boolean;
  /** `server.overview`. */
  overview: boolean;
  /** Waiting and paging give back a handle after this long. */
  handleAfterMs: number;
  /** The tool that another tool, `asker`, calls. Throws an `UnknownNameError` for one that these claims cannot see. */
  find(name: string, asker: string, claims?: JsonObject): Promise<Tool>;
  /** Starts a new call, on the tools as they are now. */
  callTool(name: string, args: JsonObject, request: CallRequest): Promise<CallOutcome>;
}

/** How one kind of tool is carried out. */
export interface Runner {
  /** Checks the arguments and sends nothing, so that a person is asked only about a call that can run. */
  prepare(args: Arguments, call: Call): Prepared | Redirect | Promise<Prepared | Redirect>;
  /** Goes on from the state that the tool put in a handle. */
  readonly resume?: ((state: JsonObject, call: Call) => Promise<Output>) | undefined;
}

/** A call that is checked, and has sent nothing. */
export interface Prepared {
  run(): Promise<Output> | Output;
  /** For a question: the arguments as a person may see them, and the names of all that the tool has. */
  shown?(): { names: readonly string[]; values: JsonObject };
  /** What `run` would send first. */
  preview?(): Promise<WirePreview>;
  /** The state in the handle, where `run` goes on with earlier work. */
  resumes?: JsonObject;
}

/** The call goes on as a call of another tool, as with `call_tool`, or as the rest of one, as with `wait_for_job`. */
export type Redirect =
  { tool: Tool; args: JsonObject; select?: Expression | undefined } | { tool: Tool; state: JsonObject };

const UNCHECKED: Prepared = {
  run() {
    throw new TypeError('A call cannot run before it is checked.');
  },
};

/** The state of one call, which every stage reads and adds to. A call inside another shares its observer and secrets. */
export class Call implements Recipient {
  readonly startedAt = Date.now();
  readonly identity: Identity;
  /** Aborts its requests. */
  signal: AbortSignal;
  /** The caller's own signal, once that only ends the waiting. */
  hangUp: AbortSignal | undefined;
  /** Held while the call carries on steps that are in the store. */
  lease: Lease | undefined;
  /** Runs before a step's job is polled. */
  onJob: ((job: JobState) => Promise<void>) | undefined;
  readonly observer: CallObserver;
  readonly privacy: CallPrivacy;
  readonly mask: CallPrivacy['mask'];
  readonly numbers: LongNumbers;
  /** The time at which waiting for a job or for pages ends with a handle, because an MCP host may give up soon after. */
  readonly waitUntil: number;
  /** How many calls this one is inside. */
  readonly depth: number;
  /** The tool that runs, once it is found. A `Redirect` changes it. */
  tool: Tool | undefined;
  prepared = UNCHECKED;
  /** The caller's own select, once the call is checked. */
  select: Expression | undefined;
  hasStarted = false;
  /** Whose credentials its requests have carried. */
  credentials: Set<string> | undefined;
  /** Its arguments for the audit line. */
  audited: JsonObject | undefined;
  /** Where its progress goes, if anywhere. */
  onProgress: CallObserver['progress'];
  #reporter: Pick<ProgressReporter, 'report' | 'end'> | undefined;
  /** The step that it is part of. */
  #step: string | undefined;

  constructor(
    /** What was called, with the arguments as they came. */
    readonly asked: { name: string; tool?: Tool | undefined; args?: JsonObject; profile?: Profile | undefined },
    readonly request: CallRequest,
    readonly host: CallHost,
    readonly outer?: Call,
    readonly ledger = new Ledger(),
  ) {
    const { caller, headers, baseUrl, account = caller ? undefined : host.account } = request;
    const forwarded = forwardedBy(request, host.passedOn);
    // Steps and a handler's requests bring no arguments, and are parts of the outer call.
    const now = outer && !asked.args ? outer.identity.now : this.startedAt;
    this.identity = { toolset: host.toolset, vars: host.vars, caller, headers, baseUrl, account, now, forwarded };
    this.signal = request.signal ?? NEVER_ABORTED;
    this.observer = request.observer ?? NOBODY_LISTENS;
    this.numbers = outer?.numbers ?? new LongNumbers();
    this.privacy = outer?.privacy ?? new CallPrivacy(host.secrets, this.numbers);
    this.mask = this.privacy.mask;
    this.waitUntil = this.startedAt + (request.handleAfterMs ?? host.handleAfterMs);
    this.depth = outer ? outer.depth + 1 : 0;
    this.tool = asked.tool;
    this.onProgress = outer ? undefined : this.observer.progress;
    if (outer) this.#step = outer.#step;
  }

  get name(): string {
    return this.tool?.name ?? this.asked.name;
  }

  /** A program reads the result, so pages and streams are never left incomplete for lack of time or room. */
  get isForProgram(): boolean {
    return this.outer !== undefined;
  }

  /** Whether whoever reads this call's error can pass a handle to `wait_for_job`. */
  get canResume(): boolean {
    return this.request.canResume ?? true;
  }

  /** Who calls, for `allow`. */
  get applicant(): Applicant {
    return { claims: claimsOf(this.request), vars: this.identity.vars, now: this.identity.now };
  }

  get argumentNames(): readonly string[] {
    const { tool } = this;
    return tool && isServiceTool(tool) ? tool.flattened.scope.bindings.map(({ name }) => name) : [];
  }

  get takesOverviews(): boolean {
    return this.host.overview && !this.isForProgram && this.request.overview !== false;
  }

  get store(): Store {
    return this.host.store;
  }

  /** When one of these fires, waiting ends with a handle. */
  get stopSignals(): AbortSignal[] {
    return [this.request.stopWaiting ?? [], this.hangUp ?? []].flat();
  }

  /**
   * For a call that brings a handle. Its caller can come back with that handle, so leaving cancels no job and cuts
   * no write short.
   */
  outliveCaller(): this {
    this.hangUp = this.signal;
    this.signal = this.request.halt ?? NEVER_ABORTED;
    return this;
  }

  /** A call inside this one, by the same caller. Its progress becomes this one's. */
  inner(asked: Call['asked'], changes: CallRequest, ledger = this.ledger): Call {
    const request = { ...this.request, confirmed: false, stopWaiting: undefined, ...changes };
    const inner = new Call(asked, request, this.host, this, ledger);
    inner.onProgress = this.#reporter && ((update) => this.report(() => update));
    return inner;
  }

  /** The call of one step, which may wait as long as this one. `place` fits its progress into the whole. */
  step(label: string, place: (progress: Progress) => Progress): Call {
    // Steps that no other process can take over use all the time that a stopping server has left.
    const stopWaiting = this.store.isShared ? this.request.stopWaiting : undefined;
    const waiting = { handleAfterMs: this.waitUntil - Date.now(), stopWaiting, signal: this.signal };
    const step = this.inner({ name: this.name, tool: this.tool }, waiting);
    step.hangUp = this.hangUp;
    step.#step ??= label;
    step.select = this.select;
    step.#reporter = { report: (read) => this.report(() => place(read())), end() {} };
    return step;
  }

  outcome(status: CallOutcome['status'], result: ToolResult): CallOutcome {
    return { status, tool: this.name, service: this.tool?.serviceName, result };
  }

  /** Text that carries state through a model. Only this caller and toolset can open it, for the same `purpose`. */
  seal(kind: string, state: Json, purpose?: string): string {
    return this.host.handles.seal(kind, this.#holder(purpose), state);
  }

  open(kind: string, text: string, purpose?: string): Json {
    return this.host.handles.open(kind, this.#holder(purpose), text);
  }

  /** Masks a credential that this caller brought, for the rest of the call. */
  keepSecret(value: string): void {
    this.privacy.keepSecret(value);
  }

  /** Notes for the audit line whose credential a request carries. */
  noteCredential(whose: string): void {
    this.credentials ??= new Set();
    this.credentials.add(whose);
    if (this.outer) this.outer.noteCredential(whose);
    else this.observer.credential?.(whose);
  }

  noteAudited(args: JsonObject): void {
    this.audited = args;
    if (!this.outer) this.observer.audited?.(args);
  }

  noteRequest(wire: WirePreview | undefined): void {
    this.observer.request?.(wire, this.#step);
  }

  noteReply(reply: Reply, redactor: Redactor): void {
    this.privacy.noteTrue(dataOf(reply.body), redactor);
    if (!this.observer.reply) return;
    const shown = (value: Json): Json => this.privacy.hide(value, redactor);
    const headers = shown(reply.headers ?? {});
    let { body, ok, status, code } = reply;
    if (body.kind === 'json') body = { kind: 'json', value: shown(body.value) };
    else if (body.kind === 'text') body = { kind: 'text', text: String(shown(body.text)) };
    this.observer.reply({ ok, status, code, headers: isObject(headers) ? headers : {}, body }, this.#step);
  }

  noteValue(redacted: Json): void {
    if (!this.outer) this.observer.value?.(this.numbers.rounded(this.privacy.hide(redacted)));
  }

  /** `read` runs only for updates that are sent. */
  report(read: () => Progress): void {
    this.#reporter?.report(() => {
      const progress = read();
      return { ...progress, message: progress.message && this.mask(progress.message).slice(0, MAX_PROGRESS_MESSAGE) };
    });
  }

  /** Runs `work`, during which progress is passed on. None follows its end. */
  withProgress<Result>(work: Handler<Result>): Promise<Result> {
    const { onProgress, signal } = this;
    signal.throwIfAborted();
    if (!onProgress) return work(this);
    const reporter = new ProgressReporter((update) => signal.aborted || onProgress(update));
    this.#reporter = reporter;
    return Promise.resolve(this)
      .then(work)
      .finally(() => {
        reporter.end();
        this.#reporter = undefined;
      });
  }

  #holder(purpose: string | undefined): string {
    return purpose === undefined ? ownerOf(this.identity) : `${ownerOf(this.identity)} ${purpose}`;
  }
}
