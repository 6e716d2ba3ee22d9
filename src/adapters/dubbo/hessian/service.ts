// Hessian 2 over HTTP: one URL serves one interface, and each call is a POST to it.
import { FieldError, Rpc2McpError, SetupError } from '../../../model/errors.js';
import { asText, stringifyExact } from '../../../model/json.js';
import type { Operation, Request } from '../../../model/operation.js';
import type { Reply } from '../../../model/reply.js';
import type { KnownSecrets, SendOptions, Service, WirePreview } from '../../../model/service.js';
import type { ServiceSettings } from '../../../model/service-settings.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { charsetOf, decodeText } from '../../../wire/decode.js';
import { HttpClient } from '../../../wire/http-client.js';
import type { HttpRequest } from '../../../wire/http-exchange.js';
import type { HttpResponse } from '../../../wire/http-response.js';
import { exceptionReply, textIn, withoutStack } from '../exception.js';
import { JavaApi, type JavaInterfaces } from '../java-api.js';
import type { JavaOperation } from '../method-operation.js';
import { ValueReader } from '../types/read-value.js';
import { writeArguments } from '../types/write-value.js';
import { methodNames } from './method-names.js';
import { HessianReader } from './reader.js';
import { HessianMap, type HessianValue, hessianToWire } from './values.js';
import { writeHessian } from './writer.js';

/** Each message starts with the protocol's version, and then a letter for its kind. */
const VERSION = 'H\x02\x00';
const CALL = Buffer.from(`${VERSION}C`);
const REPLY = `${VERSION}R`;
const FAULT = `${VERSION}F`;
const HESSIAN_1_REPLY = 'r\x01\x00';

function faultReply(fault: HessianValue): Reply {
  const code = textIn(fault, 'code') ?? 'Fault';
  const message = textIn(fault, 'message');
  const thrown = fault instanceof HessianMap ? fault.entries.get('detail') : undefined;
  if (thrown instanceof HessianMap) return exceptionReply(thrown, message);
  const remedy = 'The call did not run. Check that the target serves this interface, in the release of the definition.';
  const value = { message: withoutStack(message ?? ''), ...(code.startsWith('NoSuchMethod') && { remedy }) };
  return { ok: false, status: code, code, body: { kind: 'json', value } };
}

function headersOf({ header = {} }: Request): Record<string, string> {
  const entries = Object.entries(header).flatMap(([name, value]) => {
    if (value === null) return [];
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~]*$/.test(asText(value)))
      return [[name.toLowerCase(), asText(value)]];
    throw new FieldError(['header', name], 'a header may hold only printable ASCII, with no line break');
  });
  return { ...Object.fromEntries(entries), 'content-type': 'x-application/hessian' };
}

export class HessianService extends JavaApi implements Service {
  readonly #http: HttpClient;
  readonly #names = methodNames(this.operations);

  constructor(
    interfaces: JavaInterfaces,
    private readonly url: URL | undefined,
    private readonly settings: ServiceSettings,
    private readonly secrets: KnownSecrets,
  ) {
    super(interfaces);
    this.#http = new HttpClient(settings, { secrets });
    for (const [{ id }, name] of this.#names) {
      if (name === undefined)
        this.warnings.push(
          `${interfaces.place}: ${id} cannot be called: Hessian cannot tell it from another overload.`,
        );
    }
  }

  async send(given: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const operation = this.own(given);
    const response = await this.#http.send(this.#requestOf(this.#callOf(operation, request), request), options);
    const bytes = await response.bytes();
    const head = bytes.toString('latin1', 0, CALL.length);
    if (head !== REPLY && head !== FAULT) return this.#otherReply(response, bytes);
    const value = this.#read(bytes.subarray(head.length));
    if (head === FAULT) return { ...response.reply({ kind: 'empty' }), ...faultReply(value) };
    const { result } = operation;
    return response.reply(
      result
        ? { kind: 'json', value: new ValueReader(this.types, this.settings.limits).read(value, result) }
        : { kind: 'empty' },
    );
  }

  async preview(given: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const call = this.#callOf(this.own(given), request);
    const body = stringifyExact({ method: call.name, args: call.args.map(hessianToWire) });
    return { ...this.#http.preview(this.#requestOf(call, request), options), body: this.secrets.mask(body) };
  }

  async preconnect(): Promise<void> {
    if (this.url) await this.#http.preconnect(this.url.origin);
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  #callOf(operation: JavaOperation, { body = {} }: Request): { name: string; args: HessianValue[] } {
    const name = this.#names.get(operation);
    if (name === undefined)
      throw new SetupError('Hessian cannot tell this method from another overload', { place: operation.id });
    return {
      name,
      args: writeArguments(operation.method.parameters, body, {
        dialect: 'caucho',
        isGeneric: false,
        isDeclared: true,
      }),
    };
  }

  #requestOf({ name, args }: { name: string; args: HessianValue[] }, request: Request): HttpRequest {
    if (!this.url) {
      throw new SetupError('this service has no target', {
        place: this.settings.name,
        remedy: 'Set `target` to the URL that exports it, or pass --target.',
      });
    }
    const { origin, pathname, search } = this.url;
    return {
      method: 'POST',
      origin,
      path: pathname + search,
      headers: headersOf(request),
      body: writeHessian(CALL, [name, args.length, ...args]),
    };
  }

  #read(bytes: Buffer): HessianValue {
    try {
      return new HessianReader(bytes, this.settings.limits).read();
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      throw new Rpc2McpError(`the reply is not valid Hessian: ${error.message}`, {
        place: this.url?.origin,
      });
    }
  }

  /** An error page of the server, or of something in front of it. */
  #otherReply(response: HttpResponse, bytes: Buffer): Reply {
    const text = decodeText(bytes, charsetOf(response.headers['content-type'] ?? ''));
    const reply = response.reply({ kind: 'text', text: withoutStack(text) });
    if (!reply.ok) return reply;
    const isOld = bytes.toString('latin1', 0, HESSIAN_1_REPLY.length) === HESSIAN_1_REPLY;
    throw new Rpc2McpError(
      isOld
        ? 'the server answered in Hessian 1, which is not covered'
        : `the reply (${response.statusLine}) is not Hessian`,
      {
        place: this.url?.origin,
        remedy: 'Check that the target is the URL of a Hessian 2 exporter.',
      },
    );
  }
}
