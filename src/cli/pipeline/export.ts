import { EXPORT_FORMATS, type ExportFormatName } from '../../commands/export.js';
import { withProgress } from '../../commands/survey.js';
import { writeFiles } from '../../commands/write-files.js';
import { MAX_HOST_TOOLS } from '../../tools/catalog.js';
import { showingProgress } from '../output.js';
import { type ProjectFlags, withProject } from '../project-flags.js';

export type ExportFlags = ProjectFlags & { format: ExportFormatName; out?: string; force?: boolean };

export async function exportTools(flags: ExportFlags): Promise<void> {
  const format = EXPORT_FORMATS[flags.format];
  const tools = await withProject(
    { ...flags, profile: flags.profile ?? format.profile },
    { needsSecrets: false },
    async (project) => {
      const state = await project.endpoint(flags.toolset).state();
      const { catalog } = state;
      const mode = catalog.modeFor(flags.discovery ?? 'list');
      const listing = await showingProgress('exporting', async (onProgress) => {
        if (mode === 'list') for (const tool of withProgress(catalog.tools, onProgress)) catalog.works(tool);
        return state.listing(mode);
      });
      if (flags.format.startsWith('openai') && listing.length > MAX_HOST_TOOLS)
        project.log.write(
          'warn',
          `OpenAI takes ${MAX_HOST_TOOLS} tools in a request, and these are ${listing.length}. Narrow them with --toolset, or pass --discovery search.`,
        );
      return format.toolsOf(listing, catalog.profile);
    },
  );
  const text = `${JSON.stringify({ tools }, null, 2)}\n`;
  if (flags.out === undefined) process.stdout.write(text);
  else await writeFiles({ [flags.out]: text }, flags);
}
