// A call of a Java method and what comes of it, whichever protocol carries them.
import { FieldError, Rpc2McpError } from '../../model/errors.js';
import { HessianList, type HessianValue } from './hessian/values.js';
import { NO_VERSION, type Provider } from './provider.js';

export interface GenericInvocation {
  service: string;
  method: string;
  parameterTypes: readonly string[];
  args: readonly HessianValue[];
  attachments: ReadonlyMap<string, string>;
  /** Asks for the result as Hessian objects, and not as maps of what its getters give. */
  wantsObjects: boolean;
  /** Calls the method itself, as a Java consumer does, for arguments that `$invoke` cannot pass. It gives objects. */
  isTyped?: boolean;
  /** The method answers through a StreamObserver, which is the last of `parameterTypes` and has no argument. */
  isStream?: boolean;
  /** For Triple: this is the whole request, and the result is the bytes of the reply. */
  protobuf?: Buffer;
  /** The largest request that the config says providers take. */
  payloadBytes?: number | undefined;
  timeoutMs: number;
}

/** These choose the provider, or how it reads the request, so they are set here and nowhere else. */
export const PROTOCOL_ATTACHMENTS: ReadonlySet<string> = new Set([
  'path',
  'interface',
  'version',
  'group',
  'generic',
  'dubbo',
  'timeout',
]);

export function attachmentsOf(
  { service, attachments, wantsObjects, isTyped, timeoutMs }: GenericInvocation,
  provider: Provider,
): Map<string, string> {
  const all = new Map([
    ['path', provider.path],
    ['interface', service],
    ['version', provider.version || NO_VERSION],
    ['generic', wantsObjects ? 'raw.return' : 'true'],
    ['timeout', String(Math.ceil(timeoutMs))],
  ]);
  if (isTyped) all.delete('generic');
  if (provider.group) all.set('group', provider.group);
  const token = provider.parameters.get('token');
  if (token) all.set('token', token);
  for (const [name, value] of attachments) all.set(name, value);
  return all;
}

/** The three arguments of `$invoke`. */
export function genericArguments({ method, parameterTypes, args }: GenericInvocation): HessianValue[] {
  return [method, new HessianList([...parameterTypes], '[string'), new HessianList([...args], '[object')];
}

/** A `payloadBytes` of 0 or less is no limit. */
export function checkPayload(size: number, payloadBytes: number): void {
  if (payloadBytes <= 0 || size <= payloadBytes) return;
  throw new FieldError(
    ['body'],
    `the request has ${size} bytes, and the provider takes ${payloadBytes}. Send less, or raise the provider's payload and dubbo.payload.`,
  );
}

/** Dubbo itself failed, before or after the method. */
export interface Refused {
  kind: 'refusal';
  /** Dubbo2's status. The rest is what Triple tells beside it. */
  status: number;
  message: string;
  statusName?: string;
  remedy?: string;
  isTransient?: boolean;
  /** The method may have run, whatever the message says. */
  isLate?: boolean;
  /** A getter of the result may have failed. */
  mayBeGetter?: boolean;
}

export type Outcome = { kind: 'result' | 'exception'; value: HessianValue; attachments: HessianValue } | Refused;

export interface OpenStream {
  kind: 'stream';
  /** `undefined` after the last. */
  next(): Promise<Outcome | undefined>;
  cancel(): void;
}

export function otherSerialization(name: string, place: string): Rpc2McpError {
  return new Rpc2McpError(`the provider answered in ${name}, and not in Hessian2`, {
    place,
    remedy: 'Export the service with serialization=hessian2.',
  });
}
