import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import type { WireValue } from '../../../model/json.js';

/** `Buffer.from` would skip whatever is not base64, and so send other bytes than were meant. */
export function decodeBase64(value: WireValue, path: FieldPath): Buffer {
  const text = typeof value === 'string' ? value.replace(/\s+/g, '').replace(/==?$/, '') : undefined;
  if (text === undefined || text.length % 4 === 1 || /[^\w+/-]/.test(text)) {
    throw new FieldError(path, 'expected the bytes as base64');
  }
  return Buffer.from(text, 'base64');
}
