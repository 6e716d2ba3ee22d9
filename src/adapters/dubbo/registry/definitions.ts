// Providers store their service definitions at /dubbo/metadata/INTERFACE/VERSION/GROUP/provider/APPLICATION,
// without the steps for a version or group that they do not have.
import { unescape as percentDecode } from 'node:querystring';
import { SetupError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { interfacesMatching } from '../interfaces.js';
import { ClassPath } from '../java/class-path.js';
import { type JavaDefinition, parseServiceDefinitions } from '../java/read-specs.js';
import type { ServiceDefinition } from '../java/service-definition.js';
import { isWanted, settleVariant, variantsToString, variantToString, type WantedVariant } from '../provider.js';
import type { RegistryDirectory } from './directory.js';
import type { ZooKeeper } from './zookeeper.js';

/** A version and a group. */
const MAX_STEPS = 2;
const DUBBOS_OWN = /^(?:org\.apache|com\.alibaba)\.dubbo\.(?:metadata|monitor|registry|rpc|metrics)\./;

export interface RegistrySource {
  registry: ZooKeeper;
  root: string;
  directory: RegistryDirectory;
  globs: readonly string[] | undefined;
  wanted: WantedVariant;
  limits: Limits;
}

async function definitionPaths(registry: ZooKeeper, folder: string, stepsLeft: number): Promise<string[]> {
  const found = (await registry.children(folder)).map(async (name) => {
    const path = `${folder}/${name}`;
    if (name === 'provider') return (await registry.children(path)).map((application) => `${path}/${application}`);
    return name === 'consumer' || stepsLeft === 0 ? [] : definitionPaths(registry, path, stepsLeft - 1);
  });
  return (await Promise.all(found)).flat();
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
  const { registry, root, globs, limits } = source;
  const { place } = registry;
  const folder = `${root}/metadata`;
  const [described, registered] = await Promise.all([registry.children(folder), registry.children(root)]);
  const known = [...new Set([...described, ...registered].map((name) => percentDecode(name)))].filter(
    (name) => name.includes('.') && !DUBBOS_OWN.test(name),
  );
  const services = globs?.length && known.length > 0 ? interfacesMatching(globs, known, place) : known;
  let bytesLeft = limits.definitionBytes;

  const read = async (path: string): Promise<ServiceDefinition[]> => {
    const bytes = await registry.data(path);
    bytesLeft -= bytes.length;
    return bytesLeft < 0 ? [] : parseServiceDefinitions(bytes, path, limits.definitionDepth);
  };
  /** The definition of an interface, or why it has none. One broken interface must not hide the others. */
  const describe = async (service: string): Promise<ServiceDefinition | string | undefined> => {
    const node = encodeURIComponent(service);
    try {
      const all: ServiceDefinition[] = [];
      for (const path of await definitionPaths(registry, `${folder}/${node}`, MAX_STEPS))
        all.push(...(await read(path)));
      if (all.length > 0) return await chooseDefinition(all, service, source);
      return registered.includes(node)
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
    throw new SetupError(`this registry has no service definition to use under ${folder}`, { place, remedy });
  }
  return { classPath, files: [], warnings: problems.map((problem) => `${place}: ${problem}`) };
}
