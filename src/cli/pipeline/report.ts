import { ReportFile } from '../../commands/report/page.js';
import { reportData } from '../../commands/report/report-data.js';
import type { InputField, ReportedTool } from '../../commands/report/report-format.js';
import { counted } from '../../commands/wording.js';
import { writeFiles } from '../../commands/write-files.js';
import { print, printJson, showingProgress } from '../output.js';
import type { ProjectFlags } from '../project-flags.js';
import { withFindings } from './check.js';

export type ReportFlags = ProjectFlags & { out?: string; force?: boolean; json?: boolean };

export async function report(flags: ReportFlags): Promise<void> {
  const { toolset, json, out = json ? undefined : 'rpc2mcp-report.html' } = flags;
  const file = new ReportFile();
  const tools: (ReportedTool & { input: InputField[] })[] = [];
  const gather = (tool: ReportedTool): void => {
    if (out !== undefined) file.add(tool);
    if (json) tools.push({ ...tool, input: tool.requests[0]?.input ?? [] });
  };
  const index = await withFindings(flags, (project, findings) =>
    showingProgress('reporting', (onProgress) => reportData(project, findings, { toolset, onProgress }, gather)),
  );
  if (out !== undefined) await writeFiles({ [out]: file.html(index) }, flags);
  if (json) printJson({ ...index, tools });
  else print(`Wrote ${out}: ${counted(index.tools.length, 'tool')}, ${counted(index.findings.length, 'finding')}.`);
}
