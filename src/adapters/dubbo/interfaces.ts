// Which of a definition's interfaces are served.
import { SetupError } from '../../model/errors.js';
import { matchesGlob } from '../../model/patterns.js';
import { suggest } from '../../model/suggest.js';
import { classType, erasureOf, type JavaClass, simpleName } from './java/java-class.js';
import type { DataTypes } from './types/data-types.js';
import { ancestorsOf } from './types/generics.js';

/** A glob matches a full name or a simple one, and its `*` matches any text. */
function matchesInterface(glob: string, name: string): boolean {
  return [name, name.replaceAll('$', '.'), simpleName(name)].some((spelling) => matchesGlob(glob.trim(), spelling));
}

export function interfacesMatching(globs: readonly string[], names: readonly string[], place: string): string[] {
  const idle = globs.find((glob) => !names.some((name) => matchesInterface(glob, name)));
  if (idle !== undefined) {
    throw new SetupError(`${idle} in dubbo.interfaces matches no interface`, { place, remedy: suggest(idle, names) });
  }
  return names.filter((name) => globs.some((glob) => matchesInterface(glob, name)));
}

/** Interfaces that describe data: enums implement them, or methods take and give them. */
function dataInterfaces(types: DataTypes): Set<string> {
  const names = new Set<string>();
  for (const { kind, supertypes, methods = [] } of types.classPath.classes.values()) {
    if (kind === 'enum' || kind === 'record') for (const { name } of supertypes) names.add(name);
    if (kind !== 'interface') continue;
    for (const { parameters, result } of methods) {
      for (const { erasure } of parameters) names.add(erasure);
      names.add(erasureOf(result));
    }
  }
  return names;
}

function serviceInterfaces(interfaces: readonly JavaClass[], types: DataTypes): JavaClass[] {
  const data = dataInterfaces(types);
  return interfaces.filter(({ name, isPublic, typeParameters }) => {
    const ancestors = ancestorsOf(classType(name), types.classPath);
    const isData = data.has(name) || ancestors.some(({ type }) => type.name === 'java.io.Serializable');
    // A generic interface is a base for others, such as `CrudService<T>`.
    const isUsable =
      isPublic && typeParameters.length === 0 && ancestors.some(({ declared }) => declared?.methods?.length);
    return isUsable && (!isData || /(?:Service|Facade|Api)$/.test(name));
  });
}

/** The names of the interfaces to serve, in order. A glob picks among service interfaces; a plain name, among all. */
export function chooseInterfaces(types: DataTypes, globs: readonly string[] | undefined, place: string): string[] {
  const interfaces = [...types.classPath.classes.values()].filter(({ kind }) => kind === 'interface');
  const services = serviceInterfaces(interfaces, types);
  const named = interfaces.filter(({ name }) =>
    globs?.some((glob) => !glob.includes('*') && matchesInterface(glob, name)),
  );
  const names = [...new Set([...services, ...named].map(({ name }) => name))].sort();
  if (names.length === 0) {
    throw new SetupError('this definition has no service interface', {
      place,
      remedy: 'Give the API jar that consumers compile against, or name an interface in dubbo.interfaces.',
    });
  }
  return globs?.length ? interfacesMatching(globs, names, place) : names;
}
