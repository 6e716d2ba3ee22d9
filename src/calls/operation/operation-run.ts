import { SHARED, whoseValues } from '../../auth/credential-set.js';
import type { Outgoing } from '../../client/invocation.js';
import type { WholeBody, WholeReply } from '../../client/streams.js';
import { outermostFirst } from '../../mapping/codecs.js';
import { isTruthy } from '../../mapping/expression.js';
import { type InputPlan, PAGE_CURSOR } from '../../mapping/input-plan.js';
import type { FixedRule } from '../../mapping/rules.js';
import { saysItFailed } from '../../model/envelope.js';
import { FieldError, Rpc2McpError } from '../../model/errors.js';
import { type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { type Identity, ownerOf } from '../../model/identity.js';
import { declaresInt64 } from '../../model/integers.js';
import { asText, isObject, type Json, quoteBigIntegers, type WireValue } from '../../model/json.js';
import { type Speller, spelledTexts } from '../../model/long-numbers.js';
import type { Request } from '../../model/operation.js';
import { reads } from '../../model/reading.js';
import { dataOf, factsOf, type Reply } from '../../model/reply.js';
import type { SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { maskSecrets } from '../../privacy/redact.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import { cutToFit } from '../../results/cut.js';
import { type Answer, wrongArguments } from '../../results/output.js';
import type { Scope } from '../../schema/binding.js';
import { argumentNameAt } from '../../schema/explain.js';
import { shapeAt } from '../../schema/overlay.js';
import { changeAt, snakeSpelling } from '../../schema/value-paths.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { buildRequest, type Draft, toRequest } from '../../tools/request/build-request.js';
import type { RequestRecipe } from '../../tools/request/request-recipe.js';
import { resolveValue, rootsOf, type ValueScope } from '../../tools/request/values.js';
import type { CallingRules } from '../../tools/tool-source.js';
import type { Call } from '../call.js';
import { ServiceFailure } from '../faults.js';
import type { Sending } from '../ledger.js';
import { serviceKeyOf } from '../shown-marks.js';
import { allowRequest } from './allow-request.js';
import { firstPosition, isSealed, limitedBy, type Paging, readCursor } from './page-cursor.js';
import { showingRequests } from './preview.js';

const MAX_ERRORS_CHARS = 2000;
/** Each page may bring errors of its own. */
const MAX_ERROR_NOTES = 3;

/** For the audit line: whose credential is among a service's `headers`, if there is one. */
function whoseHeaders({ settings, computedHeaders }: CallingRules, identity: Identity): string | undefined {
  const values = computedHeaders.flatMap(({ path, source }) =>
    source.kind === 'from' && looksLikeCredential(String(path[1])) ? source.expression : [],
  );
  return (
    whoseValues(values, identity) ?? (Object.keys(settings.headers).some(looksLikeCredential) ? SHARED : undefined)
  );
}

function adviceOnCredentials({ name, credentialNames = [] }: ServiceSettings): string {
  return credentialNames.length > 0
    ? `${name} did not accept its credential. The operator should check ${credentialNames.join(' and ')}.`
    : `${name} wants a credential, and none is configured. The operator should set auth for it.`;
}

export type RequestChecks = Pick<Draft, 'scope' | 'conformer' | 'complaints' | 'onEncoded'> &
  Pick<SendOptions, 'followUp'> & {
    /** In a rehearsal, the fields that are not known yet. The empty path says that the request may never be sent. */
    unknown?: readonly FieldPath[];
  };

/** One operation as it is carried out in one call. It builds the requests and judges the replies; `send.ts` sends. */
export class OperationRun {
  readonly notes: string[] = [];
  readonly values: ValueScope;
  /** Its first request, in the call's ledger. */
  readonly sending: Sending;
  /** Set by `build`, for an operation whose pages are joined. */
  paging: Paging | undefined;
  /** A step gathers every page, since later steps build on its list. */
  isStep = false;
  /** Values that its requests carry and no message may quote, although no key of `redact` tells them. */
  readonly hidden: Json[] = [];
  #scope: Scope | undefined;
  /** Its first request, and the latest that followed. */
  readonly #sent: Request[] = [];

  constructor(
    readonly tool: ConvertedTool,
    readonly call: Call,
    values: Omit<ValueScope, 'tool' | 'identity'>,
    /** The caller's part of the request. */
    readonly input: WireValue = null,
    label = tool.name,
  ) {
    const { identity, numbers } = call;
    this.values = { tool: tool.name, identity, service: tool.source.settings, spell: numbers.spellOut, ...values };
    call.privacy.alterations.services.add(serviceKeyOf(tool.source.settings));
    this.sending = call.ledger.enter(label, !tool.readOnly);
  }

  /** Builds and checks the first request. Throws a `Refusal` for a wrong input. Nothing is sent. */
  build(checks: RequestChecks, plan: InputPlan = this.tool.recipe.plan): Outgoing {
    const { recipe, rules, idempotent, name } = this.tool;
    const { scope, conformer, complaints, onEncoded, followUp } = checks;
    const { numbers } = this.call;
    const { [PAGE_CURSOR.location]: cursor, ...value } = isObject(this.input) ? this.input : {};
    const draft: Draft = {
      value,
      scope,
      conformer,
      complaints,
      redact: rules.result.redact,
      onEncoded,
      numbers,
      spell: this.#spell,
    };
    if (rules.allow?.length) draft.onChecked = (request) => allowRequest(this, request, scope, checks.unknown);
    const { paginate } = plan;
    const requestFor = (page: Json, isTrusted = true): Request => {
      const path = page === null || paginate?.by === 'link' ? undefined : paginate?.into;
      if (!path) return this.#withDigits(buildRequest(plan, draft, (rule) => this.resolveValue(rule)));
      // Each page is a request of its own to an idempotency key.
      const args = { ...this.values.args, [PAGE_CURSOR.name]: page };
      const ofPage = { ...draft, page: { path, value: page, isTrusted } };
      return this.#withDigits(buildRequest(plan, ofPage, (rule) => this.resolveValue(rule, { args })));
    };
    const start =
      paginate &&
      (cursor === undefined
        ? firstPosition(plan, paginate, value)
        : readCursor(this.call, name, paginate, asText(cursor)));
    this.#scope = scope;
    if (start && isSealed(asText(cursor ?? ''))) this.hidden.push(start[0]);
    const request = requestFor(start?.[0] ?? null, cursor === undefined);
    this.#checkBoundaries(request, plan);
    this.paging = paginate && start && { rules: limitedBy(request, recipe.operation, paginate), start, requestFor };
    return this.outgoing(recipe, request, { idempotent, followUp }, this.sending);
  }

  /** Code has only redacted values, so a redacted stand-in in its request is a guess. */
  get #spell(): Speller {
    const { isForProgram, numbers } = this.call;
    return isForProgram && !this.isStep ? numbers.spellOut : numbers.spellAll;
  }

  /** Texts get their digits before a protocol escapes them. Numbers get theirs on the wire, if the protocol can. */
  #withDigits(request: Request): Request {
    if (!this.call.numbers.hasDecimals) return request;
    return toRequest(spelledTexts({ ...request }, this.#spell, !this.tool.source.service.spellsOut));
  }

  #checkBoundaries(request: Request, { fixed }: InputPlan): void {
    const { operation, boundaries } = this.tool.recipe;
    try {
      if (boundaries) operation.bounded?.check(request, boundaries);
    } catch (error) {
      // A fixed value may still be a stand-in for what an earlier step will give. Sending judges it.
      if (error instanceof FieldError && fixed.some(({ path }) => startsWith(error.path, path))) return;
      throw this.inCallersTerms(error);
    }
  }

  resolveValue(rule: FixedRule, more?: Partial<ValueScope>): Json {
    const value = resolveValue(rule, more ? { ...this.values, ...more } : this.values);
    const isForwarded = rule.source.kind === 'from' && reads(rule.source.expression, 'headers', 'vars', 'account');
    if (isForwarded && typeof value === 'string' && looksLikeCredential(String(rule.path.at(-1))))
      this.call.keepSecret(value);
    if (rule.source.kind === 'literal' && rule.source.isSecret) this.hidden.push(value);
    return value;
  }

  /** A request that a recipe has built, with all that the client needs to send it. */
  outgoing(
    { operation, plan, contentType, boundaries }: RequestRecipe,
    built: Request,
    more: Partial<SendOptions>,
    delivery?: Sending,
  ): Outgoing {
    const { rules, source } = this.tool;
    const { identity, signal, numbers } = this.call;
    const request = this.#withDigits(built);
    // A later page goes with these options too, and its cursor may be the first long decimal.
    const maySpell = source.service.spellsOut && (numbers.hasDecimals || this.paging !== undefined);
    this.#sent[Math.min(this.#sent.length, 1)] = request;
    const { traceHeaders, tap } = this.call.request;
    const computed = source.computedHeaders.map((rule) => [String(rule.path[1]), asText(this.resolveValue(rule))]);
    return {
      operation,
      request,
      delivery,
      identity,
      listener: this.call,
      tap: this.call.observer.request ? showingRequests(this, tap) : tap,
      whose: whoseHeaders(source, identity),
      fixed: plan.fixed.map(({ path }) => path),
      hasBodyField: (path) => shapeAt(plan.wire, path) !== undefined,
      options: {
        signal,
        timeoutMs: rules.timeoutMs ?? source.settings.timeoutMs,
        headers: computed.length > 0 ? { ...traceHeaders, ...Object.fromEntries(computed) } : traceHeaders,
        contentType,
        multiSegment: plan.multiSegment,
        addedFiles: plan.addedFiles,
        redacted: this.tool.redactor,
        spellOut: maySpell ? this.#spell : undefined,
        boundaries,
        owner: ownerOf(identity),
        // What a login sets is not the caller's either, even where the operation does not declare it.
        locked: source.login ? [...plan.locked, ...source.login.set.map(({ path }) => path)] : plan.locked,
        ...more,
      },
    };
  }

  /** An adapter names a field by its path; the caller knows it by its argument. */
  inCallersTerms(error: unknown): unknown {
    if (!(error instanceof FieldError)) return error;
    const { path, reason } = error;
    if (this.sending.state !== 'unsent')
      return new Rpc2McpError(`The call was accepted, but following it up failed: ${pathToString(path)}: ${reason}`);
    const name = (this.#scope && argumentNameAt(this.#scope, path)) ?? pathToString(path);
    return wrongArguments([{ name, text: reason }]);
  }

  /** What went into its requests. A message or a preview may hold those values without their keys. */
  get inputs(): Json[] {
    const requests = this.#sent.map((request) => quoteBigIntegers({ ...request }));
    const { args, caller = null, vars = null, account = null } = rootsOf(this.values);
    const fixed = this.tool.recipe.plan.fixed.flatMap(({ path, source }) =>
      source.kind === 'literal' ? [{ [String(path.at(-1))]: source.value }] : [],
    );
    return [args ?? null, quoteBigIntegers(this.input), ...requests, caller, vars, account, ...fixed];
  }

  decode(data: Json): Json {
    const { isForProgram, numbers } = this.call;
    const { redactor } = this.tool;
    const redact = redactor.isEmpty ? undefined : (value: Json): Json => redactor.apply(value);
    if (isForProgram && typeof data === 'string' && declaresInt64(this.tool.operation.output()))
      numbers.takeInteger(data);
    else numbers.take(data, isForProgram, redact);
    const rules = this.tool.rules.result.decode;
    if (rules.length === 0) return data;
    const done = new Set<string>();
    return rules.toSorted(outermostFirst).reduce<Json>((value, { path: pattern, codec }) => {
      // Two patterns can match one field, and only the first decodes it.
      const change = (field: Json, path: typeof pattern): Json => {
        const place = pathToString(path);
        if (done.has(place)) return field;
        done.add(place);
        const decoded = codec.decode(field);
        // A rule may name the keys that lead to the field.
        const inPlace = path.reduceRight<Json>(
          (inner, step) => (typeof step === 'string' ? { [step]: inner } : [inner]),
          decoded,
        );
        if (decoded !== field) numbers.take(inPlace, false, redact);
        return decoded;
      };
      return changeAt<Exclude<Json, object>>(value, pattern, change, snakeSpelling);
    }, data);
  }

  /** `data` is already decoded. */
  failure(heading: string, data: Json, reply?: Reply): ServiceFailure {
    const { rules, redactor } = this.tool;
    return new ServiceFailure(heading, {
      data,
      reply: reply && factsOf(reply),
      rules: rules.result,
      redactor,
      sent: this.inputs,
      hidden: this.hidden,
      advice:
        reply?.unauthenticated || reply?.asksForLogin ? adviceOnCredentials(this.tool.source.settings) : undefined,
      notFound: reply?.notFound,
    });
  }

  /** Decodes a reply, and throws if its status or the mapping's `ok` says that it failed. */
  accept(reply: WholeReply, prefix = ''): Json {
    const { ok, status, body, retryAfterMs } = reply;
    this.call.noteReply(reply, this.tool.redactor);
    const data = this.decode(dataOf(body));
    const retry = retryAfterMs ? ` (retry after ${Math.ceil(retryAfterMs / 1000)} s)` : '';
    if (!ok) throw this.failure(`${prefix}${status}${retry}`, data, reply);
    const test = this.tool.rules.result.ok;
    // An envelope from `defaults` does not apply to a download.
    const applies = body.kind === 'json' || test?.readsReply || (body.kind === 'text' && !test?.isDefault);
    if (test && applies && !isTruthy(test.evaluate(data, factsOf(reply))))
      throw this.failure(`${prefix}The service reported a failure inside ${status}.`, data, reply);
    for (const remark of reply.remarks ?? []) if (!this.notes.includes(remark)) this.notes.push(remark);
    if (reply.errors !== undefined) this.#noteErrors(reply.errors, data);
    return data;
  }

  /** Like `accept`, for a reply that is no poll. Unless the mapping judges it, an envelope that says it failed has. */
  acceptAnswer(reply: WholeReply, prefix = ''): Json {
    const data = this.accept(reply, prefix);
    if (this.tool.rules.result.ok === undefined && saysItFailed(data))
      throw this.failure(`${prefix}The service reported a failure inside ${reply.status}.`, data, reply);
    return data;
  }

  /** Tells of errors that came beside data. They may quote what the mapping hides. */
  #noteErrors(errors: Json, data: Json): void {
    const { redactor, readOnly } = this.tool;
    const sources = [errors, data, ...this.inputs];
    const shown = maskSecrets(redactor.apply(errors), this.call.privacy.hideQuoted(redactor, sources, this.hidden));
    const text = JSON.stringify(cutToFit(shown, MAX_ERRORS_CHARS, []));
    const note = readOnly
      ? `The result is incomplete. The service also reported errors: ${text}`
      : `The service also reported errors: ${text}\nThe request may have taken effect, in whole or in part. Check before you repeat it.`;
    if (!this.notes.includes(note) && this.notes.length < MAX_ERROR_NOTES) this.notes.push(note);
  }

  /** The answer that one reply gives. `data` is its decoded body. */
  answerOf(reply: WholeReply, data: Json): Answer {
    const { select } = this.tool.rules.result;
    const isDecodedText = reply.body.kind === 'text' && data !== reply.body.text;
    const body: WholeBody = isDecodedText
      ? { kind: 'json', value: data }
      : reply.body.kind === 'json'
        ? { ...reply.body, value: data }
        : reply.body;
    const answer = this.#answer(reply, body);
    if (select && (body.kind === 'json' || select.readsReply)) answer.select = select;
    else answer.notedHeaders = ['location', ...((reply.headers && this.tool.operation.replyHeaders?.()) ?? [])];
    return answer;
  }

  /** The answer that pages or a stream give. A `select` from `defaults` is meant for a reply as the service gives it. */
  gatheredAnswer(reply: Reply, body: WholeBody): Answer {
    const { select } = this.tool.rules.result;
    const answer = this.#answer(reply, body);
    const applies = select && (!select.isDefault || this.paging?.rules.isOwn);
    return applies && (body.kind === 'json' || select.readsReply) ? { ...answer, select } : answer;
  }

  #answer(reply: Reply, body: WholeBody): Answer {
    const { redactor, rules, output, mayOverview } = this.tool;
    const { maxChars, view } = rules.result;
    return {
      kind: 'answer',
      body,
      status: reply.status,
      reply: factsOf(reply),
      redactor,
      mustRedact: Boolean(this.tool.ownRules.result.redact?.length),
      view: body.kind === 'json' ? (view ?? undefined) : undefined,
      mayOverview,
      maxChars,
      schema: output,
      notes: this.notes,
    };
  }
}
