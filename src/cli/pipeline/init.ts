import { isAbsolute, join, resolve } from 'node:path';
import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { renewCopies } from '../../commands/init/copy-definition.js';
import { initProject, type ServiceSummary } from '../../commands/init/index.js';
import type { InitContext } from '../../commands/init/plan-services.js';
import { counted } from '../../commands/wording.js';
import { DEFAULT_CONFIG_FILE } from '../../config/config.js';
import type { Drafts } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import { SILENT_LOGGER } from '../../model/logger.js';
import { print, printJson, showingProgress } from '../output.js';
import { definitionKeys, flagValue, type ProjectFlags, readHeaderFlags, secrets } from '../project-flags.js';

export type InitFlags = Pick<ProjectFlags, 'spec' | 'header' | 'protocol' | 'proxy'> & {
  config: string;
  out: string;
  target?: string[];
  name?: string[];
  force?: boolean;
  renew?: boolean;
  format: 'text' | 'json';
};

function serviceLine({ mapping, tools, spelledOut, broken }: ServiceSummary): string {
  return `Wrote ${mapping}: ${counted(tools, 'tool')}, ${spelledOut} spelled out${broken > 0 ? `; ${counted(broken, 'broken operation')}` : ''}.`;
}

async function readDrafts(flags: InitFlags): Promise<Drafts[]> {
  const all: Drafts[] = [];
  for (const { flag, read } of BUILT_IN_ADAPTERS.flatMap(({ drafts = [] }) => drafts)) {
    const file = flagValue(flags, flag);
    if (typeof file === 'string') all.push(await read(file, flags.target ?? []));
  }
  return all;
}

async function renew(flags: InitFlags, config: string, context: InitContext): Promise<void> {
  if (flags.spec ?? flags.target ?? flags.header ?? flags.name)
    throw new SetupError('it takes the URLs and credentials from the config', {
      place: '--renew',
      remedy: 'Give no other flag than --config.',
    });
  const renewed = await renewCopies(config, context);
  if (flags.format === 'json') return printJson({ renewed });
  const lines = renewed.map(({ file, changed }) => (changed ? `Renewed ${file}.` : `${file} is up to date.`));
  const next = renewed.some(({ changed }) => changed)
    ? ['Run `rpc2mcp check` and `rpc2mcp diff` to see what changed.']
    : [];
  print([...lines, ...next].join('\n'));
}

export async function init(flags: InitFlags): Promise<void> {
  const { spec: specs = [], name: names = [], target: targets = [], force = false } = flags;
  const config = isAbsolute(flags.config) ? flags.config : join(flags.out, flags.config);
  const context = { log: SILENT_LOGGER, secrets, signal: new AbortController().signal };
  if (flags.renew) return renew(flags, config, context);
  const read = await readDrafts(flags);
  const options = {
    specs,
    drafts: read.flatMap(({ definitions }) => definitions),
    keys: definitionKeys(flags),
    names,
    targets,
    force,
    config,
    headers: readHeaderFlags(flags.header),
  };
  const written = await showingProgress('reading', (onProgress) => initProject({ ...options, onProgress }, context));
  const { services, variables } = written;
  const notes = [...read.flatMap((each) => each.notes), ...written.notes];
  // A host starts its servers in a folder and with a PATH of its own.
  const server = {
    command: process.execPath,
    args: [process.argv[1], 'serve', '--config', resolve(config)],
    ...(variables.length > 0 && { env: Object.fromEntries(variables.map((name) => [name, ''])) }),
  };
  const host = { mcpServers: { [services.length === 1 ? (services[0]?.name ?? '') : 'rpc2mcp']: server } };
  if (flags.format === 'json') return printJson({ ...written, notes, host });
  const where = config === DEFAULT_CONFIG_FILE ? '' : ` with --config ${config}`;
  print(
    [
      `Wrote ${config}.`,
      ...services.flatMap(({ draft }) =>
        draft ? `Wrote ${draft}. Its names and types are guesses: correct them there.` : [],
      ),
      ...services.flatMap(({ copy }) =>
        copy ? `Wrote ${copy}, a copy of the definition. To renew it, run \`rpc2mcp init --renew\`${where}.` : [],
      ),
      ...services.map(serviceLine),
      ...notes,
      `\nFor an MCP host${variables.length > 0 ? ', with the values under "env" filled in' : ''}:\n`,
      JSON.stringify(host, null, 2),
      '\nOnce you have edited the mapping, run `rpc2mcp check` and `rpc2mcp lock`.',
      `Next${variables.length > 0 ? `, set ${variables.join(', ')} and` : ','} run \`rpc2mcp learn\`${where}, which finds envelopes and pages in real replies.`,
    ].join('\n'),
  );
}
