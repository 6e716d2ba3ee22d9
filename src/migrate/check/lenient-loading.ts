import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { loadDefinition } from '../../config/load-definition.js';
import type { ProjectOptions } from '../../config/project.js';
import { NO_MAPPING } from '../../mapping/rules.js';
import type { Adapter } from '../../model/adapter.js';
import { UnavailableError } from '../../model/errors.js';
import type { Service } from '../../model/service.js';
import { buildTools } from '../../tools/build-tools.js';
import { definitionPlace, type Finding, finding } from './finding.js';
import { buildSoundTools } from './stale-mapping.js';

function emptyService(error: UnavailableError): Service {
  const refuse = (): Promise<never> => Promise.reject(error);
  return {
    operations: [],
    files: [],
    warnings: [],
    resolveRef: () => true,
    send: refuse,
    preview: refuse,
    close: async () => {},
  };
}

/**
 * Options under which a project loads in spite of a stale mapping or a definition that is out of reach.
 * Each of those is added to `findings`.
 */
export function lenientLoading(
  findings: Finding[],
  own: readonly Adapter[] = [],
): Pick<ProjectOptions, 'adapters' | 'buildTools'> {
  const unreachable = new Set<string>();
  const lenient = (adapter: Adapter): Adapter => ({
    ...adapter,
    accepts: adapter.accepts?.bind(adapter),
    load: (settings, context) =>
      adapter.load(settings, context).catch((error: unknown) => {
        if (!(error instanceof UnavailableError)) throw error;
        unreachable.add(settings.name);
        const reason = context.secrets.mask(`${settings.name} was not checked: ${error.reason}`);
        findings.push(
          finding(
            'unreachable-definition',
            definitionPlace(settings),
            reason,
            'Start the service, or keep a copy of its definition and name that under `spec`.',
          ),
        );
        return emptyService(error);
      }),
  });
  const adapters = [...own, ...BUILT_IN_ADAPTERS];
  // Telling a protocol may need the definition, and so may find it out of reach too.
  const chooser: Adapter = {
    name: 'any',
    accepts: () => true,
    keys: Object.assign({}, ...adapters.flatMap(({ keys, authKinds }) => [keys, authKinds])),
    load: async (settings, context) =>
      (await loadDefinition({ ...settings, protocol: undefined }, adapters, context)).service,
  };
  return {
    adapters: [chooser, ...adapters].map(lenient),
    buildTools: (service, rules) =>
      unreachable.has(rules.settings.name)
        ? buildTools(service, { ...rules, mapping: NO_MAPPING, login: undefined })
        : buildSoundTools(
            service,
            rules,
            ({ place = rules.settings.name, reason, remedy = 'Correct the mapping.' }, tool) => {
              if (!findings.some((known) => known.place === place && known.reason === reason))
                findings.push(finding('stale-mapping', place, reason, remedy, tool));
            },
          ),
  };
}
