import { reportPage } from '../../migrate/report/page.js';
import { reportData } from '../../migrate/report/report-data.js';
import { counted } from '../../migrate/wording.js';
import { writeFiles } from '../../migrate/write-files.js';
import type { ProjectFlags } from '../project-flags.js';
import { withFindings } from './check.js';
import { print, printJson, showingProgress } from './output.js';

export type ReportFlags = ProjectFlags & { out?: string; force?: boolean; json?: boolean };

export async function report(flags: ReportFlags): Promise<void> {
  const { toolset, json, out = json ? undefined : 'rpc2mcp-report.html' } = flags;
  const data = await withFindings(flags, (project, findings) =>
    showingProgress('reporting', (onProgress) => reportData(project, findings, { toolset, onProgress })),
  );
  if (out !== undefined) await writeFiles({ [out]: reportPage(data) }, flags);
  if (json) printJson(data);
  else print(`Wrote ${out}: ${counted(data.tools.length, 'tool')}, ${counted(data.findings.length, 'finding')}.`);
}
