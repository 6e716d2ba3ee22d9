// Attachments are Dubbo's headers. Unlike HTTP's, their names keep their case on the wire.
import { FieldError, SetupError } from '../../model/errors.js';
import { asText, isObject, type Json, type JsonObject, setOwn } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import type { SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { PROTOCOL_ATTACHMENTS } from './invocation.js';

const isReserved = (name: string): boolean => PROTOCOL_ATTACHMENTS.has(name.toLowerCase());

function reserved(name: string, place: string): SetupError {
  return new SetupError(`the attachment ${name} is part of the protocol, and cannot be configured as a header`, {
    place,
    remedy: 'Use dubbo.version, dubbo.group or `timeout`.',
  });
}

export function checkConfiguredAttachments({ name, headers }: ServiceSettings): void {
  const wrong = Object.keys(headers).find(isReserved);
  if (wrong !== undefined) throw reserved(wrong, name);
}

/** Those of one call. A later source wins in any letter case, so the operator's beat the request's. */
export function mergeAttachments(
  { header = {} }: Request,
  options: SendOptions,
  settings: ServiceSettings,
): Map<string, string> {
  const merged = new Map<string, [string, string]>();
  for (const [name, value] of Object.entries(header)) {
    if (isReserved(name) || name.toLowerCase() === 'token') {
      throw new FieldError(
        ['header', name],
        `the attachment ${name} is part of the protocol, and a call cannot set it`,
      );
    }
    if (value !== null) merged.set(name.toLowerCase(), [name, asText(value)]);
  }
  const credentials = (options.credentials ?? []).map(({ in: where, name, spelling, value }): [string, string] => {
    if (where === 'header') return [spelling ?? name, value];
    throw new SetupError(`Dubbo has no ${where} for a credential`, {
      place: settings.name,
      remedy: 'Send it as a header, which is an attachment.',
    });
  });
  for (const [name, value] of [
    ...credentials,
    ...Object.entries(settings.headers),
    ...Object.entries(options.headers ?? {}),
  ]) {
    if (isReserved(name)) throw reserved(name, settings.name);
    merged.set(name.toLowerCase(), [name, value]);
  }
  return new Map(merged.values());
}

export function replyHeaders(attachments: Json): JsonObject {
  const headers: JsonObject = {};
  for (const [name, value] of Object.entries(isObject(attachments) ? attachments : {}))
    setOwn(headers, name.toLowerCase(), value);
  return headers;
}
