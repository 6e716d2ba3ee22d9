import { FieldError, SetupError, UnsentError } from '../model/errors.js';
import type { FieldPath } from '../model/field-path.js';
import type { Identity } from '../model/identity.js';
import type { Operation, Request } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import type { SendOptions, Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import type { Secrets } from '../privacy/secrets.js';
import type { Store } from '../store/store.js';

/** What the clients of one process share. */
export interface ClientHost {
  secrets: Secrets;
  store: Store;
}

/** How far a request got, over all its attempts. The client keeps it up to date. */
export interface Delivery {
  /** `unknown`: it was sent, and no answer tells whether the service carried it out. */
  state: 'unsent' | 'unknown' | 'answered';
}

/** What the client tells a call about its credentials. */
export interface CredentialListener {
  /** Masks a credential of this caller, for the rest of the call. */
  keepSecret(value: string): void;
  /** Hears whose credential a request carries: `shared`, or `KIND:NAME`. */
  noteCredential(whose: string): void;
}

/** One request, as the client takes it. */
export interface Outgoing {
  operation: Operation;
  request: Request;
  identity: Identity;
  options: SendOptions;
  /** Fields that the operator has set. No credential, cookie or login replaces them. */
  fixed?: readonly FieldPath[] | undefined;
  /** Whether the body has room for a field that a login sets. Default: it has none. */
  hasBodyField?: ((path: FieldPath) => boolean) | undefined;
  delivery?: Delivery | undefined;
  listener?: CredentialListener | undefined;
  /** Whose credential the request carries, if it has one. */
  whose?: string | undefined;
  tap?: Tap | undefined;
}

/** One request on its way through the interceptors. */
export interface Invocation extends Outgoing {
  /** Whether carrying it out twice does no harm. */
  idempotent: boolean;
  /** Of the job or page that it follows, if it does. */
  token?: string | undefined;
  /** Hands it to the adapter. */
  send(request: Request, options: SendOptions): Promise<Reply>;
}

export type Invoke = (invocation: Invocation) => Promise<Reply>;
export type Interceptor = (next: Invoke) => Invoke;

/**
 * Gets each attempt before it has credentials, and its reply with nothing hidden. It may answer in the service's place,
 * by not calling `next`.
 */
export type Tap = (
  invocation: Invocation,
  way: { next: Invoke; service: Service; settings: ServiceSettings },
) => Promise<Reply>;

/** The end of every chain: one attempt, and the record of how far it got. */
export const attempt: Invoke = async ({ request, options, send, listener, whose, delivery = { state: 'unsent' } }) => {
  options.signal.throwIfAborted();
  if (whose) listener?.noteCredential(whose);
  const before = delivery.state;
  delivery.state = 'unknown';
  try {
    const reply = await send(request, options);
    // A refusal says nothing about an earlier attempt that got no answer, nor about a request that was redirected.
    if (reply.ok || (before !== 'unknown' && !reply.redirected && !reply.inDoubt)) delivery.state = 'answered';
    return reply;
  } catch (error) {
    if (error instanceof UnsentError || error instanceof FieldError || error instanceof SetupError)
      delivery.state = before;
    throw error;
  }
};
