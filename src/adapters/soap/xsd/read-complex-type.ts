import { SetupError } from '../../../model/errors.js';
import type { XmlElement } from '../../../wire/xml.js';
import { ENCODING_NAMESPACES, WSDL } from '../namespaces.js';
import { builtInType } from './built-in-types.js';
import { documentationOf, isTrue, nameOf, placeOf, referenceIn, type SchemaNode } from './components.js';
import { restrict, type TypeSource, typeNameOf } from './read-simple-type.js';
import {
  ANY_TYPE,
  type ArrayType,
  type AttributeDeclaration,
  type ComplexType,
  expandedName,
  type Occurrence,
  ONCE,
  type Particle,
  type SchemaType,
  type SimpleType,
  typeHolding,
} from './types.js';

/** Groups that refer to groups can multiply. The largest real types have a few thousand members. */
const MAX_MEMBERS = 50_000;
const GROUPS = ['sequence', 'choice', 'all', 'group'];

function occurrenceOf(node: XmlElement): Occurrence {
  const count = (written = '1'): number => {
    if (written.trim() === 'unbounded') return Number.POSITIVE_INFINITY;
    return /^\s*\d+\s*$/.test(written) ? Number(written) : 1;
  };
  return { min: count(node.attribute('minOccurs')), max: count(node.attribute('maxOccurs')) };
}

function localNamespace({ node, document }: SchemaNode, formDefault: string): string {
  const form = node.attribute('form') ?? document.root.attribute(formDefault);
  return form?.trim() === 'qualified' ? document.namespace : '';
}

function usualNamespace({ node, document }: SchemaNode): string | undefined {
  const [first = '##any'] = node.attribute('namespace')?.match(/\S+/g) ?? [];
  if (first === '##other') return undefined;
  if (first === '##targetNamespace') return document.namespace;
  return first === '##any' || first === '##local' ? '' : first;
}

/** Reads the elements and attributes of one complex type. */
class MemberReader {
  readonly attributes = new Map<string, AttributeDeclaration>();
  takesAnyAttribute = false;
  #members = 0;

  constructor(private readonly source: TypeSource) {}

  readContent({ node, document }: SchemaNode, isRepeated = false): Particle | undefined {
    const group = node.children.find(({ name }) => GROUPS.includes(name));
    return group && this.#readParticle({ node: group, document }, isRepeated);
  }

  readAttributes({ node, document }: SchemaNode): void {
    for (const child of node.children) {
      const from = { node: child, document };
      const ref = child.attribute('ref');
      // SOAP encoding's own attributes are the writer's business, not fields.
      if (ref !== undefined && ENCODING_NAMESPACES.includes(referenceIn(from, ref).namespace)) continue;
      if (child.name === 'anyAttribute') this.takesAnyAttribute = true;
      if (child.name === 'attribute') this.#readAttribute(from, ref);
      if (child.name === 'attributeGroup' && ref !== undefined) {
        this.#count(from);
        const group = this.source.components.follow('attributeGroup', ref, from);
        this.source.once(group, () => this.readAttributes(group));
      }
    }
  }

  #readAttribute(use: SchemaNode, ref: string | undefined): void {
    const { source } = this;
    const declared = ref === undefined ? use : source.components.follow('attribute', ref, use);
    const namespace = ref === undefined ? localNamespace(use, 'attributeFormDefault') : declared.document.namespace;
    const either = (name: string): string | undefined => use.node.attribute(name) ?? declared.node.attribute(name);
    const attribute: AttributeDeclaration = {
      namespace,
      name: nameOf(declared).name,
      type: source.asSimple(source.typeOf(declared, 'type'), declared),
      isRequired: either('use') === 'required',
      documentation: documentationOf(use.node) ?? documentationOf(declared.node),
      default: either('default'),
      fixed: either('fixed'),
    };
    if (either('use') === 'prohibited') this.attributes.delete(expandedName(attribute));
    else this.attributes.set(expandedName(attribute), attribute);
  }

  #readParticle(from: SchemaNode, isInRepeated: boolean): Particle | undefined {
    const { node } = from;
    const occurrence = occurrenceOf(node);
    if (occurrence.max === 0) return undefined;
    this.#count(from);
    if (node.name === 'element') return this.#readElement(from, occurrence);
    if (node.name === 'any') return { kind: 'wildcard', usualNamespace: usualNamespace(from), ...occurrence };
    if (!GROUPS.includes(node.name)) return undefined;

    const isRepeated = isInRepeated || occurrence.max > 1;
    if (node.name === 'group') {
      const group = this.source.components.follow('group', node.attribute('ref') ?? '', from);
      const content = this.source.once(group, () => this.readContent(group, isRepeated));
      return content && { kind: 'sequence', particles: [content], ...occurrence };
    }
    const members = node.children.filter(({ name }) => name !== 'annotation');
    // Parallel lists would lose which values of a repeated sequence belong together, so each round is an object.
    const isRecord = isRepeated && node.name !== 'choice' && members.length > 1;
    const particles = members.flatMap(
      (member) => this.#readParticle({ node: member, document: from.document }, isRepeated && !isRecord) ?? [],
    );
    if (!isRecord) return { kind: node.name === 'choice' ? 'choice' : 'sequence', particles, ...occurrence };
    const element = { namespace: placeOf(from), name: 'entries', type: typeHolding(particles), isGroup: true };
    return { kind: 'element', element, ...occurrence };
  }

  #readElement(from: SchemaNode, occurrence: Occurrence): Particle {
    const ref = from.node.attribute('ref');
    const elements =
      ref === undefined
        ? [this.source.readElement(from, localNamespace(from, 'elementFormDefault'))]
        : this.source.substitutesFor(this.source.components.follow('element', ref, from));
    const [only, second] = elements;
    if (only && !second) return { kind: 'element', element: only, ...occurrence };
    const particles = elements.map((element): Particle => ({ kind: 'element', element, ...ONCE }));
    return { kind: 'choice', particles, ...occurrence };
  }

  #count(from: SchemaNode): void {
    if (++this.#members <= MAX_MEMBERS) return;
    throw new SetupError(`a type has more than ${MAX_MEMBERS} members once its groups are written out`, {
      place: placeOf(from),
      remedy: 'Use fewer groups inside one another.',
    });
  }
}

/** An array says what it holds in `wsdl:arrayType`, as in `xsd:string[][]`, or else with one repeated element. */
function readArray(derivation: SchemaNode, base: ArrayType, source: TypeSource): ArrayType {
  const holder = derivation.node.childrenNamed('attribute').find((child) => child.attribute('arrayType', WSDL));
  const written = holder?.attribute('arrayType', WSDL);
  if (!holder || written === undefined) {
    const content = new MemberReader(source).readContent(derivation);
    const first = content?.kind === 'sequence' ? content.particles[0] : undefined;
    return first?.kind === 'element' ? { ...base, item: first.element } : base;
  }
  const [itemName = '', ...ranks] = written.split('[');
  const arrayOf = (readItemType: () => SchemaType, rank = ''): ArrayType => ({
    kind: 'array',
    dimensions: rank.split(',').length,
    item: {
      namespace: '',
      name: 'item',
      isNillable: true,
      get type() {
        return readItemType();
      },
    },
  });
  let array = arrayOf(() => source.typeNamed(itemName, { node: holder, document: derivation.document }), ranks[0]);
  for (const rank of ranks.slice(1)) {
    const inner = array;
    array = arrayOf(() => inner, rank);
  }
  return array;
}

function simpleContent(derivation: SchemaNode, base: SchemaType, source: TypeSource): SimpleType {
  const { node, document } = derivation;
  const narrower = node.child('simpleType');
  const text = source.asSimple(narrower ? source.readType({ node: narrower, document }) : base, derivation);
  return node.name === 'restriction' ? restrict(text, node) : text;
}

export function readComplexType(declared: SchemaNode, source: TypeSource): ComplexType | ArrayType {
  const { node, document } = declared;
  const described = { name: typeNameOf(declared), documentation: documentationOf(node) };
  const wrapper = node.child('complexContent') ?? node.child('simpleContent');
  const derivation = { node: wrapper?.child('extension') ?? wrapper?.child('restriction') ?? node, document };
  const baseName = derivation.node.attribute('base');
  const base = baseName === undefined ? ANY_TYPE : source.typeNamed(baseName, derivation);
  if (base.kind === 'broken') throw base.error;
  if (base.kind === 'array') return { ...readArray(derivation, base, source), ...described };

  const parent = base.kind === 'complex' ? base : undefined;
  const extended = derivation.node.name === 'extension' ? parent : undefined;
  const members = new MemberReader(source);
  for (const attribute of parent?.attributes ?? []) members.attributes.set(expandedName(attribute), attribute);
  members.readAttributes(derivation);
  const own = members.readContent(derivation);
  const inherited = extended?.content;
  const isMixed = isTrue(wrapper?.attribute('mixed') ?? node.attribute('mixed')) || extended?.isMixed;
  let text = isMixed ? builtInType('string') : extended?.text;
  if (wrapper?.name === 'simpleContent' || base.kind === 'simple') text = simpleContent(derivation, base, source);
  return {
    kind: 'complex',
    ...described,
    base: parent,
    isAbstract: isTrue(node.attribute('abstract')),
    content: inherited && own ? { kind: 'sequence', particles: [inherited, own], ...ONCE } : (inherited ?? own),
    attributes: [...members.attributes.values()],
    takesAnyAttribute: members.takesAnyAttribute || extended?.takesAnyAttribute,
    text,
    isMixed,
  };
}
