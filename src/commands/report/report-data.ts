import type { EndpointState } from '../../app/endpoint-state.js';
import type { Project } from '../../app/project.js';
import { estimateTokens } from '../../tools/tool.js';
import type { Finding } from '../check/finding.js';
import { faultOf, type SurveyOptions, withProgress } from '../survey.js';
import { fixToText, mappingFix } from './mapping-fix.js';
import type { ReportedFinding, ReportedTool, ReportIndex } from './report-format.js';
import { reportedTool, summaryOf } from './reported-tool.js';
import { shownText } from './shown-text.js';

export function titleOf({ offers }: EndpointState): string {
  return offers.map(({ source }) => source.service.title ?? source.settings.name).join(', ');
}

/**
 * Describes a loaded project. Each working tool goes to `onTool`, in the order of the index, and is not kept here:
 * the whole tools of a large definition take hundreds of megabytes.
 */
export async function reportData(
  project: Project,
  found: readonly Finding[],
  { toolset, onProgress }: SurveyOptions,
  onTool: (tool: ReportedTool) => Promise<void> | void,
): Promise<ReportIndex> {
  const { config } = project;
  const endpoint = project.endpoint(toolset);
  const state = await endpoint.state();
  const { catalog, host, discovery } = state;
  const shown = await shownText(project, host.secrets);
  const byName = new Map(catalog.tools.map((tool) => [tool.name, tool]));
  const findings = found.map((finding): ReportedFinding => {
    const tool = byName.get(finding.tool ?? '');
    const fix = tool && mappingFix(tool, finding);
    return {
      ...finding,
      place: shown.paths(finding.place),
      reason: shown.prose(shown.paths(finding.reason)),
      remedy: shown.prose(shown.paths(finding.remedy)),
      ...(fix && { fix: shown.prose(fixToText(fix)) }),
      ...(fix && !fix.isByHand && { blanks: fix.entries.flatMap(({ blank }) => blank ?? []) }),
    };
  });
  const index: ReportIndex = {
    title: titleOf(state),
    listedTokens: (await endpoint.listTools()).reduce((sum, tool) => sum + estimateTokens(tool), 0),
    usesSearch: catalog.modeFor(discovery) !== 'list',
    tools: [],
    findings,
    rules: Object.fromEntries(found.map(({ rule, about }) => [rule, about])),
  };
  for (const tool of withProgress(catalog.tools, onProgress)) {
    if (faultOf(tool)) continue;
    const reported = reportedTool(tool, { config, catalog, shown });
    index.tools.push(summaryOf(reported));
    await onTool(reported);
  }
  return index;
}
