import { isObject, type Json, type JsonObject } from '../../../model/json.js';
import { tryParseXml, type XmlElement } from '../../../wire/xml.js';

const MAX_XML_DEPTH = 50;

function fromXml({ name, children, text }: XmlElement): Json {
  if (children.length === 0) return text;
  if (name === 'errordetails' || name === 'details') return children.map(fromXml);
  return Object.fromEntries(children.map((child) => [child.name, fromXml(child)]));
}

/** Version 2 wraps a message with its language. SAP puts details under `innererror`, beside a stack trace that is dropped. */
function plainError({ innererror, details, message, ...rest }: JsonObject): JsonObject {
  const inner = isObject(innererror) ? innererror : {};
  const said = Object.entries({ message: isObject(message) ? message.value : message, ...rest });
  const error: JsonObject = Object.fromEntries(
    said.flatMap(([key, value]) => (value === undefined || value === null || value === '' ? [] : [[key, value]])),
  );
  const listed = [details ?? [], inner.errordetails ?? []].flat();
  if (listed.length > 0) error.details = listed.map((detail) => (isObject(detail) ? plainError(detail) : detail));
  const cause = typeof innererror === 'string' ? innererror : inner.message;
  if (cause && cause !== error.message) error.cause = cause;
  return error;
}

/** The service's own error, from a body in JSON or, as gateways also answer, in XML. */
export function readError(parsed: Json | undefined, text: string): JsonObject | undefined {
  if (parsed !== undefined) {
    const error = isObject(parsed) ? (parsed.error ?? parsed['odata.error']) : undefined;
    return isObject(error) ? plainError(error) : undefined;
  }
  const root = /^\s*(?:<\?xml[^>]*>\s*)?<(?:\w+:)?error\b/.test(text)
    ? tryParseXml(text, { maxDepth: MAX_XML_DEPTH, trim: true })
    : undefined;
  const error = root && fromXml(root);
  return isObject(error) ? plainError(error) : undefined;
}
