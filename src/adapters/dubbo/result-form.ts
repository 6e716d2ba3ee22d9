// A provider can give a result in two forms: as maps of what its getters return, or as objects with their fields, as
// a Java consumer gets it. Maps are preferred, since only they hold what a getter works out, such as `isSuccess()`,
// and since they need no class to be Serializable.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { stringifyExact } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import { classType, isJdkClass } from './java/java-class.js';
import type { JavaOperation } from './method-operation.js';
import type { BeanMembers } from './types/data-type.js';
import type { DataTypes } from './types/data-types.js';
import { ENUM_SET, OPTIONAL } from './types/jdk-classes.js';
import { reachedClasses } from './types/reached-classes.js';

/** Their getters lead to classes that the JDK has closed to Dubbo since version 16. */
const CLOSED_CLASSES = ['java.time.ZonedDateTime', 'java.time.ZoneId', 'java.util.Calendar'];
const MAX_REMEMBERED = 1000;

/** What the definition tells of a method's result. */
interface ResultFacts {
  needsObjects: boolean;
  /** The jars tell which fields a consumer can read, so the others can be left out of objects. */
  knowsAccessors: boolean;
  hasComputed: boolean;
}

function factsOf({ method: { result } }: JavaOperation, types: DataTypes): ResultFacts {
  const reached = reachedClasses(result ? [result] : [], types);
  const own = [...reached].filter((name) => !isJdkClass(name)).map((name) => types.resolve(classType(name)));
  const beans: BeanMembers[] = own.flatMap((type) => (type.kind === 'bean' ? type.bean.members() : []));
  const knowsAccessors = beans.every(({ accessors }) => accessors);
  const losesFields = beans.some(({ accessors }) => accessors?.withoutGetter.length);
  const mayFail =
    CLOSED_CLASSES.some((name) => reached.has(name)) || beans.some(({ accessors }) => accessors?.hasThrowing);
  const objectsWork =
    beans.every(({ isSerializable }) => isSerializable) && !reached.has(OPTIONAL) && !reached.has(ENUM_SET);
  return {
    needsObjects: losesFields || (mayFail && knowsAccessors && objectsWork),
    knowsAccessors,
    hasComputed: beans.some(({ accessors }) => accessors?.hasComputed),
  };
}

/** Chooses the form for each call: by the definition, and by which calls have failed to give maps. */
export class ResultForms {
  readonly #facts = new Map<JavaOperation, ResultFacts>();
  readonly #failed = new LRUCache<string, true>({ max: MAX_REMEMBERED });

  constructor(private readonly types: DataTypes) {}

  wantsObjects(operation: JavaOperation, request: Request): boolean {
    if (this.#factsOf(operation).needsObjects) return true;
    return this.#failed.size > 0 && this.#failed.get(this.#keyOf(operation, request)) === true;
  }

  /** Notes that a call's result could not be given as maps. Tells whether the next will be asked for as objects. */
  mapsFailed(operation: JavaOperation, request: Request): boolean {
    const { knowsAccessors } = this.#factsOf(operation);
    if (knowsAccessors) this.#failed.set(this.#keyOf(operation, request), true);
    return knowsAccessors;
  }

  /** Goes back to maps, which other results of the same method may still allow. */
  objectsFailed(operation: JavaOperation, request: Request): void {
    this.#failed.delete(this.#keyOf(operation, request));
  }

  /** Where objects would lack what a getter works out, only a call with the same arguments changes its form. */
  #keyOf(operation: JavaOperation, { body = null }: Request): string {
    if (!this.#factsOf(operation).hasComputed) return operation.id;
    return `${operation.id} ${createHash('sha256').update(stringifyExact(body)).digest('base64')}`;
  }

  #factsOf(operation: JavaOperation): ResultFacts {
    const facts = this.#facts.get(operation) ?? factsOf(operation, this.types);
    this.#facts.set(operation, facts);
    return facts;
  }
}
