import { isDeepStrictEqual } from 'node:util';
import { getOwn, type Json, type JsonObject, setOwn } from '../../../model/json.js';
import type { Limits } from '../../../model/service-settings.js';
import { tooDeep } from '../../../wire/decode.js';
import { isNamespaceDeclaration, withoutPrefix, type XmlElement, type XmlName } from '../../../wire/xml.js';
import { ENCODING_NAMESPACES, SOAP_VERSIONS, WCF_SERIALIZATION } from '../namespaces.js';
import { ANY_ARRAY } from '../xsd/built-in-types.js';
import { isTrue } from '../xsd/components.js';
import { type ElementField, fieldsOf, listField, loneText, TEXT_KEY, TYPE_KEY } from '../xsd/fields.js';
import type { Schemas } from '../xsd/schemas.js';
import { readSimpleValue } from '../xsd/simple-values.js';
import {
  ANY_TYPE,
  type ArrayType,
  type ComplexType,
  type ElementDeclaration,
  NO_FIELDS,
  type SchemaType,
} from '../xsd/types.js';
import { DATA_SET_NAMESPACES, type DataSet, findDataSet, rowErrors } from './data-set.js';
import type { References } from './references.js';

const PROTOCOL_NAMESPACES = new Set([
  ...ENCODING_NAMESPACES,
  ...DATA_SET_NAMESPACES,
  WCF_SERIALIZATION,
  ...SOAP_VERSIONS.map(({ envelope }) => envelope),
]);

/** An element's attributes, parted into those that say how to read it and those that are data. */
interface Marks {
  isNil?: boolean;
  typeName?: XmlName;
  /** Such as `xsd:int[2,3]`. */
  arrayType?: string;
  data?: [name: string, value: string][];
}

function marksOf(element: XmlElement, isEncoded: boolean): Marks {
  const marks: Marks = {};
  for (const written in element.attributes) {
    if (isNamespaceDeclaration(written) || (isEncoded && written === 'id')) continue;
    const value = element.attributes[written] ?? '';
    const name = withoutPrefix(written);
    const namespace = name === written ? '' : element.resolve(written).namespace;
    if (namespace.endsWith('/XMLSchema-instance')) {
      if (name === 'type') marks.typeName = element.resolve(value.trim());
      if (name === 'nil' || name === 'null') marks.isNil = isTrue(value);
    } else if (!PROTOCOL_NAMESPACES.has(namespace)) {
      marks.data ??= [];
      marks.data.push([name, value]);
    } else if (name === 'arrayType' || name === 'itemType') marks.arrayType = value;
  }
  return marks;
}

/** Splits the items of an array of several dimensions into rows. Sizes that do not add up leave it flat. */
function inRows(items: Json[], sizes: readonly number[]): Json[] {
  const [rows = 0, ...inner] = sizes;
  if (inner.length === 0 || items.length === 0 || sizes.reduce((a, b) => a * b) !== items.length) return items;
  const width = items.length / rows;
  return Array.from({ length: rows }, (_, row) => inRows(items.slice(row * width, (row + 1) * width), inner));
}

/** Splits the elements of a repeated sequence into its rounds. One starts wherever the schema's order would be broken. */
function inRounds(children: readonly XmlElement[], group: ComplexType): XmlElement[][] {
  const { elements, byName } = fieldsOf(group);
  const order = [...elements.values()];
  const rounds: XmlElement[][] = [];
  let last = Number.POSITIVE_INFINITY;
  for (const child of children) {
    const field = byName.get(child.name)?.[0];
    const position = field ? order.indexOf(field) : last;
    if (position < last || (position === last && field?.max === 1)) rounds.push([]);
    rounds.at(-1)?.push(child);
    last = position;
  }
  return rounds;
}

/** Reads elements as JSON, typed by their schema. Whatever strays from the schema is kept, as text. */
export class ElementReader {
  #depth = 0;

  constructor(
    private readonly schemas: Schemas,
    private readonly references: References,
    private readonly limits: Limits,
  ) {}

  read(written: XmlElement, type: SchemaType): Json {
    const file = this.references.fileIn(written);
    if (file !== undefined && type.kind !== 'complex') return file;
    if (++this.#depth > this.limits.valueDepth) throw tooDeep(this.limits);
    const value = this.references.follow(written, (element) => this.#value(element, type));
    this.#depth--;
    return value;
  }

  /** For an element in no declared place: typed if the definition declares one of its name. */
  readStray(element: XmlElement): Json {
    return this.read(element, this.schemas.findElement(element)?.type ?? ANY_TYPE);
  }

  /** The wrapper of a message, which is an object even where its type alone would be a list. */
  readWrapper(written: XmlElement, declared: ComplexType): Json {
    return this.references.follow(written, (element) => {
      const marks = marksOf(element, this.references.isEncoded);
      const type = this.#actualType(declared, marks);
      return marks.isNil ? null : this.#object(element, type.kind === 'complex' ? type : declared, declared, marks);
    });
  }

  /** Elements as the fields of `type`. */
  readFields(children: Iterable<XmlElement>, type: ComplexType, object: JsonObject = {}): JsonObject {
    const { byName, hasWildcard } = fieldsOf(type);
    let lists: Map<string, Json[]> | undefined;
    let groups: Map<ElementField, XmlElement[]> | undefined;
    for (const child of children) {
      const namesakes = byName.get(child.name);
      const field =
        (namesakes?.[1] && namesakes.find(({ element }) => element.namespace === child.namespace)) ?? namesakes?.[0];
      if (field?.element.isGroup) {
        groups ??= new Map();
        const members = groups.get(field) ?? [];
        members.push(child);
        groups.set(field, members);
        continue;
      }
      const key = field?.key ?? child.name;
      const value = field ? this.#declared(child, field.element) : this.readStray(child);
      const list = lists?.get(key);
      const earlier = list ? undefined : getOwn(object, key);
      // Salesforce writes `Id` once as the declared field, and again among the fields that its wildcard holds.
      const isRestated =
        hasWildcard &&
        field?.max === 1 &&
        earlier !== undefined &&
        (earlier === null || isDeepStrictEqual(earlier, value));
      if (list) list.push(value);
      else if (isRestated || (earlier === undefined && (!field || field.max === 1))) setOwn(object, key, value);
      else {
        const items = earlier === undefined ? [value] : [earlier, value];
        lists ??= new Map();
        lists.set(key, items);
        setOwn(object, key, items);
      }
    }
    for (const [{ key, element }, members] of groups ?? []) {
      const group = element.type.kind === 'complex' ? element.type : NO_FIELDS;
      setOwn(
        object,
        key,
        inRounds(members, group).map((round) => this.readFields(round, group)),
      );
    }
    return object;
  }

  /** An empty element has its declared default. */
  #declared(written: XmlElement, { type, default: usual }: ElementDeclaration): Json {
    const isEmpty = usual !== undefined && written.text === '' && !written.hasChildren;
    if (isEmpty && type.kind === 'simple' && Object.keys(written.attributes).every(isNamespaceDeclaration))
      return readSimpleValue(usual, type);
    return this.read(written, type);
  }

  #value(element: XmlElement, declared: SchemaType): Json {
    const marks = marksOf(element, this.references.isEncoded);
    if (marks.isNil) return null;
    const type = this.#actualType(declared, marks);
    const dataSet = findDataSet(element);
    if (dataSet) return this.#tables(dataSet);
    const { hasChildren } = element;
    if (type.kind === 'array') return this.#array(element, type, marks);
    if (type.kind === 'simple' && !hasChildren) return readSimpleValue(element.text, type);
    if (type.kind !== 'complex')
      return hasChildren || marks.data ? this.#object(element, NO_FIELDS, NO_FIELDS, marks) : element.text;

    const text = loneText(type, this.schemas);
    if (text) return this.references.fileIn(element) ?? this.#value(element, text);
    const object = this.#object(element, type, declared, marks);
    const list = listField(type, this.schemas);
    const isList = list && Object.keys(object).every((key) => key === list.key || key === TYPE_KEY);
    return isList ? (getOwn(object, list.key) ?? []) : object;
  }

  #tables({ schemas, type, current, before, errors }: DataSet): JsonObject {
    const reader = new ElementReader(schemas, this.references, this.limits);
    const tables = reader.readFields(current?.eachChild() ?? [], type);
    if (before) tables.rows_before_changes = reader.readFields(before.eachChild(), type);
    if (errors) tables.row_errors = rowErrors(errors, current);
    return tables;
  }

  /** `xsi:type` may name a subtype, or give a type to what has none. Between simple types the schema's word holds. */
  #actualType(declared: SchemaType, { typeName, arrayType }: Marks): SchemaType {
    const named = typeName && this.schemas.findType(typeName);
    if (declared.kind === 'array' || declared.kind === 'simple') return declared;
    if (arrayType !== undefined) {
      const list = declared.kind === 'complex' ? listField(declared, this.schemas) : undefined;
      return list ? { ...ANY_ARRAY, item: list.element } : ANY_ARRAY;
    }
    if (declared.kind === 'complex') return named?.kind === 'complex' ? named : declared;
    return named ?? declared;
  }

  #array(element: XmlElement, { item }: ArrayType, { arrayType = '' }: Marks): Json {
    const [itemName = '', ...ranks] = arrayType.split('[');
    const statedType = ranks.length > 1 ? undefined : this.schemas.findType(element.resolve(itemName));
    const itemType = item.type.kind === 'any' ? (statedType ?? item.type) : item.type;
    if (!element.hasChildren && element.text.trim() !== '') return element.text;
    const items = Array.from(element.eachChild(), (child) => this.read(child, itemType));
    return inRows(items, ranks.at(-1)?.match(/\d+/g)?.map(Number) ?? []);
  }

  #object(element: XmlElement, type: ComplexType, declared: SchemaType, { data = [] }: Marks): JsonObject {
    const object: JsonObject = {};
    if (type !== declared && type.name) object[TYPE_KEY] = type.name.name;
    const file = this.references.fileIn(element);
    if (file === undefined) this.readFields(element.eachChild(), type, object);
    const fields = fieldsOf(type);
    const isTaken = (key: string): boolean => Object.hasOwn(object, key) || fields.elements.has(key);

    const textKey = isTaken(TEXT_KEY) && !type.text ? '#text' : TEXT_KEY;
    if (file !== undefined) object[textKey] = file;
    else if (type.text && !type.isMixed) object[textKey] = readSimpleValue(element.text, type.text);
    else if (element.text.trim() !== '')
      object[textKey] = element.hasChildren ? element.allText.replace(/\s+/g, ' ').trim() : element.text;

    for (const [name, value] of data) {
      const known = fields.attributesByName.get(name);
      const key = known?.key ?? (isTaken(name) ? `${name}_attribute` : name);
      setOwn(object, key, known ? readSimpleValue(value, known.type) : value);
    }
    return object;
  }
}
