import { exactInteger, integerToJson } from '../../../model/integers.js';
import { isObject, type Json, type JsonObject, setOwn } from '../../../model/json.js';
import { isDateOnly } from '../csdl/annotations.js';
import { type EdmModel, unlessBroken } from '../csdl/model.js';
import { type EdmProperty, type EdmType, isStructured, type StructuredType } from '../csdl/types.js';
import { TYPE_FIELD } from '../request/body.js';
import { fromDuration, fromTicks } from '../times.js';

/** A record's own property keeps its name. */
export const etagFieldOf = (type: StructuredType | undefined): string =>
  type?.properties.has('etag') ? 'odata_etag' : 'etag';

function readText(text: string, typeName: string, property: EdmProperty | undefined): Json {
  switch (typeName) {
    case 'Int64':
    case 'Int32':
    case 'Int16':
    case 'Byte':
    case 'SByte': {
      const integer = exactInteger(text);
      return integer === undefined ? text : integerToJson(integer);
    }
    case 'Double':
    case 'Single':
      return text !== '' && Number.isFinite(Number(text)) ? Number(text) : text;
    case 'DateTime':
      return property && isDateOnly(property) ? fromTicks(text).replace(/T00:00:00\.000Z$/, '') : fromTicks(text);
    case 'DateTimeOffset':
      return fromTicks(text);
    case 'Time':
      return fromDuration(text);
    case 'Binary':
      return Buffer.from(text, 'base64').toString('base64');
    default:
      return text;
  }
}

/** Turns the values of one reply into plain ones. What its types do not declare is kept. */
export class RecordReader {
  /** The relations of which the service gave only a first page. */
  readonly cutShort = new Set<string>();

  constructor(private readonly model: EdmModel) {}

  value(given: Json, type: EdmType | undefined, property?: EdmProperty): Json {
    if (typeof given === 'string') {
      if (type) return type.kind === 'primitive' ? readText(given, type.name, property) : given;
      return this.model.version === 2 ? fromTicks(given) : given;
    }
    if (Array.isArray(given)) return given.map((item) => this.value(item, type, property));
    if (!isObject(given) || (type && !isStructured(type) && !property?.isCollection)) return given;
    const isWrapped = this.model.version === 2 && Array.isArray(given.results) && (property?.isCollection ?? !type);
    if (!isWrapped) return this.record(given, isStructured(type) ? type : undefined);
    if (given.__next && property) this.cutShort.add(property.name);
    return this.value(given.results ?? [], type, property);
  }

  /** `etag` is that of the response, for the record that is all of it. */
  record(given: JsonObject, declared: StructuredType | undefined, etag?: Json): JsonObject {
    const metadata = isObject(given.__metadata) ? given.__metadata : undefined;
    // Version 4.01 may leave out the `odata.` of its control information.
    const named = metadata ? metadata.type : (given['@odata.type'] ?? given['@type']);
    const type = (declared && typeof named === 'string' && this.model.subtype(declared, named)) || declared;
    const record: JsonObject = {};
    for (const name in given) {
      const value = given[name] ?? null;
      const property = type?.properties.get(name);
      if (!property && name.endsWith('nextLink') && name.indexOf('@') > 0)
        this.cutShort.add(name.slice(0, name.indexOf('@')));
      // An `@` marks an annotation, and a `#` an action that the record offers.
      if ((!property && /[@#]|^__metadata$/.test(name)) || (isObject(value) && value.__deferred)) continue;
      setOwn(record, name, this.value(value, property && unlessBroken(property.type), property));
    }
    if (type && type !== declared) record[TYPE_FIELD] = type.name;
    const tag = metadata?.etag ?? given['@odata.etag'] ?? given['@etag'] ?? etag;
    if (typeof tag === 'string') record[etagFieldOf(type)] = tag;
    return record;
  }
}
