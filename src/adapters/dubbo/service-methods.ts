import { classType, erasureOf, type JavaMethod, type JavaType, OBJECT, simpleName } from './java/java-class.js';
import { type Javadoc, parseJavadoc } from './java/javadoc.js';
import type { SourceClass, SourceMethod } from './java/source-file.js';
import { uncapitalised } from './types/accessors.js';
import { type Annotated, readAnnotations } from './types/annotations.js';
import { propertyOf } from './types/bean-members.js';
import type { DataType, Property } from './types/data-type.js';
import type { DataTypes } from './types/data-types.js';
import { ancestorsOf, bindArguments, substitute } from './types/generics.js';
import { FUTURES, VOIDS } from './types/jdk-classes.js';

export interface MethodParameter extends Property {
  /** As the interface that declares the method has it. The provider finds the method by these. */
  erasure: string;
  javaType: JavaType;
  /** Its name is the one that its author gave it. */
  isNamed: boolean;
}

/** A method of a service interface, its own or inherited, with generics filled in. */
export interface ServiceMethod {
  service: string;
  name: string;
  parameters: readonly MethodParameter[];
  /** Of a future, its value; of a server stream, one message. `undefined` for `void`. */
  result: JavaType | undefined;
  /** Of a server stream, the class of its last parameter, which is left out of `parameters`. */
  observer?: string;
  annotated: Annotated;
  doc: Javadoc;
}

function sourceTypeOf(type: JavaType): string {
  if (type.kind === 'array') return `${sourceTypeOf(type.item)}[]`;
  return type.kind === 'variable' ? type.name : simpleName(erasureOf(type));
}

function sourceOf({ name, parameters }: JavaMethod, source: SourceClass | undefined): SourceMethod | undefined {
  return source?.methods.find(
    (candidate) =>
      candidate.name === name &&
      candidate.parameters.length === parameters.length &&
      parameters.every(({ type }, index) => candidate.parameters[index]?.type === sourceTypeOf(type)),
  );
}

/** `order` for an Order. A string or a list says nothing about what it is for. */
function nameFromType(type: DataType): string | undefined {
  const name =
    type.kind === 'bean' || type.kind === 'choice'
      ? type.bean.name
      : type.kind === 'enum' || type.kind === 'free'
        ? type.name
        : undefined;
  return (
    name && uncapitalised(simpleName(name).replace(/^[A-Z]+(?=[A-Z][a-z]|$)/, (initials) => initials.toLowerCase()))
  );
}

function resultOf(type: JavaType): JavaType | undefined {
  const value = type.kind === 'class' && FUTURES.has(type.name) ? (type.args[0] ?? OBJECT) : type;
  return VOIDS.has(erasureOf(value)) ? undefined : value;
}

export const isObserver = (type: JavaType): boolean => simpleName(erasureOf(type)) === 'StreamObserver';

/** Dubbo's form of a server stream is `void watch(Request request, StreamObserver<Message> observer)`. */
export function asServerStream(method: ServiceMethod): ServiceMethod | undefined {
  const parameters = method.parameters.slice(0, -1);
  const last = method.parameters.at(-1);
  if (last?.javaType.kind !== 'class' || !isObserver(last.javaType) || method.result) return undefined;
  if (parameters.length > 1 || parameters.some(({ javaType }) => isObserver(javaType))) return undefined;
  return { ...method, parameters, result: last.javaType.args[0] ?? OBJECT, observer: last.erasure };
}

/** An override without Javadoc has that of the method it overrides. */
function inheritDoc(own: ServiceMethod, overridden: ServiceMethod): ServiceMethod {
  return {
    ...own,
    doc: { ...own.doc, text: own.doc.text ?? overridden.doc.text, returns: own.doc.returns ?? overridden.doc.returns },
    parameters: own.parameters.map((each, index) => ({ ...each, doc: each.doc ?? overridden.parameters[index]?.doc })),
  };
}

export function methodsOf(service: string, types: DataTypes): ServiceMethod[] {
  const found = new Map<string, ServiceMethod>();
  for (const { declared, given: ofInterface } of ancestorsOf(classType(service), types.classPath)) {
    const sourceClass = declared && types.classPath.sourceOf(declared.name);
    for (const method of declared?.methods ?? []) {
      const given = bindArguments(method.typeParameters, [], ofInterface);
      const source = sourceOf(method, sourceClass);
      const doc = parseJavadoc(source?.comment);
      const unnamed = method.parameters.map((parameter, index) => {
        const property = propertyOf(parameter, given, types);
        const written = parameter.name ?? source?.parameters[index]?.name;
        const name = written ?? nameFromType(property.type);
        const javaType = substitute(parameter.type, given);
        const about = written && doc.parameters.get(written);
        return { name, ...property, doc: about, erasure: parameter.erasure, javaType, isNamed: written !== undefined };
      });
      const parameters = unnamed.map(({ name, ...rest }, index) => {
        const isUsable = name && name !== 'class' && unnamed.filter((other) => other.name === name).length === 1;
        return { name: isUsable ? name : `arg${index}`, ...rest };
      });
      const result = resultOf(substitute(method.result, given));
      const next = {
        service,
        name: method.name,
        parameters,
        result,
        annotated: readAnnotations(method.annotations),
        doc,
      };
      const signature = `${method.name}(${parameters.map(({ javaType }) => erasureOf(javaType))})`;
      const override = found.get(signature);
      found.set(signature, override ? inheritDoc(override, next) : next);
    }
  }
  return [...found.values()];
}
