import type { Environment } from '../mapping/placeholders.js';
import type { Adapter } from '../model/adapter.js';
import type { Secrets } from '../privacy/secrets.js';
import { DEFAULT_KEEPING, type Keeping } from '../results/kept-results.js';
import type { Profile } from '../schema/profiles.js';
import { DEFAULT_STORE_SETTINGS, type StoreSettings } from '../store/open-store.js';
import type { Discovery } from '../tools/catalog.js';
import { type CodeLimits, DEFAULT_CODE_LIMITS } from '../tools/code/limits.js';
import type { ServiceRules } from '../tools/tool-source.js';
import type { Toolset } from '../tools/toolset.js';
import { DEFAULT_SERVER_SETTINGS, type ServerSettings } from './server-settings.js';

export const DEFAULT_CONFIG_FILE = 'rpc2mcp.yaml';
/** Some hosts end every call at 60 s. */
export const BEFORE_HOST_TIMEOUT_MS = 50_000;
export const DEFAULT_REFRESH_MS = 5 * 60_000;

export const UNVERIFIED_TLS =
  'tls.verify is false, so whoever is on the network path can read and change calls. Trust the certificate with tls.ca instead.';

export interface ServiceConfig extends ServiceRules {
  mappingFile: string | undefined;
  /** Local files and folders that the adapters' keys name. */
  optionPaths: readonly string[];
  preconnect: boolean;
  /** How often a definition from a URL or from the target is read again; 0 for never. */
  refreshMs: number;
  /** Changes whenever the service's section or its mapping does. */
  fingerprint: string;
}

export interface Config {
  /** Absent for a service that is given inline. */
  file: string | undefined;
  services: readonly ServiceConfig[];
  toolsets: ReadonlyMap<string, Toolset>;
  server: ServerSettings;
  store: StoreSettings;
  keeping: Keeping;
  discovery: Discovery;
  codeLimits: CodeLimits;
  profile: Profile;
  secret: string | undefined;
  confirmDestructive: boolean;
  overview: boolean;
  handleAfterMs: number;
  handleLifetimeMs: number;
  watch: boolean;
  warnings: readonly string[];
}

export const DEFAULT_CONFIG: Config = {
  file: undefined,
  services: [],
  toolsets: new Map(),
  server: DEFAULT_SERVER_SETTINGS,
  store: DEFAULT_STORE_SETTINGS,
  keeping: DEFAULT_KEEPING,
  discovery: 'auto',
  codeLimits: DEFAULT_CODE_LIMITS,
  profile: 'portable',
  secret: undefined,
  confirmDestructive: false,
  overview: true,
  handleAfterMs: BEFORE_HOST_TIMEOUT_MS,
  handleLifetimeMs: 3_600_000,
  watch: true,
  warnings: [],
};

export interface ReadContext {
  environment: Environment;
  secrets: Secrets;
  /** Their keys are part of the format. Default: the built-in ones. */
  adapters?: readonly Adapter[] | undefined;
}
