import { NO_MAPPING } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { looksLikeCredential } from '../model/secrets.js';
import { DEFAULT_SERVICE_SETTINGS, isUrl } from '../model/service-settings.js';
import { BEFORE_HOST_TIMEOUT_MS, type Config, DEFAULT_CONFIG, DEFAULT_REFRESH_MS, type ReadContext } from './config.js';
import { checkedTarget, checkHeader } from './service-checks.js';

/** One service without a config file. Its tools get no prefix. */
export interface InlineService {
  /** A file or URL, or several `.proto` files. Without one, `target` must offer gRPC reflection. */
  spec?: string | readonly string[] | undefined;
  target?: string | undefined;
  /** Folders that `.proto` imports are found in. */
  imports?: readonly string[] | undefined;
  mapping?: string | undefined;
  headers?: Readonly<Record<string, string>> | undefined;
}

export async function inlineConfig(
  { spec = [], target, imports = [], mapping: mappingFile, headers = {} }: InlineService,
  context: ReadContext,
): Promise<Config> {
  const specs = [spec].flat();
  const checked = checkedTarget(target, '--target');
  if (specs.length === 0 && (checked === undefined || isUrl(checked))) {
    throw new SetupError('the service has no definition', {
      remedy: 'Pass --spec FILE, or a grpc:// --target that offers reflection.',
    });
  }
  for (const [name, value] of Object.entries(headers)) {
    checkHeader(name, value, '--header');
    if (looksLikeCredential(name)) context.secrets.addCredential(value);
  }
  const mapping = mappingFile
    ? await (await import('../mapping/read-mapping.js')).readMapping(mappingFile, context.environment, context.secrets)
    : NO_MAPPING;
  const settings = { ...DEFAULT_SERVICE_SETTINGS, specs, imports, target: checked, headers };
  const service = { settings, mapping, mappingFile, prefix: '', computedHeaders: [], fingerprint: mapping.text };
  return {
    ...DEFAULT_CONFIG,
    services: [{ ...service, streamMs: BEFORE_HOST_TIMEOUT_MS, preconnect: false, refreshMs: DEFAULT_REFRESH_MS }],
  };
}
