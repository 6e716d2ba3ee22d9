import { SetupError } from '../../model/errors.js';
import type { JsonSchema, Operation, Traits } from '../../model/operation.js';
import { soundsDestructive, transliterate, wordsOf } from '../../model/verbs.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import { withoutPrefix, type XmlElement } from '../../wire/xml.js';
import { SECURITY } from './namespaces.js';
import { headerType, type Message, readMessage } from './wsdl/messages.js';
import { type Policy, policyOf } from './wsdl/policy.js';
import type { Port } from './wsdl/ports.js';
import { extensionOf, type Wsdl, wsdlChildren } from './wsdl/wsdl.js';
import { documentationOf, nameOf, placeOf, type SchemaNode } from './xsd/components.js';
import { fieldsOf, loneField, loneText } from './xsd/fields.js';
import type { JsonSchemas } from './xsd/json-schemas.js';
import { reachableTypes } from './xsd/reachable-types.js';
import { type ComplexType, type ElementDeclaration, expandedName } from './xsd/types.js';

/** What all operations of a service share. */
export interface SoapApi {
  wsdl: Wsdl;
  requests: JsonSchemas;
  replies: JsonSchemas;
  /** The Security header is written for every request, so no caller is asked for it. */
  hasUsernameToken: boolean;
}

interface OperationSource {
  port: Port;
  /** The operation in the port type, and in the binding. */
  abstract: SchemaNode;
  bound: SchemaNode;
  /** For one of several operations of the same name, the name of its input. */
  overload: string | undefined;
}

/** The request of an operation, with the headers that are a caller's to fill. */
export interface RequestMessage extends Message {
  headerType: ComplexType;
}

const idOf = ({ port, abstract, overload }: OperationSource): string =>
  `${nameOf(port.portType).name}/${nameOf(abstract).name}${overload === undefined ? '' : `(${overload})`}`;

const wordsFor = ({ abstract, overload }: OperationSource): string =>
  transliterate(overload === undefined ? nameOf(abstract).name : overload.replace(/Request(?=\d*$)/, ''));

/** Everything past the name is worked out on use, so that loading costs next to nothing per operation. */
export class SoapOperation implements Operation {
  readonly alias: string;
  readonly tags: readonly string[];
  readonly traits: Traits;
  readonly port: Port;
  #request: RequestMessage | undefined;
  #reply: { message: Message | undefined } | undefined;
  #policy: Policy | undefined;
  #input: JsonSchema | undefined;
  #replyHeaders: string[] | undefined;

  constructor(
    readonly id: string,
    readonly nameWords: string,
    private readonly source: OperationSource,
    private readonly api: SoapApi,
  ) {
    const { port, abstract } = source;
    this.port = port;
    this.alias = nameOf(abstract).name;
    this.tags = [nameOf(port.portType).name];
    // A WSDL does not say what is safe to repeat, and a name is too weak a ground for it.
    this.traits = {
      readOnly: false,
      idempotent: false,
      destructive: soundsDestructive(this.alias),
      partialUpdate: false,
      streaming: 'none',
      longRunning: false,
    };
  }

  /** A WSDL that was written schema first often describes only the request's element. */
  get description(): string | undefined {
    const { abstract, bound } = this.source;
    try {
      return documentationOf(abstract.node) ?? documentationOf(bound.node) ?? this.request.wrapper.documentation;
    } catch (error) {
      if (error instanceof SetupError) return undefined;
      throw error;
    }
  }

  get place(): string {
    return placeOf(this.source.bound);
  }

  get policy(): Policy {
    const { port, abstract, bound } = this.source;
    const subjects = [port.declared, port.binding, port.portType, abstract, bound].map(({ node }) => node);
    this.#policy ??= policyOf([...subjects, bound.node.child('input')], this.api.wsdl);
    return this.#policy;
  }

  /** What tells the service which operation is meant: `SOAPAction`, and WS-Addressing's `Action` where that is used. */
  get action(): string {
    const soapAction = this.#extension?.attribute('soapAction')?.trim() ?? '';
    if (!this.policy.addressing) return soapAction;
    const input = this.source.abstract.node.child('input');
    const declared = Object.entries(input?.attributes ?? {}).find(([name]) => withoutPrefix(name) === 'Action')?.[1];
    if (declared || soapAction) return declared || soapAction;
    // This is the default pattern of WS-Addressing's metadata.
    const { namespace, name } = nameOf(this.port.portType);
    const inputName = input?.attribute('name') ?? `${this.alias}${this.#abstract('output') ? 'Request' : ''}`;
    return [namespace.replace(/\/$/, ''), name, inputName].join(namespace.startsWith('urn:') ? ':' : '/');
  }

  /** Throws a `SetupError` for a broken operation. */
  get request(): RequestMessage {
    this.#request ??= this.#readRequest();
    return this.#request;
  }

  /** Absent for a one-way operation, and where the reply is not soundly described. It is then shown untyped. */
  get reply(): Message | undefined {
    try {
      this.#reply ??= { message: this.#readMessage('output') };
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      this.#reply = { message: undefined };
    }
    return this.#reply.message;
  }

  input(contentType?: string): JsonSchema {
    if (contentType !== undefined) {
      throw new SetupError(`${this.id} is always sent as a SOAP envelope`, {
        place: this.place,
        remedy: 'Remove contentType. To change the version of SOAP, set soap.port.',
      });
    }
    if (this.#input) return this.#input;
    const { wrapper, headerType: headers } = this.request;
    const { requests } = this.api;
    const properties: Record<string, JsonSchema> = { body: requests.ofFields(wrapper.type) };
    // It is left open, since any other header is an HTTP one.
    if (fieldsOf(headers).elements.size > 0)
      properties.header = { ...requests.ofFields(headers), additionalProperties: undefined };
    this.#input = { type: 'object', properties, required: ['body'] };
    return this.#input;
  }

  output(): JsonSchema | undefined {
    const type = this.reply?.wrapper.type;
    const { wsdl, replies } = this.api;
    if (!type || loneText(type, wsdl.schemas)) return undefined;
    const field = loneField(type, wsdl.schemas);
    return field ? replies.ofField(field) : replies.ofFields(type);
  }

  /** Without those that hold a credential, as when a service sends the caller's own login back. */
  replyHeaders(): readonly string[] {
    const holdsCredential = ({ type }: ElementDeclaration): boolean =>
      [...reachableTypes({ type }, this.api.wsdl.schemas).keys()].some(
        (each) =>
          each.kind === 'complex' &&
          [...fieldsOf(each).elements.keys(), ...fieldsOf(each).attributes.keys()].some(looksLikeCredential),
      );
    this.#replyHeaders ??= this.reply?.headers.flatMap((each) =>
      holdsCredential(each) ? [] : each.name.toLowerCase(),
    );
    return this.#replyHeaders ?? [];
  }

  wireFormat(): Record<string, string> {
    const { wrapper, encoding, headerType: headers } = this.request;
    const format: Record<string, string> = {
      soap: this.port.version.number,
      style: `${this.#isRpc ? 'rpc' : 'document'}/${encoding ? 'encoded' : 'literal'}`,
      action: this.action,
    };
    if (this.policy.addressing) format.addressing = this.policy.addressing;
    if (!wrapper.isGroup) format.wrapper = expandedName(wrapper);
    for (const [type, label] of reachableTypes({ body: wrapper.type, header: headers }, this.api.wsdl.schemas)) {
      if (type.kind !== 'complex') continue;
      const { elements, attributes } = fieldsOf(type);
      for (const { key, element } of elements.values()) {
        if (!element.isGroup) format[`${label}.${key}`] = expandedName(element);
      }
      for (const [key, attribute] of attributes) format[`${label}.${key}`] = `@${expandedName(attribute)}`;
    }
    return format;
  }

  get #extension(): XmlElement | undefined {
    return extensionOf(this.source.bound.node, 'operation', this.port.version.binding);
  }

  get #isRpc(): boolean {
    const binding = extensionOf(this.port.binding.node, 'binding', this.port.version.binding);
    return (this.#extension?.attribute('style') ?? binding?.attribute('style')) === 'rpc';
  }

  #abstract(direction: 'input' | 'output'): SchemaNode | undefined {
    return wsdlChildren(this.source.abstract, direction)[0];
  }

  #readMessage(direction: 'input' | 'output'): Message | undefined {
    const abstract = this.#abstract(direction);
    const rpcName = this.#isRpc ? `${this.alias}${direction === 'output' ? 'Response' : ''}` : undefined;
    const bound = this.source.bound.node.child(direction);
    return abstract && readMessage({ abstract, bound, version: this.port.version, rpcName }, this.api.wsdl);
  }

  #readRequest(): RequestMessage {
    try {
      const message = this.#readMessage('input');
      if (!message) throw new SetupError('it has no input');
      if (message.attachedParts.length > 0) {
        throw new SetupError(
          `it sends ${message.attachedParts.join(' and ')} as a MIME attachment, which is not supported`,
        );
      }
      const written = [this.policy.addressing, this.api.hasUsernameToken ? SECURITY : undefined];
      return {
        ...message,
        headerType: headerType(message.headers.filter(({ namespace }) => !written.includes(namespace))),
      };
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      throw new SetupError(`${this.id}: ${error.reason}`, { place: error.place ?? this.place, remedy: error.remedy });
    }
  }
}

const inputNameOf = ({ node }: SchemaNode): string | undefined => node.child('input')?.attribute('name');

/** An operation that the service itself starts has its output first, and cannot be called. */
const isCallable = ({ node }: SchemaNode): boolean =>
  node.children.find(({ name }) => name === 'input' || name === 'output')?.name === 'input';

function sourcesOf(port: Port, warnings: string[]): OperationSource[] {
  const byName = new Map<string, SchemaNode[]>();
  for (const abstract of wsdlChildren(port.portType, 'operation')) {
    const { name } = nameOf(abstract);
    byName.set(name, [...(byName.get(name) ?? []), abstract]);
  }
  const taken = new Set<SchemaNode>();
  return wsdlChildren(port.binding, 'operation').flatMap((bound) => {
    const { name } = nameOf(bound);
    const namesakes = byName.get(name) ?? [];
    const free = namesakes.filter((each) => !taken.has(each));
    const abstract = free.find((each) => inputNameOf(each) === inputNameOf(bound)) ?? free[0];
    if (!abstract || !isCallable(abstract)) {
      const cause = abstract ? 'the service sends it, and does not take it' : 'its port type does not have it';
      warnings.push(`${placeOf(bound)}: ${name} is left out, because ${cause}.`);
      return [];
    }
    taken.add(abstract);
    const inputName = inputNameOf(abstract) ?? withoutPrefix(abstract.node.child('input')?.attribute('message') ?? '');
    return { port, abstract, bound, overload: namesakes.length > 1 ? inputName : undefined };
  });
}

function countBy<T>(items: readonly T[], keyOf: (item: T) => string): (item: T) => number {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(keyOf(item), (counts.get(keyOf(item)) ?? 0) + 1);
  return (item) => counts.get(keyOf(item)) ?? 0;
}

/** An operation that cannot be called adds to `warnings`, and the others stay. */
export function listOperations(ports: readonly Port[], api: SoapApi, warnings: string[]): SoapOperation[] {
  const sources = ports.flatMap((port) => sourcesOf(port, warnings));
  const withSameId = countBy(sources, idOf);
  const withSameWords = countBy(sources, (source) => wordsOf(wordsFor(source)).join(' ') || wordsFor(source));
  return sources.map((source) => {
    const portType = nameOf(source.port.portType);
    // Two port types can have one name, in different namespaces.
    const id = withSameId(source) > 1 ? `{${portType.namespace}}${idOf(source)}` : idOf(source);
    const words = withSameWords(source) > 1 ? `${transliterate(portType.name)} ${wordsFor(source)}` : wordsFor(source);
    return new SoapOperation(id, words, source, api);
  });
}
