import { SetupError } from '../../model/errors.js';
import type { Operation, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { LoadContext, SendOptions, WirePreview } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { MASK } from '../../privacy/secrets.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import type { HttpResponse } from '../../wire/http-response.js';
import { HttpService } from '../../wire/http-service.js';
import { noTarget, type ServiceDescription } from '../../wire/service-base.js';
import { findingsOf, starterHints } from './advice.js';
import type { SoapApi, SoapOperation } from './operation.js';
import { readReply } from './reply/read-reply.js';
import type { UsernameToken } from './request/security-header.js';
import { writeRequest } from './request/write-request.js';
import type { Port } from './wsdl/ports.js';

export interface SoapDefinition {
  api: SoapApi;
  title: string | undefined;
  operations: readonly SoapOperation[];
  warnings: readonly string[];
  target: URL | undefined;
  usernameToken: UsernameToken | undefined;
}

/** Where the WSDL says that a port is. Generators leave text such as `REPLACE_WITH_ACTUAL_URL` there. */
function declaredAddress({ address = '' }: Port, [spec = '']: readonly string[]): URL | undefined {
  const url = isUrl(address)
    ? URL.parse(address)
    : address.startsWith('/') && isUrl(spec)
      ? URL.parse(address, spec)
      : null;
  return url ?? undefined;
}

/** A target with a path is the whole address. One without keeps the path that the WSDL gives each port. */
function addressOf(declared: URL | undefined, target: URL | undefined): URL | undefined {
  if (!target || !declared || target.pathname !== '/') return target ?? declared;
  return new URL(target.origin + declared.pathname + (target.search || declared.search));
}

function describe(
  { api, title, operations, warnings }: SoapDefinition,
  { name, specs }: ServiceSettings,
): ServiceDescription<SoapOperation> {
  const { files, unread } = api.wsdl.documents;
  return {
    title,
    operations,
    files,
    warnings,
    unresolved: unread.map(({ error }) => error),
    resolveRef(ref) {
      const schema = api.requests.resolve(ref) ?? api.replies.resolve(ref);
      if (!schema) throw new SetupError(`${ref} is no type of this service`, { place: name });
      return schema;
    },
    advice: {
      findings: (use) => findingsOf(operations, api.wsdl.schemas, use),
      starter: () =>
        starterHints(
          operations,
          operations.every(({ port }) => declaredAddress(port, specs)),
        ),
    },
  };
}

export class SoapService extends HttpService<SoapOperation> {
  readonly #addresses = new Map<Port, URL | undefined>();

  constructor(
    private readonly definition: SoapDefinition,
    settings: ServiceSettings,
    context: LoadContext,
  ) {
    super(describe(definition, settings), settings, context);
    for (const port of new Set(this.operations.map(({ port }) => port)))
      this.#addresses.set(port, addressOf(declaredAddress(port, settings.specs), definition.target));
  }

  protected get origin(): string | undefined {
    const [address] = this.#addresses.values();
    return address?.origin;
  }

  protected write(operation: SoapOperation, request: Request, { authValues }: SendOptions): HttpRequest {
    const { port } = operation;
    const address = this.#addresses.get(port);
    if (!address) throw noTarget(this.settings, 'URL', `the WSDL gives no usable address for ${port.name}`);
    const { usernameToken: configured, api } = this.definition;
    const usernameToken = configured && { ...configured, ...authValues?.usernameToken };
    return writeRequest(operation, request, { address, usernameToken }, api.wsdl);
  }

  protected read({ request, reply: message }: SoapOperation, response: HttpResponse): Promise<Reply> {
    return readReply(response, {
      message,
      isEncoded: (message ?? request).encoding !== undefined,
      schemas: this.definition.api.wsdl.schemas,
      limits: this.settings.limits,
    });
  }

  override preview(operation: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    // A real digest could be replayed, or used to guess the password.
    return super.preview(operation, request, { ...options, authValues: { usernameToken: { password: MASK } } });
  }
}
