import type { Project } from '../../app/project.js';
import { MAX_LISTED_TOKENS } from '../../tools/catalog.js';
import type { Tool } from '../../tools/tool.js';
import { compareText, faultOf, groupBy, type SurveyOptions, withProgress } from '../survey.js';
import { someOf } from '../wording.js';
import { definitionPlace, type Finding, LEVELS, RULES, toolFinding } from './finding.js';
import { identityFindings } from './identity-rules.js';
import {
  adapterFindings,
  instructionFindings,
  skippedDefaults,
  toolsetFindings,
  warningFinding,
} from './project-rules.js';
import { lacksDescription, toolFindings } from './tool-rules.js';

export type { Finding, Level, Rule } from './finding.js';
export { lenientLoading } from './lenient-loading.js';

/** A schema at its byte budget, with a description of usual length. */
const MAX_TOOL_TOKENS = 1200;

export interface CheckOptions extends SurveyOptions {
  maxToolTokens?: number | undefined;
  /** For the listing of each toolset. */
  maxTokens?: number | undefined;
  /** What `lenientLoading` found while the project loaded. */
  found?: readonly Finding[] | undefined;
}

function duplicates(described: readonly { tool: Tool; description: string }[]): Finding[] {
  return [...groupBy(described, ({ description }) => description.toLowerCase()).values()].flatMap(
    ([{ tool }, ...others]) =>
      others.length === 0
        ? []
        : toolFinding(
            'duplicate-description',
            tool,
            `it has the same description as ${someOf(others.map((other) => other.tool.name))}`,
            'Give each a `description` that says when to choose it.',
          ),
  );
}

/** All findings about a loaded project, errors first. It calls nothing. */
export async function checkProject(project: Project, options: CheckOptions = {}): Promise<Finding[]> {
  const { toolset, onProgress, found = [], maxToolTokens = MAX_TOOL_TOKENS, maxTokens = MAX_LISTED_TOKENS } = options;
  const { config } = project;
  const { catalog, offers, host } = await project.endpoint(toolset).state();
  const ofTools: Finding[] = [];
  const working: Tool[] = [];
  const described: { tool: Tool; description: string }[] = [];
  for (const tool of withProgress(catalog.tools, onProgress)) {
    const fault = faultOf(tool);
    if (fault) {
      const broken = toolFinding(
        'broken-operation',
        tool,
        fault.reason,
        fault.remedy ?? 'Correct the definition, or `exclude` the operation.',
      );
      ofTools.push(/:\d+$/.test(fault.place ?? '') ? { ...broken, place: fault.place ?? broken.place } : broken);
      continue;
    }
    const published = tool.publish(catalog.profile);
    working.push(tool);
    if (!lacksDescription(tool)) described.push({ tool, description: published.description });
    ofTools.push(...toolFindings(tool, published, config, maxToolTokens));
  }
  const findings = [
    ...found,
    ...config.warnings.map((warning) => warningFinding(warning, config.file ?? '')),
    ...offers.flatMap((offer) =>
      offer.warnings.map((warning) => warningFinding(warning, definitionPlace(offer.source.settings))),
    ),
    ...(await Promise.all(offers.map((offer) => adapterFindings(offer, working)))).flat(),
    ...offers.flatMap((offer) => identityFindings(offer, working, config)),
    ...ofTools,
    ...duplicates(described),
    ...skippedDefaults(working),
    ...(await toolsetFindings(project, toolset, maxTokens)),
    ...(await instructionFindings(project, toolset)),
  ];
  const rules = [...new Set([...Object.keys(RULES), ...findings.map(({ rule }) => rule)])];
  const rank = ({ level, rule }: Finding): number => LEVELS.indexOf(level) * rules.length + rules.indexOf(rule);
  const placeKey = ({ place }: Finding): string => place.replace(/\d+$/, (line) => line.padStart(9, '0'));
  return findings
    .map((each) => ({ ...each, place: host.secrets.mask(each.place), reason: host.secrets.mask(each.reason) }))
    .sort((a, b) => rank(a) - rank(b) || compareText(placeKey(a), placeKey(b)));
}
