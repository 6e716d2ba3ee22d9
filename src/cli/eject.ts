import { basename, join, resolve } from 'node:path';
import type { Project } from '../config/project.js';
import { eject } from '../migrate/eject/index.js';
import { writeFiles } from '../migrate/write-files.js';
import { showingProgress } from './pipeline/output.js';
import { printable } from './table.js';

export interface EjectFlags {
  out: string;
  toolset?: string;
  force?: boolean;
  json?: boolean;
}

/** npm takes lower-case letters, digits and dashes, and no package may be named as its dependency is. */
function packageNameOf(folder: string): string {
  const name =
    basename(resolve(folder))
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-')
      .slice(0, 100) ?? '';
  return ['', 'rpc2mcp', 'zod', 'typescript'].includes(name) ? 'mcp-server' : name;
}

/** Writes the project, and gives what to print. */
export async function runEject(project: Project, globs: readonly string[], flags: EjectFlags): Promise<string> {
  const { out, toolset, force, json } = flags;
  const { files, tools, variables, notes } = await showingProgress('Writing tools', (onTool) =>
    eject(project, { name: packageNameOf(out), globs, toolset, onTool }),
  );
  await writeFiles(Object.fromEntries(Object.entries(files).map(([path, content]) => [join(out, path), content])), {
    force,
  });
  if (json) return JSON.stringify({ out, tools, files: Object.keys(files), variables, notes }, null, 2);
  return printable(
    [
      `Wrote ${tools.length} tool${tools.length === 1 ? '' : 's'} to ${out}.`,
      ...notes.map((note) => `Note: ${note}`),
      ...(variables.length > 0 ? [`The server reads ${variables.join(', ')} from the environment.`] : []),
      'There, run: npm install && npm run build && npm start',
    ].join('\n'),
  );
}
