import { FieldError, SetupError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { asText, getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import type { XmlName } from '../../../wire/xml.js';
import { PLAIN_TEXT_KEY, writePlainElement } from '../../../wire/xml-json.js';
import { escapeAttribute, escapeContent, isXmlName, XSI_NAMESPACE } from '../../../wire/xml-text.js';
import { SOAP_12_ENCODING, XSD } from '../namespaces.js';
import { ANY_ARRAY, builtInType, findBuiltIn } from '../xsd/built-in-types.js';
import { fieldsOf, listField, TEXT_KEY, TYPE_KEY } from '../xsd/fields.js';
import type { Schemas } from '../xsd/schemas.js';
import { writeSimpleValue } from '../xsd/simple-values.js';
import {
  ANY_TYPE,
  type ArrayType,
  type ComplexType,
  type ElementDeclaration,
  type SchemaType,
  type SimpleType,
} from '../xsd/types.js';
import { chooseSubtype } from './choose-subtype.js';
import { arrangeContent, type PlacedElement } from './content-order.js';
import type { Prefixes } from './prefixes.js';

/** An element without its name. Each attribute has a space before it. */
interface Inside {
  attributes: string;
  content: string;
}

/** The type that says what a JSON value is, where the schema allows any. */
function typeOfScalar(value: string | number | bigint | boolean): SimpleType {
  if (typeof value === 'string' || typeof value === 'boolean') return builtInType(typeof value);
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return builtInType('double');
  if (value >= -(2 ** 31) && value < 2 ** 31) return builtInType('int');
  return builtInType(value >= -(2n ** 63n) && value < 2n ** 63n ? 'long' : 'integer');
}

/** Writes values as the elements that their schema describes. Throws a `FieldError` for one that does not fit. */
export class ElementWriter {
  /** `encoding` is the namespace of the SOAP encoding in use, under which every value states its type. */
  constructor(
    private readonly schemas: Schemas,
    private readonly prefixes: Prefixes,
    private readonly encoding: string | undefined,
  ) {}

  element(element: ElementDeclaration, value: WireValue, path: FieldPath, attributes = ''): string {
    const inside =
      value === null
        ? { attributes: this.#attribute(XSI_NAMESPACE, 'nil', 'true'), content: '' }
        : this.#inside(element.type, value, path);
    if (element.isGroup) return inside.content;
    const tag = this.prefixes.qualify(element);
    const start = `<${tag}${attributes}${inside.attributes}`;
    return inside.content === '' ? `${start}/>` : `${start}>${inside.content}</${tag}>`;
  }

  #inside(type: SchemaType, value: NonNullable<WireValue>, path: FieldPath, mustStateType = false): Inside {
    const statesType = mustStateType || this.encoding !== undefined;
    switch (type.kind) {
      case 'simple':
        return {
          attributes: statesType && type.name?.name !== 'anySimpleType' ? this.#typeAttribute(type.name) : '',
          content: escapeContent(this.#text(value, type, path), path),
        };
      case 'complex':
        return this.#complex(type, value, path, statesType);
      case 'array':
        return this.#array(type, value, path);
      case 'any':
        return this.#untyped(value, path);
      case 'broken':
        throw new SetupError(type.error.reason, type.error);
    }
  }

  #text(value: WireValue, type: SimpleType, path: FieldPath): string {
    const text = writeSimpleValue(value, type, path);
    return type.builtIn === 'QName' ? this.prefixes.qualifyText(text, path) : text;
  }

  #complex(declared: ComplexType, value: NonNullable<WireValue>, path: FieldPath, statesType: boolean): Inside {
    // A list or a single value stands for the type's only field, which the caller's path then lacks.
    const list = Array.isArray(value) ? listField(declared, this.schemas) : undefined;
    const onlyKey = isObject(value) ? undefined : (list?.key ?? (declared.text && TEXT_KEY));
    if (!isObject(value) && onlyKey === undefined) throw new FieldError(path, 'expected an object');
    const object: WireObject = isObject(value) ? value : { [onlyKey ?? '']: value };
    const pathOf = (key: string): FieldPath => (onlyKey === undefined ? [...path, key] : path);

    const type = chooseSubtype(declared, object, path, this.schemas);
    const attributes = statesType || type !== declared ? this.#typeAttribute(type.name) : '';
    let content = '';
    const text = type.text && getOwn(object, TEXT_KEY);
    if (type.text && text !== undefined && text !== null) {
      content = escapeContent(this.#text(text, type.text, pathOf(TEXT_KEY)), pathOf(TEXT_KEY));
    }
    for (const placed of arrangeContent(type, object, pathOf)) content += this.#placed(placed);
    return { attributes: attributes + this.#attributes(type, object, path), content };
  }

  #attributes(type: ComplexType, object: WireObject, path: FieldPath): string {
    let attributes = '';
    for (const [key, attribute] of fieldsOf(type).attributes) {
      const value = getOwn(object, key) ?? (attribute.isRequired ? attribute.fixed : undefined);
      const at = [...path, key];
      if (value !== undefined) {
        attributes += ` ${this.prefixes.qualify(attribute)}="${escapeAttribute(this.#text(value, attribute.type, at), at)}"`;
      } else if (attribute.isRequired) throw new FieldError(at, 'it is required');
    }
    for (const key in object) {
      if (!key.startsWith('@')) continue;
      const [name, at] = [key.slice(1), [...path, key]];
      const isFree = isXmlName(name) && name !== 'xmlns' && !type.attributes.some((each) => each.name === name);
      if (!type.takesAnyAttribute || !isFree) throw new FieldError(at, 'the element cannot have this attribute');
      attributes += ` ${name}="${escapeAttribute(this.#text(object[key] ?? '', builtInType('string'), at), at)}"`;
    }
    return attributes;
  }

  #placed({ place, key, value, path }: PlacedElement): string {
    return place.kind === 'element'
      ? this.element(place.element, value, path)
      : this.undeclared(key, value, path, place.usualNamespace);
  }

  /** An element that the schema leaves open is typed if the definition declares one of its name. */
  undeclared(name: string, value: WireValue, path: FieldPath, usualNamespace?: string): string {
    const hasNamespace = isObject(value) && '@xmlns' in value;
    const declared = hasNamespace
      ? undefined
      : this.schemas
          .named('element', name)
          .find(({ document }) => !usualNamespace || document.namespace === usualNamespace);
    if (declared) return this.element(this.schemas.globalElement(declared), value, path);
    if (hasNamespace || !usualNamespace) return writePlainElement(name, value, path, false);
    return writePlainElement(
      name,
      { '@xmlns': usualNamespace, ...(isObject(value) ? value : { [PLAIN_TEXT_KEY]: value }) },
      path,
      false,
    );
  }

  #array(type: ArrayType, value: WireValue, path: FieldPath): Inside {
    const sizes: number[] = [];
    let items = [{ value, path }];
    for (let level = 0; level < type.dimensions; level++) {
      items = items.flatMap((list) => {
        if (!Array.isArray(list.value)) throw new FieldError(list.path, 'expected a list');
        sizes[level] ??= list.value.length;
        if (sizes[level] !== list.value.length) throw new FieldError(list.path, 'expected rows of equal length');
        return list.value.map((item, index) => ({ value: item, path: [...list.path, index] }));
      });
      sizes[level] ??= 0;
    }
    const content = items.map((item) => this.element(type.item, item.value, item.path)).join('');
    const { encoding } = this;
    if (encoding === undefined) return { attributes: '', content };
    const itemType = this.#arrayItemName(type.item.type);
    const shape =
      encoding === SOAP_12_ENCODING
        ? this.#attribute(encoding, 'itemType', itemType.includes('[') ? this.#arrayItemName(undefined) : itemType) +
          this.#attribute(encoding, 'arraySize', sizes.join(' '))
        : this.#attribute(encoding, 'arrayType', `${itemType}[${sizes.join(',')}]`);
    return { attributes: this.#typeAttribute({ namespace: encoding, name: 'Array' }) + shape, content };
  }

  #arrayItemName(type: SchemaType | undefined): string {
    if (type?.kind !== 'array' || type.name)
      return this.prefixes.qualify(type?.name ?? { namespace: XSD, name: 'anyType' });
    return `${this.#arrayItemName(type.item.type)}[${','.repeat(type.dimensions - 1)}]`;
  }

  /** For `anyType`. A service can only read such a value if it says what it is. */
  #untyped(value: NonNullable<WireValue>, path: FieldPath): Inside {
    if (typeof value !== 'object') return this.#inside(typeOfScalar(value), value, path, true);
    if (Array.isArray(value)) return this.#array(ANY_ARRAY, value, path);
    const typeName = getOwn(value, TYPE_KEY);
    if (typeName === undefined) {
      const members = Object.entries(value).map(([name, member]) => {
        const at = [...path, name];
        if (this.encoding === undefined || !isXmlName(name)) return writePlainElement(name, member, at, false);
        return this.element({ namespace: '', name, type: ANY_TYPE }, member, at);
      });
      return { attributes: '', content: members.join('') };
    }
    const [declared] = this.schemas.named('type', asText(typeName));
    const type = declared ? this.schemas.readType(declared) : findBuiltIn({ namespace: XSD, name: asText(typeName) });
    if (!type || type.kind === 'any')
      throw new FieldError([...path, TYPE_KEY], 'the definition has no type of this name');
    const hasFields = type.kind === 'complex' && !listField(type, this.schemas);
    return this.#inside(type, hasFields ? value : (getOwn(value, TEXT_KEY) ?? ''), path, true);
  }

  #attribute(namespace: string, name: string, value: string): string {
    return ` ${this.prefixes.qualify({ namespace, name })}="${value}"`;
  }

  #typeAttribute(name: XmlName | undefined): string {
    return name ? this.#attribute(XSI_NAMESPACE, 'type', this.prefixes.qualify(name)) : '';
  }
}
