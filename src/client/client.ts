import type { CredentialPlace } from '../model/credential.js';
import { Rpc2McpError } from '../model/errors.js';
import type { Operation } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import type { Service, WirePreview } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { breaking } from './breaker.js';
import { attempt, type Interceptor, type Invocation, type Invoke, type Outgoing } from './invocation.js';
import { limiting } from './limits.js';
import { retrying } from './retry.js';
import { readWhole, type WholeReply } from './streams.js';

const ACCEPTED: Reply = { ok: true, status: 'OK', body: { kind: 'empty' } };

/** The part of the chain that gives requests their credentials. `Authenticator` in `auth` is the one that does. */
export interface Authentication {
  readonly intercept: Interceptor;
  /** The invocation as it would be sent, with masked values. Nothing is contacted. */
  masked(invocation: Invocation): Invocation;
  /** Where `auth` puts its credentials for an operation. */
  placesFor(operation: Operation): CredentialPlace[];
  close(): void;
}

/** The one way to call a loaded service. Every request passes the same chain of interceptors. */
export class Client {
  readonly #invoke: Invoke;
  #users = 0;
  #onUnused: (() => void) | undefined;

  constructor(
    private readonly service: Service,
    private readonly settings: ServiceSettings,
    private readonly authentication: Authentication,
  ) {
    const tapping: Interceptor = (next) => (invocation) =>
      invocation.tap ? invocation.tap(invocation, { next, service, settings }) : next(invocation);
    // Credentials come before the limits, so that a call that waits for a login holds no place that the login needs.
    const chain = [retrying(settings), tapping, authentication.intercept, breaking(settings), limiting(settings)];
    this.#invoke = chain.reduceRight((next, intercept) => intercept(next), attempt);
  }

  /** Sends a request and gives its whole reply. A stream is read to its end, as a list. */
  async invoke(outgoing: Outgoing): Promise<WholeReply> {
    return this.whole(await this.open(outgoing), outgoing);
  }

  /** Like `invoke`, but a stream is left to the caller, who must read it or leave it. */
  open(outgoing: Outgoing): Promise<Reply> {
    return this.#invoke(this.#sending(outgoing));
  }

  /** Polls a job or fetches a page that a reply pointed to. Its `request` has the fields that go along. */
  async follow(outgoing: Outgoing, token: string): Promise<WholeReply> {
    const { operation } = outgoing;
    const send: Invocation['send'] = (request, given) => {
      if (!this.service.follow) throw new Rpc2McpError(`${operation.id} has no way to go on from its first reply.`);
      return this.service.follow(operation, token, { ...given, carried: request });
    };
    const options = { ...outgoing.options, followUp: true };
    return this.whole(await this.#invoke({ ...outgoing, options, idempotent: true, token, send }), outgoing);
  }

  /** Asks the service to stop a job, where it offers a way. */
  async cancelJob(outgoing: Outgoing, token: string): Promise<void> {
    const send: Invocation['send'] = async (request, options) => {
      await this.service.cancelJob?.(outgoing.operation, token, { ...options, carried: request });
      return ACCEPTED;
    };
    await this.#invoke({ ...outgoing, idempotent: false, token, send });
  }

  preview(outgoing: Outgoing): Promise<WirePreview> {
    const masked = this.authentication.masked(this.#sending(outgoing));
    return this.service.preview(outgoing.operation, masked.request, masked.options);
  }

  /** Where `auth` puts its credentials for an operation. */
  credentialPlaces(operation: Operation): CredentialPlace[] {
    return this.authentication.placesFor(operation);
  }

  /** Keeps the service open, between requests too, until `release`. */
  hold(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users === 0) this.#onUnused?.();
  }

  /** Holds the service while `work` runs. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.hold();
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  /** Closes the service once nothing uses it. */
  async close(): Promise<void> {
    if (this.#users > 0) {
      await new Promise<void>((resolve) => {
        this.#onUnused = resolve;
      });
    }
    this.authentication.close();
    await this.service.close();
  }

  #sending(outgoing: Outgoing): Invocation {
    const { operation } = outgoing;
    return {
      idempotent: outgoing.options.idempotent ?? operation.traits.idempotent,
      send: (sent, options) => this.service.send(operation, sent, options),
      ...outgoing,
    };
  }

  /** Reads to its end a reply that `open` gave. */
  whole(reply: Reply, { options }: Outgoing): Promise<WholeReply> {
    return readWhole(reply, options.timeoutMs, this.settings.limits);
  }
}
