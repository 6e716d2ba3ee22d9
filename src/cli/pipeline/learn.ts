import type { Project } from '../../app/project.js';
import { draftProposals, type LearnedDraft, writeDraft } from '../../commands/learn/apply.js';
import { type LearnPlan, learn, planLearning } from '../../commands/learn/index.js';
import { draftToText, planToText, reportToText } from '../../commands/learn/learn-output.js';
import { counted } from '../../commands/wording.js';
import { SetupError } from '../../model/errors.js';
import { ProgressLine, print, printable } from '../output.js';
import { type ProjectFlags, secrets, withProject } from '../project-flags.js';
import { askOnTerminal, interruptibly } from '../terminal.js';

export type LearnFlags = ProjectFlags & { calls?: number; yes?: boolean; write?: boolean };

const say = (text: string): void => print(secrets.mask(text));
const warn = (text: string): void => void process.stderr.write(`${printable(secrets.mask(text))}\n`);

async function agrees(plan: LearnPlan, { yes }: LearnFlags): Promise<boolean> {
  const asks = !yes && process.stdin.isTTY;
  // Whoever is asked must see the plan, wherever the output goes.
  (asks ? warn : say)(`${planToText(plan)}\n`);
  if (yes || (asks && (await askOnTerminal('Go ahead?')))) return true;
  warn(`Nothing was sent.${asks ? '' : ' Pass --yes to go ahead.'}`);
  return false;
}

async function finish(project: Project, draft: LearnedDraft, writes: boolean): Promise<string> {
  const proposals = counted(draft.changes.length, 'proposal');
  if (draft.changes.length === 0) return 'Nothing new to propose.';
  if (!writes) return `${proposals}. Nothing was written: --write applies them.`;
  await writeDraft(project, draft);
  const homeless = draft.changes.some(({ hunks }) => hunks.some(({ path }) => path === undefined));
  const paths = Object.keys(draft.files);
  return [
    `${proposals}. ${paths.length > 0 ? `Wrote ${paths.join(', ')}.` : 'No file changed.'}`,
    ...(homeless ? ['What is for a config was not written, since there is none. Write one with `rpc2mcp init`.'] : []),
  ].join('\n');
}

/** Gives the exit code. */
async function run(project: Project, tools: readonly string[], flags: LearnFlags): Promise<number> {
  const { config } = project;
  if (flags.write && !config.file && !config.services[0]?.mappingFile)
    throw new SetupError('there is no config or mapping to write to', {
      place: '--write',
      remedy: 'Write them with `rpc2mcp init`, or pass --mapping FILE.',
    });
  const plan = await planLearning(project, { ...flags, tools });
  if (!(await agrees(plan, flags))) return 1;
  return interruptibly(async (signal) => {
    const line = process.stderr.isTTY ? new ProgressLine(process.stderr) : undefined;
    const { proposals, services } = await learn(project, plan, {
      signal,
      onProgress: ({ sent, limit, tool }) =>
        line?.show({ progress: sent, message: `Request ${sent} of at most ${limit}: ${tool}` }),
    }).finally(() => line?.end());
    const draft = await draftProposals(proposals);
    if (proposals.length > 0) say(draftToText(draft));
    for (const report of services) say(reportToText(report));
    for (const { service, cause } of services) if (cause) warn(`${service} ended early: ${cause}`);
    if (signal.aborted) warn('Interrupted. Nothing was written.');
    else say(await finish(project, draft, flags.write ?? false));
    return signal.aborted || services.some(({ cause }) => cause) ? 1 : 0;
  });
}

export async function learnCommand(tools: readonly string[], flags: LearnFlags): Promise<void> {
  process.exitCode = await withProject(flags, { keepResultsMs: 0 }, (project) => run(project, tools, flags));
}
