import type { Advice } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import type { Operation, RefResolver, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { LoadContext, SendOptions, Service, WirePreview } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { MASK } from '../../privacy/secrets.js';
import { HttpClient } from '../../wire/http-client.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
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

export class SoapService implements Service {
  readonly title: string | undefined;
  readonly operations: readonly SoapOperation[];
  readonly files: readonly string[];
  readonly warnings: readonly string[];
  readonly unresolved: readonly SetupError[];
  readonly advice: Advice;
  readonly #byId: ReadonlyMap<string, SoapOperation>;
  readonly #addresses = new Map<Port, URL | undefined>();
  readonly #http: HttpClient;

  constructor(
    private readonly definition: SoapDefinition,
    private readonly settings: ServiceSettings,
    context: LoadContext,
  ) {
    const { api, operations, target } = definition;
    const { files, unread } = api.wsdl.documents;
    this.title = definition.title;
    this.operations = operations;
    this.files = files;
    this.warnings = definition.warnings;
    this.unresolved = unread.map(({ error }) => error);
    this.#byId = new Map(operations.map((operation) => [operation.id, operation]));
    this.#http = new HttpClient(settings, context);
    const ports = [...new Set(operations.map(({ port }) => port))];
    for (const port of ports) this.#addresses.set(port, addressOf(declaredAddress(port, settings.specs), target));
    this.advice = {
      findings: (use) => findingsOf(operations, api.wsdl.schemas, use),
      starter: () =>
        starterHints(
          operations,
          ports.every((port) => declaredAddress(port, settings.specs)),
        ),
    };
  }

  readonly resolveRef: RefResolver = (ref) => {
    const { requests, replies } = this.definition.api;
    const schema = requests.resolve(ref) ?? replies.resolve(ref);
    if (!schema) throw new SetupError(`${ref} is no type of this service`, { place: this.settings.name });
    return schema;
  };

  async send(called: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const operation = this.#own(called);
    const { usernameToken } = this.definition;
    const token = usernameToken && { ...usernameToken, ...options.authValues?.usernameToken };
    const response = await this.#http.send(this.#write(operation, request, token), options);
    const { reply: message } = operation;
    return readReply(response, {
      message,
      isEncoded: (message ?? operation.request).encoding !== undefined,
      schemas: this.definition.api.wsdl.schemas,
      limits: this.settings.limits,
    });
  }

  async preview(called: Operation, request: Request, options: SendOptions): Promise<WirePreview> {
    const token = this.definition.usernameToken;
    // A real digest could be replayed, or used to guess the password.
    const masked = token && { ...token, password: MASK };
    return this.#http.preview(this.#write(this.#own(called), request, masked), options);
  }

  async preconnect(): Promise<void> {
    const [address] = this.#addresses.values();
    if (address) await this.#http.preconnect(address.origin);
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  #own({ id }: Operation): SoapOperation {
    const operation = this.#byId.get(id);
    if (!operation) throw new SetupError(`there is no operation ${id}`, { place: this.settings.name });
    return operation;
  }

  #write(operation: SoapOperation, request: Request, usernameToken: UsernameToken | undefined): HttpRequest {
    const address = this.#addresses.get(operation.port);
    if (address) return writeRequest(operation, request, { address, usernameToken }, this.definition.api.wsdl);
    throw new SetupError(`the WSDL gives no usable address for ${operation.port.name}`, {
      place: this.settings.name,
      remedy: "Pass --target URL, or set the service's target.",
    });
  }
}
