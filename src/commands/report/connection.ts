import { isObject } from '../../model/json.js';
import { MASK } from '../../privacy/secrets.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import type { ReportedConnection } from './report-format.js';
import type { ShownText } from './shown-text.js';

/**
 * The keys of a wire format, or of an adapter's section in the config, that say what a request is addressed to.
 * A key that is named like the protocol has its version.
 */
const ADDRESSING = /^(?:style|action|addressing|version|group|serialization)$/;

/** How a tool's requests travel: the protocol, what it addresses them by, and each credential, masked. */
export function connectionOf({ operation, source, recipe }: ConvertedTool, shown: ShownText): ReportedConnection {
  const { protocol = '', options, authEntries } = source.settings;
  const section = options[protocol];
  const facts = Object.entries({ ...(isObject(section) && section), ...operation.wireFormat(recipe.contentType) });
  const kinds = authEntries.map((entry) => (entry.kind === 'declared' ? entry.name : entry.kind));
  const places = source.client.credentialPlaces(operation).map((place) => `${place.in}.${place.name}`);
  const settings: ReportedConnection['settings'] = [
    ...facts.flatMap(([key, value]): ReportedConnection['settings'] =>
      (ADDRESSING.test(key) || key === protocol) && value ? [[key, shown.value(String(value))]] : [],
    ),
    ...kinds.map((kind): [string, string] => [`auth.${kind}`, MASK]),
  ];
  if (places.length > 0) settings.push(['sent in', places.join(', ')]);
  return { protocol, settings };
}
