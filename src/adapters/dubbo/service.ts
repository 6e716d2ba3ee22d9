import { durationToString } from '../../model/duration.js';
import { StreamError, UnavailableError, UnsentError } from '../../model/errors.js';
import { isObject, type Json, stringifyExact } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import { dataOf, type Reply } from '../../model/reply.js';
import type { KnownSecrets, SendOptions, Service, WirePreview } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { looksLikeCredential, MASK } from '../../privacy/secrets.js';
import { noTarget, ServiceBase } from '../../wire/service-base.js';
import { deadlineOf, type SocketDeadline, waitFor } from '../../wire/sockets.js';
import { mergeAttachments, replyHeaders } from './attachments.js';
import { exceptionReply } from './exception.js';
import { hessianToWire } from './hessian/values.js';
import { attachmentsOf, type GenericInvocation, type OpenStream, type Outcome } from './invocation.js';
import { erasureOf } from './java/java-class.js';
import { describeInterfaces, type JavaInterfaces } from './java-api.js';
import type { JavaOperation } from './method-operation.js';
import { type Directory, type Provider, TRIPLE } from './provider.js';
import type { ProviderPool } from './provider-pool.js';
import { failedInGetter, failedToWrite, lostResultReply, refusalReply } from './refusal.js';
import { ResultForms } from './result-form.js';
import { tripleHeaders } from './triple/headers.js';
import { fitsGenericCall } from './types/bean-members.js';
import { OPTIONAL } from './types/jdk-classes.js';
import { ValueReader } from './types/read-value.js';
import { refuseOtherSpellings, writeArguments } from './types/write-value.js';

const UNWRAP = 'Have the method return the value itself.';

const TAG = 'dubbo.tag';

/** How a service reaches its providers. */
export interface ProviderRoute {
  /** The target without its credentials. */
  place: string;
  /** Absent where there is no target. */
  directory: Directory | undefined;
  pool: ProviderPool;
  /** A provider as far as the config describes it. */
  configured(service: string): Provider;
  payloadBytes: number | undefined;
  /** Some of its providers may speak Triple. */
  carriesStreams: boolean;
}

/** As in Dubbo, a provider with a tag serves only calls that ask for it, and those fall back to the untagged. */
function withTag(providers: readonly Provider[], tag: string | undefined): readonly Provider[] {
  const tagged = (wanted: string): Provider[] =>
    providers.filter(({ parameters }) => (parameters.get(TAG) ?? '') === wanted);
  const matching = tagged(tag ?? '');
  return matching.length > 0 ? matching : tagged('');
}

const fitFor = (providers: readonly Provider[], isStream: boolean): readonly Provider[] =>
  providers.filter(({ protocol, isOnlyForStreams }) => (isStream ? protocol === TRIPLE : !isOnlyForStreams));

export class DubboService extends ServiceBase<JavaOperation> implements Service {
  readonly #forms: ResultForms;

  constructor(
    private readonly interfaces: JavaInterfaces,
    private readonly route: ProviderRoute,
    settings: ServiceSettings,
    private readonly secrets: KnownSecrets,
  ) {
    super(describeInterfaces(interfaces, route.carriesStreams), settings);
    this.#forms = new ResultForms(interfaces.types);
  }

  async send(given: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const operation = this.own(given);
    const invocation = this.#invocationOf(operation, request, options);
    const deadline = deadlineOf(options);
    const providers = await this.#providersFor(invocation, deadline);
    const { provider, connection } = await this.route.pool.choose(providers, deadline);
    try {
      const outcome = await connection.invoke(invocation, provider, deadline);
      if (outcome.kind !== 'stream') return this.#replyOf(operation, request, outcome);
      return {
        ok: true,
        status: 'OK',
        body: { kind: 'stream', messages: this.#messagesOf(operation, request, outcome) },
      };
    } catch (error) {
      // A provider that dies fails all its calls at once, while the others are well.
      if (error instanceof UnavailableError) {
        error.isPartial = providers.length > 1 && !connection.isOpen;
        if (error.isPartial) this.route.pool.noteBroken(provider);
      }
      throw error;
    }
  }

  async preview(given: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const operation = this.own(given);
    const invocation = this.#invocationOf(operation, request, options);
    const provider = this.route.configured(invocation.service);
    const isTriple = provider.protocol === TRIPLE || invocation.isStream;
    const sent = isTriple ? tripleHeaders(invocation, provider) : attachmentsOf(invocation, provider);
    const headers = [...sent].map(([name, value]) => [
      name,
      looksLikeCredential(name) && !value.endsWith(MASK) ? MASK : this.secrets.mask(value),
    ]);
    return {
      method: isTriple ? 'TRIPLE' : 'DUBBO',
      url: `${this.route.place}/${invocation.service}/${invocation.method}(${invocation.parameterTypes})`,
      headers: Object.fromEntries(headers),
      body: this.secrets.mask(stringifyExact(invocation.args.map(hessianToWire))),
    };
  }

  /** Also learns the providers of every interface, so that they are known if the registry goes away. */
  async preconnect(): Promise<void> {
    const lists = await Promise.allSettled(
      this.interfaces.names.map(async (name) => this.route.directory?.providersOf(name)),
    );
    const [first] = lists.flatMap((list) => (list.status === 'fulfilled' && list.value ? [list.value] : []));
    if (first) await this.route.pool.choose(fitFor(first, false), deadlineOf(this.settings));
  }

  inherit(previous: Service): void {
    if (previous instanceof DubboService && previous.route.directory)
      this.route.directory?.inherit?.(previous.route.directory, this.interfaces.names);
  }

  async close(): Promise<void> {
    this.route.directory?.close();
    await this.route.pool.close();
  }

  #invocationOf(operation: JavaOperation, request: Request, options: SendOptions): GenericInvocation {
    const { service, name, parameters, observer } = operation.method;
    for (const path of options.locked ?? []) refuseOtherSpellings({ body: request.body ?? null }, path);
    const isStream = observer !== undefined;
    const isTyped = isStream || !parameters.every(({ type }) => fitsGenericCall(type));
    return {
      service,
      method: name,
      parameterTypes: parameters.map(({ erasure }) => erasure).concat(observer ?? []),
      args: writeArguments(parameters, request.body ?? {}, { dialect: 'dubbo', isGeneric: !isTyped, isDeclared: true }),
      attachments: mergeAttachments(request, options, this.settings),
      wantsObjects: isTyped || this.#forms.wantsObjects(operation, request),
      isTyped,
      isStream,
      payloadBytes: this.route.payloadBytes,
      timeoutMs: options.timeoutMs,
    };
  }

  async #providersFor(
    { service, attachments, isStream = false }: GenericInvocation,
    deadline: SocketDeadline,
  ): Promise<readonly Provider[]> {
    const { directory, place } = this.route;
    if (!directory) throw noTarget(this.settings, 'dubbo://HOST:PORT or zookeeper://HOST:PORT');
    const found = directory.providersOf(service);
    const timedOut = (): Error =>
      new UnsentError(`no provider was found within ${durationToString(deadline.timeoutMs)}`, { place });
    const fitting = fitFor(found instanceof Promise ? await waitFor(found, deadline, timedOut) : found, isStream);
    if (fitting.length === 0) {
      const remedy = 'Export it with the protocol tri as well.';
      const reason = `this method streams, and no provider of ${service} speaks Triple`;
      throw Object.assign(new UnsentError(reason, { place, remedy }), { isPartial: true });
    }
    const providers = withTag(fitting, attachments.get(TAG));
    if (providers.length > 0) return providers;
    throw new UnsentError(`every provider of ${service} serves only calls with its own tag`, {
      place,
      remedy: `Set ${TAG} under \`headers\`.`,
    });
  }

  #replyOf(operation: JavaOperation, request: Request, outcome: Outcome): Reply {
    if (outcome.kind === 'refusal') {
      if (failedInGetter(outcome)) return refusalReply(outcome, this.#afterMapsFailed(operation, request));
      if (failedToWrite(outcome.status)) this.#forms.objectsFailed(operation, request);
      return refusalReply(outcome);
    }
    const reader = new ValueReader(this.interfaces.types, this.settings.limits);
    const headers = replyHeaders(reader.read(outcome.attachments));
    if (outcome.kind === 'exception') return { ...exceptionReply(outcome.value), headers };
    const { result, method } = operation;
    if (!result || !method.result) return { ok: true, status: 'OK', headers, body: { kind: 'empty' } };
    let value = reader.read(outcome.value, result);
    if (reader.emptied)
      return lostResultReply(`${reader.emptied} has no getters`, this.#afterMapsFailed(operation, request));
    if (erasureOf(method.result) === OPTIONAL && isObject(value) && typeof value.present === 'boolean') {
      if (value.present) return lostResultReply('Hessian2 cannot carry the value inside an Optional', UNWRAP);
      value = null;
    }
    return { ok: true, status: 'OK', headers, body: { kind: 'json', value } };
  }

  /** A generator would queue `return` behind a pending `next`, and so could not leave a silent stream. */
  #messagesOf(operation: JavaOperation, request: Request, stream: OpenStream): AsyncIterable<Json> {
    const iterator: AsyncIterator<Json> = {
      next: async () => {
        try {
          const outcome = await stream.next();
          if (!outcome) return { done: true, value: undefined };
          const { ok, status, body } = this.#replyOf(operation, request, outcome);
          if (ok) return { value: dataOf(body) };
          throw new StreamError(status, dataOf(body));
        } catch (error) {
          stream.cancel();
          throw error;
        }
      },
      return: async () => {
        stream.cancel();
        return { done: true, value: undefined };
      },
    };
    return { [Symbol.asyncIterator]: () => iterator };
  }

  #afterMapsFailed(operation: JavaOperation, request: Request): string {
    return this.#forms.mapsFailed(operation, request)
      ? 'If the method only reads, call it again: its result is then read by its fields.'
      : 'Give the API jar as `spec`, so that such a result can be read by its fields.';
  }
}
