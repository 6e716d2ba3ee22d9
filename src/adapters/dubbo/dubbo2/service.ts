import { durationToString } from '../../../model/duration.js';
import { UnavailableError, UnsentError } from '../../../model/errors.js';
import { isObject, stringifyExact } from '../../../model/json.js';
import type { Operation, Request } from '../../../model/operation.js';
import type { Reply } from '../../../model/reply.js';
import type { KnownSecrets, SendOptions, Service, WirePreview } from '../../../model/service.js';
import type { ServiceSettings } from '../../../model/service-settings.js';
import { looksLikeCredential, MASK } from '../../../privacy/secrets.js';
import { noTarget, ServiceBase } from '../../../wire/service-base.js';
import { deadlineOf, type SocketDeadline, waitFor } from '../../../wire/sockets.js';
import { exceptionReply } from '../exception.js';
import { hessianToWire } from '../hessian/values.js';
import { erasureOf } from '../java/java-class.js';
import { describeInterfaces, type JavaInterfaces } from '../java-api.js';
import type { JavaOperation } from '../method-operation.js';
import { type Directory, numberIn, type Provider } from '../provider.js';
import { ResultForms } from '../result-form.js';
import { fitsGenericCall } from '../types/bean-members.js';
import { OPTIONAL } from '../types/jdk-classes.js';
import { ValueReader } from '../types/read-value.js';
import { refuseOtherSpellings, writeArguments } from '../types/write-value.js';
import { mergeAttachments, replyHeaders } from './attachments.js';
import { attachmentsOf, type GenericInvocation, type Outcome, readResponse, writeInvocation } from './invocation.js';
import { type ProviderPool, providerPlace } from './provider-pool.js';
import { failedInGetter, failedToWrite, lostResultReply, refusalReply } from './refusal.js';

/** Dubbo's default. */
const DEFAULT_PAYLOAD_BYTES = 8 * 1024 * 1024;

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
}

/** As in Dubbo, a provider with a tag serves only calls that ask for it, and those fall back to the untagged. */
function withTag(providers: readonly Provider[], tag: string | undefined): readonly Provider[] {
  const tagged = (wanted: string): Provider[] =>
    providers.filter(({ parameters }) => (parameters.get(TAG) ?? '') === wanted);
  const matching = tagged(tag ?? '');
  return matching.length > 0 ? matching : tagged('');
}

export class DubboService extends ServiceBase<JavaOperation> implements Service {
  readonly #forms: ResultForms;

  constructor(
    private readonly interfaces: JavaInterfaces,
    private readonly route: ProviderRoute,
    settings: ServiceSettings,
    private readonly secrets: KnownSecrets,
  ) {
    super(describeInterfaces(interfaces), settings);
    this.#forms = new ResultForms(interfaces.types);
  }

  async send(given: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const operation = this.own(given);
    const invocation = this.#invocationOf(operation, request, options);
    const deadline = deadlineOf(options);
    const providers = await this.#providersFor(invocation, deadline);
    const { provider, connection } = await this.route.pool.choose(providers, deadline);
    const payloadBytes = this.route.payloadBytes ?? numberIn(provider, 'payload') ?? DEFAULT_PAYLOAD_BYTES;
    try {
      const frame = await connection.request(writeInvocation(invocation, provider, payloadBytes), deadline);
      return this.#replyOf(operation, request, readResponse(frame, providerPlace(provider), this.settings.limits));
    } catch (error) {
      // A provider that dies fails all its calls at once, while the others are well.
      if (error instanceof UnavailableError) error.isPartial = providers.length > 1 && !connection.isOpen;
      throw error;
    }
  }

  async preview(given: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const operation = this.own(given);
    const invocation = this.#invocationOf(operation, request, options);
    const provider = this.route.configured(invocation.service);
    const headers = [...attachmentsOf(invocation, provider)].map(([name, value]) => [
      name,
      looksLikeCredential(name) && !value.endsWith(MASK) ? MASK : this.secrets.mask(value),
    ]);
    return {
      method: 'DUBBO',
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
    if (first) await this.route.pool.choose(first, deadlineOf(this.settings));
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
    const { service, name, parameters } = operation.method;
    for (const path of options.locked ?? []) refuseOtherSpellings({ body: request.body ?? null }, path);
    const isTyped = !parameters.every(({ type }) => fitsGenericCall(type));
    return {
      service,
      method: name,
      parameterTypes: parameters.map(({ erasure }) => erasure),
      args: writeArguments(parameters, request.body ?? {}, { dialect: 'dubbo', isGeneric: !isTyped, isDeclared: true }),
      attachments: mergeAttachments(request, options, this.settings),
      wantsObjects: isTyped || this.#forms.wantsObjects(operation, request),
      isTyped,
      timeoutMs: options.timeoutMs,
    };
  }

  async #providersFor(
    { service, attachments }: GenericInvocation,
    deadline: SocketDeadline,
  ): Promise<readonly Provider[]> {
    const { directory, place } = this.route;
    if (!directory) throw noTarget(this.settings, 'dubbo://HOST:PORT or zookeeper://HOST:PORT');
    const found = directory.providersOf(service);
    const timedOut = (): Error =>
      new UnsentError(`no provider was found within ${durationToString(deadline.timeoutMs)}`, { place });
    const providers = withTag(
      found instanceof Promise ? await waitFor(found, deadline, timedOut) : found,
      attachments.get(TAG),
    );
    if (providers.length > 0) return providers;
    throw new UnsentError(`every provider of ${service} serves only calls with its own tag`, {
      place,
      remedy: `Set ${TAG} under \`headers\`.`,
    });
  }

  #replyOf(operation: JavaOperation, request: Request, outcome: Outcome): Reply {
    if (outcome.kind === 'refusal') {
      const { status, message } = outcome;
      if (failedInGetter(message)) return refusalReply(status, message, this.#afterMapsFailed(operation, request));
      if (failedToWrite(status)) this.#forms.objectsFailed(operation, request);
      return refusalReply(status, message);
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

  #afterMapsFailed(operation: JavaOperation, request: Request): string {
    return this.#forms.mapsFailed(operation, request)
      ? 'If the method only reads, call it again: its result is then read by its fields.'
      : 'Give the API jar as `spec`, so that such a result can be read by its fields.';
  }
}
