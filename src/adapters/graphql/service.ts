import type { ReplyOptions } from '../../model/advice.js';
import type { Operation, RefResolver, Request } from '../../model/operation.js';
import { dataOf, type Reply } from '../../model/reply.js';
import type { LoadContext, SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import type { HttpResponse } from '../../wire/http-response.js';
import { HttpService } from '../../wire/http-service.js';
import { noTarget } from '../../wire/service-base.js';
import { findingsOf } from './advice.js';
import type { GraphQlOperation } from './operation.js';
import { interpret, isEnvelope, readHttpReply } from './read-reply.js';
import { postQuery } from './write-request.js';

export interface GraphQlDefinition {
  operations: readonly GraphQlOperation[];
  resolveRef: RefResolver;
  files: readonly string[];
  warnings: readonly string[];
  target: URL | undefined;
}

function replyOf(operation: GraphQlOperation, http: Reply, request: Request, options: ReplyOptions): Reply {
  return interpret(http, !operation.traits.readOnly, (data) => operation.findIn(data, request, options));
}

export class GraphQlService extends HttpService<GraphQlOperation> {
  readonly #target: URL | undefined;

  constructor(
    { operations, resolveRef, files, warnings, target }: GraphQlDefinition,
    settings: ServiceSettings,
    context: LoadContext,
  ) {
    super(
      {
        // A schema has no title, and the tags would make a poor one.
        title: '',
        operations,
        files,
        warnings,
        resolveRef,
        advice: {
          findings: (use) => findingsOf(operations, use),
          starter: () => ({ hasAddress: target !== undefined }),
          replay: (given, written, _token, { request, options }) => {
            const operation = this.own(given);
            const isAsSent = isEnvelope(dataOf(written.body), operation.rootKeys);
            return { reply: isAsSent ? replyOf(operation, written, request, options) : written };
          },
          copy: () => ({ ignoresAllowRefs: true }),
        },
      },
      settings,
      context,
    );
    this.#target = target;
  }

  protected get origin(): string | undefined {
    return this.#target?.origin;
  }

  protected write(operation: GraphQlOperation, request: Request, options: SendOptions): HttpRequest {
    if (!this.#target) throw noTarget(this.settings, 'URL');
    const { header, cookie, query: { fields: _fields, ...query } = {} } = request;
    return postQuery(this.#target, operation.queryFor(request, options), { header, cookie, query });
  }

  protected read(_operation: GraphQlOperation, response: HttpResponse): Promise<Reply> {
    return readHttpReply(response, this.settings.limits);
  }

  override async send(given: Operation, request: Request, options: SendOptions): Promise<Reply> {
    return replyOf(this.own(given), await super.send(given, request, options), request, options);
  }
}
