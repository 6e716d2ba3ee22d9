import type { Json, JsonObject } from '../../../model/json.js';
import { withoutPrefix, type XmlElement } from '../../../wire/xml.js';
import { NO_FIELDS } from '../xsd/types.js';
import type { ElementReader } from './read-element.js';

/** Axis, CXF and JAX-WS add their own stack and host to a fault's detail, which would crowd out what the service said. */
const STACK_NAMESPACES = ['http://xml.apache.org/axis/', 'http://cxf.apache.org/fault', 'http://jax-ws.dev.java.net/'];

function detailOf(detail: XmlElement | undefined, reader: ElementReader): Json | undefined {
  if (!detail) return undefined;
  const entries = detail.children.filter(({ namespace }) => !STACK_NAMESPACES.includes(namespace));
  return entries.length > 0 ? reader.readFields(entries, NO_FIELDS) : detail.text.trim() || undefined;
}

/** SOAP 1.2 nests ever more exact codes. They are joined the way that SOAP 1.1 writes them: `Sender.BadOrder`. */
function codeOf(code: XmlElement | undefined): string[] {
  const value = code?.child('Value')?.text.trim();
  return value ? [withoutPrefix(value), ...codeOf(code?.child('Subcode'))] : [];
}

/** SOAP 1.2 may give its reason in several languages. */
function reasonOf(reason: XmlElement | undefined): string | undefined {
  const texts = reason?.childrenNamed('Text') ?? [];
  return (texts.find(({ attributes }) => attributes['xml:lang']?.startsWith('en')) ?? texts[0] ?? reason)?.text;
}

/** A fault of either version as `{code, message, actor, detail}`, without the keys that it lacks. */
export function readFault(fault: XmlElement, reader: ElementReader): JsonObject {
  const plainCode = withoutPrefix(fault.child('faultcode')?.text.trim() ?? '');
  const fields = {
    code: plainCode || codeOf(fault.child('Code')).join('.') || undefined,
    message: (fault.child('faultstring')?.allText ?? reasonOf(fault.child('Reason')))?.trim(),
    actor: (fault.child('faultactor') ?? fault.child('Role'))?.text.trim() || undefined,
    detail: detailOf(fault.child('detail') ?? fault.child('Detail'), reader),
  };
  const given: JsonObject = {};
  for (const [key, value] of Object.entries(fields)) if (value !== undefined) given[key] = value;
  // A fault with none of the standard's parts is shown as it came.
  return Object.keys(given).length > 0 ? given : reader.readFields(fault.children, NO_FIELDS);
}
