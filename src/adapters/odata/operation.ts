import { SetupError } from '../../model/errors.js';
import { isObject } from '../../model/json.js';
import type {
  Boundaries,
  Bounded,
  JsonSchema,
  Operation,
  OwnPaging,
  RenamedField,
  Request,
} from '../../model/operation.js';
import type { Callable } from './csdl/callables.js';
import type { RecordVerb } from './csdl/capabilities.js';
import { unlessBroken } from './csdl/model.js';
import type { EdmResource } from './csdl/resources.js';
import { isStructured } from './csdl/types.js';
import { inputOf } from './input.js';
import { etagFieldOf } from './reply/read-value.js';
import { addressKeys } from './request/address.js';
import { boundedRecord, faultOnCreate } from './request/bounded-record.js';
import { knownConditions } from './request/fixed-conditions.js';
import { ifMatchOf, writeRequest } from './request/write-request.js';
import { type ODataApi, ODataSubject, type ODataTarget } from './subject.js';

const FILTERS = [
  ['query', 'where'],
  ['query', 'filter'],
];
const BOUNDED_FIELDS = [
  ...FILTERS,
  ...['fields', 'expand', 'order_by', 'search'].map((name) => ['query', name]),
  ['header', 'etag'],
  ['header', 'If-Match'],
];
const SUMMARIES: Readonly<Record<RecordVerb, string>> = {
  list: 'List records of',
  get: 'Get one record of',
  create: 'Create a record in',
  update: 'Change the given fields of one record of',
  delete: 'Delete one record of',
};
const VERBS: readonly RecordVerb[] = ['list', 'get', 'create', 'update', 'delete'];

function summaryOf(target: ODataTarget): string {
  if (target.verb === 'call') {
    const { name, resource, isForRecord, description } = target.callable;
    const scope = resource ? `, for ${isForRecord && !resource.isSingle ? 'one record of ' : ''}${resource.id}` : '';
    return description ? description.replace(/\.?$/, scope ? `${scope}.` : '.') : `Call ${name}${scope}.`;
  }
  const { verb, resource } = target;
  return `${resource.isSingle ? SUMMARIES[verb].replace(/ (?:one record of)$/, '') : SUMMARIES[verb]} ${resource.id}.`;
}

const plainId = (target: ODataTarget): string =>
  target.verb === 'call'
    ? [target.callable.resource?.id, target.callable.name].filter(Boolean).join('/')
    : `${target.resource.id}/${target.verb}`;

export class ODataOperation extends ODataSubject implements Operation {
  readonly nameWords: string;
  readonly summary: string;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly paging: OwnPaging | undefined;
  readonly bounded: Bounded = {
    fields: BOUNDED_FIELDS,
    filters: FILTERS.filter(([, name]) => !this.callable?.parameters.some((parameter) => parameter.name === name)),
    whyUnfiltered: (boundaries) => this.#whyUnfiltered(boundaries),
    check: (request, boundaries) => this.#check(request, boundaries),
  };

  constructor(
    readonly id: string,
    target: ODataTarget,
    api: ODataApi,
  ) {
    super(target, api);
    const { verb } = target;
    this.nameWords = `${this.callable?.name ?? verb} ${this.resource?.id ?? ''}`.trim();
    this.summary = summaryOf(target);
    this.description = this.callable ? undefined : this.resource?.description;
    this.tags = this.resource ? [(this.resource.parent ?? this.resource).name] : [];
    const isPagedFunction = this.callable?.isReadOnly && this.callable.returns?.isCollection;
    this.paging = verb === 'list' ? { limits: [['query', 'top']] } : isPagedFunction ? {} : undefined;
  }

  #whyUnfiltered(boundaries: Boundaries): string | undefined {
    const { target } = this;
    if (target.verb === 'list' || this.takesFixedFilter) return undefined;
    if (target.verb !== 'create') return 'the service takes no filter there';
    const access = this.access(target.resource, boundaries);
    return knownConditions(access)
      .map((condition) => faultOnCreate(condition, access))
      .find(Boolean);
  }

  #check(request: Request, boundaries: Boundaries): void {
    const { target } = this;
    const { query = {}, body } = request;
    if (this.traits.readOnly) writeRequest(this, request, boundaries);
    else ifMatchOf(request, boundaries);
    if ((target.verb === 'create' || target.verb === 'update') && isObject(body))
      boundedRecord(body, query, target.verb, this.access(target.resource, boundaries));
  }

  otherNameWords(): readonly string[] {
    const { callable, nameWords } = this;
    if (!callable) return [nameWords];
    const names = callable.parameters.map(({ name }) => name).join(' ');
    const whole = callable.resource && !callable.isForRecord ? `${nameWords} all` : nameWords;
    return [whole, names ? `${whole} by ${names}` : whole, `call ${whole}`];
  }

  input(contentType?: string, boundaries?: Boundaries): JsonSchema {
    if (contentType !== undefined && contentType !== 'application/json')
      throw new SetupError(`${this.id} is sent only as application/json`, { remedy: 'Remove contentType.' });
    const [stray] = this.resource ? [] : (boundaries?.reach.filter(({ isDefault }) => !isDefault) ?? []);
    if (stray)
      throw new SetupError(`reach: ${this.id} follows no relations`, { place: stray.place, remedy: 'Remove it.' });
    return inputOf(this, boundaries);
  }

  output(): JsonSchema | undefined {
    const { target, api } = this;
    if (target.verb === 'call')
      return target.callable.returns && api.schemas.property(target.callable.returns, 'reply');
    if (target.verb === 'delete') return undefined;
    const record = { $ref: `#/reply/${target.resource.type().name}` };
    return target.verb === 'list' ? { type: 'array', items: record } : record;
  }

  /** An ETag often spells out the values that it is made of, so it is redacted with them. Related records have one too. */
  renamedInReply(): readonly RenamedField[] {
    const { callable, resource, api } = this;
    const own = unlessBroken(() => (callable ? callable.returns?.type() : resource?.type()));
    if (!isStructured(own)) return [];
    const related = [...own.properties.values()].filter(({ isNavigation }) => isNavigation);
    const types = new Set([own, ...related.map(({ type }) => unlessBroken(type))]);
    return [...api.resources.values()].flatMap(({ etagSources, type }) =>
      etagSources.length > 0 && types.has(unlessBroken(type))
        ? etagSources.map((name) => ({ name, key: etagFieldOf(unlessBroken(type)) }))
        : [],
    );
  }

  /** The types that decide how a value is written in a URL. */
  wireFormat(): Record<string, string> {
    const { resource, callable, api } = this;
    const { parent = [], own = [] } = resource ? addressKeys(resource, this.isForRecord) : {};
    const format: Record<string, string> = { version: String(api.model.version) };
    if (callable) format.call = `${callable.method} ${callable.segments.join('/')}`;
    for (const { field, property } of [...parent, ...own]) format[`path.${field}`] = property.type().name;
    return format;
  }
}

function recordTargets(resource: EdmResource): ODataTarget[] {
  const hasKey = resource.isSingle || unlessBroken(resource.type)?.keys.length !== 0;
  return VERBS.filter((verb) => (resource.isSingle ? verb === 'get' || verb === 'update' : true))
    .filter((verb) => resource.capabilities.offers(verb) && (hasKey || verb === 'list' || verb === 'create'))
    .map((verb) => ({ verb, resource }));
}

/** Overloads share a name, so their ids also say what each is bound to and what it takes. */
function overloadId(
  id: string,
  { resource, isForRecord, parameters, segments }: Callable,
  isAmbiguous: boolean,
): string {
  const binding = resource && !isForRecord ? ['Collection'] : [];
  return `${id}(${[...(isAmbiguous ? segments : []), ...binding, ...parameters.map(({ name }) => name)].join(',')})`;
}

export function listOperations(api: ODataApi, callables: readonly Callable[]): ODataOperation[] {
  const targets = [
    ...[...api.resources.values()].flatMap(recordTargets),
    ...callables.map((callable): ODataTarget => ({ verb: 'call', callable })),
  ];
  let ids = targets.map(plainId);
  for (const isAmbiguous of [false, true]) {
    const uses = new Map<string, number>();
    for (const id of ids) uses.set(id, (uses.get(id) ?? 0) + 1);
    ids = targets.map((target, at) => {
      const id = ids[at] ?? '';
      return target.verb === 'call' && uses.get(id) !== 1
        ? overloadId(plainId(target), target.callable, isAmbiguous)
        : id;
    });
  }
  const byId = new Map(targets.map((target, at) => [ids[at] ?? '', target]));
  return [...byId].map(([id, target]) => new ODataOperation(id, target, api));
}
