import type { DescMessage } from '@bufbuild/protobuf';
import { status as Code } from '@grpc/grpc-js';
import type { Advice } from '../../model/advice.js';
import { Rpc2McpError, StreamError } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json.js';
import type { Operation, RefResolver, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { SendOptions, Service, WirePreview } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { Codec } from './codec.js';
import { commonMessage } from './common-types.js';
import type { Definition } from './definition.js';
import { type FailureReply, failureReply } from './failure-reply.js';
import { OPERATION_TYPE, OPERATIONS_SERVICE, operationReply } from './long-running.js';
import { MessageSchemas } from './message-schema.js';
import { MethodOperation } from './method-operation.js';
import { openStream } from './open-stream.js';
import { listOf, objectOf } from './options.js';
import { copyHints } from './proto-text.js';
import { typeNameOf } from './read-message.js';
import { StatusError, statusName } from './status.js';
import type { Call, Transport } from './transport.js';
import { mismatch } from './write-scalar.js';

export class GrpcService implements Service {
  readonly title: string;
  readonly operations: readonly MethodOperation[];
  readonly resolveRef: RefResolver;
  readonly files: readonly string[];
  readonly warnings: readonly string[];
  readonly advice: Advice = { copy: () => copyHints(this.files) };
  readonly #byId: ReadonlyMap<string, MethodOperation>;
  readonly #codec: Codec;

  constructor(
    definition: Definition,
    private readonly transport: Transport,
    settings: ServiceSettings,
  ) {
    const { registry, services } = definition;
    const schemas = new MessageSchemas(registry);
    this.title = [...new Set(services.map(({ file, name }) => file.proto.package || name))].join(', ');
    this.operations = services.flatMap(({ methods }) =>
      methods.map((method) => new MethodOperation(method, schemas, registry)),
    );
    this.resolveRef = schemas.resolveRef;
    this.files = definition.files;
    this.warnings = definition.warnings;
    this.#byId = new Map(this.operations.map((operation) => [operation.id, operation]));
    this.#codec = new Codec(definition, settings.limits.valueDepth);
  }

  async send(operation: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const { method, traits } = this.#own(operation);
    const call = this.#callOf(operation, request, options);
    try {
      if (traits.streaming === 'server' || traits.streaming === 'both') {
        const replies = await openStream(this.transport, { ...call, staysOpen: traits.streaming === 'both' });
        return { ok: true, status: 'OK', body: { kind: 'stream', messages: this.#decodeEach(method.output, replies) } };
      }
      const bytes = await this.transport.exchange(call);
      if (traits.longRunning) return await this.#jobReply(bytes);
      return { ok: true, status: 'OK', body: { kind: 'json', value: await this.#codec.decode(method.output, bytes) } };
    } catch (error) {
      return this.#refusal(error);
    }
  }

  async preview(operation: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const { method, traits } = this.#own(operation);
    const call = this.#callOf(operation, request, options);
    const messages = call.messages.map((bytes) => this.#codec.show(method.input, bytes));
    const headers = [...this.transport.previewHeaders(call)].map(([name, values]) => [name, values.join(', ')]);
    return {
      method: 'GRPC',
      url: (this.transport.target?.origin ?? '') + call.path,
      headers: Object.fromEntries(headers),
      body: JSON.stringify(traits.streaming === 'client' ? messages : messages[0]),
    };
  }

  async follow(_operation: Operation, token: string, options: SendOptions): Promise<Reply> {
    try {
      return await this.#jobReply(await this.#askOperations('GetOperation', token, options));
    } catch (error) {
      return this.#refusal(error);
    }
  }

  async cancelJob(_operation: Operation, token: string, options: SendOptions): Promise<void> {
    await this.#askOperations('CancelOperation', token, options).catch((error: unknown) => {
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

  #own({ id }: Operation): MethodOperation {
    const operation = this.#byId.get(id);
    if (!operation) throw new Rpc2McpError(`${id} is no method of this service`);
    return operation;
  }

  #callOf(operation: Operation, { body = {}, header }: Request, { signal, timeoutMs, headers }: SendOptions): Call {
    const { id, method, traits } = this.#own(operation);
    const call = { path: `/${id}`, signal, timeoutMs, header, headers };
    if (traits.streaming !== 'client') return { ...call, messages: [this.#codec.encode(method.input, body, ['body'])] };
    const given = isObject(body) ? (body.messages ?? []) : body;
    if (!Array.isArray(given)) throw mismatch(['body', 'messages'], 'a list', given);
    return {
      ...call,
      messages: given.map((message, i) => this.#codec.encode(method.input, message, ['body', 'messages', i])),
    };
  }

  #askOperations(
    method: string,
    name: string,
    { signal, timeoutMs, headers, carried }: SendOptions,
  ): Promise<Uint8Array> {
    const message = this.#codec.encode(commonMessage(`google.longrunning.${method}Request`), { name }, ['body']);
    return this.transport.exchange({
      path: `/${OPERATIONS_SERVICE}/${method}`,
      messages: [message],
      signal,
      timeoutMs,
      header: carried?.header,
      headers,
    });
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
