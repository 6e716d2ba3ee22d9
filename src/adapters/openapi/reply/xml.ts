import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { messageOf } from '../../../model/errors.js';
import type { Json } from '../../../model/json.js';
import type { Limits } from '../../../model/service-settings.js';
import { tooDeep } from '../../../wire/decode.js';

const PREDEFINED: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Entities that a document defines for itself are never expanded, so none can multiply it or read a file. */
const entityDecoder = {
  decode: (text: string): string =>
    text.replace(/&(?:(amp|lt|gt|quot|apos)|#(x[\dA-Fa-f]+|\d+));/g, (written, name = '', code = '') => {
      const point = Number(`0${code}`);
      return PREDEFINED[name] ?? (point <= 0x10ffff ? String.fromCodePoint(point) : written);
    }),
  setExternalEntities: (): void => {},
  addInputEntities: (): void => {},
  setXmlVersion: (): void => {},
  reset: (): void => {},
};

/** Elements become keys, attributes `@name`, and every value stays text. `undefined` for malformed XML. */
export function parseXml(text: string, limits: Limits): Json | undefined {
  if (XMLValidator.validate(text) !== true) return undefined;
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    parseTagValue: false,
    ignoreDeclaration: true,
    ignorePiTags: true,
    maxNestedTags: limits.valueDepth,
    jPath: false,
    entityDecoder,
  });
  try {
    return parser.parse(text);
  } catch (error) {
    if (/nested tags/i.test(messageOf(error))) throw tooDeep(limits);
    return undefined;
  }
}
