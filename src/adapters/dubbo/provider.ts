import { type Address, addressToString } from '../../wire/sockets.js';

/** One interface may be exported several times, and these tell the exports apart. Empty means that there is none. */
export interface Variant {
  version: string;
  group: string;
}

/** What the config asks for. `*` takes any, and `undefined` leaves the choice to what is on offer. */
export type WantedVariant = Record<keyof Variant, string | undefined>;

export const DUBBO2 = 'dubbo';
export const TRIPLE = 'tri';

/** One port of a provider. */
export interface ProviderPort extends Address {
  /** `DUBBO2` or `TRIPLE`. A registry may list others. */
  protocol: string;
}

export const providerPlace = (port: ProviderPort): string => `${port.protocol}://${addressToString(port)}`;

/** One server's export of one interface. */
export interface Provider extends ProviderPort, Variant {
  /** Its process has the same export over Dubbo2, which takes every call that is no stream. */
  isOnlyForStreams?: boolean;
  /** Only the config says that it has this version and group. */
  isUnlisted?: boolean;
  /** Usually the name of the interface. */
  path: string;
  /** What it announces, such as `weight`, `token` and `payload`. */
  parameters: ReadonlyMap<string, string>;
}

export function numberIn({ parameters }: Provider, name: string): number | undefined {
  const number = Number(parameters.get(name) || Number.NaN);
  return Number.isFinite(number) ? number : undefined;
}

/** Tells where an interface is served. */
export interface Directory {
  /** At least one. Throws `UnsentError` if there is none. */
  providersOf(service: string): readonly Provider[] | Promise<readonly Provider[]>;
  /** Starts from what `previous` knows of these interfaces, so that a reload needs no registry. */
  inherit?(previous: Directory, services: readonly string[]): void;
  close(): void;
}

/** Dubbo writes this for no version. */
export const NO_VERSION = '0.0.0';

export const versionOf = (written: string | undefined): string => (written === NO_VERSION ? '' : (written ?? ''));

export const variantToString = ({ version, group }: WantedVariant): string =>
  [version && `version ${version}`, group && `group ${group}`].filter(Boolean).join(' in ') || 'no version or group';

export const variantsToString = (variants: readonly Variant[]): string =>
  [...new Set(variants.map(variantToString))].sort().join('; ');

export function isWanted(variant: Variant, wanted: WantedVariant): boolean {
  const fits = (key: keyof Variant): boolean =>
    wanted[key] === undefined || wanted[key] === '*' || wanted[key] === variant[key];
  return fits('version') && fits('group');
}

/**
 * Fills in what the config leaves open: with the one value on offer, or with none, as in Dubbo itself, if that is
 * among several. `undefined` if a person has to choose.
 */
export function settleVariant(wanted: WantedVariant, offered: readonly Variant[]): WantedVariant | undefined {
  const settled = { ...wanted };
  for (const key of ['version', 'group'] as const) {
    const values = new Set(offered.filter((variant) => isWanted(variant, settled)).map((variant) => variant[key]));
    settled[key] ??= values.has('') ? '' : values.size === 1 ? [...values][0] : undefined;
    if (settled[key] === undefined) return undefined;
  }
  return settled;
}
