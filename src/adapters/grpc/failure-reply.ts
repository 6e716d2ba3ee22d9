import { status as Code } from '@grpc/grpc-js';
import type { Json } from '../../model/json.js';
import type { Reply } from '../../model/reply.js';
import { objectOf } from './options.js';
import { isTransient, statusName } from './status.js';

export type FailureReply = Reply & { body: { kind: 'json'; value: Json } };

function retryDelayMs(details: readonly Json[]): number | undefined {
  const info = details.map(objectOf).find((detail) => String(detail['@type']).endsWith('/google.rpc.RetryInfo'));
  return Number.parseFloat(String(info?.retry_delay)) * 1000 || undefined;
}

/** The reply for a status other than OK, with its details already decoded. */
export function failureReply(code: number, message: string, details: Json[]): FailureReply {
  const status = statusName(code);
  return {
    ok: false,
    status,
    body: { kind: 'json', value: { code: status, message, ...(details.length > 0 && { details }) } },
    transient: isTransient(code),
    unauthenticated: code === Code.UNAUTHENTICATED,
    retryAfterMs: retryDelayMs(details),
  };
}
