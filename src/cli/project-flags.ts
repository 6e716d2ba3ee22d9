import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { DEFAULT_CONFIG_FILE } from '../config/config.js';
import type { InlineService } from '../config/inline-config.js';
import { Project, type ProjectOptions } from '../config/project.js';
import { SetupError } from '../model/errors.js';
import { LOG_LEVELS, type LogLevel } from '../model/logger.js';
import { Secrets } from '../model/secrets.js';
import { PROFILES, type Profile } from '../schema/profiles.js';
import { DISCOVERY_MODES, type Discovery } from '../tools/catalog.js';
import { JSON_LINES, PLAIN_TEXT, stderrLogger } from './logger.js';

export interface ProjectFlags {
  config?: string;
  spec?: string[];
  import?: string[];
  target?: string;
  mapping?: string;
  header?: string[];
  toolset?: string;
  discovery?: Discovery;
  profile?: Profile;
  readOnly?: boolean;
  logLevel?: LogLevel;
}

/** Everything that this process prints is masked with these. */
export const secrets = new Secrets();

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function withProjectFlags(command: Command): Command {
  return command
    .optionsGroup('Services, from a config file or one inline:')
    .option('-c, --config <file>', `config file (default: ${DEFAULT_CONFIG_FILE})`)
    .option('--spec <file|url>', 'OpenAPI, .proto or descriptor set; repeat for more .proto files', repeated)
    .option('--target <url>', 'where calls go; grpc://HOST:PORT alone uses server reflection')
    .option('--import <dir>', 'folder for .proto imports; repeatable', repeated)
    .option('--mapping <file>', 'mapping file')
    .option('--header <name: value>', 'sent with every call; repeatable', repeated)
    .optionsGroup('Tools:')
    .option('--toolset <name>', 'only the tools of this toolset')
    .option('--read-only', 'only tools that change nothing')
    .addOption(
      new Option('--discovery <mode>', 'list every tool, or offer search (default: auto)').choices(DISCOVERY_MODES),
    )
    .addOption(new Option('--profile <name>', 'schema dialect (default: portable)').choices(PROFILES))
    .optionsGroup('Options:')
    .addOption(new Option('--log-level <level>', 'on stderr').choices(LOG_LEVELS));
}

export function readHeaderFlags(flags: readonly string[] = []): Record<string, string> {
  const headers = flags.map((flag) => {
    const colon = flag.indexOf(':');
    if (colon < 1)
      throw new SetupError('a header needs a name, a colon and a value', {
        place: '--header',
        remedy: "Write it like --header 'X-Source: assistant'.",
      });
    return [flag.slice(0, colon).trim(), flag.slice(colon + 1).trim()];
  });
  return Object.fromEntries(headers);
}

function inlineService({
  config,
  spec,
  import: imports,
  target,
  mapping,
  header,
}: ProjectFlags): InlineService | undefined {
  if (!(spec ?? imports ?? target ?? mapping ?? header)) {
    if (config !== undefined || existsSync(DEFAULT_CONFIG_FILE)) return undefined;
    throw new SetupError(`there is no ${DEFAULT_CONFIG_FILE} here`, {
      remedy: 'Pass --spec FILE or --config FILE, or write one with `rpc2mcp init --spec FILE`.',
    });
  }
  if (config === undefined) return { spec, imports, target, mapping, headers: readHeaderFlags(header) };
  throw new SetupError('--config cannot be combined with --spec, --target, --import, --mapping or --header', {
    remedy: 'Put those in the config file, or drop --config.',
  });
}

type CommandNeeds = Pick<ProjectOptions, 'needsSecrets' | 'handleAfterMs' | 'guard' | 'adapters' | 'buildTools'> & {
  serves?: boolean;
};

/** Runs a command on the project that the flags name, and closes it. Except for a server, its services are loaded first. */
export async function withProject<T>(
  flags: ProjectFlags,
  { serves, ...needs }: CommandNeeds,
  run: (project: Project) => Promise<T>,
): Promise<T> {
  const { config, discovery, profile, readOnly, logLevel = serves ? 'info' : 'warn' } = flags;
  const log = stderrLogger(logLevel, serves ? JSON_LINES : PLAIN_TEXT, secrets);
  const project = await Project.open({
    config,
    service: inlineService(flags),
    discovery,
    profile,
    readOnly,
    log,
    secrets,
    ...needs,
  });
  try {
    project.endpoint(flags.toolset);
    if (!serves) await project.load();
    return await run(project);
  } finally {
    await project.close();
  }
}
