import type { XmlElement } from '../../../wire/xml.js';
import type { CsdlDocument } from './documents.js';

const SAP_NAMESPACE = 'http://www.sap.com/Protocols/SAPData';
const VOCABULARY = /^(?:Org\.OData|com\.sap\.vocabularies)\.(\w+)\.[Vv]1\./;

/** `Annotation` elements by the short names of their terms, such as `Core.Description`. */
export type Terms = ReadonlyMap<string, XmlElement>;
const NO_TERMS: Terms = new Map();

/** SAP annotates version 2 by attributes. */
export const sapAttribute = (element: XmlElement, name: string): string | undefined =>
  element.attribute(name, SAP_NAMESPACE);

/** Version 2 has no type for a date without a time. */
export const isDateOnly = ({ element }: { element: XmlElement }): boolean =>
  sapAttribute(element, 'display-format') === 'Date';

/** A member of the record that an annotation, or another member, holds. */
export function memberOf(holder: XmlElement | undefined, name: string): XmlElement | undefined {
  return holder?.child('Record')?.children.find(({ attributes }) => attributes.Property === name);
}

/** A constant is written either as an attribute or as a child. */
export function constantOf(holder: XmlElement | undefined, kind: string): string | undefined {
  return holder?.attributes[kind] ?? holder?.child(kind)?.text.trim();
}

/** A value that depends on the record is neither on nor off. */
export const isOff = (holder: XmlElement | undefined): boolean => constantOf(holder, 'Bool') === 'false';

/** A tag without a value is on. */
export function isOn(holder: XmlElement | undefined): boolean {
  if (!holder) return false;
  const isBare = holder.attributes.Path === undefined && holder.children.every(({ name }) => name === 'Annotation');
  return (constantOf(holder, 'Bool') ?? String(isBare)) === 'true';
}

export function pathsOf(holder: XmlElement | undefined): string[] {
  return holder?.child('Collection')?.children.map(({ text }) => text.trim()) ?? [];
}

/** What an element is called and said to be, in any of the ways that services write it. */
export function describe(element: XmlElement, terms: Terms): string | undefined {
  const said = (term: string): string | undefined => constantOf(terms.get(term), 'String');
  const documentation = element.child('Documentation');
  const texts = [
    said('Common.Label') ?? sapAttribute(element, 'label'),
    said('Core.Description') ?? said('Common.QuickInfo') ?? sapAttribute(element, 'quickinfo'),
    documentation?.child('Summary')?.text,
    said('Core.LongDescription') ?? documentation?.child('LongDescription')?.text,
  ].flatMap((text) => text?.trim() || []);
  // A label is often the start of its longer form. `{i18n>Key}` is a text that was never translated.
  const kept = texts.filter(
    (text, at) => !/^\{.*>.*\}$/.test(text) && !texts.slice(at + 1).some((later) => later.includes(text)),
  );
  return (
    kept.map((text, at) => (at < kept.length - 1 ? text.replace(/(?<![.!?])$/, '.') : text)).join(' ') || undefined
  );
}

function addTerms(terms: Map<string, XmlElement>, holder: XmlElement, document: CsdlDocument): void {
  for (const annotation of holder.children) {
    const { Term, Qualifier } = annotation.attributes;
    // A qualified annotation is meant for one kind of client, such as a phone.
    if (Term && !Qualifier) terms.set(document.qualify(Term).replace(VOCABULARY, '$1.'), annotation);
  }
}

/** Finds the annotations of an element, be they inside it or under `Annotations` in any document. */
export class AnnotationIndex {
  readonly #byTarget = new Map<string, [XmlElement, CsdlDocument][]>();

  constructor(documents: readonly CsdlDocument[]) {
    for (const document of documents) {
      for (const group of document.schemas.flatMap((schema) => schema.childrenNamed('Annotations'))) {
        if (group.attributes.Qualifier) continue;
        const target = document.qualify(group.attributes.Target ?? '').replaceAll(' ', '');
        const groups = this.#byTarget.get(target) ?? [];
        groups.push([group, document]);
        this.#byTarget.set(target, groups);
      }
    }
  }

  /** Of `targets`, which are names of this element, a later one wins. */
  of(element: XmlElement, document: CsdlDocument, ...targets: string[]): Terms {
    const groups = targets.flatMap((target) => this.#byTarget.get(target) ?? []);
    if (groups.length === 0 && element.children.length === 0) return NO_TERMS;
    const terms = new Map<string, XmlElement>();
    addTerms(terms, element, document);
    for (const [group, source] of groups) addTerms(terms, group, source);
    return terms;
  }
}
