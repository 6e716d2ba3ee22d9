import { SetupError } from '../../../model/errors.js';
import type { XmlElement, XmlName } from '../../../wire/xml.js';
import { findBuiltIn } from './built-in-types.js';
import {
  type Components,
  documentationOf,
  isTrue,
  nameOf,
  placeOf,
  referenceIn,
  type SchemaNode,
} from './components.js';
import { readComplexType } from './read-complex-type.js';
import { readSimpleType, type TypeSource } from './read-simple-type.js';
import {
  ANY_TYPE,
  type ComplexType,
  type ElementDeclaration,
  expandedName,
  type SchemaType,
  type SimpleType,
} from './types.js';

/** Real types derive in a handful of steps. The limit keeps a long chain from exhausting the stack. */
const MAX_DERIVATIONS = 200;

function groupBy(nodes: Iterable<SchemaNode>, keysOf: (node: SchemaNode) => string[]): Map<string, SchemaNode[]> {
  const groups = new Map<string, SchemaNode[]>();
  for (const node of nodes) {
    for (const key of keysOf(node)) {
      const group = groups.get(key);
      if (group) group.push(node);
      else groups.set(key, [node]);
    }
  }
  return groups;
}

function baseNames({ node, document }: SchemaNode): string[] {
  const content = node.child('complexContent') ?? node.child('simpleContent');
  const derivation = content?.child('extension') ?? content?.child('restriction');
  const base = derivation?.attribute('base');
  return derivation && base ? [expandedName(referenceIn({ node: derivation, document }, base))] : [];
}

function headNames(element: SchemaNode): string[] {
  const heads = element.node.attribute('substitutionGroup')?.trim().split(/\s+/) ?? [];
  return heads.map((head) => expandedName(referenceIn(element, head)));
}

/** The types and elements of a definition. Each is read when it is first asked for, and is the same object ever after. */
export class Schemas implements TypeSource {
  readonly #types = new Map<XmlElement, Map<string, SchemaType>>();
  readonly #elements = new Map<SchemaNode, ElementDeclaration>();
  readonly #underWay = new Set<XmlElement>();
  readonly #subtypes = new Map<ComplexType, readonly ComplexType[]>();
  #byBase: Map<string, SchemaNode[]> | undefined;
  #byHead: Map<string, SchemaNode[]> | undefined;
  #byName: Partial<Record<'type' | 'element', Map<string, SchemaNode[]>>> = {};

  constructor(readonly components: Components) {}

  findType(name: XmlName): SchemaType | undefined {
    const builtIn = findBuiltIn(name);
    const declared = builtIn ? undefined : this.components.find('type', name);
    return declared ? this.readType(declared) : builtIn;
  }

  findElement(name: XmlName): ElementDeclaration | undefined {
    const declared = this.components.find('element', name);
    return declared && this.globalElement(declared);
  }

  /** The global types or elements of this name, in any namespace. */
  named(kind: 'type' | 'element', name: string): readonly SchemaNode[] {
    this.#byName[kind] ??= groupBy(this.components.all(kind), (each) => [nameOf(each).name]);
    return this.#byName[kind].get(name) ?? [];
  }

  /** The type that `written`, an attribute of `from`, names. One that is missing or wrong is a broken type. */
  typeNamed(written: string, from: SchemaNode): SchemaType {
    const builtIn = findBuiltIn(referenceIn(from, written));
    return builtIn ?? this.#orBroken(() => this.readType(this.components.follow('type', written, from)));
  }

  /** The type that an attribute of `from` names, or else the one that is declared inside it. */
  typeOf(from: SchemaNode, attribute: string): SchemaType | undefined {
    const written = from.node.attribute(attribute);
    if (written !== undefined) return this.typeNamed(written, from);
    const inner = from.node.child('complexType') ?? from.node.child('simpleType');
    return inner && this.readType({ node: inner, document: from.document });
  }

  /** For a place where only text can stand. Throws the fault of a broken type. */
  asSimple(type: SchemaType | undefined, from: SchemaNode): SimpleType {
    if (type?.kind === 'simple') return type;
    if (type?.kind === 'broken') throw type.error;
    if (type?.kind === 'complex' && type.text) return type.text;
    if (type === undefined || type.kind === 'any') return { kind: 'simple', builtIn: 'anySimpleType', facets: {} };
    throw new SetupError(`this ${from.node.name} needs a simple type, and names one that holds elements`, {
      place: placeOf(from),
      remedy: 'Correct the schema.',
    });
  }

  readType(declared: SchemaNode): SchemaType {
    const { node, document } = declared;
    // A schema without a namespace may be included into several.
    const byNamespace = this.#types.get(node) ?? new Map<string, SchemaType>();
    this.#types.set(node, byNamespace);
    const type = byNamespace.get(document.namespace) ?? this.#orBroken(() => this.#readAnew(declared));
    byNamespace.set(document.namespace, type);
    return type;
  }

  globalElement(declared: SchemaNode): ElementDeclaration {
    const element = this.#elements.get(declared) ?? this.readElement(declared, declared.document.namespace);
    this.#elements.set(declared, element);
    return element;
  }

  readElement(declared: SchemaNode, namespace: string): ElementDeclaration {
    const { node } = declared;
    const readType = (): SchemaType => this.#orBroken(() => this.#typeOfElement(declared));
    let type: SchemaType | undefined;
    return {
      namespace,
      name: nameOf(declared).name,
      documentation: documentationOf(node),
      default: node.attribute('default'),
      fixed: node.attribute('fixed'),
      isNillable: isTrue(node.attribute('nillable')),
      get type() {
        type ??= readType();
        return type;
      },
    };
  }

  /** The elements that may stand where `head` is asked for, itself included unless it is abstract. */
  substitutesFor(head: SchemaNode): ElementDeclaration[] {
    this.#byHead ??= groupBy(this.components.all('element'), headNames);
    const members = new Set([head]);
    for (const member of members) {
      for (const next of this.#byHead.get(expandedName(nameOf(member))) ?? []) members.add(next);
    }
    const concrete = [...members].filter(({ node }) => !isTrue(node.attribute('abstract')));
    return (concrete.length > 0 ? concrete : [head]).map((member) => this.globalElement(member));
  }

  /** The sound types that derive from `type`, nearest first. */
  subtypesOf(type: ComplexType): readonly ComplexType[] {
    const known = this.#subtypes.get(type);
    if (known) return known;
    this.#byBase ??= groupBy(this.components.all('type'), baseNames);
    const family = new Set([type]);
    for (const { name } of family) {
      for (const declared of (name && this.#byBase.get(expandedName(name))) ?? []) {
        const subtype = this.readType(declared);
        if (subtype.kind === 'complex') family.add(subtype);
      }
    }
    const subtypes = [...family].slice(1);
    this.#subtypes.set(type, subtypes);
    return subtypes;
  }

  /** Runs `read` for a declaration that may not, however indirectly, be made of itself. */
  once<T>(declared: SchemaNode, read: () => T): T {
    const { node } = declared;
    if (this.#underWay.has(node) || this.#underWay.size > MAX_DERIVATIONS) {
      const fault = this.#underWay.has(node) ? 'is defined by itself' : `derives in over ${MAX_DERIVATIONS} steps`;
      throw new SetupError(`the ${node.name} ${nameOf(declared).name} ${fault}`, {
        place: placeOf(declared),
        remedy: 'Correct the schema.',
      });
    }
    this.#underWay.add(node);
    try {
      return read();
    } finally {
      this.#underWay.delete(node);
    }
  }

  #readAnew(declared: SchemaNode): SchemaType {
    const read = declared.node.name === 'simpleType' ? readSimpleType : readComplexType;
    return this.once(declared, () => read(declared, this));
  }

  /** An element without a type has that of the one that it substitutes for. */
  #typeOfElement(declared: SchemaNode): SchemaType {
    const own = this.typeOf(declared, 'type');
    const head = declared.node.attribute('substitutionGroup')?.trim().split(/\s+/)[0];
    if (own || !head) return own ?? ANY_TYPE;
    return this.once(declared, () => this.globalElement(this.components.follow('element', head, declared)).type);
  }

  #orBroken(read: () => SchemaType): SchemaType {
    try {
      return read();
    } catch (error) {
      if (error instanceof SetupError) return { kind: 'broken', error };
      throw error;
    }
  }
}
