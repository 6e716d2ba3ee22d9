import { keyFor } from '../../auth/held.js';
import { UnavailableError, UnsentError } from '../../model/errors.js';
import { asText, getOwn, isObject, type Json, stringifyExact } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { LoadContext, SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import { withQueryField } from '../../wire/http-fields.js';
import { withAddedFields } from '../../wire/http-post.js';
import { HttpResponse } from '../../wire/http-response.js';
import { HttpService, spelledOut } from '../../wire/http-service.js';
import { noTarget, type ServiceDescription } from '../../wire/service-base.js';
import { CSRF_HEADER, type CsrfToken, CsrfTokens, demandsToken, sessionKey } from './csrf.js';
import { ODataOperation } from './operation.js';
import { type NextPage, nextWindow, parseToken, toToken, WINDOW } from './pages.js';
import { readReply } from './reply/read-reply.js';
import { addressKeys, queryText } from './request/address.js';
import { pathText } from './request/field-access.js';
import { readableConditions } from './request/fixed-conditions.js';
import type { QueryOption } from './request/query-options.js';
import { addedFields, membershipRequest, type ODataRequest, writeRequest } from './request/write-request.js';

const HEADERS = {
  2: { accept: 'application/json', dataserviceversion: '2.0', maxdataserviceversion: '2.0' },
  // Without the parameter, a service may round `Int64` and `Decimal`.
  4: { accept: 'application/json;IEEE754Compatible=true', 'odata-version': '4.0', 'odata-maxversion': '4.01' },
};
const NOT_AMONG: Reply = {
  ok: false,
  status: 'Not found: this tool has no record with that key',
  code: 404,
  notFound: true,
  body: { kind: 'empty' },
};

function preferenceOf({ target: { verb }, api }: ODataOperation): string | undefined {
  if (api.model.version === 2) return undefined;
  return verb === 'list'
    ? `odata.maxpagesize=${WINDOW}`
    : verb === 'create' || verb === 'update'
      ? 'return=representation'
      : undefined;
}

/** How many records a list asks for, and whether more windows follow. */
function sizeOf({ target, api }: ODataOperation, { query }: Request): { top?: number; hasWindows?: boolean } {
  if (target.verb !== 'list' || !target.resource.capabilities.takesTop) return {};
  if (typeof query?.top === 'number') return { top: query.top };
  return api.model.version === 2 && target.resource.capabilities.takesSkip ? { top: WINDOW, hasWindows: true } : {};
}

/** Stands for the values that a list's fixed conditions demand. Other comparisons are left out, since a time moves on. */
function boundsOf(operation: ODataOperation, { query = {} }: Request, { boundaries }: SendOptions): string | undefined {
  if (operation.target.verb !== 'list' || !boundaries?.isNarrowed) return undefined;
  const where = (boundaries.isFixed(['query', 'where', 0, 'field']) && query.where) || [];
  const filter = (boundaries.isFixed(['query', 'filter']) && query.filter) || '';
  const conditions = readableConditions({ where, filter }, operation.access(operation.target.resource, boundaries));
  const demanded = conditions.flatMap(({ op, path, values = [] }) =>
    op ? stringifyExact([pathText(path), op, ...values]) : [],
  );
  return demanded.length > 0 ? keyFor(demanded) : undefined;
}

export class ODataService extends HttpService<ODataOperation> {
  readonly #tokens: CsrfTokens;
  /** Once it is known, a caller's first write need not be turned away to learn it. */
  #needsTokens = false;

  constructor(
    description: ServiceDescription<ODataOperation>,
    /** The service root. Its query, such as a client number, goes with every request. */
    private readonly root: URL | undefined,
    settings: ServiceSettings,
    context: LoadContext,
  ) {
    super(description, settings, context);
    this.#tokens = new CsrfTokens(settings.forgetAfterMs, context.secrets);
  }

  protected get origin(): string | undefined {
    return this.root?.origin;
  }

  protected write(operation: ODataOperation, request: Request, { boundaries }: SendOptions): HttpRequest {
    const written = writeRequest(operation, request, boundaries);
    const { top } = sizeOf(operation, request);
    const options: readonly QueryOption[] = top ? [...written.options, ['$top', String(top)]] : written.options;
    return this.#complete(operation, { ...written, options }, addedFields(operation, request, boundaries));
  }

  protected async read(
    operation: ODataOperation,
    response: HttpResponse,
    sent: HttpRequest,
    options: SendOptions,
    page?: NextPage,
  ): Promise<Reply> {
    const { reply, link } = await readReply(response, operation, this.settings.limits);
    const { body } = reply;
    if (!reply.ok || body.kind !== 'json' || !Array.isArray(body.value)) return reply;
    if (!link) {
      const next = page && nextWindow(page, body.value.length);
      return next ? { ...reply, nextPage: toToken(next) } : reply;
    }
    const url = this.#resolveLink(link, operation, response.request);
    if (!operation.paging || url?.origin !== sent.origin) {
      const why = operation.paging
        ? `their link leads to ${url?.origin ?? 'no valid address'}, and only links on ${sent.origin} are followed`
        : 'an action is not asked twice';
      return { ...reply, remarks: [...(reply.remarks ?? []), `More records remain, but ${why}.`] };
    }
    // Servers echo API keys in their links, and a token must not hold one.
    const secretFields = options.credentials?.filter((credential) => credential.in === 'query') ?? [];
    const path = secretFields.reduce((rest, { name }) => withQueryField(rest, name), url.pathname + url.search);
    return {
      ...reply,
      nextPage: toToken({
        path,
        first: page?.first,
        bounds: page?.bounds,
        seen: (page?.seen ?? 0) + body.value.length,
      }),
    };
  }

  override async send(given: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const operation = this.own(given);
    const written = spelledOut(this.write(operation, request, options), options);
    const membership = membershipRequest(operation, request, options.boundaries);
    const refusal = membership && (await this.#checkMembership(operation, membership, request, options));
    if (refusal) return refusal;
    const sending = Object.assign({}, options, { idempotent: options.idempotent ?? given.traits.idempotent });
    const response = await (written.method === 'GET'
      ? this.http.send(written, sending)
      : this.#sendWrite(operation, written, request, sending));
    const first = sizeOf(operation, request).hasWindows ? written.path : undefined;
    return this.read(operation, response, written, options, {
      path: written.path,
      first,
      seen: 0,
      bounds: boundsOf(operation, request, options),
    });
  }

  async follow(given: Operation, token: string, options: SendOptions): Promise<Reply> {
    const operation = this.own(given);
    const page = parseToken(token, boundsOf(operation, options.carried ?? {}, options));
    const carried = addedFields(operation, options.carried ?? {}, options.boundaries);
    const base = this.#complete(operation, { method: 'GET', path: '', options: [] }, carried);
    // A link is opaque, but may lack what a gateway needs in every query.
    const has = new URL(base.origin + page.path).searchParams;
    const lacking = [...new URL(base.origin + base.path).searchParams].filter(([name]) => !has.has(name));
    const path = lacking.reduce(
      (longer, [name, value]) => withQueryField(longer, name, encodeURIComponent(value)),
      page.path,
    );
    const sent = { ...base, path };
    return this.read(operation, await this.http.send(sent, options), sent, options, page);
  }

  override close(): Promise<void> {
    return super.close().finally(() => this.#tokens.clear());
  }

  #complete(operation: ODataOperation, { method, path, options, body }: ODataRequest, added: Request): HttpRequest {
    const { root } = this;
    if (!root) throw noTarget(this.settings, 'URL', 'its metadata was not read from the service itself');
    const headers: Record<string, string> = { ...HEADERS[operation.api.model.version] };
    const prefer = preferenceOf(operation);
    if (prefer && (method === 'GET') === operation.traits.readOnly) headers.prefer = prefer;
    const bytes = body && Buffer.from(body.text);
    // Without a media type, CAP drops the parameters in the query of a POST.
    if (body || method === 'POST') headers['content-type'] = body?.mediaType ?? 'application/json';
    if (method !== 'GET' && method !== 'DELETE') headers['content-length'] = String(bytes?.length ?? 0);
    const query = [queryText(options), root.search.slice(1)].filter(Boolean).join('&');
    return withAddedFields(
      { method, origin: root.origin, path: root.pathname + path + (query && `?${query}`), headers, body: bytes },
      added,
    );
  }

  #resolveLink(link: string, { resource }: ODataOperation, { origin, path }: HttpRequest): URL | null {
    const asked = new URL(origin + path);
    // A relative link starts from the service root or from the request, and only its first segment tells which.
    const start = (resource?.parent ?? resource)?.name;
    const url = URL.parse(link, start && link.startsWith(start) ? this.root?.href : asked.href);
    if (!url || url.origin === origin) return url;
    // Behind a proxy, a service writes links with its inner address. One to the same list differs only in its query.
    const isSameList = url.search !== '' && url.pathname.split('/').at(-1) === asked.pathname.split('/').at(-1);
    return isSameList ? new URL(url.search, asked) : url;
  }

  /** A request that only prepares another. If it fails, that other one has not left. */
  async #prepare(
    operation: ODataOperation,
    asked: ODataRequest,
    request: Request,
    options: SendOptions,
    header = {},
  ): Promise<HttpResponse> {
    const added = addedFields(operation, request, options.boundaries);
    const { 'if-match': _ofWrite, ...headers } = added.header ?? {};
    try {
      const sent = this.#complete(operation, asked, { ...added, header: { ...headers, ...header } });
      return await this.http.send(spelledOut(sent, options), { ...options, idempotent: true });
    } catch (error) {
      // An interruption says nothing against the service, so the circuit breaker must not count it.
      if (options.signal.aborted && !(error instanceof UnavailableError))
        throw Object.assign(new UnsentError('the call ended before its request was sent', { cause: error }), {
          isPartial: true,
        });
      if (!(error instanceof UnavailableError) || error instanceof UnsentError) throw error;
      throw new UnsentError(error.reason, { place: error.place, remedy: error.remedy, cause: error });
    }
  }

  /** Gives a reply if the record is not among those that the mapping's fixed conditions allow. */
  async #checkMembership(
    operation: ODataOperation,
    asked: ODataRequest,
    request: Request,
    options: SendOptions,
  ): Promise<Reply | undefined> {
    if (!operation.resource) return NOT_AMONG;
    const list = new ODataOperation(operation.id, { verb: 'list', resource: operation.resource }, operation.api);
    const response = await this.#prepare(operation, asked, request, options);
    const { reply } = await readReply(response, list, this.settings.limits);
    if (!reply.ok) return { ...reply, inDoubt: false };
    const records = reply.body.kind === 'json' && Array.isArray(reply.body.value) ? reply.body.value : [];
    // A key finds one record at most. More come from a service that ignores a filter on it, and prove nothing.
    const keys = addressKeys(operation.resource, true).own;
    const hasKey = (record: Json): boolean =>
      isObject(record) &&
      keys.every(({ field, path }) => asText(getOwn(record, path) ?? null) === asText(request.path?.[field] ?? null));
    return records.length === 1 || records.some(hasKey) ? undefined : NOT_AMONG;
  }

  /** Sends a write with its caller's CSRF token. One that is turned away for its token is sent once more, with a new one. */
  async #sendWrite(
    operation: ODataOperation,
    written: HttpRequest,
    request: Request,
    options: SendOptions,
  ): Promise<HttpResponse> {
    const sendWith = (token: CsrfToken | undefined): Promise<HttpResponse> =>
      this.http.send(
        token ? { ...written, headers: { ...written.headers, [CSRF_HEADER]: token.value } } : written,
        token?.cookies ? { ...options, cookies: token.cookies } : options,
      );
    const known = this.#needsTokens ? this.#tokens.get(sessionKey(written, options)) : undefined;
    if (known || !this.#needsTokens) {
      const response = await sendWith(known);
      if (!demandsToken(response) || response.request.method !== written.method) return response;
      response.discard();
      this.#needsTokens = true;
    }
    const key = sessionKey(written, options);
    const token = await this.#tokens.renew(key, written.origin + written.path, options.cookies, (cookies) =>
      this.#prepare(
        operation,
        { method: 'GET', path: '', options: [] },
        request,
        { ...options, cookies },
        { [CSRF_HEADER]: 'Fetch' },
      ),
    );
    if (!(token instanceof HttpResponse)) return sendWith(token);
    // The service's answer to the write itself says best what is missing.
    token.discard();
    return sendWith(undefined);
  }
}
