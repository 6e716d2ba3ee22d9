import type { Advice } from '../../model/advice.js';
import { Rpc2McpError, SetupError } from '../../model/errors.js';
import type { Operation, RefResolver } from '../../model/operation.js';
import { adviceFor } from './advice.js';
import { classType, isJdkClass, simpleName } from './java/java-class.js';
import type { JavaDefinition } from './java/read-specs.js';
import { JavaOperation } from './method-operation.js';
import { methodsOf, type ServiceMethod } from './service-methods.js';
import type { DataTypes } from './types/data-types.js';
import { ancestorsOf } from './types/generics.js';
import { isKnownJdkClass } from './types/jdk-classes.js';
import { reachedClasses } from './types/reached-classes.js';
import { TypeSchemas } from './types/type-schema.js';

/** The interfaces of a definition that one service offers. */
export interface JavaInterfaces extends JavaDefinition {
  types: DataTypes;
  names: readonly string[];
  /** Where they are defined, for messages. */
  place: string;
}

const isStream = ({ erasure }: { erasure: string }): boolean => simpleName(erasure) === 'StreamObserver';

/** Why values of a class are free-form, if they are and should not be. */
function whyFreeForm(name: string, { classPath, types }: JavaInterfaces): string | undefined {
  if (isKnownJdkClass(name)) return undefined;
  const kind = classPath.classes.get(name)?.kind;
  if (kind === undefined) {
    if (isJdkClass(name)) return `${name} has no known JSON form, so its values are free-form and unchecked.`;
    return `${name} is not in the definition, so its values are free-form and unchecked. Add its jar to \`spec\`.`;
  }
  const isAbstract = (kind === 'abstract' || kind === 'interface') && types.resolve(classType(name)).kind === 'free';
  return isAbstract
    ? `${name} has no implementation in the definition, so its values are free-form and unchecked.`
    : undefined;
}

function warningsOf(methods: readonly ServiceMethod[], interfaces: JavaInterfaces): string[] {
  const { names, classPath, types } = interfaces;
  const missingBases = names.flatMap((name) =>
    ancestorsOf(classType(name), classPath)
      .filter(({ type, declared }) => !declared && !isJdkClass(type.name))
      .map(({ type }) => `${name} extends ${type.name}, which is not in the definition, so its methods are left out.`),
  );
  const used = methods.flatMap(({ parameters, result }) => [
    ...parameters.map(({ javaType }) => javaType),
    ...(result ? [result] : []),
  ]);
  const freeForm = [...reachedClasses(used, types)].sort().flatMap((name) => whyFreeForm(name, interfaces) ?? []);
  return [...missingBases, ...freeForm];
}

/** The part of a `Service` that describes Java interfaces. Dubbo and Hessian each add how to call them. */
export class JavaApi {
  readonly title: string;
  readonly operations: readonly JavaOperation[];
  readonly resolveRef: RefResolver;
  readonly files: readonly string[];
  readonly warnings: string[];
  readonly advice: Advice;
  protected readonly types: DataTypes;
  readonly #byId: ReadonlyMap<string, JavaOperation>;

  constructor(interfaces: JavaInterfaces) {
    const { names, types, place } = interfaces;
    const schemas = new TypeSchemas(types.classPath);
    const served: ServiceMethod[] = [];
    const problems: string[] = [];
    this.operations = names.flatMap((name) => {
      const byName = new Map<string, ServiceMethod[]>();
      for (const method of methodsOf(name, types))
        byName.set(method.name, [...(byName.get(method.name) ?? []), method]);
      return [...byName.values()].flatMap((overloads) =>
        overloads.flatMap((method) => {
          if (method.parameters.some(isStream)) {
            problems.push(`${name}/${method.name} is left out: it streams, which only Triple can carry.`);
            return [];
          }
          served.push(method);
          return new JavaOperation(method, overloads, types, schemas);
        }),
      );
    });
    problems.push(...warningsOf(served, interfaces));
    if (served.length === 0)
      throw new SetupError('its interfaces have no method to call', { place, remedy: problems[0] });
    this.title = names.length <= 3 ? names.map(simpleName).join(', ') : `${names.length} Java interfaces`;
    this.resolveRef = schemas.resolveRef;
    this.files = interfaces.files;
    this.warnings = [...interfaces.warnings, ...problems.map((problem) => `${place}: ${problem}`)];
    this.types = types;
    this.#byId = new Map(this.operations.map((operation) => [operation.id, operation]));
    this.advice = adviceFor(interfaces, (operation) => this.own(operation));
  }

  protected own({ id }: Operation): JavaOperation {
    const operation = this.#byId.get(id);
    if (!operation) throw new Rpc2McpError(`${id} is no method of this service`);
    return operation;
  }
}
