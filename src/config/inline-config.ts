import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { NO_MAPPING } from '../mapping/rules.js';
import { messageOf, SetupError } from '../model/errors.js';
import { DEFAULT_SERVICE_SETTINGS } from '../model/service-settings.js';
import {
  BEFORE_HOST_TIMEOUT_MS,
  type Config,
  DEFAULT_CONFIG,
  DEFAULT_REFRESH_MS,
  type ReadContext,
  type ServiceConfig,
} from './config.js';
import type { InlineService } from './inline-service.js';
import { checkedTarget, checkHeaderFlags, lacksDefinition, noDefinition } from './service-checks.js';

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

function toJson(document: object): Buffer {
  try {
    return Buffer.from(JSON.stringify(document));
  } catch (error) {
    throw new SetupError(`this cannot be written as JSON (${messageOf(error).split('\n')[0]})`, {
      place: 'spec',
      remedy: 'Give the document with its $ref entries: bundled, and not dereferenced.',
    });
  }
}

export async function inlineConfig(service: InlineService, context: ReadContext): Promise<Config> {
  const { spec = [], target: givenTarget, mapping: mappingFile, headers = {}, ...others } = service;
  const { adapters = BUILT_IN_ADAPTERS } = context;
  const documents = new Map<string, Buffer>();
  const specs = [spec].flat().map((each, at) => {
    if (typeof each === 'string') return each;
    documents.set(`spec[${at}]`, toJson(each));
    return `spec[${at}]`;
  });
  const target = checkedTarget(givenTarget, '--target', adapters);
  if (lacksDefinition(specs, target, service.protocol)) throw noDefinition(undefined, adapters);
  checkHeaderFlags(headers, context.secrets);
  // The validator of the config format is slow to load, and most inline services have nothing for it to check.
  const { config, warnings } = Object.values(others).some((value) => value !== undefined)
    ? await (await import('./read-service.js')).readGivenService(
        'service',
        { ...others, spec: specs, target },
        'service',
        context,
      )
    : { config: PLAIN_SERVICE, warnings: [] };
  const mapping = mappingFile
    ? await (await import('../mapping/read-mapping.js')).readMapping(mappingFile, context.environment, context.secrets)
    : NO_MAPPING;
  const settings = { ...config.settings, specs, documents, target, headers };
  return {
    ...DEFAULT_CONFIG,
    services: [{ ...config, settings, mapping, mappingFile, fingerprint: mapping.text }],
    warnings,
  };
}
