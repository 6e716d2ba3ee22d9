import type { InvokeContext } from '../../client/invocation.js';
import { type InputPlan, PAGE_CURSOR } from '../../mapping/input-plan.js';
import { FieldError, Rpc2McpError } from '../../model/errors.js';
import { type FieldPath, pathToString } from '../../model/field-path.js';
import { asText, isObject, type Json } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import type { SendOptions, WirePreview } from '../../model/service.js';
import { looksLikeCredential, MASK, maskHeaders } from '../../privacy/secrets.js';
import { argumentNameAt } from '../../schema/explain.js';
import { shapeAt } from '../../schema/overlay.js';
import { valueAt } from '../../schema/value-paths.js';
import { type Answer, wrongArguments } from '../../tools/output.js';
import { buildRequest, type Draft, withField } from './build-request.js';
import type { OperationRun } from './operation-run.js';
import { collectPages, firstPosition, type Paging, readCursor } from './paging.js';
import { collectStream } from './streaming.js';
import { type Running, startJob, waitForJob } from './waiting.js';

export type RequestChecks = Pick<Draft, 'scope' | 'conformer' | 'complaints' | 'onEncoded'> &
  Pick<SendOptions, 'followUp'>;

/** A request that is built and checked, and the ways to show it and to carry it out. */
export class ReadyRequest {
  readonly #request: Request;
  readonly #context: InvokeContext;
  readonly #paging: Paging | undefined;

  /** Throws a `Refusal` for a wrong input. Nothing is sent. */
  constructor(
    private readonly run: OperationRun,
    private readonly checks: RequestChecks,
    plan: InputPlan = run.mapped.recipe.plan,
  ) {
    const { recipe, rules, idempotent } = run.mapped;
    const { scope, conformer, complaints, onEncoded, followUp } = checks;
    const { [PAGE_CURSOR.location]: cursor, ...value } = isObject(run.input) ? run.input : {};
    const draft: Draft = { value, scope, conformer, complaints, redact: rules.result.redact, onEncoded };
    const { paginate } = plan;
    const build = (page: Json, isTrusted: boolean): Request => {
      const path = page === null || paginate?.by === 'link' ? undefined : paginate?.into;
      if (!path) return buildRequest(plan, draft, (rule) => run.resolveValue(rule));
      // Each page is a request of its own to an idempotency key.
      const args = { ...run.values.args, [PAGE_CURSOR.name]: page };
      return buildRequest(plan, { ...draft, page: { path, value: page, isTrusted } }, (rule) =>
        run.resolveValue(rule, { args }),
      );
    };
    const start =
      paginate &&
      (cursor === undefined ? firstPosition(plan, paginate, value) : readCursor(run, paginate, asText(cursor)));
    this.#request = build(start?.[0] ?? null, cursor === undefined);
    this.#context = { delivery: run.sending, ...run.invokeContext(recipe, { idempotent, followUp }) };
    this.#paging = paginate && start && { rules: paginate, start, requestFor: (page) => build(page, true) };
  }

  /** Sends it, and follows its pages, job or stream. */
  async send(): Promise<Answer | Running> {
    try {
      return await this.run.mapped.source.client.use(() => this.#collect());
    } catch (error) {
      throw this.inCallersTerms(error);
    }
  }

  /** The request as it would go on the wire, with secrets masked. */
  async preview(): Promise<WirePreview> {
    const shown = await this.tryPreview();
    if (shown instanceof FieldError) throw this.inCallersTerms(shown);
    return shown;
  }

  /** Like `preview`, but it gives the fault of a field that the protocol cannot carry. */
  async tryPreview(): Promise<WirePreview | FieldError> {
    const { mapped, context } = this.run;
    const { fixed, wire } = mapped.recipe.plan;
    // These are masked where they stand, since a codec or their shortness would hide them from the usual masking.
    const isSecret = (path: FieldPath): boolean =>
      looksLikeCredential(String(path.at(-1))) &&
      typeof valueAt({ ...this.#request }, path) === 'string' &&
      !shapeAt(wire, path)?.isBytes;
    const request = fixed.reduce(
      (shown, { path }) => (isSecret(path) ? withField(shown, path, MASK) : shown),
      this.#request,
    );
    try {
      const { method, url, headers, body } = await mapped.source.client.preview(
        mapped.operation,
        request,
        this.#context,
      );
      return {
        method,
        url: context.mask(url),
        headers: maskHeaders(headers, context.mask),
        body: body && context.mask(body),
      };
    } catch (error) {
      if (error instanceof FieldError) return error;
      throw error;
    }
  }

  async #collect(): Promise<Answer | Running> {
    const { run } = this;
    const { operation, source, canWait, waitRecipes } = run.mapped;
    if (this.#paging) return collectPages(run, this.#paging, this.#request, this.#context);
    const opened = await source.client.open(operation, this.#request, this.#context);
    if (opened.ok && opened.body.kind === 'stream') return collectStream(run, opened, opened.body.messages);
    const reply = await source.client.whole(opened, this.#context);
    const data = run.accept(reply);
    run.sending.succeeded = true;
    const isJob = canWait && (reply.job !== undefined || waitRecipes.poll !== undefined);
    if (reply.note && canWait && !isJob) run.notes.push(reply.note);
    const job = isJob ? startJob(run, reply, data) : undefined;
    return job ? waitForJob(run, job, reply) : run.answerOf(reply, data);
  }

  /** An adapter names a field by its path; the caller knows it by its argument. */
  inCallersTerms(error: unknown): unknown {
    if (!(error instanceof FieldError)) return error;
    const { path, reason } = error;
    if (this.run.sending.state !== 'unsent')
      return new Rpc2McpError(`The call was accepted, but following it up failed: ${pathToString(path)}: ${reason}`);
    return wrongArguments([{ name: argumentNameAt(this.checks.scope, path) ?? pathToString(path), text: reason }]);
  }
}
