import { inlineKeys } from '../../config/inline-service.js';
import { DROPPED_KEYS } from '../../config/migrate.js';
import { SetupError } from '../../model/errors.js';
import { isObject } from '../../model/json.js';
import { suggest } from '../../model/suggest.js';
import { PROFILES } from '../../schema/profiles.js';
import { DISCOVERY_MODES } from '../../tools/catalog.js';
import type { LoadOptions } from './gateway.js';

const OPTIONS: readonly (keyof LoadOptions)[] = [
  'config',
  'service',
  'tools',
  'adapters',
  'toolset',
  'account',
  'readOnly',
  'discovery',
  'profile',
  'env',
  'needsSecrets',
  'watch',
  'log',
];

function checkKeys(given: unknown, known: readonly string[], place: string, advice: string): void {
  if (!isObject(given)) throw new SetupError('expected an object', { place, remedy: advice });
  const wrong = Object.keys(given).find((key) => !known.includes(key));
  if (wrong !== undefined)
    throw new SetupError(`${wrong} is not an option`, { place, remedy: `${suggest(wrong, known)} ${advice}` });
}

function checkChoice(given: string | undefined, choices: readonly string[], place: string): void {
  if (given !== undefined && !choices.includes(given))
    throw new SetupError(`${given} is unknown`, { place, remedy: suggest(String(given), choices) });
}

/** Plain JavaScript has no compiler to catch a misspelt `readOnly`, which would serve every tool. */
export function checkOptions(options: LoadOptions): void {
  checkKeys(options, OPTIONS, 'load', 'Pass {config: FILE}, or {service: {spec: FILE}}.');
  const { config, service, discovery, profile } = options;
  if (service !== undefined)
    checkKeys(
      service,
      [...inlineKeys(options.adapters), ...DROPPED_KEYS],
      'service',
      'Other settings need a config file.',
    );
  if (config !== undefined && service)
    throw new SetupError('both config and service are given', { remedy: 'Keep one of them.' });
  checkChoice(discovery, DISCOVERY_MODES, 'discovery');
  checkChoice(profile, PROFILES, 'profile');
}
