import { FieldError } from '../../../model/errors.js';
import { asText, type WireObject } from '../../../model/json.js';
import { isStructured } from '../csdl/types.js';
import { filterOf } from './conditions.js';
import { type FieldAccess, type PropertyPath, pathText } from './field-access.js';

/** A name and its value, not yet escaped. */
export type QueryOption = readonly [name: string, value: string];

/** What is read of one record. Without `fields`, all of it. */
interface Selection {
  fields: Set<string> | undefined;
  /** For a record of which only relations are asked for, since a selection cannot be empty. */
  key: string | undefined;
  related: Map<string, Selection>;
}

/** Models also join a list's entries with commas. */
function entriesOf(query: WireObject, name: string): string[] {
  return [query[name] ?? []].flat().flatMap((entry) =>
    asText(entry)
      .split(',')
      .flatMap((part) => part.trim() || []),
  );
}

function select(root: Selection, path: PropertyPath, opensAll: boolean): void {
  let selection = root;
  let start = 0;
  for (const [at, property] of path.entries()) {
    if (!property.isNavigation) continue;
    const name = pathText(path.slice(start, at + 1));
    const type = property.type();
    const key = isStructured(type) ? type.keys[0]?.path : undefined;
    const next = selection.related.get(name) ?? { fields: new Set(), key, related: new Map() };
    selection.related.set(name, next);
    if (opensAll || at === path.length - 1) next.fields = undefined;
    [selection, start] = [next, at + 1];
  }
  if (start < path.length) selection.fields?.add(pathText(path.slice(start)));
}

function selectionOf(query: WireObject, access: FieldAccess): Selection {
  const fields = entriesOf(query, 'fields');
  const isWhole = fields.length === 0 || fields.includes('*');
  const root: Selection = {
    fields: isWhole ? undefined : new Set(),
    key: access.type.keys[0]?.path,
    related: new Map(),
  };
  for (const text of entriesOf(query, 'expand')) {
    const path = access.for(['query', 'expand']).resolve(text, 'expand', ['query', 'expand']);
    if (!path.at(-1)?.isNavigation) throw new FieldError(['query', 'expand'], `${text} is a field, and not a relation`);
    select(root, path, true);
  }
  for (const text of fields.filter((field) => field !== '*')) {
    const path = access.for(['query', 'fields']).resolve(text, 'select', ['query', 'fields']);
    // Version 2 selects a complex property only as a whole.
    const end = path.findIndex(({ isNavigation }) => !isNavigation);
    const sent = access.model.version === 2 && end !== -1 ? path.slice(0, end + 1) : path;
    if (!access.for(['query', 'fields']).reaches(sent))
      throw new FieldError(
        ['query', 'fields'],
        `${text} comes only with all of ${pathText(sent)}, which this tool does not offer`,
      );
    select(root, sent, false);
  }
  return root;
}

/** Version 4 nests the options of a relation in brackets. */
function nestedOptions({ fields, key, related }: Selection): QueryOption[] {
  const expanded = [...related].map(([name, selection]) => {
    const inner = nestedOptions(selection).map((option) => option.join('='));
    return inner.length > 0 ? `${name}(${inner.join(';')})` : name;
  });
  const options: QueryOption[] = [
    ['$select', fields ? [...fields].join(',') || (key ?? '') : ''],
    ['$expand', expanded.join(',')],
  ];
  return options.filter(([, value]) => value !== '');
}

/** Version 2 has paths, and leaves out an expanded relation that `$select` does not name. */
function pathOptions(root: Selection): QueryOption[] {
  const selected: string[] = [];
  const expanded: string[] = [];
  let isPartial = false;
  const visit = ({ fields, related }: Selection, prefix: string): void => {
    isPartial ||= fields !== undefined;
    if (!fields && related.size === 0 && prefix) selected.push(prefix.slice(0, -1));
    else for (const field of fields ?? ['*']) selected.push(prefix + field);
    if (related.size === 0 && prefix) expanded.push(prefix.slice(0, -1));
    for (const [name, selection] of related) visit(selection, `${prefix}${name}/`);
  };
  visit(root, '');
  const options: QueryOption[] = [
    ['$select', isPartial ? selected.join(',') : ''],
    ['$expand', expanded.join(',')],
  ];
  return options.filter(([, value]) => value !== '');
}

/** What `fields` and `expand` ask for. */
export function selectionOptions(query: WireObject, access: FieldAccess): QueryOption[] {
  if (query.fields === undefined && query.expand === undefined) return [];
  const selection = selectionOf(query, access);
  return access.model.version === 2 ? pathOptions(selection) : nestedOptions(selection);
}

function orderOf(entry: string, access: FieldAccess): string {
  const field = ['query', 'order_by'];
  const [, text, direction] = /^(\S+)(?:\s+(asc|desc))?$/i.exec(entry) ?? [];
  if (!text) throw new FieldError(field, 'expected the name of a field, with asc or desc behind it');
  const path = access.for(field).resolve(text, 'sort', field);
  if (path.some(({ isCollection }) => isCollection) || isStructured(path.at(-1)?.type()))
    throw new FieldError(field, `${pathText(path)} is not a single value`);
  return direction ? `${pathText(path)} ${direction.toLowerCase()}` : pathText(path);
}

/** Each word or quoted phrase stays one term, whatever `$search` would make of its signs. */
function searchTerms(text: string): string {
  const terms = [...text.matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase = word]) => phrase);
  const isPlain = (term: string): boolean => /^\p{L}+$/u.test(term) && !/^(?:AND|OR|NOT)$/.test(term);
  return terms.map((term) => (isPlain(term) ? term : `"${term.replace(/["\\]/g, '\\$&')}"`)).join(' ');
}

/** The options of a list, but for its pages. */
export function listOptions(query: WireObject, access: FieldAccess): QueryOption[] {
  const options: QueryOption[] = [];
  const filter = filterOf(query, access);
  if (filter) options.push(['$filter', filter]);
  else if (access.resource.capabilities.requiresFilter)
    throw new FieldError(['query', 'where'], 'the service lists these records only with a condition');
  const order = entriesOf(query, 'order_by').map((entry) => orderOf(entry, access));
  if (order.length > 0) options.push(['$orderby', order.join(',')]);
  const search = asText(query.search ?? '').trim();
  if (search && !access.for(['query', 'search']).maySearch)
    throw new FieldError(['query', 'search'], 'this tool cannot search');
  if (search) options.push(access.model.version === 2 ? ['search', search] : ['$search', searchTerms(search)]);
  return [...options, ...selectionOptions(query, access)];
}
