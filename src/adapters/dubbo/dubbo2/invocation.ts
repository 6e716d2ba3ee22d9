// The bodies of a generic invocation and of its response.
import { FieldError, Rpc2McpError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { tooLarge } from '../../../wire/decode.js';
import { HessianReader } from '../hessian/reader.js';
import { HessianList, HessianMap, type HessianValue } from '../hessian/values.js';
import { descriptorOf } from '../java/signature.js';
import { NO_VERSION, type Provider } from '../provider.js';
import { type Frame, HEAD_BYTES, HESSIAN2, REQUEST, STATUS_OK, TWO_WAY, writeFrame } from './frames.js';
import { noticeIn } from './notice.js';

/** From this version on, a provider sends attachments back. */
const PROTOCOL_VERSION = '2.0.2';
const INVOKE_DESCRIPTOR = 'Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;';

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

function callOf({ method, parameterTypes, args, isTyped }: GenericInvocation): HessianValue[] {
  if (isTyped) return [method, parameterTypes.map(descriptorOf).join(''), ...args];
  const lists = [new HessianList([...parameterTypes], '[string'), new HessianList([...args], '[object')];
  return ['$invoke', INVOKE_DESCRIPTOR, method, ...lists];
}

/** A provider that gets more than its `payload` drops the connection with every call on it, so that is never sent. */
export function writeInvocation(invocation: GenericInvocation, provider: Provider, payloadBytes: number): Buffer {
  const frame = writeFrame(REQUEST | TWO_WAY, [
    PROTOCOL_VERSION,
    provider.path,
    provider.version || NO_VERSION,
    ...callOf(invocation),
    new HessianMap(attachmentsOf(invocation, provider)),
  ]);
  const size = frame.length - HEAD_BYTES;
  if (payloadBytes <= 0 || size <= payloadBytes) return frame;
  throw new FieldError(
    ['body'],
    `the request has ${size} bytes, and the provider takes ${payloadBytes}. Send less, or raise the provider's payload and dubbo.payload.`,
  );
}

export type Outcome =
  | { kind: 'result' | 'exception'; value: HessianValue; attachments: HessianValue }
  /** Dubbo itself failed, before or after the method. */
  | { kind: 'refusal'; status: number; message: string };

/** What follows each first value of a response. The last three are the first three with attachments after them. */
const CONTENTS = ['exception', 'value', 'nothing', 'exception', 'value', 'nothing'] as const;

function readOutcome(reader: HessianReader): Outcome {
  const first = reader.read();
  const content = typeof first === 'number' ? CONTENTS[first] : undefined;
  if (!content) throw new MalformedError('it starts with no known kind of result');
  const value = content === 'nothing' ? null : reader.read();
  return {
    kind: content === 'exception' ? content : 'result',
    value,
    attachments: Number(first) >= 3 ? reader.read() : null,
  };
}

export function readResponse(frame: Frame, place: string, limits: Limits): Outcome {
  const { status, serialization, body } = frame;
  if (status !== STATUS_OK) return { kind: 'refusal', status, message: noticeIn(frame) ?? '' };
  if (!body) throw tooLarge('the reply', limits);
  if (serialization !== HESSIAN2) {
    throw new Rpc2McpError(`the provider answered in its serialization number ${serialization}, and not in Hessian2`, {
      place,
      remedy: 'Export the service with serialization=hessian2.',
    });
  }
  try {
    return readOutcome(new HessianReader(body, limits));
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new Rpc2McpError(`the reply is not valid Hessian2: ${error.message}`, {
      place,
    });
  }
}
