// Triple carries attachments as HTTP/2 headers.
import type { IncomingHttpHeaders } from 'node:http2';
import { FieldError } from '../../../model/errors.js';
import { HessianMap } from '../hessian/values.js';
import { attachmentsOf, type GenericInvocation } from '../invocation.js';
import type { Provider } from '../provider.js';

/** `grpc-timeout` has at most eight digits. */
const MAX_TIMEOUT_MS = 99_999_999;

/** Attachments that Triple has other means for. */
const REPLACED = new Set(['path', 'interface', 'version', 'group', 'timeout']);
const CONSUMER_NAME = 'remote.application';

const NAME = /^[\w.!#$%&'*+^`|~-]+$/;
/** Java reads a header as Latin-1, and HTTP/2 allows no space at either end. */
const VALUE = /^(?:[!-~](?:[ -~]*[!-~])?)?$/;
/** What HTTP/2, gRPC and Triple give a meaning of their own. A provider decodes a name with `-bin` as bytes. */
const RESERVED =
  /^(?:grpc-|tri-|:|content-(?:type|length)$|(?:te|host|connection|keep-alive|proxy-connection|transfer-encoding|upgrade|http2-settings)$)|-bin$/;

function checkAttachment(name: string, value: string): void {
  const refuse = (reason: string): never => {
    throw new FieldError(['header', name], `Triple cannot carry the attachment ${name}: ${reason}`);
  };
  if (!NAME.test(name)) refuse('its name is no HTTP header name');
  if (RESERVED.test(name.toLowerCase())) refuse('its name is part of the protocol');
  if (!VALUE.test(value)) refuse('its value must be printable ASCII, with no line break and no space at either end');
}

export function tripleHeaders(invocation: GenericInvocation, provider: Provider): Map<string, string> {
  const headers = new Map<string, string>();
  const spellings: [string, string][] = [];
  if (provider.version) headers.set('tri-service-version', provider.version);
  if (provider.group) headers.set('tri-service-group', provider.group);
  // The timeout of a stream covers only its opening.
  if (!invocation.isStream)
    headers.set('grpc-timeout', `${Math.min(Math.ceil(invocation.timeoutMs), MAX_TIMEOUT_MS)}m`);
  for (const [name, value] of attachmentsOf(invocation, provider)) {
    if (REPLACED.has(name)) continue;
    checkAttachment(name, value);
    const lower = name.toLowerCase();
    headers.set(name === CONSUMER_NAME ? 'tri-consumer-appname' : lower, value);
    if (lower !== name) spellings.push([lower, name]);
  }
  // The provider gives each name its case back from this.
  if (spellings.length > 0)
    headers.set('tri-header-convert', encodeURIComponent(JSON.stringify(Object.fromEntries(spellings))));
  return headers;
}

export function attachmentsIn(trailers: IncomingHttpHeaders): HessianMap {
  const own = Object.entries(trailers).filter(([name]) => !/^(?:grpc-|tri-|:|content-type$|te$)/.test(name));
  return new HessianMap(new Map(own.map(([name, value]) => [name, String(value)])));
}
