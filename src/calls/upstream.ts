import { isTruthy } from '../mapping/expression.js';
import type { FixedRule, LoginRules } from '../mapping/rules.js';
import { Rpc2McpError } from '../model/errors.js';
import { asText, type Json, type WireValue } from '../model/json.js';
import type { Operation, Request } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import { looksLikeCredential, MASK, type Secrets } from '../model/secrets.js';
import type { SendOptions, WirePreview } from '../model/service.js';
import { Conformer } from '../schema/conform.js';
import { shapeAt } from '../schema/overlay.js';
import type { ServiceTools } from '../tools/build-tools.js';
import type { RequestRecipe } from '../tools/request-recipe.js';
import { buildRequest, NO_ARGUMENTS, replaceAt, toRequest } from './build-request.js';
import { dataOf } from './read-reply.js';
import { Refusal } from './refusal.js';
import { resolveValue, type ValueScope } from './values.js';

/** The fields that a login gives to every later request. */
type Session = readonly (readonly [FixedRule, Json])[];

const NOBODY: ValueScope = { tool: 'login', args: {}, caller: undefined, headers: undefined, vars: {} };

/** A request without arguments: all of its fields are fixed. */
export function fixedRequest({ plan }: RequestRecipe, fixedValue: (rule: FixedRule) => Json): Request {
  return buildRequest(plan, { value: {}, scope: NO_ARGUMENTS, conformer: new Conformer(), complaints: [] }, fixedValue);
}

/** Sets a field of a finished request, whatever was there. */
export function withField(request: Request, path: FixedRule['path'], value: WireValue): Request {
  return toRequest(replaceAt({ ...request }, path, value));
}

function untilAborted<T>(shared: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort, { once: true });
    shared.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** An expression that fails on a reply was written for another kind of reply. The request must not look undone. */
function saysExpired({ expired }: LoginRules, { body }: Reply): boolean {
  try {
    return expired !== undefined && isTruthy(expired.evaluate(dataOf(body)));
  } catch {
    return false;
  }
}

/** One loaded service as calls use it: logged in, and kept open while any call needs it. */
export class Upstream {
  #session: Promise<Session> | undefined;
  #users = 0;
  #onUnused: (() => void) | undefined;

  constructor(
    readonly offer: ServiceTools,
    private readonly secrets: Secrets,
  ) {}

  async use<T>(work: () => Promise<T>): Promise<T> {
    this.#users++;
    try {
      return await work();
    } finally {
      if (--this.#users === 0) this.#onUnused?.();
    }
  }

  /** Closes once the calls in flight have ended, their later pages and polls included. */
  async retire(): Promise<void> {
    if (this.#users > 0) {
      await new Promise<void>((resolve) => {
        this.#onUnused = resolve;
      });
    }
    await this.offer.source.service.close();
  }

  send(recipe: RequestRecipe, request: Request, options: SendOptions): Promise<Reply> {
    const { service, login } = this.offer.source;
    if (!login) return service.send(recipe.operation, request, options);
    return this.#loggedIn(login, options.signal, (session) =>
      service.send(recipe.operation, withSession(recipe, request, session), options),
    );
  }

  async follow(operation: Operation, token: string, options: SendOptions): Promise<Reply> {
    const { service, login } = this.offer.source;
    const follow = (session: Session): Promise<Reply> => {
      if (!service.follow) throw new Rpc2McpError(`${operation.id} has no way to go on from its first reply.`);
      return service.follow(operation, token, withSessionFields(options, session));
    };
    return login ? this.#loggedIn(login, options.signal, follow) : follow([]);
  }

  async cancelJob(operation: Operation, token: string, options: SendOptions): Promise<void> {
    await this.offer.source.service.cancelJob?.(
      operation,
      token,
      withSessionFields(options, (await this.#session) ?? []),
    );
  }

  preview(recipe: RequestRecipe, request: Request, options: SendOptions): Promise<WirePreview> {
    const { service, login } = this.offer.source;
    const masked: Session = login?.set.map((rule) => [rule, MASK]) ?? [];
    return service.preview(recipe.operation, withSession(recipe, request, masked), options);
  }

  /** A request that an expired login turned away was not carried out, so it is safe to send once more. */
  async #loggedIn(login: LoginRules, signal: AbortSignal, send: (session: Session) => Promise<Reply>): Promise<Reply> {
    for (let isRetry = false; ; isRetry = true) {
      const session = this.#session ?? this.#startLogin(login);
      const reply = await send(await untilAborted(session, signal));
      const isExpired = reply.unauthenticated || saysExpired(login, reply);
      if (!isExpired) return reply;
      if (isRetry) return { ...reply, ok: false, status: `${reply.status}: the service rejects a fresh login` };
      // Of many calls that find the same session expired, only the first discards it.
      if (this.#session === session) this.#session = undefined;
    }
  }

  #startLogin(login: LoginRules): Promise<Session> {
    const session = this.#logIn(login);
    this.#session = session;
    session.catch(() => {
      if (this.#session === session) this.#session = undefined;
    });
    return session;
  }

  async #logIn({ set }: LoginRules): Promise<Session> {
    const { source, login: recipe } = this.offer;
    if (!recipe) return [];
    const request = fixedRequest(recipe, (rule) => resolveValue(rule, NOBODY));
    const options = { signal: new AbortController().signal, timeoutMs: source.settings.timeoutMs, followUp: true };
    const reply = await source.service.send(recipe.operation, request, options);
    // The reply is not shown: it may hold credentials that are not yet known as secrets.
    const failed = (cause: string): Refusal =>
      new Refusal(`Logging in to ${source.settings.name} failed: ${cause}. Check auth.login in the config.`);
    if (!reply.ok) throw failed(reply.status);
    return set.map((rule) => {
      try {
        const value = resolveValue(rule, { ...NOBODY, reply: dataOf(reply.body) });
        // A short number, such as a user's id, also stands in ordinary results.
        const isSecret = looksLikeCredential(String(rule.path.at(-1))) || !/^\d{1,15}$/.test(asText(value));
        if (rule.source.kind === 'from' && isSecret) this.secrets.addRenewed(asText(value).replace(/^[A-Za-z]+ /, ''));
        return [rule, value];
      } catch (error) {
        if (!(error instanceof Rpc2McpError) || rule.source.kind !== 'from') throw error;
        throw failed(`its reply has nothing at ${rule.source.expression.source}`);
      }
    });
  }
}

/** A session's field in the body goes only to operations that have that field. */
function withSession({ plan }: RequestRecipe, request: Request, session: Session): Request {
  const fitting = session.filter(([{ path }]) => path[0] !== 'body' || shapeAt(plan.wire, path));
  return fitting.reduce((changed, [{ path }, value]) => withField(changed, path, value), request);
}

function withSessionFields(options: SendOptions, session: Session): SendOptions {
  const carried = session.reduce(
    (request, [{ path }, value]) => (path[0] === 'body' ? request : withField(request, path, value)),
    options.carried ?? {},
  );
  return { ...options, carried };
}
