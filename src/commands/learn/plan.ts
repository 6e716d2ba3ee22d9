import { displayLocation } from '../../adapters/read-definition.js';
import type { Project } from '../../app/project.js';
import { SetupError } from '../../model/errors.js';
import type { Operation } from '../../model/operation.js';
import { effectOf, wordsOf } from '../../model/verbs.js';
import type { ServiceTool } from '../../tools/build-tools.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { chooseTools } from '../choose-tools.js';
import { asksFirst, compareText, faultOf, groupBy } from '../survey.js';
import { oneLine } from '../wording.js';

export const DEFAULT_CALLS = 200;

export interface PlanOptions {
  /** Globs of tool names, or `tag:NAME`. Default: all. */
  tools?: readonly string[] | undefined;
  toolset?: string | undefined;
  /** The most requests to send, to all services together. */
  calls?: number | undefined;
}

export interface ServicePlan {
  service: string;
  /** Where its calls go, if the config says. */
  target: string | undefined;
  /** The only tools that are called, in the order in which they are tried. */
  tools: string[];
  calls: number;
}

/** What `learn` will do, for a person to agree to. Making it sends nothing. */
export interface LearnPlan {
  toolset: string | undefined;
  calls: number;
  services: ServicePlan[];
  /** How many of the chosen tools are never called, since they are not marked read-only. */
  writes: number;
}

/** One request and one reply. A stream or a job could take any time, and a tool with steps has no reply of its own. */
function isPlainRead(tool: ServiceTool): tool is ConvertedTool {
  return tool instanceof ConvertedTool && tool.readOnly && !tool.canWait && tool.operation.traits.streaming === 'none';
}

/** Some services issue a new credential each time that one is read. */
function mayIssueCredential({ operation }: ConvertedTool): boolean {
  const last = wordsOf(operation.route?.path ?? operation.nameWords).at(-1) ?? '';
  return /^(?:token|creds|credentials?|sts|otp|login|authorize)$/.test(last);
}

/** Short routes are the main resources. The order ignores the mapping, so that a second run reads the same. */
function simplestFirst({ operation: a }: ConvertedTool, { operation: b }: ConvertedTool): number {
  const depthOf = ({ route }: Operation): number => route?.path.split('/').filter((part) => part.trim()).length ?? 0;
  return depthOf(a) - depthOf(b) || compareText(a.id, b.id);
}

function nothingToRead(chosen: readonly ServiceTool[]): SetupError {
  if (chosen.some(({ readOnly }) => readOnly))
    return new SetupError('none of these read-only tools is a plain read', {
      remedy:
        'learn leaves out steps, streams, jobs, tools that ask for a confirmation, and those that may issue a token. Name others.',
    });
  const operations = chosen.flatMap((tool) => (tool instanceof ConvertedTool ? tool.operation : []));
  const likely = operations.filter(({ nameWords }) => effectOf(nameWords) === 'reads').slice(0, 5);
  const match = likely.map(({ id }) => JSON.stringify(oneLine(id))).join(', ') || 'OPERATION';
  return new SetupError('none of these tools is marked read-only, and learn calls no others', {
    remedy: `Mark those that you know to change nothing, in the service's mapping:\n\ngroups:\n  - match: [${match}]\n    readOnly: true`,
  });
}

export async function planLearning(project: Project, options: PlanOptions = {}): Promise<LearnPlan> {
  const { tools: globs = [], toolset, calls = DEFAULT_CALLS } = options;
  const chosen = chooseTools(await project.endpoint(toolset).state(), globs, 'learn from');
  const reads = chosen
    .filter(isPlainRead)
    .filter(
      (tool) =>
        !asksFirst(tool, project.config) && !faultOf(tool) && (globs.includes(tool.name) || !mayIssueCredential(tool)),
    );
  if (reads.length === 0) throw nothingToRead(chosen);
  // The smaller services take their share first, so that what they cannot use goes to the larger ones.
  const groups = [...groupBy(reads, ({ serviceName }) => serviceName)].sort(([, a], [, b]) => a.length - b.length);
  let left = calls;
  const services = groups.map(([service, tools], at): ServicePlan => {
    const even = Math.ceil(left / (groups.length - at));
    const share = at === groups.length - 1 ? left : Math.min(even, 20 + tools.length * 5);
    const { target } = tools[0].source.settings;
    left -= share;
    const names = tools.sort(simplestFirst).map(({ name }) => name);
    return { service, target: target && displayLocation(target), tools: names, calls: share };
  });
  return { toolset, calls, services, writes: chosen.filter(({ readOnly }) => !readOnly).length };
}
