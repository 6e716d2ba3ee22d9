import { randomUUID } from 'node:crypto';
import { getOwn, isObject } from '../../../model/json.js';
import type { Request } from '../../../model/operation.js';
import type { HttpRequest } from '../../../wire/http-exchange.js';
import { postTo } from '../../../wire/http-post.js';
import { escapeContent } from '../../../wire/xml-text.js';
import { ADDRESSING } from '../namespaces.js';
import type { SoapOperation } from '../operation.js';
import type { Wsdl } from '../wsdl/wsdl.js';
import { fieldsOf } from '../xsd/fields.js';
import { Prefixes } from './prefixes.js';
import { securityHeader, type UsernameToken } from './security-header.js';
import { ElementWriter } from './write-element.js';

/** JAX-WS answers with MTOM only if it is asked for. */
const ACCEPT = 'text/xml, application/soap+xml, multipart/related, application/xop+xml';

/** Where and as whom a request is sent. */
export interface EnvelopeDelivery {
  address: URL;
  usernameToken: UsernameToken | undefined;
}

function addressingHeaders(namespace: string, action: string, address: URL, prefixes: Prefixes): string {
  const header = (name: string, content: string, attributes = ''): string => {
    const tag = prefixes.qualify({ namespace, name });
    return `<${tag}${attributes}>${content}</${tag}>`;
  };
  const anonymous = `${namespace}/${namespace === ADDRESSING ? '' : 'role/'}anonymous`;
  return [
    header('Action', escapeContent(action, []), ' soap:mustUnderstand="1"'),
    header('MessageID', `urn:uuid:${randomUUID()}`),
    header('ReplyTo', header('Address', anonymous)),
    header('To', escapeContent(address.href, []), ' soap:mustUnderstand="1"'),
  ].join('');
}

function writeEnvelope(operation: SoapOperation, request: Request, delivery: EnvelopeDelivery, wsdl: Wsdl): string {
  const { wrapper, headerType, encoding } = operation.request;
  const { addressing, needsTimestamp } = operation.policy;
  const prefixes = new Prefixes(operation.port.version.envelope, wsdl.roots);
  const writer = new ElementWriter(wsdl.schemas, prefixes, encoding);
  const style = encoding ? ` soap:encodingStyle="${encoding}"` : '';
  const body = writer.element(wrapper, request.body ?? {}, ['body'], style);

  let headers = addressing ? addressingHeaders(addressing, operation.action, delivery.address, prefixes) : '';
  const { usernameToken } = delivery;
  const hasTimestamp = usernameToken?.timestamp ?? needsTimestamp;
  if (usernameToken || hasTimestamp) headers += securityHeader(usernameToken, hasTimestamp);
  for (const { key, element } of fieldsOf(headerType).elements.values()) {
    const value = getOwn(request.header ?? {}, key) ?? null;
    if (value !== null) headers += writer.element(element, value, ['header', key]);
  }
  // Many WSDLs leave a header out of the binding. An object can only be meant for SOAP.
  for (const [name, value] of Object.entries(request.header ?? {})) {
    if (isObject(value) && !fieldsOf(headerType).elements.has(name))
      headers += writer.undeclared(name, value, ['header', name]);
  }
  return [
    `<?xml version="1.0" encoding="UTF-8"?>\n<soap:Envelope${prefixes.declarations}>`,
    headers && `<soap:Header>${headers}</soap:Header>`,
    `<soap:Body>${body}</soap:Body></soap:Envelope>`,
  ].join('');
}

function httpHeaders(operation: SoapOperation): Record<string, string> {
  // The action is a URI in quotes, so what a header cannot hold is escaped as in a URI.
  const action = operation.action.replace(/[^ -~]|["\\]/gu, encodeURIComponent);
  const headers: Record<string, string> =
    operation.port.version.number === '1.1'
      ? { 'content-type': 'text/xml; charset=utf-8', soapaction: `"${action}"` }
      : { 'content-type': `application/soap+xml; charset=utf-8${action && `; action="${action}"`}` };
  headers.accept = ACCEPT;
  return headers;
}

/** Throws a `FieldError` for a value that cannot be sent. */
export function writeRequest(
  operation: SoapOperation,
  request: Request,
  delivery: EnvelopeDelivery,
  wsdl: Wsdl,
): HttpRequest {
  const body = Buffer.from(writeEnvelope(operation, request, delivery, wsdl));
  // The other headers are in the envelope.
  const declared = fieldsOf(operation.request.headerType).elements;
  const ofHttp = Object.entries(request.header ?? {}).filter(
    ([name, value]) => !declared.has(name) && !isObject(value),
  );
  return postTo(delivery.address, httpHeaders(operation), body, { ...request, header: Object.fromEntries(ofHttp) });
}
