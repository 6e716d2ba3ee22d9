import { FieldError } from '../../../model/errors.js';
import { isObject, stringifyExact, type WireObject, type WireValue } from '../../../model/json.js';
import type { RefResolver } from '../../../model/operation.js';
import type { EncodedBody, RequestBody } from '../describe/layout.js';
import { SchemaView } from '../document/schema-view.js';
import { decodeBase64 } from './files.js';
import { encodeMultipart, encodeOnePart } from './multipart.js';
import { forField, pairToString, toFormPairs, toText } from './styles.js';
import type { NameGuard } from './wire-names.js';
import { encodeXml } from './xml.js';

function toJson(value: WireValue): string {
  try {
    return JSON.stringify(value);
  } catch {
    // The native encoder is several times faster, and refuses only a bigint.
    return stringifyExact(value);
  }
}

function asFields(value: WireValue, { mediaType }: RequestBody): WireObject {
  if (isObject(value)) return value;
  throw new FieldError(['body'], `expected an object, because it is sent as ${mediaType}`);
}

/** Text always leaves as UTF-8, so the header must not name or imply another charset. */
function labelled(mediaType: string, text: string): EncodedBody {
  const isOtherCharset = /charset=(?!"?utf-?8)/i.test(mediaType);
  const needsCharset = isOtherCharset || (/^text\/[^;]*$/.test(mediaType) && /[^\0-~]/.test(text));
  const contentType = needsCharset ? `${mediaType.replace(/; *charset=[^;]*/i, '')}; charset=utf-8` : mediaType;
  return { contentType, content: Buffer.from(text) };
}

function encodeForm(fields: WireObject, body: RequestBody, guard: NameGuard): EncodedBody {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    forField('body', name, () => toFormPairs(name, value, body)),
  );
  guard.check('body', pairs);
  return labelled(body.mediaType, pairs.map((pair) => pairToString('body', pair)).join('&'));
}

export function encodeBody(
  value: WireValue,
  body: RequestBody,
  resolveRef: RefResolver,
  guard: NameGuard,
): EncodedBody {
  const { kind, mediaType, schema, partName } = body;
  switch (kind) {
    case 'json':
      return labelled(mediaType, toJson(value));
    case 'lines': {
      const start = mediaType.includes('json-seq') ? '\x1e' : '';
      const records = Array.isArray(value) ? value : [value];
      return labelled(mediaType, records.map((record) => `${start}${toJson(record)}\n`).join(''));
    }
    case 'form':
      return encodeForm(asFields(value, body), body, guard);
    case 'multipart':
      return encodeMultipart(value, body, new SchemaView([schema], resolveRef), guard);
    case 'xml':
      return labelled(mediaType, encodeXml(value, new SchemaView([schema], resolveRef)));
    case 'text':
      return labelled(mediaType, toText(value));
    case 'binary':
      if (partName !== undefined) return encodeOnePart(partName, decodeBase64(value, ['body']), mediaType);
      return { contentType: mediaType, content: decodeBase64(value, ['body']) };
  }
}
