import { getOwn } from '../../model/json.js';
import { compareText, groupBy } from '../survey.js';
import { compareArguments } from './compare-arguments.js';
import {
  type ArgumentChange,
  type Change,
  hasToolsets,
  type Lock,
  type LockedCall,
  type LockedTool,
} from './format.js';

const ACCESS = { read: 'read-only', write: 'a write', destructive: 'destructive' } as const;
const RISK = Object.keys(ACCESS);

interface Entry {
  key: string;
  before: string | undefined;
  after: string | undefined;
}

function changedEntries(before: Record<string, string> = {}, after: Record<string, string> = {}): Entry[] {
  return Object.keys({ ...before, ...after })
    .map((key) => ({ key, before: getOwn(before, key), after: getOwn(after, key) }))
    .filter((entry) => entry.before !== entry.after);
}

/** A tool's own call, or one of its steps, with the fields that arguments fill in it. */
type Call = LockedCall & { filled: readonly string[] };

function callOf(tool: LockedTool, step?: string): Call {
  const fields = Object.values(tool.arguments).flatMap(({ to }) => to ?? []);
  if (step === undefined) return { ...tool, filled: fields };
  const own = fields.flatMap((to) => to.split(', ')).filter((path) => path.startsWith(`${step}.`));
  return { ...getOwn(tool.steps ?? {}, step), filled: own.map((path) => path.slice(step.length + 1)) };
}

/** The operations that a tool calls. One that is written by hand has none. */
function targetOf({ operation, steps }: LockedTool): string | undefined {
  const operations = Object.values(steps ?? {}).map((step) => step.operation);
  return steps ? `steps: ${operations.join(', ')}` : operation;
}

function* sectionChanges(before: Call, after: Call): Generator<ArgumentChange> {
  const said = (subject: string, entry: Entry): string =>
    `${subject} was ${entry.before ?? 'not set'}, now ${entry.after ?? 'not set'}`;
  const fills = ({ filled, fixed = {} }: Call, path: string): boolean =>
    filled.includes(path) || Object.hasOwn(fixed, path);
  for (const entry of changedEntries(before.wire, after.wire)) {
    const isInBoth = entry.before !== undefined && entry.after !== undefined;
    // An entry that comes or goes with its field is reported as that argument.
    if (isInBoth || (fills(before, entry.key) && fills(after, entry.key)))
      yield { kind: 'binding-changed', breaking: true, detail: said(`the wire format of ${entry.key}`, entry) };
  }
  for (const entry of changedEntries(before.fixed, after.fixed)) {
    const breaking = entry.before !== undefined || entry.after?.startsWith('from ') === true;
    yield { kind: 'binding-changed', breaking, detail: said(`the fixed value of ${entry.key}`, entry) };
  }
  for (const entry of changedEntries(before.encode, after.encode)) {
    const isOfNewArgument = entry.before === undefined && fills(after, entry.key) && !fills(before, entry.key);
    if (!isOfNewArgument && !onlyAddsValues(entry))
      yield { kind: 'binding-changed', breaking: true, detail: said(`the codec of ${entry.key}`, entry) };
  }
  for (const entry of changedEntries(before.result, after.result))
    yield {
      kind: 'result-changed',
      breaking: !onlyAddsValues(entry),
      detail: said(`the result's ${entry.key} setting`, entry),
    };
}

/** Of the steps that both have, by name. Those that come, go or move show in what the tool calls. */
function* stepChanges(before: LockedTool, after: LockedTool): Generator<ArgumentChange> {
  const stepsAfter = Object.entries(after.steps ?? {});
  const hasSameCalls = targetOf(before) === targetOf(after);
  for (const [at, [name, old]] of Object.entries(before.steps ?? {}).entries()) {
    // Where the operations are the same, a step is known by its place, whatever it is now named.
    const [newName = name, now] = (hasSameCalls ? stepsAfter[at] : stepsAfter.find(([key]) => key === name)) ?? [];
    if (!now || now.operation !== old.operation) continue;
    const changes = [...sectionChanges(callOf(before, name), callOf(after, newName))];
    for (const key of ['when', 'each', 'max'] as const) {
      if (old[key] === now[key] || (key === 'max' && !(old.each && now.each))) continue;
      const breaking = key !== 'max' || Number(now.max) < Number(old.max);
      const detail = `\`${key}\` was ${old[key] ?? 'not set'}, now ${now[key] ?? 'not set'}`;
      changes.push({ kind: 'binding-changed', breaking, detail });
    }
    for (const change of changes) yield { ...change, detail: `in step ${newName}, ${change.detail}` };
  }
}

/** Whether a `values` codec keeps every name and code that it had. */
function onlyAddsValues({ before = '', after = '' }: Entry): boolean {
  const pairsOf = (text: string): string[] | undefined => /^\{"values":\{(.*)\}\}$/.exec(text)?.[1]?.split(',');
  const now = pairsOf(after);
  return pairsOf(before)?.every((pair) => now?.includes(pair)) ?? false;
}

/** Whether both call one operation, both have steps, or both are written by hand. */
const isSameKind = (a: LockedTool, b: LockedTool): boolean => !a.operation === !b.operation && !a.steps === !b.steps;

/** A rule that comes may refuse a call that worked, and one that goes lets in callers who were kept out. */
function* ruleChanges(before: LockedTool, after: LockedTool): Generator<ArgumentChange> {
  const only = (these: string[] = [], those: string[] = []): string[] => these.filter((each) => !those.includes(each));
  const change = (breaking: boolean, detail: string): ArgumentChange => ({ kind: 'access-changed', breaking, detail });
  for (const rule of only(before.allow, after.allow)) yield change(true, `no longer has the allow rule ${rule}`);
  for (const rule of only(after.allow, before.allow)) yield change(true, `now has the allow rule ${rule}`);
  for (const name of only(before.audit, after.audit)) yield change(false, `no longer audits ${name}`);
  for (const name of only(after.audit, before.audit)) yield change(false, `now audits ${name}`);
}

function* toolChanges(
  before: LockedTool,
  after: LockedTool,
  services: ReadonlySet<string | undefined>,
): Generator<ArgumentChange> {
  // A service that is gone under its old name was only renamed.
  if (targetOf(before) !== targetOf(after) || (before.service !== after.service && services.has(before.service))) {
    const target = (tool: LockedTool): string =>
      tool.service === undefined
        ? 'hand-written code'
        : targetOf(tool) + (before.service === after.service ? '' : ` of ${tool.service}`);
    // Replacing a converted tool with code of one's own is the aim of a migration.
    const breaking = before.service !== undefined && after.service !== undefined;
    yield { kind: 'binding-changed', breaking, detail: `called ${target(before)}, now calls ${target(after)}` };
  }
  if (before.access !== after.access) {
    const breaking = RISK.indexOf(after.access) > RISK.indexOf(before.access);
    yield { kind: 'access-changed', breaking, detail: `was ${ACCESS[before.access]}, now ${ACCESS[after.access]}` };
  }
  if (before.confirm !== after.confirm) {
    const detail = after.confirm ? 'now asks a person first' : 'no longer asks a person first';
    yield { kind: 'confirmation-changed', breaking: after.confirm === true, detail };
  }
  yield* ruleChanges(before, after);
  for (const name of before.toolsets ?? [])
    if (!after.toolsets?.includes(name))
      yield { kind: 'toolset-changed', breaking: true, detail: `left the toolset ${name}` };
  for (const name of after.toolsets ?? [])
    if (!before.toolsets?.includes(name))
      yield { kind: 'toolset-changed', breaking: false, detail: `joined the toolset ${name}` };
  if (!isSameKind(before, after) || before.service === undefined) return;
  yield* sectionChanges(callOf(before), callOf(after));
  yield* stepChanges(before, after);
}

/** Every difference, the breaking ones first. A tool that calls the same operation under a new name was renamed. */
export function diffLocks(before: Lock, after: Lock): Change[] {
  const changes: Change[] = [];
  const services = new Set(Object.values(after.tools).map(({ service }) => service));
  const identity = (tool: LockedTool): string => `${tool.service} ${targetOf(tool)}`;
  const added = groupBy(
    Object.entries(after.tools).filter(([name]) => !Object.hasOwn(before.tools, name)),
    ([, tool]) => identity(tool),
  );
  for (const [name, old] of Object.entries(before.tools)) {
    const kept = getOwn(after.tools, name);
    const [tool = name, now = kept] = (!kept && targetOf(old) && added.get(identity(old))?.shift()) || [];
    if (!now) {
      changes.push({
        kind: 'tool-removed',
        breaking: true,
        tool,
        detail: `removed (${targetOf(old) ?? 'hand-written'})`,
      });
      continue;
    }
    if (!kept) changes.push({ kind: 'tool-renamed', breaking: true, tool: name, detail: `renamed to ${tool}` });
    const ofArguments = compareArguments(old.arguments, now.arguments, before.types, after.types);
    for (const { kind, breaking, ...rest } of toolChanges(old, now, services))
      changes.push({ kind, breaking, tool, ...rest });
    for (const { kind, breaking, ...rest } of ofArguments)
      if (isSameKind(old, now) || kind !== 'binding-changed') changes.push({ kind, breaking, tool, ...rest });
  }
  for (const [tool, locked] of [...added.values()].flat())
    changes.push({ kind: 'tool-added', breaking: false, tool, detail: `new (${targetOf(locked) ?? 'hand-written'})` });
  if (Object.keys(before.tools).length > 0 && !hasToolsets(before) && hasToolsets(after)) {
    const detail = 'is off now that there is a toolset, and HTTP clients must move to /mcp/TOOLSET';
    changes.push({ kind: 'toolset-changed', breaking: true, tool: '/mcp', detail });
  }
  return changes.sort((a, b) => Number(b.breaking) - Number(a.breaking) || compareText(a.tool, b.tool));
}
