import { type Command, InvalidArgumentError, Option } from 'commander';
import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import { DEFAULT_CONFIG_FILE } from '../../config/config.js';
import {
  accountOption,
  repeated,
  SELF_DESCRIBING_TARGET,
  withDefinitionFlags,
  withProjectFlags,
} from '../project-flags.js';
import type { CheckFlags } from './check.js';
import type { ExportFlags } from './export.js';
import type { InitFlags } from './init.js';
import type { LearnFlags } from './learn.js';
import type { DiffFlags, LockFlags } from './lock.js';
import type { ReportFlags } from './report.js';
import type { TestFlags } from './test.js';

const LOCK_FILE = ['--lock <file>', 'the lock file (default: rpc2mcp.lock.json, beside the config)'] as const;

function withFormats(command: Command, ...formats: string[]): Command {
  return command
    .addOption(new Option('--format <format>', 'the form of the output').choices(formats).default('text'))
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }));
}

function wholeCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

/** The commands from a definition to reviewed tools. Each imports its own code only when it runs. */
export function addPipelineCommands(program: Command, examples: (...lines: string[]) => string): void {
  const projectCommand = (name: string, description: string): Command =>
    withProjectFlags(program.command(name).description(description));

  const init = withFormats(program.command('init').description('write a config and a starter mapping'), 'text', 'json')
    .option('--spec <file|url>', 'a definition; repeat for more services, or more files of one', repeated)
    .option('--target <url>', 'where calls go, once for each protocol; enough alone if it describes itself', repeated);
  for (const { flag, about } of BUILT_IN_ADAPTERS.flatMap(({ drafts = [] }) => drafts)) init.option(flag, about);
  withDefinitionFlags(init)
    .option('--header <name: value>', 'sent with every call; a secret becomes a ${NAME}; repeatable', repeated)
    .option(
      '--name <name>',
      "the name of the service; repeatable (default: from the definition's file or title)",
      repeated,
    )
    .option('--out <dir>', 'the folder to write in', '.')
    .option('-c, --config <file>', 'the config file to write, from that folder', DEFAULT_CONFIG_FILE)
    .option('--force', 'replace files that exist')
    .option('--renew', 'only fetch the saved copies of definitions again')
    .addHelpText(
      'after',
      examples('init --spec orders.yaml --spec billing.json', `init --target ${SELF_DESCRIBING_TARGET}`),
    )
    .action(async (flags: InitFlags) => (await import('./init.js')).init(flags));

  projectCommand('learn', 'call read-only tools, and propose a mapping from their real replies')
    .argument('[tools...]', 'globs of tool names, or tag:NAME (default: all)')
    .option('--calls <count>', 'the most requests to send (default: 200)', wholeCount)
    .option('-y, --yes', 'start without asking')
    .option('--write', 'apply the proposals; comments and keys that are set stay')
    .addOption(accountOption())
    .addHelpText('after', examples('learn', "learn 'orders_*' --yes --write"))
    .action(async (tools: string[], flags: LearnFlags) => (await import('./learn.js')).learnCommand(tools, flags));

  withFormats(
    projectCommand('check', 'find stale mappings, broken host limits and weak tools'),
    'text',
    'json',
    'sarif',
  )
    .option('--strict', 'exit 1 for warnings too')
    .option('--ignore <rule>', 'leave out this rule; repeatable', repeated)
    .option('--all', 'as text, list every finding, not a summary by rule')
    .option('--max-tool-tokens <count>', 'the token budget of one tool (default: 1200)', wholeCount)
    .option('--max-tokens <count>', "the token budget of a toolset's listing (default: 20000)", wholeCount)
    .addHelpText('after', examples('check --strict --ignore folded-argument', 'check --format sarif > rpc2mcp.sarif'))
    .action(async (flags: CheckFlags) => (await import('./check.js')).check(flags));

  withFormats(
    projectCommand('test', 'check what tools send and give, against written replies'),
    'text',
    'json',
    'junit',
  )
    .argument('[files...]', 'test files (default: rpc2mcp.test.yaml)')
    .option('--live', 'also run the tests without replies, which call the service')
    .option('-y, --yes', 'let live tests write')
    .addOption(accountOption())
    .addHelpText('after', examples('test', 'test orders.test.yaml --format junit > junit.xml'))
    .action(async (files: string[], flags: TestFlags) => (await import('./test.js')).test(files, flags));

  withFormats(projectCommand('lock', 'record the tools and their wire bindings in a lock file'), 'text', 'json')
    .option(...LOCK_FILE)
    .option('--force', 'replace a file that is damaged, newer or no lock file')
    .action(async (flags: LockFlags) => (await import('./lock.js')).lock(flags));

  withFormats(
    projectCommand('diff', 'compare the tools with the lock file; exit 1 if callers would break'),
    'text',
    'json',
    'markdown',
    'mapping',
  )
    .option(...LOCK_FILE)
    .option('--service <name>', 'whose mapping to print, if there are several')
    .addHelpText(
      'after',
      examples(
        'diff --format markdown',
        'diff --format mapping > restored.yaml',
        'diff --spec api-v2.yaml --lock api-v1.lock.json',
      ),
    )
    .action(async (flags: DiffFlags) => (await import('./lock.js')).diff(flags));

  projectCommand('export', "print the tools in a model API's own format")
    .addOption(
      new Option('--format <api>', 'the API, whose schema profile is then the default')
        .choices(['mcp', 'openai', 'openai-responses', 'anthropic', 'gemini'])
        .default('mcp'),
    )
    .option('--json', 'changes nothing: the output is always JSON')
    .option('--out <file>', 'write there, not to stdout')
    .option('--force', 'replace that file')
    .addHelpText('after', examples('export --format anthropic --toolset support'))
    .action(async (flags: ExportFlags) => (await import('./export.js')).exportTools(flags));

  projectCommand('report', 'write one HTML page with each input beside its flat tool, costs and findings')
    .option('--out <file>', 'where to write it (default: rpc2mcp-report.html)')
    .option('--force', 'replace that file')
    .option('--json', "print the page's data; the page is then written only with --out")
    .action(async (flags: ReportFlags) => (await import('./report.js')).report(flags));
}
