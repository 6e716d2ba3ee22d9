import { SetupError } from '../../../model/errors.js';
import { isObject } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import { nearest } from '../../../model/suggest.js';
import { type Documents, MissingTarget } from './load-documents.js';
import type { Locator } from './locate.js';
import { asNode, asText, atPointer, type Node } from './node.js';
import { leavesSubtypesUnsaid, Subtypes } from './subtypes.js';

const MAX_REF_CHAIN = 100;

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
  /** The references that were needed so far and lead nowhere, each with what that costs. */
  readonly losses = new Map<string, SetupError>();
  readonly #documents: Documents;
  readonly #targets = new Map<string, unknown>();
  /** Explaining a fault searches the whole file, and one broken reference may have thousands of users. */
  readonly #faults = new Map<string, SetupError>();
  #subtypes: Subtypes | undefined;

  constructor(
    documents: Documents,
    private readonly onLoss: (loss: SetupError) => void,
  ) {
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

  /** A reference that leads nowhere allows any value. */
  readonly resolveRef = (ref: string): JsonSchema => {
    try {
      return this.#resolve(ref);
    } catch (error) {
      this.#accept(error, 'it takes any value');
      return true;
    }
  };

  /** The references into other files that lead nowhere. */
  unresolved(): SetupError[] {
    const { sources, prefix } = this.#documents;
    const external = [...sources.keys()].filter((ref) => ref.split('#', 1)[0] !== prefix);
    return external.flatMap((ref) => {
      try {
        this.#resolve(ref);
        return [];
      } catch (error) {
        if (error instanceof SetupError) return [error];
        throw error;
      }
    });
  }

  /** The object behind any chain of references. Keys beside a `$ref` win over its target's. */
  follow(value: unknown): Node {
    let node = asNode(value);
    for (let hops = 0; typeof node.$ref === 'string'; hops++) {
      const { $ref } = node;
      if (hops === MAX_REF_CHAIN) throw this.#broken($ref, 'it leads back to itself', 'Point it at a definition.');
      const target = asNode(this.#resolve($ref));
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

  /** `follow`, but a reference that leads nowhere gives `undefined`. `cost` says what the caller does without it. */
  followIfThere(value: unknown, cost: string): Node | undefined {
    try {
      return this.follow(value);
    } catch (error) {
      this.#accept(error, cost);
      return undefined;
    }
  }

  /** Records a missing target as a loss, and throws any other fault on. */
  #accept(error: unknown, cost: string): void {
    if (!(error instanceof MissingTarget)) throw error;
    if (this.losses.has(error.message)) return;
    const loss = new SetupError(`${error.reason}, so ${cost}`, error);
    this.losses.set(error.message, loss);
    this.onLoss(loss);
  }

  #resolve(ref: string): JsonSchema {
    const target = this.#target(ref);
    if (isObject(target) || typeof target === 'boolean') return target;
    throw (
      this.#faults.get(ref) ?? this.#broken(ref, 'its target is not an object', 'Point it at a schema.', MissingTarget)
    );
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
      [this.#documents.prefix, this.root],
      ...[...this.#documents.others].map(([file, other]) => [file, 'value' in other && other.value] as const),
    ]);
    return this.#subtypes;
  }

  #lookUp(ref: string): unknown {
    const [file = '', ...rest] = ref.split('#');
    const fragment = rest.join('#');
    const document = this.#document(file, ref);
    const anchored = fragment.includes('/') ? undefined : findNamed(document, '$anchor', fragment);
    const found = anchored ? { value: anchored } : atPointer(document, fragment);
    if ('value' in found) return found.value;
    const match = nearest(found.missing, Object.keys(asNode(found.parent)));
    const remedy = match === undefined ? 'Define it, or correct the reference.' : `Did you mean ${match}?`;
    throw this.#broken(ref, `there is no ${JSON.stringify(found.missing)}`, remedy, MissingTarget);
  }

  #document(file: string, ref: string): unknown {
    if (file === this.#documents.prefix) return this.root;
    const document = this.#documents.others.get(file);
    if (document && !(document instanceof SetupError)) return document.value;
    const embedded = findNamed(this.root, '$id', this.#documents.sources.get(ref)?.written.split('#')[0]);
    if (embedded) return embedded;
    if (!document) throw this.#broken(ref, 'it is not a valid path or URL', 'Correct it.', MissingTarget);
    const { place, reason, remedy } = document;
    const Fault = document instanceof MissingTarget ? MissingTarget : SetupError;
    throw this.#broken(ref, place ? `${place}: ${reason}` : reason, remedy, Fault);
  }

  #broken(ref: string, cause: string, remedy: string | undefined, Fault = SetupError): SetupError {
    const { locator, written } = this.#documents.sources.get(ref) ?? { locator: this.locator, written: ref };
    const fault = new Fault(`$ref ${JSON.stringify(written)} cannot be resolved: ${cause}`, {
      place: locator.find(written),
      remedy,
    });
    this.#faults.set(ref, fault);
    return fault;
  }
}
