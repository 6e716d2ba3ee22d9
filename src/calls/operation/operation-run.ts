import { SHARED, whoseValues } from '../../auth/credential-set.js';
import type { InvokeContext } from '../../client/invocation.js';
import type { WholeBody, WholeReply } from '../../client/streams.js';
import { outermostFirst } from '../../mapping/codecs.js';
import { isTruthy } from '../../mapping/expression.js';
import type { FixedRule } from '../../mapping/rules.js';
import { pathToString } from '../../model/field-path.js';
import type { Identity } from '../../model/identity.js';
import { asText, type Json, quoteBigIntegers, type WireValue } from '../../model/json.js';
import { reads } from '../../model/reading.js';
import { dataOf, factsOf, type Reply } from '../../model/reply.js';
import type { SendOptions } from '../../model/service.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import { shapeAt } from '../../schema/overlay.js';
import { changeAt, snakeSpelling } from '../../schema/value-paths.js';
import { type Answer, ServiceFailure } from '../../tools/output.js';
import type { RunContext, Sending } from '../../tools/tool.js';
import type { CallingRules } from '../../tools/tool-source.js';
import type { MappedOperation } from './mapped-operation.js';
import type { RequestRecipe } from './request-recipe.js';
import { resolveValue, type ValueScope } from './values.js';

/** For the audit line: whose credential is among a service's `headers`, if there is one. */
function whoseHeaders({ settings, computedHeaders }: CallingRules, identity: Identity): string | undefined {
  const values = computedHeaders.flatMap(({ path, source }) =>
    source.kind === 'from' && looksLikeCredential(String(path[1])) ? source.expression : [],
  );
  return (
    whoseValues(values, identity) ?? (Object.keys(settings.headers).some(looksLikeCredential) ? SHARED : undefined)
  );
}

/** One mapped operation as it is carried out in one call: what its request, pages, polls and stream share. */
export class OperationRun {
  readonly notes: string[] = [];
  readonly values: ValueScope;
  /** Its first request, in the call's record. */
  readonly sending: Sending;

  constructor(
    readonly mapped: MappedOperation,
    readonly context: RunContext,
    values: Omit<ValueScope, 'tool' | 'identity'>,
    /** The caller's part of the request. */
    readonly input: WireValue = null,
    label = mapped.name,
  ) {
    this.values = { tool: mapped.name, identity: context.identity, service: mapped.source.settings, ...values };
    this.sending = context.record(label, !mapped.readOnly);
  }

  resolveValue(rule: FixedRule, more?: Partial<ValueScope>): Json {
    const value = resolveValue(rule, more ? { ...this.values, ...more } : this.values);
    const isForwarded = rule.source.kind === 'from' && reads(rule.source.expression, 'headers', 'vars', 'account');
    if (isForwarded && typeof value === 'string' && looksLikeCredential(String(rule.path.at(-1))))
      this.context.privacy.keepSecret(value);
    return value;
  }

  /** What the client needs to send a request that `recipe` has built. */
  invokeContext({ plan, contentType }: RequestRecipe, more?: Partial<SendOptions>): InvokeContext {
    const { rules, source } = this.mapped;
    const { identity, signal, traceHeaders } = this.context;
    const computed = source.computedHeaders.map((rule) => [String(rule.path[1]), asText(this.resolveValue(rule))]);
    return {
      identity,
      listener: {
        keepSecret: this.context.privacy.keepSecret,
        noteCredential: (whose) => this.context.noteCredential(whose),
      },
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
        // What a login sets is not the caller's either, even where the operation does not declare it.
        locked: source.login ? [...plan.locked, ...source.login.set.map(({ path }) => path)] : plan.locked,
        ...more,
      },
    };
  }

  decode(data: Json): Json {
    const rules = this.mapped.rules.result.decode;
    if (rules.length === 0) return data;
    const done = new Set<string>();
    return rules.toSorted(outermostFirst).reduce<Json>((value, { path: pattern, codec }) => {
      // Two patterns can match one field, and only the first decodes it.
      const change = (field: Json, path: typeof pattern): Json => {
        const place = pathToString(path);
        if (done.has(place)) return field;
        done.add(place);
        return codec.decode(field);
      };
      return changeAt<Exclude<Json, object>>(value, pattern, change, snakeSpelling);
    }, data);
  }

  /** `data` is already decoded. */
  failure(heading: string, data: Json, reply?: Reply): ServiceFailure {
    const { rules, redactor } = this.mapped;
    return new ServiceFailure(heading, {
      data,
      reply: reply && factsOf(reply),
      rules: rules.result,
      redactor,
      sent: [this.values.args, quoteBigIntegers(this.input)],
      notFound: reply?.notFound,
    });
  }

  /** Decodes a reply, and throws if its status or the mapping's `ok` says that it failed. */
  accept(reply: WholeReply, prefix = ''): Json {
    const { ok, status, body, retryAfterMs } = reply;
    this.context.observe(reply, this.mapped.redactor);
    const data = this.decode(dataOf(body));
    const retry = retryAfterMs ? ` (retry after ${Math.ceil(retryAfterMs / 1000)} s)` : '';
    if (!ok) throw this.failure(`${prefix}${status}${retry}`, data, reply);
    const test = this.mapped.rules.result.ok;
    // An envelope from `defaults` does not apply to a download.
    const applies = body.kind === 'json' || test?.readsReply || (body.kind === 'text' && !test?.isDefault);
    if (test && applies && !isTruthy(test.evaluate(data, factsOf(reply))))
      throw this.failure(`${prefix}The service reported a failure inside ${status}.`, data, reply);
    return data;
  }

  /** The answer that one reply gives. `data` is its decoded body. */
  answerOf(reply: WholeReply, data: Json): Answer {
    const { select } = this.mapped.rules.result;
    const isDecodedText = reply.body.kind === 'text' && data !== reply.body.text;
    const body: WholeBody = isDecodedText
      ? { kind: 'json', value: data }
      : reply.body.kind === 'json'
        ? { ...reply.body, value: data }
        : reply.body;
    if (select && (body.kind === 'json' || select.readsReply)) return { ...this.#answer(reply, body), select };
    const declared = reply.headers && this.mapped.operation.replyHeaders?.();
    return { notedHeaders: ['location', ...(declared ?? [])], ...this.#answer(reply, body) };
  }

  listOf(reply: Reply, items: Json[]): Answer {
    return this.gatheredAnswer(reply, { kind: 'json', value: items });
  }

  /** The answer that pages or a stream give. A `select` from `defaults` is meant for single replies. */
  gatheredAnswer(reply: Reply, body: WholeBody): Answer {
    const { select } = this.mapped.rules.result;
    const answer = this.#answer(reply, body);
    return select && !select.isDefault && (body.kind === 'json' || select.readsReply) ? { ...answer, select } : answer;
  }

  #answer(reply: Reply, body: WholeBody): Answer {
    const { redactor, rules, output } = this.mapped;
    const { maxChars } = rules.result;
    return {
      kind: 'answer',
      body,
      status: reply.status,
      reply: factsOf(reply),
      redactor,
      maxChars,
      schema: output,
      notes: this.notes,
    };
  }
}
