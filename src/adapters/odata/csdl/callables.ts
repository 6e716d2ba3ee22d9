import { effectOf } from '../../../model/verbs.js';
import type { XmlElement } from '../../../wire/xml.js';
import { describe, sapAttribute } from './annotations.js';
import { withoutCollection } from './documents.js';
import { type EdmModel, type SchemaMember, unlessBroken } from './model.js';
import { addressIn, type EdmResource } from './resources.js';
import type { EdmProperty } from './types.js';

/** An action or a function, at one address. */
export interface Callable {
  name: string;
  /** What follows its resource in a URL, or else the service root. */
  segments: readonly string[];
  method: string;
  isReadOnly: boolean;
  /** Without the one that binds it. */
  parameters: readonly EdmProperty[];
  returns: EdmProperty | undefined;
  resource?: EdmResource | undefined;
  /** It is bound to one record, and not to a whole set. */
  isForRecord: boolean;
  /** SAP's `action-for` names a type that has ETags. */
  mayNeedETag: boolean;
  description: string | undefined;
}

type Signature = Pick<Callable, 'method' | 'isReadOnly' | 'parameters' | 'returns' | 'description' | 'mayNeedETag'>;

const bindingOf = ({ element }: SchemaMember): XmlElement | undefined =>
  element.attributes.IsBound === 'true' ? element.child('Parameter') : undefined;

function signatureOf(member: SchemaMember, model: EdmModel): Signature {
  const { name, element, document } = member;
  const isFunction = element.name === 'Function';
  const binding = bindingOf(member);
  const all = element.childrenNamed('Parameter');
  // Annotations tell overloads apart by the types of all parameters, or of an action's binding alone.
  const telling = isFunction ? all : all.slice(0, binding ? 1 : 0);
  const targets = [
    name,
    `${name}(${telling.map(({ attributes }) => document.qualify(attributes.Type ?? '')).join(',')})`,
  ];
  const read = (child: XmlElement): EdmProperty =>
    model.property(
      child,
      document,
      targets.map((target) => `${target}/${child.attributes.Name}`),
    );
  const returned = element.child('ReturnType');
  return {
    method: isFunction ? 'GET' : 'POST',
    isReadOnly: isFunction,
    parameters: all.filter((parameter) => parameter !== binding).map(read),
    returns: returned && read(returned),
    mayNeedETag: false,
    description: describe(element, model.annotations.of(element, document, ...targets)),
  };
}

/** Version 2 has only these. They take their parameters in the query, whatever their method. */
function functionImport(
  { name, element, document }: SchemaMember,
  model: EdmModel,
  etagged: ReadonlySet<string>,
): Signature {
  const { ReturnType, Name = '', IsSideEffecting } = element.attributes;
  const written = Object.entries(element.attributes).find(([key]) => key.endsWith(':HttpMethod'))?.[1];
  const method = written?.toUpperCase() ?? (IsSideEffecting === 'true' ? 'POST' : 'GET');
  const parameters = element
    .childrenNamed('Parameter')
    .filter(({ attributes }) => attributes.Mode !== 'Out')
    .map((parameter) => ({
      ...model.property(parameter, document, [`${name}/${parameter.attributes.Name}`]),
      isNullable: parameter.attributes.Nullable === 'true',
    }));
  return {
    method,
    // This version does not promise that a GET changes nothing.
    isReadOnly: method === 'GET' && (effectOf(Name) ?? 'reads') === 'reads',
    parameters,
    returns: ReturnType ? model.property(element, document, [], ReturnType) : undefined,
    mayNeedETag: method !== 'GET' && etagged.has(document.qualify(sapAttribute(element, 'action-for') ?? '')),
    description: describe(element, model.annotations.of(element, document, name)),
  };
}

function grouped<Item>(items: readonly Item[], keysOf: (item: Item) => readonly string[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key) ?? [];
      group.push(item);
      groups.set(key, group);
    }
  }
  return groups;
}

function imported(
  model: EdmModel,
  containers: readonly SchemaMember[],
  resources: readonly EdmResource[],
  warnings: string[],
): Callable[] {
  const unbound = grouped(model.members, (member) =>
    /^(?:Action|Function)$/.test(member.element.name) && !bindingOf(member) ? [member.name] : [],
  );
  const etagged = new Set(resources.flatMap(({ hasETags, type }) => (hasETags && unlessBroken(type)?.name) || []));
  return containers.flatMap((container, index) =>
    container.element.children.flatMap((element): Callable[] => {
      const { Name, Action, Function: target = Action ?? '' } = element.attributes;
      if (!Name || !element.name.endsWith('Import')) return [];
      const { document } = container;
      const own = { name: `${container.name}/${Name}`, element, document };
      const name = addressIn(container, Name, model, index === 0);
      const address = { name, segments: [name], isForRecord: false };
      if (model.version === 2) return [{ ...functionImport(own, model, etagged), ...address }];
      const overloads = unbound.get(document.qualify(target)) ?? [];
      if (overloads.length === 0)
        warnings.push(`${document.placeOf(element)}: ${Name} is left out, since ${target} is not defined.`);
      const description = describe(element, model.annotations.of(element, document, own.name));
      return overloads
        .map((overload) => signatureOf(overload, model))
        .map((signature) => ({ ...signature, ...address, description: description ?? signature.description }));
    }),
  );
}

/** A bound operation is offered on each resource that can hold a record of its type. */
function bound(model: EdmModel, resources: readonly EdmResource[], warnings: string[]): Callable[] {
  const byType = grouped(resources, ({ type }) => unlessBroken(type)?.lineage ?? []);
  /** Of overloads for a type and for its base, the service runs the nearer one. */
  const nearest = new Map<string, { callable: Callable; distance: number }>();
  for (const member of model.members) {
    const binding = bindingOf(member);
    if (!binding) continue;
    const written = member.document.qualify(binding.attributes.Type ?? '');
    const typeName = withoutCollection(written);
    const isForRecord = typeName === written;
    const bases = unlessBroken(() => model.structured(typeName))?.lineage.slice(1) ?? [];
    const ofBases = bases.flatMap((base) => byType.get(base)?.filter(({ type }) => type().name === base) ?? []);
    const holders = [...(byType.get(typeName) ?? []), ...ofBases].filter(({ isSingle }) => isForRecord || !isSingle);
    if (holders.length === 0)
      warnings.push(
        `${member.document.placeOf(member.element)}: ${member.name} is left out, since no entity set holds ${typeName}.`,
      );
    const signature = signatureOf(member, model);
    for (const resource of holders) {
      const distance = resource.type().lineage.indexOf(typeName);
      const segments = distance === -1 ? [typeName, member.name] : [member.name];
      const names = signature.isReadOnly ? signature.parameters.map(({ name }) => name) : [];
      const key = JSON.stringify([resource.id, isForRecord, segments, names.sort()]);
      if ((nearest.get(key)?.distance ?? Number.POSITIVE_INFINITY) <= distance) continue;
      const name = member.element.attributes.Name ?? '';
      nearest.set(key, { callable: { ...signature, name, segments, resource, isForRecord }, distance });
    }
  }
  return [...nearest.values()].map(({ callable }) => callable);
}

export function listCallables(
  model: EdmModel,
  containers: readonly SchemaMember[],
  resources: readonly EdmResource[],
  warnings: string[],
): Callable[] {
  return [...imported(model, containers, resources, warnings), ...bound(model, resources, warnings)];
}
