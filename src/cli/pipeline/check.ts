import { BUILT_IN_ADAPTERS } from '../../adapters/index.js';
import type { Project } from '../../app/project.js';
import { CHECK_OUTPUTS, countOf } from '../../commands/check/check-output.js';
import { RULES } from '../../commands/check/finding.js';
import { checkProject, type Finding, lenientLoading } from '../../commands/check/index.js';
import { unsetVariables } from '../../commands/check/unset-variables.js';
import { SetupError } from '../../model/errors.js';
import { suggest } from '../../model/suggest.js';
import { print, showingProgress } from '../output.js';
import { type ProjectFlags, withProject } from '../project-flags.js';

interface BudgetFlags extends ProjectFlags {
  maxToolTokens?: number;
  maxTokens?: number;
}

export interface CheckFlags extends BudgetFlags {
  format: keyof typeof CHECK_OUTPUTS;
  strict?: boolean;
  ignore?: string[];
  all?: boolean;
}

/** Loads a project even if its mapping is stale. What loading would log is among the findings. */
export function withFindings<T>(
  flags: BudgetFlags,
  run: (project: Project, findings: Finding[]) => Promise<T>,
): Promise<T> {
  const found: Finding[] = [];
  return withProject(
    { logLevel: 'error', ...flags },
    { needsSecrets: false, ...lenientLoading(found) },
    async (project) =>
      run(
        project,
        await showingProgress('checking', (onProgress) => checkProject(project, { ...flags, found, onProgress })),
      ),
  );
}

export async function check(flags: CheckFlags): Promise<void> {
  const { format, strict, ignore = [], all = false } = flags;
  const rules = [...Object.keys(RULES), ...BUILT_IN_ADAPTERS.flatMap(({ checkRules = [] }) => checkRules)];
  const unknown = ignore.find((rule) => !rules.includes(rule));
  if (unknown !== undefined)
    throw new SetupError(`there is no rule ${unknown}`, {
      place: '--ignore',
      remedy: suggest(unknown, rules),
    });
  await withFindings(flags, async ({ config }, found) => {
    const findings = [...found, ...(await unsetVariables(config, process.env))].filter(
      ({ rule }) => !ignore.includes(rule),
    );
    print(CHECK_OUTPUTS[format](findings, { home: config.file, all }));
    process.exitCode = countOf(findings, 'error') > 0 || (strict && countOf(findings, 'warning') > 0) ? 1 : 0;
  });
}
