// Dubbo 3.3 tells what an application exports through a protobuf service, wherever the application has Triple:
// MetadataServiceV2 in its metadata_service_v2.proto.
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { Rpc2McpError } from '../../../model/errors.js';
import type { Json, JsonObject } from '../../../model/json.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { asBuffer, fieldsOf } from './messages.js';

const REVISION = 1;
const SERVICES = 3;
const [KEY, VALUE] = [1, 2];
/** The fields of ServiceInfoV2 that are text. Its port is left out, since the instance has that of each protocol. */
const TEXTS = { name: 1, group: 2, version: 3, protocol: 4, path: 6 };
const PARAMS = 7;

export const writeMetadataRequest = (revision: string): Buffer =>
  asBuffer(new BinaryWriter().tag(REVISION, WireType.LengthDelimited).string(revision).finish());

function mapOf(entries: readonly Buffer[] | undefined, read: (value: Buffer) => Json): JsonObject {
  const pairs = (entries ?? []).map(fieldsOf).map((entry): [string, Json] => {
    return [entry.get(KEY)?.[0]?.toString() ?? '', read(entry.get(VALUE)?.[0] ?? Buffer.alloc(0))];
  });
  return Object.fromEntries(pairs);
}

function readService(message: Buffer): Json {
  const fields = fieldsOf(message);
  const texts = Object.entries(TEXTS).map(([name, field]) => [name, fields.get(field)?.[0]?.toString() ?? '']);
  return { ...Object.fromEntries(texts), params: mapOf(fields.get(PARAMS), String) };
}

/** In the form of the MetadataInfo that the older service gives. */
export function readMetadataInfo(message: Buffer, place: string): Json {
  try {
    const services = fieldsOf(message).get(SERVICES);
    // It answers an unknown revision with an empty message.
    return services ? { services: mapOf(services, readService) } : null;
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new Rpc2McpError(`its metadata is not valid protobuf: ${error.message}`, { place });
  }
}
