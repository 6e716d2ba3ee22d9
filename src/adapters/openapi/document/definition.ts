import { unescape as percentDecode } from 'node:querystring';
import { SetupError } from '../../../model/errors.js';
import { getOwn, isObject } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import { nearest } from '../../../model/suggest.js';
import type { Documents } from './load-documents.js';
import type { Locator } from './locate.js';
import { asNode, asText, type Node } from './node.js';
import { leavesSubtypesUnsaid, Subtypes } from './subtypes.js';

const MAX_REF_CHAIN = 100;

function childOf(parent: unknown, key: string): unknown {
  return Array.isArray(parent) ? parent[Number(key)] : getOwn(asNode(parent), key);
}

/** JSON Schema 2020-12 lets a schema name itself: with `$id` in place of a file, or `$anchor` in place of a pointer. */
function findNamed(value: unknown, keyword: '$id' | '$anchor', name: string | undefined): object | undefined {
  if (typeof value !== 'object' || value === null || !name) return undefined;
  if (isObject(value) && value[keyword] === name) return value;
  for (const child of Object.values(value)) {
    const found = findNamed(child, keyword, name);
    if (found) return found;
  }
  return undefined;
}

function checkVersion(root: Node, locator: Locator): void {
  const key = ['openapi', 'swagger', 'swaggerVersion'].find((name) => root[name] !== undefined);
  if (key === undefined) {
    throw new SetupError('this is not an OpenAPI definition: it has no "openapi" or "swagger" key', {
      place: locator.find(),
      remedy: 'Give the root file of a Swagger 2.0 or OpenAPI 3 definition.',
    });
  }
  if (!/^[23](?:\.|$)/.test(asText(root[key]) ?? '')) {
    throw new SetupError(`${key} ${JSON.stringify(root[key])} is not supported`, {
      place: locator.find(key),
      remedy: 'Use Swagger 2.0 or OpenAPI 3.0 to 3.2.',
    });
  }
}

/** A loaded definition, and the means to follow its references. */
export class Definition {
  readonly root: Node;
  readonly isSwagger: boolean;
  /** Major and minor, such as 3.1. */
  readonly version: number;
  readonly locator: Locator;
  readonly url: URL | undefined;
  readonly #documents: Documents;
  readonly #targets = new Map<string, unknown>();
  /** Explaining a fault searches the whole file, and one broken reference may have thousands of users. */
  readonly #faults = new Map<string, SetupError>();
  #subtypes: Subtypes | undefined;

  constructor(documents: Documents) {
    this.#documents = documents;
    this.root = asNode(documents.root);
    this.locator = documents.locator;
    this.url = documents.url;
    if (documents.root === undefined) {
      throw new SetupError('the definition is empty', {
        place: this.locator.find(),
        remedy: 'Check that it was saved or downloaded in full.',
      });
    }
    checkVersion(this.root, this.locator);
    this.isSwagger = asText(this.root.openapi ?? this.root.swagger)?.startsWith('2') ?? false;
    this.version = Number.parseFloat(asText(this.root.openapi ?? this.root.swagger) ?? '');
  }

  readonly resolveRef = (ref: string): JsonSchema => {
    const target = this.#target(ref);
    if (isObject(target) || typeof target === 'boolean') return target;
    throw this.#broken(ref, 'its target is not an object', 'Point it at a schema.');
  };

  /** The object behind any chain of references. Keys beside a `$ref` win over its target's. */
  follow(value: unknown): Node {
    let node = asNode(value);
    for (let hops = 0; typeof node.$ref === 'string'; hops++) {
      const { $ref } = node;
      if (hops === MAX_REF_CHAIN) throw this.#broken($ref, 'it leads back to itself', 'Point it at a definition.');
      const target = asNode(this.resolveRef($ref));
      node = Object.keys(node).length > 1 ? { ...target, ...node, $ref: target.$ref } : target;
    }
    return node;
  }

  /** `follow` for a part that a call can do without: a broken reference gives an empty object. */
  followIfSound(value: unknown): Node {
    try {
      return this.follow(value);
    } catch (error) {
      if (error instanceof SetupError) return {};
      throw error;
    }
  }

  #target(ref: string): unknown {
    let target = this.#targets.get(ref);
    if (target === undefined) {
      const fault = this.#faults.get(ref);
      if (fault) throw fault;
      target = this.#lookUp(ref);
      if (isObject(target) && leavesSubtypesUnsaid(target)) target = this.#findSubtypes().withMapping(ref, target);
      this.#targets.set(ref, target);
    }
    return target;
  }

  #findSubtypes(): Subtypes {
    this.#subtypes ??= new Subtypes([
      ['', this.root],
      ...[...this.#documents.others].map(([file, other]) => [file, 'value' in other && other.value] as const),
    ]);
    return this.#subtypes;
  }

  #lookUp(ref: string): unknown {
    const [file = '', ...rest] = ref.split('#');
    const fragment = rest.join('#');
    let value = this.#document(file, ref);
    const anchored = fragment.includes('/') ? undefined : findNamed(value, '$anchor', fragment);
    if (anchored) return anchored;
    for (const token of fragment === '' ? [] : fragment.replace(/^\//, '').split('/')) {
      const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
      // A pointer in a URL is percent-encoded, which many definitions leave undone.
      const child = childOf(value, key) ?? childOf(value, percentDecode(key));
      if (child === undefined) {
        const match = nearest(key, Object.keys(asNode(value)));
        const remedy = match === undefined ? 'Define it, or correct the reference.' : `Did you mean ${match}?`;
        throw this.#broken(ref, `there is no ${JSON.stringify(key)}`, remedy);
      }
      value = child;
    }
    return value;
  }

  #document(file: string, ref: string): unknown {
    if (file === '') return this.root;
    const document = this.#documents.others.get(file);
    if (document && !(document instanceof SetupError)) return document.value;
    const embedded = findNamed(this.root, '$id', this.#documents.sources.get(ref)?.written.split('#')[0]);
    if (embedded) return embedded;
    if (!document) throw this.#broken(ref, 'it is not a valid path or URL', 'Correct it.');
    const { place, reason, remedy } = document;
    throw this.#broken(ref, place ? `${place}: ${reason}` : reason, remedy);
  }

  #broken(ref: string, cause: string, remedy: string | undefined): SetupError {
    const { locator, written } = this.#documents.sources.get(ref) ?? { locator: this.locator, written: ref };
    const fault = new SetupError(`$ref ${JSON.stringify(written)} cannot be resolved: ${cause}`, {
      place: locator.find(written),
      remedy,
    });
    this.#faults.set(ref, fault);
    return fault;
  }
}
