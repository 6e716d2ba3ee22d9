import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Project } from '../app/project.js';
import { eject } from '../commands/eject/index.js';
import { writeFiles } from '../commands/write-files.js';
import { packageFile } from '../model/package-file.js';
import { printable, showingProgress } from './output.js';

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

function shellWord(text: string): string {
  if (/^[\w./:@-]+$/.test(text)) return text;
  return process.platform === 'win32' ? `"${text}"` : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The project needs this package's runtime. No registry has what a clone holds, so that is installed by its path. */
function installSteps(out: string): string[] {
  const isClone = existsSync(packageFile('src'));
  return [`cd ${shellWord(out)}`, isClone ? `npm install ${shellWord(packageFile())}` : 'npm install', 'npm run build'];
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
  const install = installSteps(out);
  if (json) return JSON.stringify({ out, tools, files: Object.keys(files), variables, notes, install }, null, 2);
  return printable(
    [
      `Wrote ${tools.length} tool${tools.length === 1 ? '' : 's'} to ${out}.`,
      ...notes.map((note) => `Note: ${note}`),
      ...(variables.length > 0 ? [`The server reads ${variables.join(', ')} from the environment.`] : []),
      'To build it, run:',
      ...install.map((step) => `  ${step}`),
      'Then `npm start` serves stdio, and `npm start -- --http 8080` serves Streamable HTTP.',
    ].join('\n'),
  );
}
