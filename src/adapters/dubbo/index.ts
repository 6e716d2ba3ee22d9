import { refuseHttpOnlyAuth, unplacedKey, unplacedKeys } from '../../auth/entries.js';
import { optionsOf } from '../../model/adapter.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { checkHttpSettings } from '../../wire/http-target.js';
import { type Address, addressToString } from '../../wire/sockets.js';
import { readTls } from '../../wire/tls.js';
import { displayLocation } from '../read-definition.js';
import { checkConfiguredAttachments } from './attachments.js';
import { DUBBO_KEYS } from './declaration.js';
import { HessianService } from './hessian/service.js';
import { chooseInterfaces } from './interfaces.js';
import { simpleName } from './java/java-class.js';
import { type JavaDefinition, readSpecs } from './java/read-specs.js';
import type { JavaInterfaces } from './java-api.js';
import { type Directory, DUBBO2, type Provider, versionOf, type WantedVariant } from './provider.js';
import { ProviderPool } from './provider-pool.js';
import { Applications } from './registry/applications.js';
import { readRegistryDefinitions } from './registry/definitions.js';
import { RegistryDirectory } from './registry/directory.js';
import { DubboService } from './service.js';
import { parseTarget } from './target.js';
import { DataTypes } from './types/data-types.js';
import { ZooKeeperRegistry } from './zookeeper/registry.js';

const DEFAULT_HEARTBEAT_MS = 20_000;

function interfacesOf(definition: JavaDefinition, globs: readonly string[] | undefined, place: string): JavaInterfaces {
  const types = new DataTypes(definition.classPath);
  return { ...definition, types, place, names: chooseInterfaces(types, globs, place) };
}

function noSpec({ name }: ServiceSettings): SetupError {
  return new SetupError('this service has no definition', {
    place: name,
    remedy: 'Give its API jar as `spec`, or with --spec.',
  });
}

export async function loadDubbo(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const keys = optionsOf(DUBBO_KEYS, settings).dubbo;
  const warnings: string[] = [];
  const target = parseTarget(settings, warnings);
  checkConfiguredAttachments(settings);
  refuseHttpOnlyAuth(settings, 'Dubbo', 'an attachment');
  await readTls(settings);
  if (settings.proxy && settings.proxy !== 'env')
    warnings.push(`${settings.name}: proxy does not apply to Dubbo's own connections.`);

  const direct = target?.kind === 'direct' ? target : undefined;
  const globs = keys?.interfaces ?? (direct?.interfaceName ? [direct.interfaceName] : undefined);
  const version = keys?.version ?? direct?.version;
  const asked: WantedVariant = {
    version: version === undefined ? version : versionOf(version),
    group: keys?.group ?? direct?.group,
  };
  const [spec] = settings.specs;
  let definition = spec === undefined ? undefined : await readSpecs(settings, context);
  /** A service definition records the variant of the provider that wrote it. */
  const wanted = (service: string): WantedVariant => {
    const described = definition?.classPath.definitions.get(service);
    return {
      version: asked.version ?? (described?.version || undefined),
      group: asked.group ?? (described?.group || undefined),
    };
  };
  const configured = (service: string, address: Address = { host: '', port: 0 }): Provider => {
    const { version = '', group = '' } = wanted(service);
    return {
      ...address,
      protocol: direct?.protocol ?? DUBBO2,
      isUnlisted: true,
      path: service,
      version,
      group,
      parameters: new Map(keys?.token ? [['token', keys.token]] : []),
    };
  };

  const pool = new ProviderPool(settings, keys?.heartbeat || DEFAULT_HEARTBEAT_MS);
  let place = direct ? `${direct.protocol}://${direct.servers.map(addressToString)}` : '';
  let directory: Directory | undefined = direct && {
    providersOf: (service) => direct.servers.map((server) => configured(service, server)),
    close: () => {},
  };
  if (direct && (asked.version === '*' || asked.group === '*')) {
    throw new SetupError('only a registry can tell what * stands for', {
      place: settings.name,
      remedy: "Give the provider's own version and group.",
    });
  }
  if (target && target.kind !== 'direct') {
    if (keys?.token)
      warnings.push(`${settings.name}: dubbo.token has no effect, since the registry gives each provider's token.`);
    const registry =
      target.kind === 'nacos'
        ? new (await import('./nacos/registry.js')).NacosRegistry(target, settings, context)
        : new ZooKeeperRegistry(target, context);
    const applications = new Applications(registry, pool, settings.limits, context.log);
    const watched = new RegistryDirectory(registry, applications, wanted, context);
    // A service that is only listed is never closed, so nothing stays open until the first call.
    definition ??= await readRegistryDefinitions({
      registry,
      applications,
      directory: watched,
      globs,
      wanted: asked,
      limits: settings.limits,
    }).finally(() => watched.close());
    [place, directory] = [registry.presence.place, watched];
  }
  if (!definition) throw noSpec(settings);
  definition.warnings.push(...warnings);
  const interfaces =
    spec === undefined
      ? interfacesOf(definition, undefined, place)
      : interfacesOf(definition, globs, displayLocation(spec));
  return new DubboService(
    interfaces,
    { place, directory, pool, configured, payloadBytes: keys?.payload, carriesStreams: direct?.protocol !== DUBBO2 },
    settings,
    context.secrets,
  );
}

/** Of several interfaces, the one that the URL is named after: `/remoting/billing` for BillingService. */
function exportedInterface({ names, place }: JavaInterfaces, url: URL | undefined): string {
  const stem = (name: string): string =>
    name
      .toLowerCase()
      .replace(/\.hessian$|[-_]/g, '')
      .replace(/\.?service$/, '');
  const last = stem(url?.pathname.split('/').findLast(Boolean) ?? '');
  const [only, ...others] =
    names.length === 1 ? names : names.filter((name) => [name, simpleName(name)].map(stem).includes(last));
  if (only !== undefined && others.length === 0) return only;
  throw new SetupError(`a Hessian URL serves one interface, and this definition has ${names.length}`, {
    place,
    remedy: `Name it, as in \`dubbo: { interfaces: ${names[0]} }\`.`,
  });
}

export async function loadHessian(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const { name: place, specs } = settings;
  const { interfaces: globs, ...others } = optionsOf(DUBBO_KEYS, settings).dubbo ?? {};
  const [idle] = Object.entries(others).find(([, value]) => value !== undefined) ?? [];
  if (idle) throw new SetupError(`dubbo.${idle} has no effect on a Hessian service`, { place, remedy: 'Remove it.' });
  const url = await checkHttpSettings(settings);
  if (specs[0] === undefined) throw noSpec(settings);
  if (unplacedKeys(settings.authEntries).length > 0) throw unplacedKey(settings);
  const interfaces = interfacesOf(await readSpecs(settings, context), globs, displayLocation(specs[0]));
  return new HessianService(
    { ...interfaces, names: [exportedInterface(interfaces, url)] },
    url,
    settings,
    context.secrets,
  );
}
