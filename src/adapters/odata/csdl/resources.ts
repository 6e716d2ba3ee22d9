import { SetupError } from '../../../model/errors.js';
import type { XmlElement } from '../../../wire/xml.js';
import { describe, type Terms } from './annotations.js';
import { Capabilities } from './capabilities.js';
import { type EdmModel, type SchemaMember, unlessBroken } from './model.js';
import { type EdmProperty, isStructured, type StructuredType } from './types.js';

/** An entity set, a singleton, or the records that each record of one of those contains. */
export interface EdmResource {
  /** Its segment in a URL. */
  name: string;
  /** With its parent's, as `Orders/Items`. */
  id: string;
  parent: EdmResource | undefined;
  isSingle: boolean;
  /** Throws a `SetupError` if it is broken. */
  type(): StructuredType;
  capabilities: Capabilities;
  hasETags: boolean;
  /** The properties that its ETags are declared to be made of. Many services write their values into the tag. */
  etagSources: readonly string[];
  description: string | undefined;
  element: XmlElement;
}

export interface KeyField {
  /** In a URL. */
  name: string;
  /** In a request's `path`. */
  field: string;
  /** In a filter. */
  path: string;
  property: EdmProperty;
}

/** The key of one record. In a contained record's address, `prefix` tells its parent's key from its own. */
export function keyFieldsOf(type: StructuredType, prefix = ''): KeyField[] {
  return type.keys.map(({ name, path }) => {
    let property: EdmProperty | undefined;
    for (const step of path.split('/')) {
      const holder = property ? property.type() : type;
      property = isStructured(holder) ? holder.properties.get(step) : undefined;
      if (!property)
        throw new SetupError(`the key ${path} is no property of ${type.name}`, { remedy: 'Correct the metadata.' });
    }
    if (!property) throw new SetupError(`${type.name} has an empty key`);
    return { name, field: prefix + name, path, property };
  });
}

/** The service's own containers, and those that they extend. */
export function containersOf({ members }: EdmModel): SchemaMember[] {
  const all = members.filter(({ element }) => element.name === 'EntityContainer');
  const own = all.filter(({ document }) => document === all[0]?.document);
  const isDefault = ({ element }: SchemaMember): boolean =>
    Object.entries(element.attributes).some(
      ([key, value]) => key.endsWith(':IsDefaultEntityContainer') && value === 'true',
    );
  const found = new Set(own.toSorted((a, b) => Number(isDefault(b)) - Number(isDefault(a))));
  for (const { element, document } of found) {
    const base = all.find(({ name }) => name === document.qualify(element.attributes.Extends ?? ''));
    if (base) found.add(base);
  }
  return [...found];
}

/** In version 2, what is not in the default container has its container's name in its address. */
export function addressIn(container: SchemaMember, name: string, model: EdmModel, isFirst: boolean): string {
  return model.version === 2 && !isFirst ? `${container.element.attributes.Name}.${name}` : name;
}

function etagSources(terms: Terms, type: StructuredType | undefined): string[] {
  const term = terms.get('Core.OptimisticConcurrency') ?? terms.get('Core.OptimisticConcurrencyControl');
  const listed = term?.child('Collection')?.children.flatMap(({ text }) => text.trim().split('/')) ?? [];
  const marked = [...(type?.properties.values() ?? [])].filter(
    ({ element }) => element.attributes.ConcurrencyMode === 'Fixed',
  );
  return [...listed, ...marked.map(({ name }) => name)];
}

function hasETags(terms: Terms, type: StructuredType | undefined): boolean {
  if (terms.has('Core.OptimisticConcurrency') || terms.has('Core.OptimisticConcurrencyControl')) return true;
  return etagSources(terms, type).length > 0;
}

export function listResources(model: EdmModel, containers: readonly SchemaMember[]): EdmResource[] {
  return containers.flatMap((container, index) => {
    const { annotations, version } = model;
    const { document } = container;
    const defaults = annotations
      .of(container.element, document, container.name)
      .get('Capabilities.DefaultCapabilities');

    const resourceOf = (
      name: string,
      element: XmlElement,
      type: () => StructuredType,
      parent?: EdmResource,
      ofProperty: Terms = new Map(),
    ): EdmResource => {
      const id = parent ? `${parent.id}/${name}` : name;
      const known = unlessBroken(type);
      const own = new Map([...ofProperty, ...annotations.of(element, document, `${container.name}/${id}`)]);
      // Some services put on a type what holds for each of its sets.
      const terms = new Map([...(known?.terms ?? []), ...own]);
      return {
        name,
        id,
        parent,
        isSingle: element.name === 'Singleton',
        type,
        capabilities: new Capabilities(element, terms, defaults, version),
        hasETags: hasETags(terms, known),
        etagSources: etagSources(terms, known),
        description: describe(element, own) ?? (known && describe(known.element, known.terms)),
        element,
      };
    };
    const containedIn = (parent: EdmResource): EdmResource[] =>
      [...(unlessBroken(parent.type)?.properties.values() ?? [])]
        .filter(({ element, isCollection }) => isCollection && element.attributes.ContainsTarget === 'true')
        .map(({ name, element, type, terms }) =>
          resourceOf(name, element, () => model.structured(type().name), parent, terms),
        );

    return container.element.children.flatMap((element) => {
      const { Name, EntityType, Type = EntityType ?? '' } = element.attributes;
      if (!Name || (element.name !== 'EntitySet' && element.name !== 'Singleton')) return [];
      const typeName = document.qualify(Type);
      const type = (): StructuredType => model.structured(typeName, document.placeOf(element));
      const resource = resourceOf(addressIn(container, Name, model, index === 0), element, type);
      return [resource, ...containedIn(resource)];
    });
  });
}
