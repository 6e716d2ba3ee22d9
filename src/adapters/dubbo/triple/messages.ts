// For a Java interface, Triple wraps each Hessian value in a protobuf message: TripleRequestWrapper and
// TripleResponseWrapper in Dubbo's triple_wrapper.proto.
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { messageOf, Rpc2McpError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { HessianReader } from '../hessian/reader.js';
import type { HessianValue } from '../hessian/values.js';
import { writeHessian } from '../hessian/writer.js';
import { checkPayload, type GenericInvocation, genericArguments, otherSerialization } from '../invocation.js';
import { descriptorOf } from '../java/signature.js';

/** Before each message stand a flag for compression (1) and its length (4). */
export const PREFIX_BYTES = 5;

const [SERIALIZATION, DATA, TYPE] = [1, 2, 3];
/** Triple's name for Hessian2. */
const HESSIAN = 'hessian4';
const NO_HEAD = new Uint8Array();
const GENERIC_TYPES = ['java.lang.String', 'java.lang.String[]', 'java.lang.Object[]'];

/** As `Class.getName()` gives it. */
const classNameOf = (erasure: string): string =>
  erasure.endsWith('[]') ? descriptorOf(erasure).replaceAll('/', '.') : erasure;

function wrap(writer: BinaryWriter, invocation: GenericInvocation): void {
  const { isTyped, args, parameterTypes } = invocation;
  writer.tag(SERIALIZATION, WireType.LengthDelimited).string(HESSIAN);
  for (const value of isTyped ? args : genericArguments(invocation))
    writer.tag(DATA, WireType.LengthDelimited).bytes(writeHessian(NO_HEAD, [value]));
  for (const type of isTyped ? parameterTypes : GENERIC_TYPES)
    writer.tag(TYPE, WireType.LengthDelimited).string(classNameOf(type));
}

/** The one message of a call, with its prefix. */
export function writeRequest(invocation: GenericInvocation): Buffer {
  const { protobuf, payloadBytes = 0 } = invocation;
  const writer = new BinaryWriter().raw(new Uint8Array(PREFIX_BYTES));
  if (protobuf) writer.raw(protobuf);
  else wrap(writer, invocation);
  const message = asBuffer(writer.finish());
  checkPayload(message.length - PREFIX_BYTES, payloadBytes);
  message.writeUInt32BE(message.length - PREFIX_BYTES, 1);
  return message;
}

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** The values of each field of a protobuf message that has a length. Throws `MalformedError`. */
export function fieldsOf(message: Buffer): Map<number, Buffer[]> {
  const fields = new Map<number, Buffer[]>();
  try {
    for (const reader = new BinaryReader(message); reader.pos < reader.len; ) {
      const [field, wireType] = reader.tag();
      const values = fields.get(field) ?? [];
      if (wireType === WireType.LengthDelimited) values.push(asBuffer(reader.bytes()));
      else reader.skip(wireType, field);
      fields.set(field, values);
    }
  } catch (error) {
    throw new MalformedError(messageOf(error));
  }
  return fields;
}

export function readValue(message: Buffer, place: string, limits: Limits): HessianValue {
  try {
    const fields = fieldsOf(message);
    const [serialization, data] = [fields.get(SERIALIZATION)?.[0]?.toString() ?? '', fields.get(DATA)?.[0]];
    if (!data || !/^[\w-]{1,40}$/.test(serialization)) throw new MalformedError('it lacks a field');
    if (serialization !== HESSIAN && serialization !== 'hessian2') throw otherSerialization(serialization, place);
    return new HessianReader(data, limits).read();
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new Rpc2McpError(`the reply is not Triple's wrapper around Hessian2: ${error.message}`, {
      place,
      remedy: 'If the service uses protobuf, give its .proto files as `spec`.',
    });
  }
}
