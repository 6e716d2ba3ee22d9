import { setMaxListeners } from 'node:events';
import type { FixedRule } from '../mapping/rules.js';
import { asText, type Json, type JsonObject, type WireValue } from '../model/json.js';
import type { Progress } from '../model/reply.js';
import { looksLikeCredential, Secrets } from '../model/secrets.js';
import type { SendOptions } from '../model/service.js';
import type { ConvertedTool } from '../tools/converted-tool.js';
import type { HandleSigner } from './handles.js';
import { ProgressReporter } from './progress.js';
import { Redactor } from './redact.js';
import { type CallContext, callerIdentity } from './surface.js';
import type { Upstream } from './upstream.js';
import { resolveValue, type ValueScope } from './values.js';

const NEVER_ABORTED = new AbortController().signal;
setMaxListeners(0, NEVER_ABORTED);
const NO_REDACTION = new Redactor([]);
const MAX_PROGRESS_MESSAGE = 200;

/** What is the same for every call on one endpoint. */
export interface CallPolicy {
  toolset: string | undefined;
  vars: JsonObject;
  secrets: Secrets;
  signer: HandleSigner;
  confirmDestructive: boolean;
  /** Waiting and paging give back a handle after this long. */
  handleAfterMs: number;
}

/** The state of one call, shared by the steps of its life. */
export class Call {
  readonly startedAt = Date.now();
  readonly signal: AbortSignal;
  readonly redactor: Redactor;
  /** Remarks for the result's second block. */
  readonly notes: string[] = [];
  readonly values: ValueScope;
  /** The arguments, nested under the definition's names. */
  input: WireValue = null;
  /** Once something is sent, a fault is a failure and no longer a refusal. */
  hasSent = false;
  #reporter: ProgressReporter | undefined;
  /** Credentials that this caller brought, which its result must not repeat. */
  #ownSecrets: Secrets | undefined;

  constructor(
    readonly tool: ConvertedTool,
    readonly upstream: Upstream,
    args: JsonObject,
    readonly context: CallContext,
    readonly policy: CallPolicy,
  ) {
    const { redact } = tool.rules.result;
    this.signal = context.signal ?? NEVER_ABORTED;
    this.redactor = redact ? new Redactor(redact) : NO_REDACTION;
    this.values = { tool: tool.name, args, caller: context.caller, headers: context.headers, vars: policy.vars };
  }

  /** Whom a handle belongs to. */
  static ownerOf({ toolset = '' }: CallPolicy, { caller }: CallContext): string {
    return `${toolset} ${callerIdentity(caller)}`;
  }

  get owner(): string {
    return Call.ownerOf(this.policy, this.context);
  }

  readonly mask = (text: string): string => {
    const masked = this.policy.secrets.mask(text);
    return this.#ownSecrets?.mask(masked) ?? masked;
  };

  resolveValue(rule: FixedRule, reply?: Json): Json {
    const value = resolveValue(rule, reply === undefined ? this.values : { ...this.values, reply });
    const isForwarded = rule.source.kind === 'from' && /\b(headers|vars)\b/.test(rule.source.expression.source);
    if (isForwarded && typeof value === 'string' && looksLikeCredential(String(rule.path.at(-1)))) {
      this.#ownSecrets ??= new Secrets();
      this.#ownSecrets.addCredential(value);
    }
    return value;
  }

  sendOptions(more?: Partial<SendOptions>): SendOptions {
    const { rules, source } = this.tool;
    const computed = source.computedHeaders.map((rule) => [String(rule.path[1]), asText(this.resolveValue(rule))]);
    const hasHeaders = computed.length > 0 || this.context.traceHeaders || more?.headers;
    const headers = hasHeaders
      ? { ...more?.headers, ...this.context.traceHeaders, ...Object.fromEntries(computed) }
      : undefined;
    return { signal: this.signal, timeoutMs: rules.timeoutMs ?? source.settings.timeoutMs, ...more, headers };
  }

  startProgress(): void {
    const { onProgress } = this.context;
    if (onProgress) this.#reporter = new ProgressReporter((update) => this.signal.aborted || onProgress(update));
  }

  report(read: () => Progress): void {
    this.#reporter?.report(() => {
      const progress = read();
      return { ...progress, message: progress.message && this.mask(progress.message).slice(0, MAX_PROGRESS_MESSAGE) };
    });
  }

  endProgress(): void {
    this.#reporter?.end();
  }
}
