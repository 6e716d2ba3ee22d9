// Hessian 2 over HTTP: one URL serves one interface, and each call is a POST to it.
import { Rpc2McpError, SetupError } from '../../../model/errors.js';
import { stringifyExact } from '../../../model/json.js';
import type { Operation, Request } from '../../../model/operation.js';
import type { Reply } from '../../../model/reply.js';
import type { KnownSecrets, SendOptions, WirePreview } from '../../../model/service.js';
import type { ServiceSettings } from '../../../model/service-settings.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { charsetOf, decodeText } from '../../../wire/decode.js';
import type { HttpRequest } from '../../../wire/http-exchange.js';
import { postTo } from '../../../wire/http-post.js';
import type { HttpResponse } from '../../../wire/http-response.js';
import { HttpService } from '../../../wire/http-service.js';
import { noTarget } from '../../../wire/service-base.js';
import { exceptionReply, textIn, withoutStack } from '../exception.js';
import { describeInterfaces, type JavaInterfaces } from '../java-api.js';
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

export class HessianService extends HttpService<JavaOperation> {
  /** Its body is binary, and a text in it has its length in front. */
  override readonly spellsOut = false;
  readonly #names = methodNames(this.operations);
  override readonly warnings: readonly string[];

  constructor(
    private readonly interfaces: JavaInterfaces,
    private readonly url: URL | undefined,
    settings: ServiceSettings,
    private readonly secrets: KnownSecrets,
  ) {
    const description = describeInterfaces(interfaces);
    super(description, settings, { secrets });
    const uncallable = [...this.#names].flatMap(([{ id }, name]) =>
      name === undefined
        ? `${interfaces.place}: ${id} cannot be called: Hessian cannot tell it from another overload.`
        : [],
    );
    this.warnings = [...description.warnings, ...uncallable];
  }

  protected get origin(): string | undefined {
    return this.url?.origin;
  }

  protected write(operation: JavaOperation, request: Request): HttpRequest {
    const { name, args } = this.#callOf(operation, request);
    if (!this.url) throw noTarget(this.settings, 'URL');
    const body = writeHessian(CALL, [name, args.length, ...args]);
    return postTo(this.url, { 'content-type': 'x-application/hessian' }, body, request);
  }

  protected async read({ result }: JavaOperation, response: HttpResponse): Promise<Reply> {
    const bytes = await response.bytes();
    const head = bytes.toString('latin1', 0, CALL.length);
    if (head !== REPLY && head !== FAULT) return this.#otherReply(response, bytes);
    const value = this.#parse(bytes.subarray(head.length));
    if (head === FAULT) return { ...response.reply({ kind: 'empty' }), ...faultReply(value) };
    return response.reply(
      result
        ? {
            kind: 'json',
            value: new ValueReader(this.interfaces.types, this.settings.limits, 'caucho').read(value, result),
          }
        : { kind: 'empty' },
    );
  }

  override async preview(given: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const call = this.#callOf(this.own(given), request);
    const body = stringifyExact({ method: call.name, args: call.args.map(hessianToWire) });
    return { ...(await super.preview(given, request, options)), body: this.secrets.mask(body) };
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

  #parse(bytes: Buffer): HessianValue {
    try {
      return new HessianReader(bytes, this.settings.limits).read();
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      throw new Rpc2McpError(`the reply is not valid Hessian: ${error.message}`, {
        place: this.origin,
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
        place: this.origin,
        remedy: 'Check that the target is the URL of a Hessian 2 exporter.',
      },
    );
  }
}
