import type { DescMessage } from '@bufbuild/protobuf';
import { status as Code } from '@grpc/grpc-js';
import { Rpc2McpError, StreamError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import { isObject, type Json, type WireValue } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import { dataOf, type Reply } from '../../model/reply.js';
import type { SendOptions, Service, WirePreview } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { ServiceBase, type ServiceDescription } from '../../wire/service-base.js';
import { MessageCodec } from './codec.js';
import type { ProtoDefinition } from './definition.js';
import { withUpdateMask } from './field-masks.js';
import { OPERATION_TYPE, OPERATIONS_SERVICE, operationReply } from './long-running.js';
import { MessageSchemas } from './message-schema.js';
import { mergeHeaders } from './metadata.js';
import { MethodOperation } from './method-operation.js';
import { openStream } from './open-stream.js';
import { listOf, objectOf } from './options.js';
import { copyHints } from './proto-text.js';
import { typeNameOf } from './read-message.js';
import { commonMessage } from './registry.js';
import { routingByName, routingHeader } from './routing.js';
import { type FailureReply, failureReply, StatusError, statusName } from './status.js';
import { credentialMetadata, type GrpcCall, type Transport } from './transport.js';
import { mismatch } from './write-scalar.js';

function describe({ registry, services, files, warnings }: ProtoDefinition): ServiceDescription<MethodOperation> {
  const schemas = new MessageSchemas(registry);
  return {
    title: [...new Set(services.map(({ file, name }) => file.proto.package || name))].join(', '),
    operations: services.flatMap(({ methods }) =>
      methods.map((method) => new MethodOperation(method, schemas, registry)),
    ),
    resolveRef: schemas.resolveRef,
    files,
    warnings,
    advice: {
      copy: () => copyHints(files),
      replay: ({ traits }, written) => ({
        reply:
          traits.longRunning && written.ok
            ? { ...written, ...operationReply(dataOf(written.body), () => true) }
            : written,
      }),
    },
  };
}

export class GrpcService extends ServiceBase<MethodOperation> implements Service {
  readonly #codec: MessageCodec;

  constructor(
    definition: ProtoDefinition,
    private readonly transport: Transport,
    settings: ServiceSettings,
  ) {
    super(describe(definition), settings);
    this.#codec = new MessageCodec(definition, settings.limits.valueDepth);
  }

  async send(operation: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const { method, traits } = this.own(operation);
    return this.#answer(this.#callOf(operation, request, options), async (call) => {
      if (traits.streaming === 'server' || traits.streaming === 'both') {
        const replies = await openStream(this.transport, { ...call, staysOpen: traits.streaming === 'both' });
        return { ok: true, status: 'OK', body: { kind: 'stream', messages: this.#decodeEach(method.output, replies) } };
      }
      const bytes = await this.transport.exchange(call);
      if (traits.longRunning) return this.#jobReply(bytes);
      return { ok: true, status: 'OK', body: { kind: 'json', value: await this.#codec.decode(method.output, bytes) } };
    });
  }

  async preview(operation: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const { method, traits } = this.own(operation);
    const call = this.#callOf(operation, request, options);
    const messages = call.messages.map((bytes) => this.#codec.show(method.input, bytes));
    const headers = [...mergeHeaders(...call.metadata)].map(([name, values]) => [name, values.join(', ')]);
    return {
      method: 'GRPC',
      url: (this.transport.target?.origin ?? '') + call.path,
      headers: Object.fromEntries(headers),
      body: JSON.stringify(traits.streaming === 'client' ? messages : messages[0]),
    };
  }

  async follow(_operation: Operation, token: string, options: SendOptions): Promise<Reply> {
    const poll = this.#jobCall('GetOperation', token, options);
    return this.#answer(poll, async (call) => this.#jobReply(await this.transport.exchange(call)));
  }

  async cancelJob(_operation: Operation, token: string, options: SendOptions): Promise<void> {
    await this.transport.exchange(this.#jobCall('CancelOperation', token, options)).catch((error: unknown) => {
      if (!(error instanceof StatusError)) throw error;
      if (error.code === Code.UNIMPLEMENTED) return;
      throw new Rpc2McpError(`the job was not cancelled (${statusName(error.code)}: ${error.message})`);
    });
  }

  preconnect(): Promise<void> {
    return this.transport.preconnect();
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  /** The reply that `send` makes of a call, or the server's refusal, with the metadata of either. */
  async #answer(call: GrpcCall, send: (call: GrpcCall) => Promise<Reply>): Promise<Reply> {
    const headers = {};
    const reply = await send({ ...call, replyHeaders: headers }).catch((error: unknown) => this.#refusal(error));
    return { ...reply, headers };
  }

  #callOf(operation: Operation, { body = {}, header }: Request, options: SendOptions): GrpcCall {
    const { id, method, traits } = this.own(operation);
    const encode = (message: WireValue, path: FieldPath): Uint8Array =>
      this.#codec.encode(method.input, withUpdateMask(method, message), path, method.output);
    if (traits.streaming !== 'client') {
      const messages = [encode(body, ['body'])];
      return this.#call(`/${id}`, messages, [routingHeader(method, body), header], options);
    }
    const given = isObject(body) ? (body.messages ?? []) : body;
    if (!Array.isArray(given)) throw mismatch(['body', 'messages'], 'a list', given);
    const messages = given.map((message, i) => encode(message, ['body', 'messages', i]));
    return this.#call(`/${id}`, messages, [header], options);
  }

  #jobCall(method: string, name: string, options: SendOptions): GrpcCall {
    const message = this.#codec.encode(commonMessage(`google.longrunning.${method}Request`), { name }, ['body']);
    const own = [routingByName(name), options.carried?.header];
    return this.#call(`/${OPERATIONS_SERVICE}/${method}`, [message], own, options);
  }

  /** Credentials win over the request's own metadata, and the operator's headers over both. */
  #call(path: string, messages: Uint8Array[], own: GrpcCall['metadata'], options: SendOptions): GrpcCall {
    const { signal, timeoutMs, credentials, headers } = options;
    const metadata = [...own, credentialMetadata(credentials), this.settings.headers, headers];
    return { path, messages, signal, timeoutMs, metadata };
  }

  async #jobReply(bytes: Uint8Array): Promise<Reply> {
    const operation = await this.#codec.decode(commonMessage(OPERATION_TYPE), bytes);
    return operationReply(operation, (typeUrl) => this.#codec.getMessage(typeNameOf(typeUrl)) !== undefined);
  }

  #decodeEach(type: DescMessage, replies: AsyncIterable<Uint8Array>): AsyncIterable<Json> {
    const source = replies[Symbol.asyncIterator]();
    const iterator: AsyncIterator<Json> = {
      next: async () => {
        try {
          const result = await source.next();
          return result.done ? result : { value: await this.#codec.decode(type, result.value) };
        } catch (error) {
          await source.return?.();
          const { status, body } = await this.#refusal(error);
          throw new StreamError(status, body.value);
        }
      },
      return: async () => {
        await source.return?.();
        return { done: true, value: undefined };
      },
    };
    return { [Symbol.asyncIterator]: () => iterator };
  }

  /** The reply for a server's refusal. Any other error is thrown again. */
  async #refusal(error: unknown): Promise<FailureReply> {
    if (!(error instanceof StatusError)) throw error;
    const status =
      error.details &&
      (await this.#codec.decode(commonMessage('google.rpc.Status'), error.details).catch(() => undefined));
    return failureReply(error.code, error.message, listOf(objectOf(status).details));
  }
}
