import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { asText, isObject, setOwn, stringifyExact, type WireObject, type WireValue } from '../../../model/json.js';
import type { EdmModel } from '../csdl/model.js';
import { type EdmProperty, isStructured, type StructuredType } from '../csdl/types.js';
import { scalarJson } from '../primitives.js';

/** In a record or an argument, the name of its type, where that is derived from the declared one. */
export const TYPE_FIELD = 'odata_type';

/** Whether this decimal text comes through a double unchanged. */
const fitsDouble = (text: string): boolean =>
  text.replace(/\D/g, '').length <= 15 && !String(Number(text)).includes('e');

/** Writes the values of one request as JSON. */
export class BodyWriter {
  /** Version 4 has `Int64` and `Decimal` either all as numbers or all as text. One value that needs text decides. */
  #quotesNumbers = false;

  constructor(private readonly model: EdmModel) {}

  /** `write` may run twice. */
  finish(write: () => WireValue): { text: string; mediaType: string } {
    const first = write();
    if (!this.#quotesNumbers) return { text: stringifyExact(first), mediaType: 'application/json' };
    return { text: stringifyExact(write()), mediaType: 'application/json;IEEE754Compatible=true' };
  }

  /** Fields that are not among `properties` go as they are: an open type or a mapping has allowed them. */
  fields(
    given: WireObject,
    properties: ReadonlyMap<string, EdmProperty>,
    at: FieldPath,
    written: WireObject = {},
  ): WireObject {
    for (const [name, value] of Object.entries(given)) {
      const property = properties.get(name);
      setOwn(written, name, property ? this.value(value, property, [...at, name]) : value);
    }
    return written;
  }

  record(given: WireObject, declared: StructuredType, at: FieldPath): WireObject {
    const { model } = this;
    const { [TYPE_FIELD]: named, ...fields } = given;
    const type = named === undefined ? declared : model.subtype(declared, asText(named));
    if (!type) throw new FieldError([...at, TYPE_FIELD], `it is not derived from ${declared.name}`);
    for (const name of Object.keys(fields).filter((each) => !type.properties.has(each))) {
      const owner = model.subtypesOf(declared).find(({ properties }) => properties.has(name));
      if (owner) throw new FieldError([...at, name], `it needs ${TYPE_FIELD} to be ${owner.name}`);
    }
    const mark: WireObject =
      model.version === 2 ? { __metadata: { type: type.name } } : { '@odata.type': `#${type.name}` };
    return this.fields(fields, type.properties, at, named === undefined ? {} : mark);
  }

  value(given: WireValue, property: EdmProperty, at: FieldPath): WireValue {
    if (given === null) return null;
    if (Array.isArray(given) && property.isCollection)
      return given.map((item, index) => this.#item(item, property, [...at, index]));
    return this.#item(given, property, at);
  }

  #item(given: WireValue, property: EdmProperty, at: FieldPath): WireValue {
    const type = property.type();
    if (given === null) return null;
    if (isStructured(type)) return isObject(given) ? this.record(given, type, at) : given;
    const value = scalarJson(given, type, this.model.version, at);
    const isLong = type.kind === 'primitive' && (type.name === 'Int64' || type.name === 'Decimal');
    if (!isLong || this.model.version === 2) return value;
    this.#quotesNumbers ||= !fitsDouble(asText(value));
    return this.#quotesNumbers ? value : Number(value);
  }
}
