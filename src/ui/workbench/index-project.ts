import { setImmediate } from 'node:timers/promises';
import type { Project } from '../../app/project.js';
import { checkProject } from '../../commands/check/index.js';
import { reportData, titleOf } from '../../commands/report/report-data.js';
import type { ReportIndex, ToolSummary } from '../../commands/report/report-format.js';
import { headingOf } from '../../commands/report/reported-tool.js';
import { faultOf, type OnProgress, toolsOf } from '../../commands/survey.js';
import type { Secrets } from '../../privacy/secrets.js';
import { partsOf, partsOfService, type ToolParts } from './changes.js';

/** The page's requests wait at most about this long for their turn. */
const SLICE_MS = 15;

export interface Indexed {
  index: ReportIndex;
  parts: ReadonlyMap<string, ToolParts>;
}

interface IndexOptions {
  toolset: string | undefined;
  signal: AbortSignal;
  onProgress: OnProgress;
  secrets: Secrets;
}

/** Checks and describes every tool. For a huge definition that takes many seconds, so it lets other work in. */
export async function indexProject(project: Project, options: IndexOptions): Promise<Indexed> {
  const { toolset, signal, onProgress, secrets } = options;
  const tools = await toolsOf(project, toolset);
  let [steps, sliceEnd] = [0, Date.now() + SLICE_MS];
  const step = async (): Promise<void> => {
    onProgress(++steps, 2 * tools.length);
    if (Date.now() < sliceEnd) return;
    await setImmediate();
    signal.throwIfAborted();
    sliceEnd = Date.now() + SLICE_MS;
  };
  // Working out the arguments is most of the cost of a check, which cannot pause. Each tool keeps its own.
  for (const tool of tools) {
    faultOf(tool);
    await step();
  }
  const parts = new Map<string, ToolParts>();
  const ofServices = new Map(
    project.config.services.map((each) => [each.settings.name, partsOfService(each, secrets)]),
  );
  const index = await reportData(project, await checkProject(project, { toolset }), { toolset }, (tool) => {
    parts.set(tool.name, partsOf(tool, ofServices.get(tool.service)));
    return step();
  });
  return { index, parts };
}

/** An index to show meanwhile, which costs next to nothing. What `former` knew of a tool stands in for now. */
export async function firstIndex(
  project: Project,
  toolset: string | undefined,
  former: ReportIndex,
): Promise<ReportIndex> {
  const state = await project.endpoint(toolset).state();
  const known = new Map(former.tools.map((tool) => [tool.name, tool]));
  const tools = state.catalog.tools.map((tool): ToolSummary => {
    const { summary, description } = tool.searchDocument();
    return known.get(tool.name) ?? { ...headingOf(tool), description: summary || description, tokens: 0, words: '' };
  });
  return { ...former, title: titleOf(state), tools };
}
