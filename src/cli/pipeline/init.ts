import { isAbsolute, join, resolve } from 'node:path';
import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { initProject, type ServiceSummary } from '../../commands/init/index.js';
import { counted } from '../../commands/wording.js';
import { DEFAULT_CONFIG_FILE } from '../../config/config.js';
import type { DraftDefinition } from '../../model/advice.js';
import { SILENT_LOGGER } from '../../model/logger.js';
import { print, printJson, showingProgress } from '../output.js';
import { definitionKeys, flagValue, type ProjectFlags, readHeaderFlags, secrets } from '../project-flags.js';

export type InitFlags = Pick<ProjectFlags, 'spec' | 'header' | 'protocol' | 'proxy'> & {
  config: string;
  out: string;
  target?: string[];
  name?: string[];
  force?: boolean;
  format: 'text' | 'json';
};

function serviceLine({ mapping, tools, spelledOut, broken }: ServiceSummary): string {
  return `Wrote ${mapping}: ${counted(tools, 'tool')}, ${spelledOut} spelled out${broken > 0 ? `; ${counted(broken, 'broken operation')}` : ''}.`;
}

async function readDrafts(flags: InitFlags): Promise<DraftDefinition[]> {
  const all: DraftDefinition[] = [];
  for (const { drafts } of BUILT_IN_ADAPTERS) {
    const file = drafts && flagValue(flags, drafts.flag);
    if (drafts && typeof file === 'string') all.push(...(await drafts.read(file)));
  }
  return all;
}

export async function init(flags: InitFlags): Promise<void> {
  const { spec: specs = [], name: names = [], target: targets = [], force = false } = flags;
  const config = isAbsolute(flags.config) ? flags.config : join(flags.out, flags.config);
  const context = { log: SILENT_LOGGER, secrets, signal: new AbortController().signal };
  const drafts = await readDrafts(flags);
  const options = {
    specs,
    drafts,
    keys: definitionKeys(flags),
    names,
    targets,
    force,
    config,
    headers: readHeaderFlags(flags.header),
  };
  const written = await showingProgress('reading', (onProgress) => initProject({ ...options, onProgress }, context));
  const { services, variables } = written;
  // A host starts its servers in a folder and with a PATH of its own.
  const server = {
    command: process.execPath,
    args: [process.argv[1], 'serve', '--config', resolve(config)],
    ...(variables.length > 0 && { env: Object.fromEntries(variables.map((name) => [name, ''])) }),
  };
  const host = { mcpServers: { [services.length === 1 ? (services[0]?.name ?? '') : 'rpc2mcp']: server } };
  if (flags.format === 'json') return printJson({ ...written, host });
  const where = config === DEFAULT_CONFIG_FILE ? '' : ` with --config ${config}`;
  print(
    [
      `Wrote ${config}.`,
      ...services.flatMap(({ draft }) =>
        draft ? `Wrote ${draft}. Its names and types are guesses: correct them there.` : [],
      ),
      ...services.map(serviceLine),
      `\nEdit the mapping, then run \`rpc2mcp check\` and \`rpc2mcp lock\`${where}.`,
      `For an MCP host${variables.length > 0 ? ', with the values under "env" filled in' : ''}:\n`,
      JSON.stringify(host, null, 2),
    ].join('\n'),
  );
}
