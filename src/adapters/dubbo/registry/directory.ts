import { isDeepStrictEqual } from 'node:util';
import { messageOf, SetupError, UnsentError } from '../../../model/errors.js';
import type { LoadContext } from '../../../model/service.js';
import { addressToString } from '../../../wire/sockets.js';
import {
  type Directory,
  DUBBO2,
  isWanted,
  numberIn,
  type Provider,
  settleVariant,
  TRIPLE,
  variantsToString,
  variantToString,
  type WantedVariant,
} from '../provider.js';
import type { Applications } from './applications.js';
import type { Registration } from './registrations.js';
import type { Registry, Watcher } from './registry.js';

/** A registry that comes back empty has lost its providers' sessions. They get this long to register again. */
const REGISTER_AGAIN_MS = 60_000;
/** How soon a list that is incomplete or in doubt is read again. */
const READ_AGAIN_MS = 5000;

interface Listing {
  /** The last that was read. It outlasts the registry's absence. */
  registrations?: readonly Registration[];
  /** Those to call, worked out once for each list. */
  providers?: readonly Provider[] | undefined;
  /** Once the open parts of the config are settled, they stay so: calls never drift to another version or group. */
  settled?: WantedVariant | undefined;
  reading?: Promise<void> | undefined;
  isStale: boolean;
  timer?: NodeJS.Timeout;
  watcher: Watcher;
}

const isEnabled = ({ parameters }: Registration): boolean =>
  parameters.get('enabled') !== 'false' && parameters.get('disabled') !== 'true';

/** Why it cannot be called from here, if it cannot. */
function obstacleOf({ protocol, parameters }: Registration): string | undefined {
  if (protocol !== DUBBO2 && protocol !== TRIPLE) return `the protocol ${protocol}`;
  const serialization = parameters.get('serialization') ?? 'hessian2';
  const taken = [serialization, ...(parameters.get('prefer.serialization')?.split(',') ?? [])];
  return taken.includes('hessian2') ? undefined : `the serialization ${serialization}`;
}

/** A provider that was killed stays listed until its session ends, with its old token, beside its own successor. */
function newestOfEach(registrations: readonly Registration[]): Registration[] {
  const startOf = (registration: Registration): number => numberIn(registration, 'timestamp') ?? 0;
  const keyOf = ({ protocol, host, port, path, version, group }: Registration): string =>
    [protocol, host, port, path, version, group].join(' ');
  const oldestFirst = registrations.toSorted((a, b) => startOf(a) - startOf(b));
  return [...new Map(oldestFirst.map((registration) => [keyOf(registration), registration])).values()];
}

/** A process with both protocols gets one share of the calls, over Dubbo2, whose failures say more. */
function oncePerProcess(registrations: readonly Registration[]): Provider[] {
  const keyOf = ({ process, version, group }: Registration): string => [process, version, group].join(' ');
  const withDubbo2 = new Set(registrations.filter(({ protocol }) => protocol === DUBBO2).map(keyOf));
  return registrations.map((each) =>
    each.protocol === TRIPLE && withDubbo2.has(keyOf(each)) ? { ...each, isOnlyForStreams: true } : each,
  );
}

/** The providers in a registry. An interface is watched from when it is first asked for. */
export class RegistryDirectory implements Directory {
  readonly #listings = new Map<string, Listing>();

  constructor(
    private readonly registry: Registry,
    private readonly applications: Applications,
    private readonly wanted: (service: string) => WantedVariant,
    private readonly context: Pick<LoadContext, 'log' | 'secrets'>,
  ) {}

  providersOf(service: string): readonly Provider[] | Promise<readonly Provider[]> {
    const listing = this.#listingOf(service);
    if (listing.registrations) return this.#choose(service, listing);
    return (listing.reading ?? this.#refresh(service, listing)).then(() => this.#choose(service, listing));
  }

  /** All that are registered, of any version and group. */
  async registrationsOf(service: string): Promise<readonly Registration[]> {
    const listing = this.#listingOf(service);
    if (!listing.registrations) await this.#refresh(service, listing);
    return listing.registrations ?? [];
  }

  inherit(previous: Directory, services: readonly string[]): void {
    if (!(previous instanceof RegistryDirectory)) return;
    if (previous.registry.scope !== this.registry.scope) return;
    this.registry.presence.inherit(previous.registry.presence);
    for (const service of services) {
      const { registrations, settled } = previous.#listings.get(service) ?? {};
      if (!registrations) continue;
      const listing = this.#listingOf(service);
      listing.registrations ??= registrations;
      if (isDeepStrictEqual(previous.wanted(service), this.wanted(service))) listing.settled ??= settled;
      listing.watcher();
    }
  }

  close(): void {
    for (const { timer } of this.#listings.values()) clearTimeout(timer);
    this.#listings.clear();
    this.registry.close();
  }

  #listingOf(service: string): Listing {
    const listing: Listing = this.#listings.get(service) ?? {
      isStale: true,
      watcher: () => {
        if (this.#listings.get(service) !== listing) return;
        this.#refresh(service, listing).catch((error: unknown) => {
          this.context.log.write('debug', 'providers could not be read', {
            interface: service,
            cause: messageOf(error),
          });
        });
      },
    };
    this.#listings.set(service, listing);
    return listing;
  }

  /** Changes that come during a read lead to one more read, however many they are. */
  #refresh(service: string, listing: Listing): Promise<void> {
    const readUntilFresh = async (): Promise<void> => {
      try {
        while (listing.isStale) {
          listing.isStale = false;
          await this.#read(service, listing);
        }
      } catch (error) {
        this.#readAgainSoon(listing);
        throw error;
      } finally {
        listing.reading = undefined;
      }
    };
    listing.isStale = true;
    listing.reading ??= readUntilFresh();
    return listing.reading;
  }

  async #read(service: string, listing: Listing): Promise<void> {
    const byInterface = newestOfEach(await this.registry.providersOf(service, listing.watcher));
    const known = new Set(byInterface.map(addressToString));
    const found = [...byInterface, ...(await this.applications.registrationsOf(service, known, listing.watcher))];
    for (const { parameters } of found) this.context.secrets.add(parameters.get('token') ?? '');
    const mayHaveForgotten =
      found.length === 0 && performance.now() - this.registry.presence.returnedAt < REGISTER_AGAIN_MS;
    if (mayHaveForgotten || found.some(({ isGuessed }) => isGuessed)) this.#readAgainSoon(listing);
    if (mayHaveForgotten && listing.registrations) return;
    listing.registrations = found;
    listing.providers = undefined;
  }

  #readAgainSoon(listing: Listing): void {
    clearTimeout(listing.timer);
    listing.timer = setTimeout(listing.watcher, READ_AGAIN_MS).unref();
  }

  #choose(service: string, listing: Listing): readonly Provider[] {
    if (listing.providers) return listing.providers;
    const { place } = this.registry.presence;
    const enabled = (listing.registrations ?? []).filter(isEnabled);
    const told = enabled.filter(({ isGuessed }) => !isGuessed);
    const wanted = listing.settled ?? this.wanted(service);
    const offered = told.filter((registration) => isWanted(registration, wanted));
    if (offered.length > 0) listing.settled = settleVariant(wanted, offered);
    const { settled } = listing;
    if (offered.length > 0 && !settled) {
      throw new SetupError(`${service} is offered as ${variantsToString(offered)}`, {
        place,
        remedy: 'Choose by dubbo.version and dubbo.group.',
      });
    }
    const exact = (value: string | undefined): string => (value === '*' ? '' : (value ?? ''));
    // Over Triple a wrong guess is not refused: the provider falls back to another version or group.
    const guessed = enabled
      .filter(({ isGuessed, protocol }) => isGuessed && protocol !== TRIPLE)
      .map((each) => ({ ...each, version: exact(wanted.version), group: exact(wanted.group) }));
    const matching = settled && offered.length > 0 ? offered.filter((each) => isWanted(each, settled)) : guessed;
    const providers = oncePerProcess(matching.filter((each) => obstacleOf(each) === undefined));
    // Other interfaces of the same service may well have providers.
    if (providers.length === 0)
      throw Object.assign(noProvider(service, wanted, matching, enabled, place), { isPartial: true });
    listing.providers = providers;
    return providers;
  }
}

function noProvider(
  service: string,
  wanted: WantedVariant,
  matching: readonly Registration[],
  all: readonly Registration[],
  place: string,
): Error {
  if (matching.length > 0) {
    return new UnsentError(`the providers of ${service} use ${[...new Set(matching.map(obstacleOf))].join(' and ')}`, {
      place,
      remedy:
        'Export it with the protocol dubbo or tri, and with hessian2 as well: nothing else is covered for Java interfaces.',
    });
  }
  if (all.some(({ isGuessed }) => isGuessed)) {
    return new UnsentError(`the application that has ${service} did not say what it exports`, {
      place,
      remedy: 'Try again. If this lasts, check that its metadata service can be reached from here.',
    });
  }
  if (all.length === 0) {
    return new UnsentError(`no provider of ${service} is registered`, {
      place,
      remedy: 'Check that one is running and uses this registry.',
    });
  }
  return new UnsentError(`no provider of ${service} has ${variantToString(wanted)}`, {
    place,
    remedy: `The registry has ${variantsToString(all)}. Check dubbo.version and dubbo.group.`,
  });
}
