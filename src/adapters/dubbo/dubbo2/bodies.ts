// The bodies of a generic invocation and of its response.
import { Rpc2McpError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { tooLarge } from '../../../wire/decode.js';
import { HessianReader } from '../hessian/reader.js';
import { HessianMap, type HessianValue } from '../hessian/values.js';
import {
  attachmentsOf,
  checkPayload,
  type GenericInvocation,
  genericArguments,
  type Outcome,
  otherSerialization,
} from '../invocation.js';
import { descriptorOf } from '../java/signature.js';
import { NO_VERSION, numberIn, type Provider } from '../provider.js';
import { type Frame, HEAD_BYTES, HESSIAN2, REQUEST, STATUS_OK, TWO_WAY, writeFrame } from './frames.js';
import { noticeIn } from './notice.js';

/** From this version on, a provider sends attachments back. */
const PROTOCOL_VERSION = '2.0.2';
const INVOKE_DESCRIPTOR = 'Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;';

/** Dubbo's default. */
const DEFAULT_PAYLOAD_BYTES = 8 * 1024 * 1024;

function callOf(invocation: GenericInvocation): HessianValue[] {
  const { method, parameterTypes, args, isTyped } = invocation;
  if (isTyped) return [method, parameterTypes.map(descriptorOf).join(''), ...args];
  return ['$invoke', INVOKE_DESCRIPTOR, ...genericArguments(invocation)];
}

/** A provider that gets more than its `payload` drops the connection with every call on it, so that is never sent. */
export function writeInvocation(invocation: GenericInvocation, provider: Provider): Buffer {
  const frame = writeFrame(REQUEST | TWO_WAY, [
    PROTOCOL_VERSION,
    provider.path,
    provider.version || NO_VERSION,
    ...callOf(invocation),
    new HessianMap(attachmentsOf(invocation, provider)),
  ]);
  const payloadBytes = invocation.payloadBytes ?? numberIn(provider, 'payload') ?? DEFAULT_PAYLOAD_BYTES;
  checkPayload(frame.length - HEAD_BYTES, payloadBytes);
  return frame;
}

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
  if (serialization !== HESSIAN2) throw otherSerialization(`its serialization number ${serialization}`, place);
  try {
    return readOutcome(new HessianReader(body, limits));
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new Rpc2McpError(`the reply is not valid Hessian2: ${error.message}`, {
      place,
    });
  }
}
