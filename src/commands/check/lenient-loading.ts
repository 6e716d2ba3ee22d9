import { loadDefinition } from '../../app/load-definition.js';
import type { ProjectOptions } from '../../app/project.js';
import { NO_MAPPING } from '../../mapping/rules.js';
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
export function lenientLoading(findings: Finding[]): Pick<ProjectOptions, 'loadDefinition' | 'buildTools' | 'onStale'> {
  const unreachable = new Set<string>();
  return {
    onStale: ({ place = '', reason, remedy = '' }) => findings.push(finding('stale-mapping', place, reason, remedy)),
    loadDefinition: (settings, adapters, context) =>
      loadDefinition(settings, adapters, context).catch((error: unknown) => {
        if (!(error instanceof UnavailableError)) throw error;
        unreachable.add(settings.name);
        const reason = context.secrets.mask(`${settings.name} was not checked: ${error.reason}`);
        const remedy = 'Start the service, or keep a copy of its definition and name that under `spec`.';
        findings.push(finding('unreachable-definition', definitionPlace(settings), reason, remedy));
        return { settings, service: emptyService(error) };
      }),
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
