// OpenAPI Overlay 1.0 and 1.1: https://spec.openapis.org/overlay/v1.1.0.html
import { JSONPathEnvironment, JSONPathError, type JSONPathNode, type JSONValue } from 'json-p3';
import { isMap, isNode, isScalar, parseDocument as parseWithPlaces } from 'yaml';
import { SetupError } from '../../../model/errors.js';
import { getOwn, isObject, mapValues, setOwn } from '../../../model/json.js';
import type { Limits } from '../../../model/service-settings.js';
import { nearest, suggest } from '../../../model/suggest.js';
import { lineAt, tooDeep } from './locate.js';
import { asNode, asText, childOf, type Node } from './node.js';

/** A parsed file. `name` is how messages refer to it. */
export interface NamedDocument {
  name: string;
  value: unknown;
}

const ACTION_KEYS = ['target', 'description', 'update', 'copy', 'remove'];

/** A fault of one key of an action. It gets its line once the action is known. */
class ActionFault extends SetupError {
  constructor(
    readonly key: string,
    reason: string,
    remedy: string,
  ) {
    super(reason, { remedy });
  }
}

const sortOf = (value: unknown): string =>
  Array.isArray(value) ? 'a list' : isObject(value) ? 'an object' : 'a single value';

/** Applies actions to documents, in place. */
class Editor {
  readonly #paths: JSONPathEnvironment;
  /** Nodes that may still be added. Each `copy` can double a document, as each YAML alias can. */
  #room = Number.POSITIVE_INFINITY;

  constructor(
    documents: readonly NamedDocument[],
    private readonly limits: Limits,
  ) {
    this.#paths = new JSONPathEnvironment({ maxRecursionDepth: limits.definitionDepth + 1 });
    // YAML aliases share their nodes, and an action must change only the place that it names.
    for (const document of documents) document.value = this.#copyOf(document.value, document.name);
    this.#room = limits.yamlAliasNodes;
  }

  apply(action: Node, documents: readonly NamedDocument[]): void {
    const unknown = Object.keys(action).find((key) => !ACTION_KEYS.includes(key) && !key.startsWith('x-'));
    if (unknown) throw new ActionFault(unknown, `an action has no key ${unknown}`, suggest(unknown, ACTION_KEYS));
    if (action.remove !== undefined && typeof action.remove !== 'boolean') {
      throw new ActionFault('remove', 'remove is not true or false', 'Write `remove: true`, without quotes.');
    }
    if (!action.remove && (action.update === undefined) === (action.copy === undefined)) {
      // `remove: false` is how an action is switched off.
      if (action.remove === false && action.copy === undefined) return;
      const reason = action.copy === undefined ? 'this action does nothing' : 'this action has both update and copy';
      throw new ActionFault('target', reason, 'Give it one of update, copy and `remove: true`.');
    }
    const matches = documents
      .map((document) => ({ document, targets: this.#select(action, 'target', document) }))
      .filter(({ targets }) => targets.length > 0);
    if (matches.length === 0) throw this.#noMatch(String(action.target), documents);
    for (const { document, targets } of matches) {
      if (action.remove) remove(targets, document);
      else if (action.copy === undefined) this.#update(targets, action.update, 'update', document);
      else this.#update(targets, this.#source(action, document), 'copy', document);
    }
  }

  /** Each node once, though a query such as `$[0,0]` may give it twice. */
  #select(action: Node, key: 'target' | 'copy', { value }: NamedDocument): JSONPathNode[] {
    const query = action[key];
    const remedy = "Write it as RFC 9535 has it, such as $.paths['/pets'].get or $.tags[?@.name == 'old'].";
    if (typeof query !== 'string') throw new ActionFault(key, `${key} is missing, or is not text`, remedy);
    try {
      // A parsed document holds only what JSON can.
      const { nodes } = this.#paths.query(query.trim(), value as JSONValue);
      return [...new Map(nodes.map((node) => [JSON.stringify(node.location), node])).values()];
    } catch (error) {
      if (!(error instanceof JSONPathError)) throw error;
      throw new ActionFault(key, `${query} is not a JSONPath: ${error.message}`, remedy);
    }
  }

  #source(action: Node, document: NamedDocument): unknown {
    const [source, ...others] = this.#select(action, 'copy', document);
    if (source && others.length === 0) return this.#copyOf(source.value, document.name);
    const count = source ? `${others.length + 1} nodes` : 'nothing';
    throw new ActionFault('copy', `${action.copy} matches ${count}`, 'Make it match exactly one node.');
  }

  /** Names the first step of the query that finds nothing, where the query is that simple. */
  #noMatch(query: string, [document]: readonly NamedDocument[]): ActionFault {
    let remedy = 'Correct it, or remove the action if the definition no longer needs it.';
    let node = document?.value;
    for (const [, dotted, quoted] of query.matchAll(/(?:^\$)?(?:\.([\w-]+)|\[['"]([^'"]*)['"]\])/gy)) {
      const key = dotted ?? quoted ?? '';
      const match = childOf(node, key) === undefined && nearest(key, Object.keys(asNode(node)));
      if (match) remedy = `Did you mean ${match} in place of ${key}?`;
      node = childOf(node, key);
    }
    return new ActionFault('target', `the target ${query} matches nothing`, remedy);
  }

  #update(targets: readonly JSONPathNode[], change: unknown, key: string, document: NamedDocument): void {
    const kinds = [...new Set(targets.map(({ value }) => sortOf(value)))];
    if (kinds.length > 1) {
      throw new ActionFault('target', `the target matches ${kinds.join(' and ')}`, 'Narrow it to nodes of one kind.');
    }
    for (const target of targets) {
      const added = this.#copyOf(change, document.name, target.location.length);
      const fitted = Array.isArray(target.value) && !Array.isArray(added) ? [added] : added;
      const merged = merge(target.value, fitted, key, target.getPath());
      const parent = parentOf(target, document);
      const step = target.location.at(-1);
      if (Array.isArray(parent)) parent[Number(step)] = merged;
      else if (isObject(parent)) setOwn(parent, String(step), merged);
    }
  }

  #copyOf(value: unknown, place: string, depth = 0): unknown {
    if (--this.#room < 0) {
      const reason = `the overlays add more than ${this.limits.yamlAliasNodes} nodes`;
      throw new ActionFault('target', reason, 'Narrow the target, or raise limits.yamlAliasNodes.');
    }
    if (depth > this.limits.definitionDepth) throw tooDeep(place, this.limits);
    const copy = (child: unknown): unknown => this.#copyOf(child, place, depth + 1);
    return Array.isArray(value) ? value.map(copy) : isObject(value) ? mapValues(value, copy) : value;
  }
}

/** Changes a list or an object in place, so that other targets inside it stay where they are. */
function merge(target: unknown, change: unknown, key: string, path: string): unknown {
  if (Array.isArray(target) && Array.isArray(change)) {
    for (const item of change) target.push(item);
    return target;
  }
  if (isObject(target) && isObject(change)) {
    for (const [name, member] of Object.entries(change)) {
      const present = getOwn(target, name);
      setOwn(target, name, present === undefined ? member : merge(present, member, key, `${path}['${name}']`));
    }
    return target;
  }
  if (sortOf(target) === sortOf(change) || target === null) return change;
  // The specification's own example leaves `components:` empty, to mean no change.
  if (change === null) return target;
  const reason = `${path} is ${sortOf(target)}, and ${key} has ${sortOf(change)} for it`;
  throw new ActionFault(key, reason, 'To replace it, remove it in an action before this one.');
}

function parentOf({ location }: JSONPathNode, { value }: NamedDocument): unknown {
  return location.length === 0 ? undefined : location.slice(0, -1).map(String).reduce(childOf, value);
}

function remove(targets: readonly JSONPathNode[], document: NamedDocument): void {
  // Removing an item shifts those after it, so all places are found first, and the last item goes first.
  const places = targets.map((target) => ({ parent: parentOf(target, document), step: target.location.at(-1) }));
  const indexOf = ({ step }: (typeof places)[number]): number => (typeof step === 'number' ? step : -1);
  for (const { parent, step } of places.sort((a, b) => indexOf(b) - indexOf(a))) {
    if (Array.isArray(parent)) parent.splice(Number(step), 1);
    else if (isObject(parent)) delete parent[String(step)];
    else throw new ActionFault('target', 'the whole definition cannot be removed', 'Name a part of it.');
  }
}

export interface Overlay extends NamedDocument {
  text: string;
}

/** `FILE:LINE` of a key, or of the object that lacks it. */
function placeIn({ name, text }: Overlay, parents: readonly (string | number)[], key: string): string {
  const holder = parseWithPlaces(text).getIn(parents, true);
  const pair = isMap(holder) ? holder.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
  const node = pair?.key ?? holder;
  return `${name}:${lineAt(text, isNode(node) ? (node.range?.[0] ?? 0) : 0)}`;
}

function actionsOf(overlay: Overlay): readonly unknown[] {
  const { overlay: version, actions } = asNode(overlay.value);
  const fault = (key: string, reason: string, remedy: string): SetupError =>
    new SetupError(reason, { place: placeIn(overlay, [], key), remedy });
  if (version === undefined) {
    throw fault('overlay', 'this is not an overlay: it has no "overlay" key', 'Start it with `overlay: 1.1.0`.');
  }
  if (!/^1(?:$|\.[01](?:\.|$))/.test(asText(version) ?? '')) {
    throw fault('overlay', `overlay ${JSON.stringify(version)} is not supported`, 'Use 1.0.0 or 1.1.0.');
  }
  if (Array.isArray(actions) && actions.length > 0) return actions;
  throw fault('actions', 'the overlay has no list of actions', 'List each change under `actions`, with its `target`.');
}

/** An overlay whose `extends` names some of the documents is for those. Any other is for all. */
function documentsFor(overlay: Overlay, documents: readonly NamedDocument[]): readonly NamedDocument[] {
  const ending = asText(asNode(overlay.value).extends)?.replace(/^(?:\.\.?\/)+/, '');
  const named = documents.filter(({ name }) => ending && `/${name.replaceAll('\\', '/')}`.endsWith(`/${ending}`));
  return named.length > 0 ? named : documents;
}

/** Replaces each document's value with the overlaid one. Unlike the specification, a target must match something. */
export function applyOverlays(overlays: readonly Overlay[], documents: readonly NamedDocument[], limits: Limits): void {
  const editor = new Editor(documents, limits);
  for (const overlay of overlays) {
    for (const [index, action] of actionsOf(overlay).entries()) {
      try {
        if (!isObject(action)) throw new ActionFault('', 'this action is not an object', 'Give it a `target`.');
        editor.apply(action, documentsFor(overlay, documents));
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        const place = placeIn(overlay, ['actions', index], error instanceof ActionFault ? error.key : 'target');
        throw new SetupError(error.reason, { place, remedy: error.remedy });
      }
    }
  }
}
