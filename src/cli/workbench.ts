import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { counted } from '../commands/wording.js';
import { DEFAULT_CONFIG_FILE } from '../config/config.js';
import { SetupError } from '../model/errors.js';
import { Bench, fileOf } from '../ui/workbench/bench.js';
import { serveBench } from '../ui/workbench/server.js';
import { printable } from './output.js';
import { openProject, type ProjectFlags, secrets } from './project-flags.js';

export type WorkbenchFlags = ProjectFlags & { port?: number };

const say = (line: string): void => void process.stderr.write(`${printable(line)}\n`);

function sayNews({ status: { mistake }, index: { index, changes = [] } }: Bench): void {
  const changed = changes.length > 0 ? `; ${counted(changes.length, 'tool')} changed` : '';
  if (mistake) say(new SetupError(mistake.reason, mistake).message);
  else say(`${counted(index.tools.length, 'tool')}, ${counted(index.findings.length, 'finding')}${changed}.`);
}

/** Runs until a signal ends it. Only the address goes to stdout. */
export async function workbench(flags: WorkbenchFlags): Promise<void> {
  const { toolset, port = 0, config = DEFAULT_CONFIG_FILE, spec = [], mapping = [] } = flags;
  let isServing = false;
  const bench: Bench = new Bench({
    // Warnings are among the page's findings.
    open: () => openProject({ logLevel: 'error', ...flags }, {}),
    files: [config, spec, mapping].flat(),
    toolset,
    secrets,
    onNews: () => isServing && sayNews(bench),
  });
  try {
    await bench.load();
    // A mistake in a file can be mended with the page open. One in the command line cannot.
    const { mistake } = bench.status;
    if (mistake && !existsSync(fileOf(mistake.place))) throw new SetupError(mistake.reason, mistake);
    const server = await serveBench(bench, { port, toolset, secrets });
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    isServing = true;
    if (bench.status.indexedPercent === undefined) sayNews(bench);
    say('Open this address. It makes real calls with your credentials, so keep it to yourself. Ctrl-C stops.');
    process.stdout.write(`${server.url}\n`);
    await stopped;
    await server.close();
  } finally {
    await bench.close();
  }
}
