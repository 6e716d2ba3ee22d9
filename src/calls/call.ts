import { setMaxListeners } from 'node:events';
import { type Identity, ownerOf } from '../model/identity.js';
import { isObject, type Json, type JsonObject } from '../model/json.js';
import type { Progress, Reply } from '../model/reply.js';
import { CallPrivacy } from '../privacy/call-privacy.js';
import type { Redactor } from '../privacy/redact.js';
import type { Secrets } from '../privacy/secrets.js';
import type { Keeping } from '../results/kept-results.js';
import type { Store } from '../store/store.js';
import type { RunContext, Sending, Tool } from '../tools/tool.js';
import type { HandleSigner } from './handles.js';
import { Ledger } from './ledger.js';
import { ProgressReporter } from './progress.js';
import type { CallContext } from './surface.js';

const NEVER_ABORTED = new AbortController().signal;
setMaxListeners(0, NEVER_ABORTED);
const MAX_PROGRESS_MESSAGE = 200;

/** What is the same for every call on one endpoint. */
export interface CallPolicy {
  toolset: string | undefined;
  vars: JsonObject;
  /** The key that `--account` gave, for calls that have no caller. */
  account?: string | undefined;
  secrets: Secrets;
  signer: HandleSigner;
  store: Store;
  keeping: Keeping;
  /** Whether `read_result` is the built-in tool, so that a note may send a model to it. */
  canReadOn: boolean;
  confirmDestructive: boolean;
  /** Waiting and paging give back a handle after this long. */
  handleAfterMs: number;
  /** The tool that another tool, `asker`, calls. Throws an `UnknownNameError` outside the toolset. */
  find(name: string, asker: string): Promise<Tool>;
}

/** Runs the tools that a tool calls. The executor gives it. */
export type CallInner = (outer: Call, ...wanted: Parameters<RunContext['call']>) => Promise<Json>;

/** The state of one call. A call that a program makes adds to the record, and shares the secrets, of the one that it runs in. */
export class Call implements RunContext {
  readonly startedAt = Date.now();
  readonly identity: Identity;
  readonly signal: AbortSignal;
  readonly traceHeaders: CallContext['traceHeaders'];
  readonly handleAt: number;
  handOver: AbortSignal | undefined;
  readonly isForProgram: boolean;
  readonly depth: number;
  /** Whose credentials its requests have carried. */
  readonly credentials = new Set<string>();
  readonly privacy: CallPrivacy;
  readonly mask: CallPrivacy['mask'];
  #reporter: Pick<ProgressReporter, 'report' | 'end'> | undefined;

  constructor(
    /** It changes when a tool hands the call over to another. */
    public tool: Pick<Tool, 'name' | 'serviceName'>,
    readonly context: CallContext,
    readonly policy: CallPolicy,
    private readonly callInner: CallInner,
    outer?: Call,
    readonly ledger = new Ledger(),
  ) {
    const { caller, headers, baseUrl, account = caller ? undefined : policy.account } = context;
    this.identity = { toolset: policy.toolset, vars: policy.vars, caller, headers, baseUrl, account };
    this.signal = context.signal ?? NEVER_ABORTED;
    this.traceHeaders = context.traceHeaders;
    this.handleAt = this.startedAt + (context.handleAfterMs ?? policy.handleAfterMs);
    this.handOver = outer ? undefined : context.handOver;
    this.isForProgram = outer !== undefined;
    this.depth = outer ? outer.depth + 1 : 0;
    this.privacy = outer?.privacy ?? new CallPrivacy(policy.secrets);
    this.mask = this.privacy.mask;
  }

  /** A call inside this one, by the same caller. Its progress becomes this one's. */
  inner(tool: Call['tool'], changes: CallContext, ledger = this.ledger): Call {
    const onProgress: CallContext['onProgress'] = this.#reporter && ((update) => this.report(() => update));
    const context = {
      ...this.context,
      confirmed: false,
      onValue: undefined,
      onFile: undefined,
      onCredential: this.noteCredential,
      onProgress,
      ...changes,
    };
    return new Call(tool, context, this.policy, this.callInner, this, ledger);
  }

  part(label: string, place: (progress: Progress) => Progress): Call {
    const { onReply } = this.context;
    const part = this.inner(this.tool, {
      handleAfterMs: this.handleAt - Date.now(),
      onReply: onReply && ((reply) => onReply(reply, label)),
    });
    part.handOver = this.handOver;
    part.#reporter = { report: (read) => this.report(() => place(read())), end() {} };
    return part;
  }

  get canResume(): boolean {
    return this.context.canResume ?? true;
  }

  get handleLifetimeMs(): number {
    return this.policy.signer.lifetimeMs;
  }

  get store(): Store {
    return this.policy.store;
  }

  call(...wanted: Parameters<RunContext['call']>): Promise<Json> {
    return this.callInner(this, ...wanted);
  }

  record(label: string, isWrite: boolean): Sending {
    return this.ledger.enter(label, isWrite);
  }

  doubts(): string[] {
    return this.ledger.doubts();
  }

  readonly noteCredential = (whose: string): void => {
    this.credentials.add(whose);
    this.context.onCredential?.(whose);
  };

  seal(kind: string, state: Json, purpose?: string): string {
    return this.policy.signer.seal(kind, this.#holder(purpose), state);
  }

  open(kind: string, text: string, purpose?: string): Json {
    return this.policy.signer.open(kind, this.#holder(purpose), text);
  }

  observe(reply: Reply, redactor: Redactor): void {
    const { onReply } = this.context;
    if (!onReply) return;
    const shown = (value: Json): Json => this.privacy.hide(value, redactor);
    const headers = shown(reply.headers ?? {});
    let { body } = reply;
    if (body.kind === 'json') body = { kind: 'json', value: shown(body.value) };
    else if (body.kind === 'text') body = { kind: 'text', text: String(shown(body.text)) };
    onReply({ ok: reply.ok, status: reply.status, code: reply.code, headers: isObject(headers) ? headers : {}, body });
  }

  observeValue(value: Json): void {
    this.context.onValue?.(this.privacy.hide(value));
  }

  report(read: () => Progress): void {
    this.#reporter?.report(() => {
      const progress = read();
      return { ...progress, message: progress.message && this.mask(progress.message).slice(0, MAX_PROGRESS_MESSAGE) };
    });
  }

  /** Runs `work`, during which progress is passed on. None follows its end. */
  async withProgress<T>(work: () => Promise<T> | T): Promise<T> {
    const { onProgress } = this.context;
    this.signal.throwIfAborted();
    this.#reporter = onProgress && new ProgressReporter((update) => this.signal.aborted || onProgress(update));
    try {
      return await work();
    } finally {
      this.#reporter?.end();
      this.#reporter = undefined;
    }
  }

  #holder(purpose: string | undefined): string {
    return purpose === undefined ? ownerOf(this.identity) : `${ownerOf(this.identity)} ${purpose}`;
  }
}
