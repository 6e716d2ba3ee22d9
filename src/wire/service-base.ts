import { SetupError } from '../model/errors.js';
import type { Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';

/** What an adapter has read from a definition. `Own` is its class of operations. */
export interface ServiceDescription<Own extends Operation>
  extends Pick<Service, 'title' | 'resolveRef' | 'files' | 'warnings' | 'advice' | 'unresolved'> {
  readonly operations: readonly Own[];
}

/** Finds an adapter's own operation by its id. The one that a call brings may be a copy. */
export function operationFinder<Own extends Operation>(
  operations: readonly Own[],
  place: string,
): (operation: Operation) => Own {
  const byId = new Map(operations.map((operation) => [operation.id, operation]));
  return ({ id }) => {
    const operation = byId.get(id);
    if (!operation) throw new SetupError(`there is no operation ${id}`, { place });
    return operation;
  };
}

/** Thrown by a call and not by the load, so that the tools can still be listed. `form` shows how a target is written. */
export function noTarget({ name }: ServiceSettings, form: string, lackInDefinition?: string): SetupError {
  return new SetupError(`this service has no target${lackInDefinition ? `, and ${lackInDefinition}` : ''}`, {
    place: name,
    remedy: `Pass --target ${form}, or set \`target\`.`,
  });
}

/** The part of a `Service` that describes it. A protocol adds how to call it. */
export abstract class ServiceBase<Own extends Operation> {
  readonly title: Service['title'];
  readonly operations: readonly Own[];
  readonly resolveRef: Service['resolveRef'];
  readonly files: Service['files'];
  readonly warnings: Service['warnings'];
  readonly advice: Service['advice'];
  readonly unresolved: Service['unresolved'];
  protected readonly own: (operation: Operation) => Own;

  constructor(
    description: ServiceDescription<Own>,
    protected readonly settings: ServiceSettings,
  ) {
    this.title = description.title;
    this.operations = description.operations;
    this.resolveRef = description.resolveRef;
    this.files = description.files;
    this.warnings = description.warnings;
    this.advice = description.advice;
    this.unresolved = description.unresolved;
    this.own = operationFinder(this.operations, settings.name);
  }
}
