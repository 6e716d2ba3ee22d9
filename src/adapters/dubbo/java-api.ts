import { SetupError } from '../../model/errors.js';
import { operationFinder, type ServiceDescription } from '../../wire/service-base.js';
import { adviceFor } from './advice.js';
import { classType, isJdkClass, simpleName } from './java/java-class.js';
import type { JavaDefinition } from './java/read-specs.js';
import { JavaOperation, subjectOf } from './method-operation.js';
import { asServerStream, isObserver, methodsOf, type ServiceMethod } from './service-methods.js';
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

/** Why a method that takes a StreamObserver cannot be called, if it cannot. */
function whyNoStream(method: ServiceMethod, overloadCount: number, { classPath }: JavaInterfaces): string | undefined {
  if (!method.observer) return 'only a stream from the server is covered, and this one has another form';
  // A provider takes such a pair for the two forms of one generated method.
  if (overloadCount === 2) return 'a provider would run its one overload in its place';
  if (classPath.definitions.has(method.service))
    return 'a service definition does not tell what it streams. Give the API jar as `spec`';
  return undefined;
}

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

/** What Dubbo and Hessian share. Each adds how to call the methods. */
export function describeInterfaces(
  interfaces: JavaInterfaces,
  carriesStreams = false,
): ServiceDescription<JavaOperation> {
  const { names, types, place } = interfaces;
  const schemas = new TypeSchemas(types.classPath);
  const served: ServiceMethod[] = [];
  const problems: string[] = [];
  const operations = names.flatMap((name) => {
    const subject = subjectOf(name, names);
    const byName = new Map<string, ServiceMethod[]>();
    for (const method of methodsOf(name, types))
      byName.set(method.name, [...(byName.get(method.name) ?? []), asServerStream(method) ?? method]);
    return [...byName.values()].flatMap((overloads) =>
      overloads.flatMap((method) => {
        const streams = method.observer || method.parameters.some(({ javaType }) => isObserver(javaType));
        const obstacle =
          streams &&
          (carriesStreams
            ? whyNoStream(method, overloads.length, interfaces)
            : 'it streams, which only Triple can carry');
        if (obstacle) {
          problems.push(`${name}/${method.name} is left out: ${obstacle}.`);
          return [];
        }
        served.push(method);
        return new JavaOperation(method, overloads, subject, types, schemas);
      }),
    );
  });
  problems.push(...warningsOf(served, interfaces));
  if (served.length === 0)
    throw new SetupError('its interfaces have no method to call', { place, remedy: problems[0] });
  return {
    title: names.length <= 3 ? names.map(simpleName).join(', ') : `${names.length} Java interfaces`,
    operations,
    resolveRef: schemas.resolveRef,
    files: interfaces.files,
    warnings: [...interfaces.warnings, ...problems.map((problem) => `${place}: ${problem}`)],
    advice: adviceFor(interfaces, operationFinder(operations, place)),
  };
}
