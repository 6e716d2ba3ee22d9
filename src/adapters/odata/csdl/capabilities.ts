import type { XmlElement } from '../../../wire/xml.js';
import { constantOf, isOff, isOn, memberOf, pathsOf, sapAttribute, type Terms } from './annotations.js';
import type { EdmProperty, StructuredType } from './types.js';

export type RecordVerb = 'list' | 'get' | 'create' | 'update' | 'delete';
export type FieldUse = 'filter' | 'sort' | 'expand' | 'create' | 'update';

/** For each use: OASIS's term, its switch, its lists of exceptions, and SAP's attribute. */
const RESTRICTIONS = {
  filter: ['Filter', 'Filterable', 'filterable'],
  sort: ['Sort', 'Sortable', 'sortable'],
  expand: ['Expand', 'Expandable', 'expandable'],
  create: ['Insert', 'Insertable', 'creatable'],
  update: ['Update', 'Updatable', 'updatable'],
  delete: ['Delete', 'Deletable', 'deletable'],
} as const;

/** Whether the annotations of a property itself allow this use. */
export function propertyAllows({ element, terms }: EdmProperty, use: FieldUse): boolean {
  if (sapAttribute(element, RESTRICTIONS[use][2]) === 'false') return false;
  if (use !== 'create' && use !== 'update') return true;
  const isReadOnly = /\/Read$/.test(constantOf(terms.get('Core.Permissions'), 'EnumMember') ?? '');
  return !isReadOnly && !isOn(terms.get('Core.Computed')) && !(use === 'update' && isOn(terms.get('Core.Immutable')));
}

/** What an entity set allows, by the annotations of OASIS and of SAP. Whatever they leave open is allowed. */
export class Capabilities {
  readonly #excepted = new Map<FieldUse, Set<string>>();

  constructor(
    private readonly element: XmlElement,
    private readonly terms: Terms,
    /** The container's `DefaultCapabilities`. */
    private readonly defaults: XmlElement | undefined,
    private readonly version: 2 | 4,
  ) {}

  offers(verb: RecordVerb): boolean {
    const isReadable = !isOff(this.#restriction('Read', 'Readable'));
    if (verb === 'list') return isReadable && sapAttribute(this.element, 'addressable') !== 'false';
    if (verb !== 'get') return this.supports(verb);
    const byKey = memberOf(this.#restriction('Read', 'ReadByKeyRestrictions'), 'Readable');
    return !isOff(this.#term('IndexableByKey')) && (byKey ? !isOff(byKey) : isReadable);
  }

  supports(use: FieldUse | 'delete'): boolean {
    const [term, flag, attribute] = RESTRICTIONS[use];
    return !isOff(this.#restriction(term, flag)) && sapAttribute(this.element, attribute) !== 'false';
  }

  /** `path` leads to `property` from the set's type. */
  allows(use: FieldUse, path: string, property: EdmProperty): boolean {
    const [term, flag] = RESTRICTIONS[use];
    const lists = [`Non${flag}Properties`, `Non${flag}NavigationProperties`];
    const excepted =
      this.#excepted.get(use) ?? new Set(lists.flatMap((list) => pathsOf(this.#restriction(term, list))));
    this.#excepted.set(use, excepted);
    return !excepted.has(path) && propertyAllows(property, use);
  }

  /** Version 2 has no search but SAP's. */
  get isSearchable(): boolean {
    if (this.version === 2) return sapAttribute(this.element, 'searchable') === 'true';
    return !isOff(this.#restriction('Search', 'Searchable'));
  }

  get isSelectable(): boolean {
    return !isOff(memberOf(this.#term('SelectSupport'), 'Supported'));
  }

  get takesTop(): boolean {
    const isRefused = ['pageable', 'topable'].some((name) => sapAttribute(this.element, name) === 'false');
    return !isRefused && !isOff(this.#term('TopSupported'));
  }

  get takesSkip(): boolean {
    return this.takesTop && !isOff(this.#term('SkipSupported'));
  }

  get requiresFilter(): boolean {
    return (
      isOn(this.#restriction('Filter', 'RequiresFilter')) || sapAttribute(this.element, 'requires-filter') === 'true'
    );
  }

  get requiredOnCreate(): string[] {
    return pathsOf(this.#restriction('Insert', 'RequiredProperties'));
  }

  requiredInFilter({ properties }: StructuredType): string[] {
    const marked = [...properties.values()].filter(
      ({ element }) => sapAttribute(element, 'required-in-filter') === 'true',
    );
    return [
      ...new Set([...pathsOf(this.#restriction('Filter', 'RequiredProperties')), ...marked.map(({ name }) => name)]),
    ];
  }

  #term(name: string): XmlElement | undefined {
    return this.terms.get(`Capabilities.${name}`) ?? memberOf(this.defaults, name);
  }

  #restriction(kind: string, member: string): XmlElement | undefined {
    const name = `${kind}Restrictions`;
    return memberOf(this.#term(name), member) ?? memberOf(memberOf(this.defaults, name), member);
  }
}
