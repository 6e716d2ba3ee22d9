// The service definitions that providers store in a registry.
import { SetupError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { interfacesMatching } from '../interfaces.js';
import { ClassPath } from '../java/class-path.js';
import { type JavaDefinition, parseServiceDefinitions } from '../java/read-specs.js';
import type { ServiceDefinition } from '../java/service-definition.js';
import { isWanted, settleVariant, variantsToString, variantToString, type WantedVariant } from '../provider.js';
import type { Applications } from './applications.js';
import type { RegistryDirectory } from './directory.js';
import type { Registry, StoredDefinition } from './registry.js';

const DUBBOS_OWN = /^(?:org\.apache|com\.alibaba)\.dubbo\.(?:metadata|monitor|registry|rpc|metrics)\./;

export interface RegistrySource {
  registry: Registry;
  applications: Applications;
  directory: RegistryDirectory;
  globs: readonly string[] | undefined;
  wanted: WantedVariant;
  limits: Limits;
}

/** Definitions outlive their providers, so those of variants that are still running count first. */
async function chooseDefinition(
  all: readonly ServiceDefinition[],
  service: string,
  { directory, wanted }: RegistrySource,
): Promise<ServiceDefinition> {
  const matching = all.filter((definition) => isWanted(definition, wanted));
  const running = matching.length > 1 ? await directory.registrationsOf(service) : [];
  const live = matching.filter((definition) => running.some((provider) => isWanted(provider, definition)));
  const offered = live.length > 0 ? live : matching;
  const settled = settleVariant(wanted, offered);
  const chosen = settled && offered.find((definition) => isWanted(definition, settled));
  if (chosen) return chosen;
  const reason = offered.length > 0 ? 'it has several versions or groups' : `it has not ${variantToString(wanted)}`;
  throw new SetupError(reason, {
    remedy: `The registry has ${variantsToString(all)}. Set dubbo.version and dubbo.group.`,
  });
}

export async function readRegistryDefinitions(source: RegistrySource): Promise<JavaDefinition> {
  const { registry, applications, directory, globs, limits } = source;
  const { place } = registry.presence;
  const contents = await registry.contents();
  const exported = await Promise.all(contents.applications.map((name) => applications.interfacesOf(name)));
  const registered = new Set([...contents.registered, ...exported.flat()]);
  const known = [...new Set([...contents.described, ...registered])].filter(
    (name) => name.includes('.') && !DUBBOS_OWN.test(name),
  );
  const services = globs?.length && known.length > 0 ? interfacesMatching(globs, known, place) : known;
  let bytesLeft = limits.definitionBytes;

  const read = async (stored: StoredDefinition): Promise<ServiceDefinition[]> => {
    const bytes = await stored.read();
    if (!bytes) return [];
    bytesLeft -= bytes.length;
    return bytesLeft < 0 ? [] : parseServiceDefinitions(bytes, stored.name, limits.definitionDepth);
  };
  /** The definition of an interface, or why it has none. One broken interface must not hide the others. */
  const describe = async (service: string): Promise<ServiceDefinition | string | undefined> => {
    try {
      const all: ServiceDefinition[] = [];
      for (const stored of await registry.definitionsOf(service, () => directory.registrationsOf(service)))
        all.push(...(await read(stored)));
      if (all.length > 0) return await chooseDefinition(all, service, source);
      return registered.has(service)
        ? `${service} is left out: its providers store no service definition. Give its API jar as \`spec\`.`
        : undefined;
    } catch (error) {
      if (error instanceof SetupError) return `${service} is left out: ${error.message}`;
      throw error;
    }
  };

  const classPath = new ClassPath();
  const problems: string[] = [];
  for (const found of await Promise.all(services.sort().map(describe))) {
    if (typeof found === 'string') problems.push(found);
    else if (found) classPath.addDefinition(found);
  }
  if (bytesLeft < 0) {
    throw new SetupError(`its service definitions are larger than ${limits.definitionBytes} bytes`, {
      place,
      remedy: 'Choose some by dubbo.interfaces, or raise limits.definitionBytes.',
    });
  }
  if (classPath.definitions.size === 0) {
    const remedy =
      problems[0] ?? 'Give the API jar as `spec`, or have the providers use this registry as their metadata center.';
    throw new SetupError(`this registry has no service definition to use ${registry.definitionsPlace}`, {
      place,
      remedy,
    });
  }
  return { classPath, files: [], warnings: problems.map((problem) => `${place}: ${problem}`) };
}
