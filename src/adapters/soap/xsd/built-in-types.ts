import type { XmlName } from '../../../wire/xml.js';
import { ENCODING_NAMESPACES, XSD, XSD_NAMESPACES } from '../namespaces.js';
import { ANY_TYPE, type ArrayType, type Facets, type SchemaType, type SimpleType } from './types.js';

const range = (least?: bigint, most?: bigint): Facets => ({
  ...(least !== undefined && { minInclusive: String(least) }),
  ...(most !== undefined && { maxInclusive: String(most) }),
});
const signed = (bits: bigint): Facets => range(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n);
const unsigned = (bits: bigint): Facets => range(0n, 2n ** bits - 1n);

const INTEGERS = new Map<string, Facets>([
  ['integer', range()],
  ['nonNegativeInteger', range(0n)],
  ['positiveInteger', range(1n)],
  ['nonPositiveInteger', range(undefined, 0n)],
  ['negativeInteger', range(undefined, -1n)],
  ['long', signed(64n)],
  ['int', signed(32n)],
  ['short', signed(16n)],
  ['byte', signed(8n)],
  ['unsignedLong', unsigned(64n)],
  ['unsignedInt', unsigned(32n)],
  ['unsignedShort', unsigned(16n)],
  ['unsignedByte', unsigned(8n)],
]);

export const isInteger = ({ builtIn }: SimpleType): boolean => INTEGERS.has(builtIn);
export const isFloat = ({ builtIn }: SimpleType): boolean => builtIn === 'float' || builtIn === 'double';

/** A type whose text has a fixed form. */
export interface TextForm {
  pattern: RegExp;
  example: string;
}

const YEAR = '-?\\d{4,}';
const MONTH = '(?:0[1-9]|1[0-2])';
const DAY = '(?:0[1-9]|[12]\\d|3[01])';
const TIME = '(?:(?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(?:\\.\\d+)?|24:00:00)';
const ZONE = '(?:Z|[+-](?:0\\d|1[0-4]):[0-5]\\d)?';
const DURATION = '-?P(?=.)(?:\\d+Y)?(?:\\d+M)?(?:\\d+D)?(?:T(?=.)(?:\\d+H)?(?:\\d+M)?(?:\\d+(?:\\.\\d+)?S)?)?';

const form = (pattern: string, example: string): TextForm => ({ pattern: new RegExp(`^(?:${pattern})$`), example });

export const TEXT_FORMS: ReadonlyMap<string, TextForm> = new Map([
  ['dateTime', form(`${YEAR}-${MONTH}-${DAY}T${TIME}${ZONE}`, '2026-01-31T09:30:00Z')],
  ['date', form(`${YEAR}-${MONTH}-${DAY}${ZONE}`, '2026-01-31')],
  ['time', form(`${TIME}${ZONE}`, '09:30:00')],
  ['duration', form(DURATION, 'PT1H30M')],
  ['gYearMonth', form(`${YEAR}-${MONTH}${ZONE}`, '2026-01')],
  ['gYear', form(`${YEAR}${ZONE}`, '2026')],
  ['gMonthDay', form(`--${MONTH}-${DAY}${ZONE}`, '--01-31')],
  ['gMonth', form(`--${MONTH}${ZONE}`, '--01')],
  ['gDay', form(`---${DAY}${ZONE}`, '---31')],
  ['hexBinary', form('[\\dA-Fa-f]*', '0FB7')],
]);

const OTHERS = `anySimpleType string normalizedString token language Name NCName NMTOKEN ID IDREF ENTITY anyURI QName
  NOTATION boolean decimal float double base64Binary`.split(/\s+/);

/** Names from XML Schema's drafts and from its version 1.1, and SOAP encoding's own name for bytes. */
const OTHER_NAMES = new Map([
  ['base64', 'base64Binary'],
  ['timeInstant', 'dateTime'],
  ['dateTimeStamp', 'dateTime'],
  ['dayTimeDuration', 'duration'],
  ['yearMonthDuration', 'duration'],
]);

export function builtInType(name: string): SimpleType {
  return { kind: 'simple', name: { namespace: XSD, name }, builtIn: name, facets: INTEGERS.get(name) ?? {} };
}

const BUILT_IN = new Map<string, SchemaType>([
  ['anyType', ANY_TYPE],
  ['ur-type', ANY_TYPE],
]);
for (const name of [...INTEGERS.keys(), ...TEXT_FORMS.keys(), ...OTHERS]) BUILT_IN.set(name, builtInType(name));
for (const item of ['NMTOKEN', 'IDREF', 'ENTITY']) {
  const name = item === 'ENTITY' ? 'ENTITIES' : `${item}S`;
  BUILT_IN.set(name, { ...builtInType(name), builtIn: 'anySimpleType', item: builtInType(item) });
}

export const ANY_ARRAY: ArrayType = {
  kind: 'array',
  item: { namespace: '', name: 'item', type: ANY_TYPE, isNillable: true },
  dimensions: 1,
};

/** By lower-case name. PHP's generators also put these in XML Schema's namespace, as `xsd:struct` and `xsd:Array`. */
const ENCODED = new Map<string, SchemaType>([
  ['array', ANY_ARRAY],
  ['struct', ANY_TYPE],
]);

/** A type that needs no schema: one of XML Schema's own, or of SOAP encoding, which repeats them. */
export function findBuiltIn({ namespace, name }: XmlName): SchemaType | undefined {
  if (!ENCODING_NAMESPACES.includes(namespace) && !XSD_NAMESPACES.includes(namespace)) return undefined;
  return BUILT_IN.get(OTHER_NAMES.get(name) ?? name) ?? ENCODED.get(name.toLowerCase());
}
