import { Command, InvalidArgumentError } from 'commander';
import { DEFAULT_CONFIG_FILE } from '../config/config.js';
import { VERSION } from '../model/version.js';
import type { CallFlags } from './call.js';
import type { EjectFlags } from './eject.js';
import { addPipelineCommands } from './pipeline/commands.js';
import {
  accountOption,
  type ProjectFlags,
  SELF_DESCRIBING_TARGET,
  withProject,
  withProjectFlags,
} from './project-flags.js';
import { type ServeFlags, serve } from './serve.js';
import type { WorkbenchFlags } from './workbench.js';

const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  rpc2mcp ${line}`).join('\n')}`;

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a port number alone. The workbench listens only on 127.0.0.1.');
}

/** The commands. Each imports its own code only when it runs, and sets `process.exitCode`. */
export function createProgram(): Command {
  const program = new Command('rpc2mcp')
    .description('Serve existing services as flat MCP tools.')
    .version(VERSION)
    .showHelpAfterError('Add --help for the usage.')
    .addHelpText(
      'after',
      examples('demo', 'tools --spec api.yaml', 'serve --spec api.yaml --target http://127.0.0.1:3000'),
    )
    .addHelpText(
      'after',
      '\nExit codes: 0 success; 1 the tool failed or a check found something; 2 wrong usage, config or definition.',
    )
    .exitOverride();

  withProjectFlags(program.command('serve').description('serve MCP on stdio, or over HTTP'))
    .option('--http <[host:]port>', 'serve /mcp over HTTP; the host defaults to 127.0.0.1')
    .option('--allow-unauthenticated', 'listen beyond loopback without server.auth')
    .addOption(accountOption().conflicts('http'))
    .option('--locked', 'refuse tools that break the lock file, at start and on reload')
    .option('--lock <file>', 'the same as --locked, with this lock file')
    .addHelpText(
      'after',
      examples(
        'serve --spec api.yaml --target http://127.0.0.1:3000',
        `serve --target ${SELF_DESCRIBING_TARGET}`,
        'serve --http 8080',
      ),
    )
    .action(async (flags: ProjectFlags & ServeFlags & { locked?: boolean; lock?: string }) => {
      const guard = flags.locked || flags.lock ? await (await import('./pipeline/lock.js')).guardFor(flags) : undefined;
      await withProject(flags, { serves: true, guard }, (project) => serve(project, flags));
    });

  withProjectFlags(program.command('tools').description("list the tools and their token cost, or one tool's arguments"))
    .argument('[name]', 'show each argument of this tool beside its wire path')
    .option('--json', 'print {"tools": [...]} as tools/list gives them')
    .addHelpText('after', examples('tools --spec api.yaml', 'tools create_order --spec api.yaml'))
    .action(async (name: string | undefined, flags: ProjectFlags & { json?: boolean }) => {
      const { showTools } = await import('./tools.js');
      process.stdout.write(
        `${await withProject(flags, { needsSecrets: false }, (project) => showTools(project, name, flags))}\n`,
      );
    });

  withProjectFlags(program.command('call').description('call a tool; progress goes to stderr, the result to stdout'))
    .argument('<name>', 'the tool')
    .option('--args <json>', 'the arguments: a JSON object, @FILE, or - for standard input')
    .option('--dry-run', 'print the request, with secrets masked, and send nothing')
    .addOption(accountOption())
    .option('-y, --yes', 'confirm a tool that asks')
    .addHelpText(
      'after',
      examples(`call get_order --args '{"id": "A1"}'`, 'call create_order --args @order.json --dry-run'),
    )
    .action(async (name: string, flags: ProjectFlags & CallFlags & { args?: string }) => {
      const { callTool, readArguments } = await import('./call.js');
      const args = await readArguments(flags.args);
      // No host's timeout applies here, so a job is awaited to its end. A handle would not outlast the process.
      const needs = { needsSecrets: !flags.dryRun, handleAfterMs: Number.POSITIVE_INFINITY, keepResultsMs: 0 };
      process.exitCode = await withProject(flags, needs, (project) => callTool(project, name, args, flags));
    });

  const signInCommands = [
    ['login', 'sign in to a service with auth.signIn, for `serve` on stdio and for `call`'],
    ['logout', 'forget that sign-in, and ask its provider to end it'],
  ] as const;
  for (const [name, description] of signInCommands)
    program
      .command(name)
      .description(description)
      .argument('[service]', 'its name in the config (default: the only one with auth.signIn)')
      .option('-c, --config <file>', `config file (default: ${DEFAULT_CONFIG_FILE})`)
      .addHelpText('after', examples(`${name} crm`))
      .action(async (service: string | undefined, flags: ProjectFlags) => {
        const run = (await import('./sign-in.js'))[name];
        process.exitCode = await withProject(flags, { needsDefinitions: false }, (project) => run(project, service));
      });

  withProjectFlags(program.command('workbench').description('try tools in a browser while you edit their mapping'))
    .option('--port <number>', 'the port on 127.0.0.1 (default: a free one)', portNumber)
    .addOption(accountOption())
    .addHelpText('after', examples('workbench', 'workbench --spec api.yaml --mapping mapping.yaml'))
    .action(async (flags: WorkbenchFlags) => (await import('./workbench.js')).workbench(flags));

  addPipelineCommands(program, examples);

  withProjectFlags(program.command('eject').description('write a TypeScript MCP server of your own for some tools'))
    .argument('[tools...]', 'globs of tool names, or tag:NAME (default: all)')
    .requiredOption('--out <dir>', 'folder of the new project')
    .option('--force', 'replace files that exist')
    .option('--json', 'print the tools, files, variables and notes as JSON')
    .addHelpText('after', examples("eject --out orders-mcp 'orders_*'"))
    .action(async (globs: string[], flags: ProjectFlags & EjectFlags) => {
      const { runEject } = await import('./eject.js');
      const said = await withProject(flags, { needsSecrets: false }, (project) => runEject(project, globs, flags));
      process.stdout.write(`${said}\n`);
    });

  program
    .command('demo')
    .description('start two small legacy services on loopback, and use them as tools')
    .option('--services', 'skip the tour: keep the services up, and print the config for an MCP host')
    .action(async (flags: { services?: boolean }) => (await import('../demo/demo.js')).runDemo(flags));

  return program;
}
