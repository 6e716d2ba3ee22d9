import { mapValues } from '../model/json.js';
import type { Operation, Request } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import type { LoadContext, SendOptions, Service, WirePreview } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { HttpClient } from './http-client.js';
import type { HttpRequest } from './http-exchange.js';
import type { HttpResponse } from './http-response.js';
import { ServiceBase, type ServiceDescription } from './service-base.js';

/** The request with the true digits of the long decimals that it passes on. */
export function spelledOut(request: HttpRequest, { spellOut }: SendOptions): HttpRequest {
  if (!spellOut) return request;
  // Latin-1 keeps every other byte as it is.
  const body = request.body && Buffer.from(spellOut(request.body.toString('latin1')), 'latin1');
  const headers = mapValues(request.headers, spellOut);
  if (body && headers['content-length']) headers['content-length'] = String(body.length);
  return { ...request, path: spellOut(request.path), headers, body };
}

/** A service whose calls are HTTP requests. A protocol says how to write one, and how to read its response. */
export abstract class HttpService<Own extends Operation> extends ServiceBase<Own> implements Service {
  readonly spellsOut: boolean = true;
  protected readonly http: HttpClient;

  constructor(description: ServiceDescription<Own>, settings: ServiceSettings, context: Pick<LoadContext, 'secrets'>) {
    super(description, settings);
    this.http = new HttpClient(settings, context);
  }

  /** Where most calls go, if that is known. */
  protected abstract get origin(): string | undefined;

  /** Without credentials and configured headers, which `HttpClient` adds. Throws `noTarget` or a `FieldError`. */
  protected abstract write(operation: Own, request: Request, options: SendOptions): HttpRequest;

  protected abstract read(
    operation: Own,
    response: HttpResponse,
    sent: HttpRequest,
    options: SendOptions,
  ): Promise<Reply>;

  async send(given: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const operation = this.own(given);
    const written = spelledOut(this.write(operation, request, options), options);
    const idempotent = options.idempotent ?? given.traits.idempotent;
    return await this.read(operation, await this.http.send(written, { ...options, idempotent }), written, options);
  }

  async preview(given: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    return this.http.preview(this.write(this.own(given), request, options), options);
  }

  async preconnect(): Promise<void> {
    if (this.origin) await this.http.preconnect(this.origin);
  }

  close(): Promise<void> {
    return this.http.close();
  }
}
