// Brings what earlier releases stored up to today's format, before it is checked.
import type { RuleReader } from '../mapping/rule-reader.js';
import { isObject } from '../model/json.js';

const EDITION_1 =
  "`edition: 1` no longer has an effect, so tools and requests may differ. See 0.3.0 in rpc2mcp's CHANGELOG.md, and remove the key.";

/** Keys of a service that are accepted only to be dropped. */
export const DROPPED_KEYS: readonly string[] = ['edition'];

/** A service's settings without the key `edition` of release 0.2.0. Its value 2 asked for what is now always done. */
export function migrateService(written: unknown, reader: RuleReader): unknown {
  if (!isObject(written)) return written;
  const { edition, ...settings } = written;
  if (edition === 1 || edition === '1') reader.warnings.push(`${reader.at('edition').placed.place}: ${EDITION_1}`);
  return settings;
}

export function migrateConfig(written: unknown, reader: RuleReader): unknown {
  if (!isObject(written) || !isObject(written.services)) return written;
  const services = Object.entries(written.services).map(([name, service]) => [
    name,
    migrateService(service, reader.at('services', name)),
  ]);
  return { ...written, services: Object.fromEntries(services) };
}
