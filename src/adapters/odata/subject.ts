import type { Boundaries, Traits } from '../../model/operation.js';
import { soundsDestructive } from '../../model/verbs.js';
import type { Callable } from './csdl/callables.js';
import type { RecordVerb } from './csdl/capabilities.js';
import type { EdmModel } from './csdl/model.js';
import type { EdmResource } from './csdl/resources.js';
import { FieldAccess } from './request/field-access.js';
import type { EdmSchemas } from './schemas.js';

/** What the operations of one service share. */
export interface ODataApi {
  model: EdmModel;
  schemas: EdmSchemas;
  /** By id. */
  resources: ReadonlyMap<string, EdmResource>;
  /** Version 4 need not declare its ETags. A service that declares none may still have them. */
  mayHideETags: boolean;
  /** The service's `headers` set `If-Match`. */
  hasIfMatch: boolean;
}

export type ODataTarget = { verb: RecordVerb; resource: EdmResource } | { verb: 'call'; callable: Callable };

function traitsOf(target: ODataTarget): Traits {
  const { verb } = target;
  const readOnly = verb === 'call' ? target.callable.isReadOnly : verb === 'list' || verb === 'get';
  const harms =
    verb === 'call'
      ? target.callable.method === 'DELETE' || soundsDestructive(target.callable.name)
      : verb !== 'create';
  return {
    readOnly,
    idempotent: readOnly || verb === 'delete',
    destructive: !readOnly && harms,
    partialUpdate: verb === 'update',
    streaming: 'none',
    longRunning: false,
  };
}

/** What an operation does, and to which records. Its input, its request and its reply all follow from this. */
export class ODataSubject {
  readonly resource: EdmResource | undefined;
  readonly callable: Callable | undefined;
  /** Its address is that of one record. */
  readonly isForRecord: boolean;
  readonly traits: Traits;
  readonly #access = new WeakMap<Boundaries, FieldAccess>();

  constructor(
    readonly target: ODataTarget,
    readonly api: ODataApi,
  ) {
    const { verb } = target;
    this.callable = verb === 'call' ? target.callable : undefined;
    this.resource = verb === 'call' ? target.callable.resource : target.resource;
    this.isForRecord = this.callable?.isForRecord ?? (verb !== 'list' && verb !== 'create');
    this.traits = traitsOf(target);
  }

  /** A `where` or `filter` that a mapping fixes can bound it, though a caller can give none. */
  get takesFixedFilter(): boolean {
    const hasOwn = this.callable?.parameters.some(({ name }) => name === 'where' || name === 'filter');
    return this.isForRecord && this.resource?.isSingle === false && !hasOwn;
  }

  access(resource: EdmResource, boundaries: Boundaries | undefined): FieldAccess {
    const access =
      (boundaries && this.#access.get(boundaries)) ?? new FieldAccess(resource, this.api.model, boundaries);
    if (boundaries) this.#access.set(boundaries, access);
    return access;
  }
}
