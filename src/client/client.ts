import { Authenticator } from '../auth/authenticator.js';
import type { Login } from '../auth/login.js';
import type { CredentialPlace } from '../model/credential.js';
import { Rpc2McpError } from '../model/errors.js';
import type { Operation, Request } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import type { Service, WirePreview } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { breaking } from './breaker.js';
import { attempt, type ClientHost, type Invocation, type Invoke, type InvokeContext } from './invocation.js';
import { limiting } from './limits.js';
import { retrying } from './retry.js';
import { readWhole, type WholeReply } from './streams.js';

const ACCEPTED: Reply = { ok: true, status: 'OK', body: { kind: 'empty' } };

/** The one way to call a loaded service. Every request passes the same chain of interceptors. */
export class Client {
  readonly #authenticator: Authenticator;
  readonly #invoke: Invoke;
  #users = 0;
  #onUnused: (() => void) | undefined;

  constructor(
    private readonly service: Service,
    private readonly settings: ServiceSettings,
    readonly host: ClientHost,
    login?: Login,
  ) {
    this.#authenticator = new Authenticator(service, settings, login, host);
    // Credentials come before the limits, so that a call that waits for a login holds no place that the login needs.
    const chain = [retrying(settings), this.#authenticator.intercept, breaking(settings), limiting(settings)];
    this.#invoke = chain.reduceRight((next, intercept) => intercept(next), attempt);
  }

  /** Sends a request and gives its whole reply. A stream is read to its end, as a list. */
  async invoke(operation: Operation, request: Request, context: InvokeContext): Promise<WholeReply> {
    return this.whole(await this.open(operation, request, context), context);
  }

  /** Like `invoke`, but a stream is left to the caller, who must read it or leave it. */
  open(operation: Operation, request: Request, context: InvokeContext): Promise<Reply> {
    return this.#invoke(this.#sending(operation, request, context));
  }

  /** Polls a job or fetches a page that a reply pointed to. `carried` are the fields that go along. */
  async follow(operation: Operation, token: string, carried: Request, context: InvokeContext): Promise<WholeReply> {
    const send: Invocation['send'] = (request, given) => {
      if (!this.service.follow) throw new Rpc2McpError(`${operation.id} has no way to go on from its first reply.`);
      return this.service.follow(operation, token, { ...given, carried: request });
    };
    const options = { ...context.options, followUp: true };
    return this.whole(
      await this.#invoke({ ...context, options, operation, request: carried, idempotent: true, send }),
      context,
    );
  }

  /** Asks the service to stop a job, where it offers a way. */
  async cancelJob(operation: Operation, token: string, carried: Request, context: InvokeContext): Promise<void> {
    const send: Invocation['send'] = async (request, options) => {
      await this.service.cancelJob?.(operation, token, { ...options, carried: request });
      return ACCEPTED;
    };
    await this.#invoke({ ...context, operation, request: carried, idempotent: false, send });
  }

  preview(operation: Operation, request: Request, context: InvokeContext): Promise<WirePreview> {
    const masked = this.#authenticator.masked(this.#sending(operation, request, context));
    return this.service.preview(operation, masked.request, masked.options);
  }

  /** Where `auth` puts its credentials for an operation. */
  credentialPlaces(operation: Operation): CredentialPlace[] {
    return this.#authenticator.placesFor(operation);
  }

  /** Keeps the service open while `work` runs, between its requests too. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.#users++;
    try {
      return await work();
    } finally {
      if (--this.#users === 0) this.#onUnused?.();
    }
  }

  /** Closes the service once nothing uses it. */
  async close(): Promise<void> {
    if (this.#users > 0) {
      await new Promise<void>((resolve) => {
        this.#onUnused = resolve;
      });
    }
    this.#authenticator.close();
    await this.service.close();
  }

  #sending(operation: Operation, request: Request, context: InvokeContext): Invocation {
    return {
      operation,
      request,
      idempotent: context.options.idempotent ?? operation.traits.idempotent,
      send: (sent, options) => this.service.send(operation, sent, options),
      ...context,
    };
  }

  /** Reads to its end a reply that `open` gave. */
  whole(reply: Reply, { options }: InvokeContext): Promise<WholeReply> {
    return readWhole(reply, options.timeoutMs, this.settings.limits);
  }
}
