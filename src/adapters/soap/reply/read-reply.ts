import { getOwn, isObject, type Json, type JsonObject, setOwn } from '../../../model/json.js';
import type { Body, Reply } from '../../../model/reply.js';
import type { Limits } from '../../../model/service-settings.js';
import { charsetOf, tooDeep } from '../../../wire/decode.js';
import type { HttpResponse } from '../../../wire/http-response.js';
import { tryParseXml, XmlDepthError, type XmlElement } from '../../../wire/xml.js';
import { decodeXml } from '../../../wire/xml-text.js';
import { SECURITY, SOAP_VERSIONS } from '../namespaces.js';
import type { Message } from '../wsdl/messages.js';
import { type ElementField, fieldsOf, loneField, loneText, TEXT_KEY } from '../xsd/fields.js';
import type { Schemas } from '../xsd/schemas.js';
import { type ComplexType, NO_FIELDS } from '../xsd/types.js';
import { type MimePart, readMimeMessage } from './attachments.js';
import { ElementReader } from './read-element.js';
import { readFault } from './read-fault.js';
import { References } from './references.js';

/** The envelope, its body and the wrapper are no part of the value whose depth is limited. */
const ENVELOPE_DEPTH = 3;
const RPC_NAMESPACE = 'http://www.w3.org/2003/05/soap-rpc';
const ENVELOPE_START = /<(?:[\w-]{1,40}:)?Envelope\s/;
const ENVELOPE_END = /<\/(?:[\w-]{1,40}:)?Envelope\s*>/;
const DEFINITION_NAMESPACE = /schemas\.xmlsoap\.org\/wsdl|www\.w3\.org\/(?:ns\/wsdl|2001\/XMLSchema["'])/;
const WSDL = 'a WSDL (does the target end in ?wsdl, or redirect?)';
/** By the name of their root. */
const STRANGERS = new Map<string | undefined, string>([
  ['html', 'an HTML page'],
  ['definitions', WSDL],
  ['description', WSDL],
  ['schema', 'an XML Schema'],
]);

/** What reading a reply needs to know of its operation. */
export interface Expected {
  message: Message | undefined;
  isEncoded: boolean;
  schemas: Schemas;
  limits: Limits;
}

function parseEnvelope(text: string, limits: Limits): XmlElement | undefined {
  const options = { maxDepth: limits.valueDepth + ENVELOPE_DEPTH };
  try {
    let root = tryParseXml(text, options);
    // PHP prints its warnings before or after the envelope.
    const start = root ? -1 : text.search(ENVELOPE_START);
    if (start !== -1)
      root = tryParseXml(text.slice(start, text.lastIndexOf('Envelope>') + 'Envelope>'.length), options);
    return root?.name === 'Envelope' && root.child('Body') ? root : undefined;
  } catch (error) {
    throw error instanceof XmlDepthError ? tooDeep(limits) : error;
  }
}

/** WS-Security's fault code. */
const WRONG_CREDENTIAL = 'FailedAuthentication';

const asFault = (reply: Reply): Reply => ({ ...reply, ok: false, status: `SOAP fault (${reply.status})` });

/** For a reply that is no envelope, or one that is not well-formed. */
function withoutEnvelope(response: HttpResponse, text: string): Reply {
  if (text.trim() === '') return response.reply({ kind: 'empty' });
  const reply = response.reply({ kind: 'text', text });
  if (/<(?:[\w-]{1,40}:)?Body[^<>]{0,2000}>\s*<(?:[\w-]{1,40}:)?Fault[\s>]/.test(text)) return asFault(reply);
  // None of these comes from the operation, but from a gateway, a sign-in or a wrong address.
  const root = /^\s*(?:<(?:\?|!--)[^>]*>\s*){0,9}<(?:!doctype\s+|[\w-]{1,40}:)?([a-z]+)[\s>]/i.exec(text)?.[1];
  const stranger = STRANGERS.get(root?.toLowerCase());
  const isPage = root?.toLowerCase() === 'html';
  if (reply.ok && stranger && (isPage || DEFINITION_NAMESPACE.test(text))) {
    const status = `${reply.status} with ${stranger} in place of a SOAP reply`;
    // A page may say what is wrong. A definition would only crowd out the message.
    return { ...reply, ok: false, status, body: isPage ? reply.body : { kind: 'empty' } };
  }
  // A server that fails while it writes a reply has already sent its status.
  if (reply.ok && ENVELOPE_START.test(text) && !ENVELOPE_END.test(text)) {
    return { ...reply, ok: false, inDoubt: true, status: `${reply.status} with a SOAP reply that breaks off` };
  }
  return reply;
}

/** The field alone, unless the reply holds more than the schema says. */
function unwrapped(value: Json, field: ElementField | undefined): Json {
  if (!field || !isObject(value) || Object.keys(value).some((key) => key !== field.key)) return value;
  return getOwn(value, field.key) ?? (field.max > 1 ? [] : null);
}

function hasFieldOf(element: XmlElement, type: ComplexType): boolean {
  for (const { name } of element.eachChild()) if (fieldsOf(type).byName.has(name)) return true;
  return false;
}

/** `undefined` for a reply that holds nothing and was not meant to. */
function readResult(
  body: XmlElement,
  { message, isEncoded, schemas }: Expected,
  reader: ElementReader,
): Json | undefined {
  // Under SOAP encoding, elements with an id are values that the result refers to, unless there are no others.
  const roots = isEncoded ? body.children.filter((child) => !child.attribute('id')) : body.children;
  const entries = roots.length > 0 ? roots : body.children.slice(0, 1);
  const [first, second] = entries;
  if (!first) return undefined;
  if (!message) return second ? reader.readFields(entries, NO_FIELDS) : reader.readStray(first);
  const { wrapper } = message;
  const { type } = wrapper;
  const field = loneField(type, schemas);
  if (wrapper.isGroup) return unwrapped(reader.readFields(entries, type), field);
  // The name of some other element, such as `Error`, may be all that tells it from the result.
  const isOther = !message.isRpc && first.name !== wrapper.name && !hasFieldOf(first, type);
  if (second || isOther) return reader.readFields(entries, NO_FIELDS);

  const parts = message.isRpc
    ? first.children.filter((child) => child.name !== 'result' || child.namespace !== RPC_NAMESPACE)
    : [];
  const [onlyPart, secondPart] = parts;
  // The name of a lone rpc result carries no meaning, and stacks differ in it.
  if (field && onlyPart && !secondPart) return reader.read(onlyPart, field.element.type);
  const value = message.isRpc ? reader.readFields(parts, type) : reader.readWrapper(first, type);
  if (isObject(value) && Object.keys(value).length === 0 && fieldsOf(type).elements.size === 0) return undefined;
  return isObject(value) && loneText(type, schemas) && Object.keys(value).length === 1
    ? (value[TEXT_KEY] ?? null)
    : unwrapped(value, field);
}

/** A result that is one attachment and nothing else is that file. Others stay in their fields, as base64. */
function resultBody(result: Json | undefined, attachments: readonly MimePart[], references: References): Body {
  const loose = attachments.filter((part) => !references.files.has(part)).map((part) => references.fileOf(part).base64);
  const files = [...references.files.values()];
  let value = result;
  if (loose.length === 1 && result === undefined) value = loose[0];
  else if (loose.length > 0) value = { result: result ?? null, attachments: loose };
  if (value === undefined) return { kind: 'empty' };
  const file = files.find(({ base64 }) => base64 === value);
  if (file) return { kind: 'binary', bytes: file.bytes, mediaType: file.mediaType };
  return files.length > 0 ? { kind: 'json', value, files } : { kind: 'json', value };
}

function readHeaders(header: XmlElement, { message }: Expected, reader: ElementReader): JsonObject {
  const headers: JsonObject = {};
  for (const entry of header.children) {
    if (entry.namespace === SECURITY) continue;
    const declared = message?.headers.find(({ name }) => name === entry.name);
    setOwn(headers, entry.name.toLowerCase(), declared ? reader.read(entry, declared.type) : reader.readStray(entry));
  }
  return headers;
}

/** A fault fails whatever the HTTP status, and SOAP headers join the HTTP ones. */
export async function readReply(response: HttpResponse, expected: Expected): Promise<Reply> {
  const { schemas, isEncoded, limits } = expected;
  const { root, attachments } = readMimeMessage(await response.bytes(), response.headers['content-type'] ?? '');
  const text = decodeXml(root.bytes, charsetOf(root.contentType));
  const envelope = parseEnvelope(text, limits);
  const body = envelope?.child('Body');
  if (!envelope || !body) return withoutEnvelope(response, text);

  const references = new References(envelope, attachments, isEncoded, limits);
  const reader = new ElementReader(schemas, references, limits);
  const isSoap = (namespace: string): boolean =>
    namespace === '' || SOAP_VERSIONS.some((each) => each.envelope === namespace);
  const fault = body.children.find((child) => child.name === 'Fault' && isSoap(child.namespace));
  const value = fault && readFault(fault, reader);
  const reply = response.reply(
    value ? { kind: 'json', value } : resultBody(readResult(body, expected, reader), attachments, references),
  );
  // A service may pass on the fault of another that it called, so a write is not known to be undone.
  if (String(value?.code).split('.').includes(WRONG_CREDENTIAL)) reply.asksForLogin = true;
  const header = envelope.child('Header');
  if (header) reply.headers = { ...reply.headers, ...readHeaders(header, expected, reader) };
  return fault ? asFault(reply) : reply;
}
