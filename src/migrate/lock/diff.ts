import { getOwn } from '../../model/json.js';
import { compareText, groupBy } from '../survey.js';
import { compareArguments } from './compare-arguments.js';
import type { ArgumentChange, Change, Lock, LockedTool } from './format.js';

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

function* sectionChanges(before: LockedTool, after: LockedTool): Generator<ArgumentChange> {
  const said = (subject: string, entry: Entry): string =>
    `${subject} was ${entry.before ?? 'not set'}, now ${entry.after ?? 'not set'}`;
  const fills = (tool: LockedTool, path: string): boolean =>
    Object.values(tool.arguments).some(({ to }) => to === path) || Object.hasOwn(tool.fixed ?? {}, path);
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

/** Whether a `values` codec keeps every name and code that it had. */
function onlyAddsValues({ before = '', after = '' }: Entry): boolean {
  const pairsOf = (text: string): string[] | undefined => /^\{"values":\{(.*)\}\}$/.exec(text)?.[1]?.split(',');
  const now = pairsOf(after);
  return pairsOf(before)?.every((pair) => now?.includes(pair)) ?? false;
}

function* toolChanges(
  before: LockedTool,
  after: LockedTool,
  services: ReadonlySet<string | undefined>,
): Generator<ArgumentChange> {
  // A service that is gone under its old name was only renamed.
  if (before.operation !== after.operation || (before.service !== after.service && services.has(before.service))) {
    const target = ({ service, operation }: LockedTool): string =>
      operation === undefined
        ? 'hand-written code'
        : operation + (before.service === after.service ? '' : ` of ${service}`);
    // Replacing a converted tool with code of one's own is the aim of a migration.
    const breaking = before.operation !== undefined && after.operation !== undefined;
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
  for (const name of before.toolsets ?? [])
    if (!after.toolsets?.includes(name))
      yield { kind: 'toolset-changed', breaking: true, detail: `left the toolset ${name}` };
  for (const name of after.toolsets ?? [])
    if (!before.toolsets?.includes(name))
      yield { kind: 'toolset-changed', breaking: false, detail: `joined the toolset ${name}` };
  if (before.operation !== undefined && after.operation !== undefined) yield* sectionChanges(before, after);
}

/** Every difference, the breaking ones first. A tool that calls the same operation under a new name was renamed. */
export function diffLocks(before: Lock, after: Lock): Change[] {
  const changes: Change[] = [];
  const services = new Set(Object.values(after.tools).map(({ service }) => service));
  const identity = ({ service, operation }: LockedTool): string => `${service} ${operation}`;
  const added = groupBy(
    Object.entries(after.tools).filter(([name]) => !Object.hasOwn(before.tools, name)),
    ([, tool]) => identity(tool),
  );
  for (const [name, old] of Object.entries(before.tools)) {
    const kept = getOwn(after.tools, name);
    const [tool = name, now = kept] = (!kept && old.operation && added.get(identity(old))?.shift()) || [];
    if (!now) {
      changes.push({
        kind: 'tool-removed',
        breaking: true,
        tool,
        detail: `removed (${old.operation ?? 'hand-written'})`,
      });
      continue;
    }
    if (!kept) changes.push({ kind: 'tool-renamed', breaking: true, tool: name, detail: `renamed to ${tool}` });
    const isSameKind = (old.operation === undefined) === (now.operation === undefined);
    const ofArguments = compareArguments(old.arguments, now.arguments, before.types, after.types);
    for (const { kind, breaking, ...rest } of toolChanges(old, now, services))
      changes.push({ kind, breaking, tool, ...rest });
    for (const { kind, breaking, ...rest } of ofArguments)
      if (isSameKind || kind !== 'binding-changed') changes.push({ kind, breaking, tool, ...rest });
  }
  for (const [tool, { operation = 'hand-written' }] of [...added.values()].flat())
    changes.push({ kind: 'tool-added', breaking: false, tool, detail: `new (${operation})` });
  return inOrder(changes);
}

export function inOrder(changes: readonly Change[]): Change[] {
  return changes.toSorted((a, b) => Number(b.breaking) - Number(a.breaking) || compareText(a.tool, b.tool));
}
