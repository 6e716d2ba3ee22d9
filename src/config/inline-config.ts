import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { NO_MAPPING } from '../mapping/rules.js';
import { DEFAULT_SERVICE_SETTINGS, type Edition, type TlsSettings } from '../model/service-settings.js';
import {
  BEFORE_HOST_TIMEOUT_MS,
  type Config,
  DEFAULT_CONFIG,
  DEFAULT_REFRESH_MS,
  type ReadContext,
  type ServiceConfig,
} from './config.js';
import { checkedTarget, checkHeaderFlags, lacksDefinition, noDefinition } from './service-checks.js';

/** One service without a config file. Its tools get no prefix. */
export interface InlineService {
  /** Files or URLs. Without one, the target must describe itself. */
  spec?: string | readonly string[] | undefined;
  target?: string | undefined;
  mapping?: string | undefined;
  headers?: Readonly<Record<string, string>> | undefined;
  protocol?: string | undefined;
  edition?: Edition | undefined;
  specHeaders?: Readonly<Record<string, string>> | undefined;
  proxy?: string | false | undefined;
  http2?: boolean | undefined;
  tls?: TlsSettings | undefined;
}

const PLAIN_SERVICE: ServiceConfig = {
  settings: DEFAULT_SERVICE_SETTINGS,
  mapping: NO_MAPPING,
  mappingFile: undefined,
  optionPaths: [],
  prefix: '',
  computedHeaders: [],
  fingerprint: '',
  streamMs: BEFORE_HOST_TIMEOUT_MS,
  preconnect: false,
  refreshMs: DEFAULT_REFRESH_MS,
};

/** `service` may also hold the keys that adapters declare. */
export async function inlineConfig(service: InlineService, context: ReadContext): Promise<Config> {
  const { spec = [], target: givenTarget, mapping: mappingFile, headers = {}, ...others } = service;
  const { adapters = BUILT_IN_ADAPTERS } = context;
  const specs = [spec].flat();
  const target = checkedTarget(givenTarget, '--target', adapters);
  if (lacksDefinition(specs, target, service.protocol)) throw noDefinition(undefined, adapters);
  checkHeaderFlags(headers, context.secrets);
  // The validator of the config format is slow to load, and most inline services have nothing for it to check.
  const { config, warnings } = Object.values(others).some((value) => value !== undefined)
    ? await (await import('./read-service.js')).readGivenService(
        'service',
        { ...others, spec, target },
        'service',
        context,
      )
    : { config: PLAIN_SERVICE, warnings: [] };
  const mapping = mappingFile
    ? await (await import('../mapping/read-mapping.js')).readMapping(mappingFile, context.environment, context.secrets)
    : NO_MAPPING;
  const settings = { ...config.settings, specs, target, headers };
  return {
    ...DEFAULT_CONFIG,
    services: [{ ...config, settings, mapping, mappingFile, fingerprint: mapping.text }],
    warnings,
  };
}
