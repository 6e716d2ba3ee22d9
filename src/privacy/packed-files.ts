// `redact` cannot look inside a binary file. These are the kinds that hold the same records as a service's other replies.

/** How each format starts, with its bytes read as Latin-1. Services often label any download as `octet-stream`. */
const SIGNATURES = [
  'PK\x03\x04', // zip, and so xlsx and ods
  '\x1f\x8b', // gzip
  '\xfd7zXZ\x00',
  '7z\xbc\xaf\x27\x1c',
  'Rar!\x1a\x07',
  '\x28\xb5\x2f\xfd', // Zstandard
  '\x04\x22\x4d\x18', // LZ4
  '\xd0\xcf\x11\xe0', // xls, and the other formats of Office 97
  'PAR1\x15', // Parquet
  'Obj\x01', // Avro
  'ARROW1\x00',
  'SQLite format 3\x00',
  'PGDMP\x01',
];
/** bzip2 has its block size after `BZh`, and tar names itself at byte 257. */
const LATER_SIGNATURES = /^(?:BZh[1-9]1AY|.{257}ustar[\0 ])/s;
const HEAD_BYTES = 263;
/** These have no signature. */
const PACKED_TYPE = /cbor|msgpack|bson|avro|arrow|brotli|zlib/i;
/** Excel also opens XML and HTML, whose cells have no keys. Services give CSV this type too, and that can be redacted. */
const MARKUP = /^(?:\xef\xbb\xbf)?\s*</;
/** Some of these are zips, but they hold prose, as a PDF does. */
const DOCUMENT_TYPE = /wordprocessingml|presentationml|opendocument\.(?:text|presentation)|msword|ms-powerpoint|epub/i;

/** Whether a file is an archive, a spreadsheet or a dump of data. */
export function isPacked({ bytes, mediaType }: { bytes: Uint8Array; mediaType: string }): boolean {
  if (DOCUMENT_TYPE.test(mediaType)) return false;
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');
  if (/excel|spreadsheet/i.test(mediaType) && MARKUP.test(head)) return true;
  return (
    SIGNATURES.some((start) => head.startsWith(start)) || LATER_SIGNATURES.test(head) || PACKED_TYPE.test(mediaType)
  );
}
