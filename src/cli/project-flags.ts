import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { Project, type ProjectOptions } from '../app/project.js';
import { DEFAULT_CONFIG_FILE } from '../config/config.js';
import type { InlineService } from '../config/inline-service.js';
import { schemeOf } from '../config/service-checks.js';
import { SetupError } from '../model/errors.js';
import { LOG_LEVELS, type LogLevel } from '../model/logger.js';
import { Secrets } from '../privacy/secrets.js';
import { PROFILES, type Profile } from '../schema/profiles.js';
import { DISCOVERY_MODES, type Discovery } from '../tools/catalog.js';
import { JSON_LINES, PLAIN_TEXT, stderrLogger } from './logger.js';

export interface ProjectFlags {
  config?: string;
  spec?: string[];
  protocol?: string;
  proxy?: string;
  target?: string;
  mapping?: string;
  header?: string[];
  toolset?: string;
  account?: string;
  discovery?: Discovery;
  profile?: Profile;
  readOnly?: boolean;
  logLevel?: LogLevel;
}

/** Everything that this process prints is masked with these. */
export const secrets = new Secrets();

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** For examples in help. */
export const SELF_DESCRIBING_TARGET = BUILT_IN_ADAPTERS.find(({ selfDescribing, exampleTarget }) =>
  selfDescribing?.includes(schemeOf(exampleTarget)),
)?.exampleTarget;

/** The flags that adapters declare, each with the config key that it sets. */
const DECLARED_FLAGS = new Map(
  BUILT_IN_ADAPTERS.flatMap(({ keys = {} }) =>
    Object.entries(keys).flatMap(([key, format]) =>
      'flag' in format && format.flag ? [[key, { flag: format.flag, about: format.about }] as const] : [],
    ),
  ),
);

/** Adds the flags for how a definition is read and reached, beyond `--spec` and `--target`. */
export function withDefinitionFlags(command: Command): Command {
  const protocols = BUILT_IN_ADAPTERS.map(({ name }) => name);
  command.addOption(new Option('--protocol <name>', 'by default told from the target and the spec').choices(protocols));
  for (const { flag, about = '' } of DECLARED_FLAGS.values()) command.option(flag, `${about} Repeatable.`, repeated);
  return command.option('--proxy <url>', "a proxy's URL, env for the proxy variables, or false");
}

/** The value of a flag that an adapter declares, as in `--name <value>`. */
export function flagValue(flags: object, flag: string): unknown {
  return new Map<string, unknown>(Object.entries(flags)).get(new Option(flag).attributeName());
}

/** The config keys that the flags of `withDefinitionFlags` give. */
export function definitionKeys(flags: Pick<ProjectFlags, 'protocol' | 'proxy'>): Record<string, unknown> {
  const declared = [...DECLARED_FLAGS].map(([key, { flag }]) => [key, flagValue(flags, flag)]);
  const keys = [['protocol', flags.protocol], ['proxy', flags.proxy], ...declared];
  return Object.fromEntries(keys.filter(([, value]) => value !== undefined));
}

export function withProjectFlags(command: Command): Command {
  command
    .optionsGroup('Services, from a config file or one inline:')
    .option('-c, --config <file>', `config file (default: ${DEFAULT_CONFIG_FILE})`)
    .option('--spec <file|url>', 'the definition; repeat for more files of one service', repeated)
    .option('--target <url>', 'where calls go; enough alone if it describes itself');
  return withDefinitionFlags(command)
    .option('--mapping <file>', 'mapping file')
    .option('--header <name: value>', 'sent with every call; repeatable', repeated)
    .optionsGroup('Tools:')
    .option('--toolset <name>', 'only the tools of this toolset')
    .option('--read-only', 'only tools that change nothing')
    .addOption(
      new Option('--discovery <mode>', 'list every tool, offer search, or offer code (default: auto)').choices(
        DISCOVERY_MODES,
      ),
    )
    .addOption(new Option('--profile <name>', 'schema dialect (default: portable)').choices(PROFILES))
    .optionsGroup('Options:')
    .addOption(new Option('--log-level <level>', 'how much to log on stderr').choices(LOG_LEVELS));
}

/** For the commands that make calls without a caller's token. */
export const accountOption = (): Option =>
  new Option('--account <key>', "call with this entry of the services' accounts");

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

function inlineService(flags: ProjectFlags): InlineService | undefined {
  const { config, spec, target, mapping, header } = flags;
  const keys = definitionKeys(flags);
  if (!(spec ?? target ?? mapping ?? header) && Object.keys(keys).length === 0) {
    if (config !== undefined || existsSync(DEFAULT_CONFIG_FILE)) return undefined;
    throw new SetupError(`there is no ${DEFAULT_CONFIG_FILE} here`, {
      remedy: 'Pass --spec FILE or --config FILE, or write one with `rpc2mcp init --spec FILE`.',
    });
  }
  if (config === undefined) return { ...keys, spec, target, mapping, headers: readHeaderFlags(header) };
  throw new SetupError('--config cannot be combined with --spec, --target or another flag of an inline service', {
    remedy: 'Put those in the config file, or drop --config.',
  });
}

type CommandNeeds = Pick<
  ProjectOptions,
  'needsSecrets' | 'handleAfterMs' | 'keepResultsMs' | 'guard' | 'adapters' | 'buildTools'
> & {
  serves?: boolean;
  /** Default: true, except for a server, which loads them by itself. */
  needsDefinitions?: boolean;
};

/** The project that the flags name. */
export async function openProject(
  flags: ProjectFlags,
  { serves, needsDefinitions = !serves, ...needs }: CommandNeeds,
): Promise<Project> {
  const { config, account, discovery, profile, readOnly, logLevel = serves ? 'info' : 'warn' } = flags;
  const log = stderrLogger(logLevel, serves ? JSON_LINES : PLAIN_TEXT, secrets);
  const project = await Project.open({
    config,
    service: inlineService(flags),
    account,
    discovery,
    profile,
    readOnly,
    log,
    secrets,
    ...needs,
  });
  try {
    project.endpoint(flags.toolset);
    if (needsDefinitions) await project.load();
    return project;
  } catch (error) {
    await project.close();
    throw error;
  }
}

/** Runs a command on the project that the flags name, and closes it. */
export async function withProject<T>(
  flags: ProjectFlags,
  needs: CommandNeeds,
  run: (project: Project) => Promise<T>,
): Promise<T> {
  const project = await openProject(flags, needs);
  try {
    return await run(project);
  } finally {
    await project.close();
  }
}
