// A lock of release 0.1.0 differs from today's tools even where no input has changed, because faults were fixed.
// Each rule here recognises one such fix by its cause, so that a change of the inputs is still reported as one.
import type { Config } from '../../config/config.js';
import type { Corrections } from '../../model/advice.js';
import { EVERY_VALUE, type FieldPath, pathToString } from '../../model/field-path.js';
import { getOwn } from '../../model/json.js';
import { fieldReachedBy } from '../../schema/field-names.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { accessOf, faultOf, groupBy } from '../survey.js';
import { diffLocks, inOrder } from './diff.js';
import type { Change, Lock, LockedFields, LockedTool } from './format.js';

const isWithin = (path: string, parent: string): boolean =>
  path === parent || path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);

/** The field that an argument such as `lines[].sku` fills, according to a lock. */
function fieldOf(argument: string, { arguments: outermost }: LockedTool, types: Lock['types']): string | undefined {
  let fields: LockedFields | undefined = outermost;
  const steps: string[] = [];
  for (const step of argument.split('.')) {
    const [name = '', ...lists] = step.split('[]');
    let value: LockedFields[string] | undefined = fields && getOwn(fields, name);
    if (!value && steps.length === 0) return undefined;
    steps.push((value?.to ?? name) + '[]'.repeat(lists.length));
    while (value?.items) value = value.items;
    fields = value?.ref === undefined ? value?.fields : getOwn(types, value.ref);
  }
  return steps.join('.');
}

/** Tells which changes of one tool come from fixes. */
class ToolCorrections {
  /** Fields that 0.1.0 read wrongly, so that whatever differs in them is a fix. */
  readonly #misread: readonly string[];
  /** Fields whose arguments are no longer listed, but are still taken under their old names. */
  readonly #unlisted: readonly string[];

  constructor(
    private readonly tool: ConvertedTool,
    private readonly known: Corrections,
    private readonly locks: { before: Lock; after: Lock },
    changes: readonly Change[],
    private readonly config: Config,
  ) {
    // `*` in the path of a codec was taken for the name of a field.
    const maps = tool.rules.encode.flatMap(({ path }): FieldPath[] =>
      path.includes(EVERY_VALUE) ? [path.slice(0, path.indexOf(EVERY_VALUE))] : [],
    );
    this.#misread = [...(known.fields ?? []), ...maps].map(pathToString);
    const declared = tool.recipe.plan.declared.flatMap(({ paths }) => paths.map(pathToString));
    this.#unlisted = changes.flatMap(({ kind, argument = '' }) => {
      const isGone = kind === 'argument-removed' || kind === 'argument-renamed';
      const reached = isGone ? fieldReachedBy(tool.flattened.scope, argument) : undefined;
      const field = reached && pathToString(reached);
      return field && field === this.#fieldIn('before', argument) && !declared.includes(field) ? field : [];
    });
  }

  covers({ kind, argument, detail }: Change): boolean {
    if (kind === 'access-changed') return this.#hasNewMarks();
    if (kind === 'confirmation-changed')
      return this.#hasNewMarks() && this.config.confirmDestructive && !this.tool.rules.confirm;
    if (kind === 'toolset-changed' || kind === 'tool-removed' || kind === 'tool-added')
      return this.#crossesReadOnly(kind, detail);
    // Such a change names the field whose format or codec it is.
    if (argument === undefined)
      return kind === 'binding-changed' && this.#isMisread(/ of (\S+) was /.exec(detail)?.[1]);
    const [before, after] = [this.#fieldIn('before', argument), this.#fieldIn('after', argument)];
    if (this.#isMisread(before) || this.#isMisread(after)) return true;
    if (kind === 'argument-removed' || kind === 'argument-renamed') return this.#unlisted.includes(before ?? '');
    const { facts } = this.tool.flattened.scope.bindings.find(({ name }) => name === argument)?.shape ?? {};
    if (kind === 'type-widened') return facts?.format === 'int-or-string' && detail.includes('was string');
    if (kind !== 'argument-added' && kind !== 'argument-required') return false;
    const replacesUnlisted = this.#unlisted.some(
      (field) => after && (isWithin(field, after) || isWithin(after, field)),
    );
    return facts?.companionOf !== undefined || (replacesUnlisted && detail.startsWith('new'));
  }

  #isMisread(field: string | undefined): boolean {
    return field !== undefined && this.#misread.some((parent) => isWithin(field, parent));
  }

  #fieldIn(which: 'before' | 'after', argument: string): string | undefined {
    const { tools, types } = this.locks[which];
    const locked = getOwn(tools, this.tool.name);
    return locked && fieldOf(argument, locked, types);
  }

  /** The access that 0.1.0 would give the tool under today's mapping. */
  #formerAccess(): LockedTool['access'] {
    const { rules, operation } = this.tool;
    const traits = this.known.formerTraits ?? operation.traits;
    if (rules.readOnly ?? (traits.readOnly && !rules.destructive)) return 'read';
    return (rules.destructive ?? traits.destructive) ? 'destructive' : 'write';
  }

  #hasNewMarks(): boolean {
    const former = this.#formerAccess();
    return (
      former !== accessOf(this.tool) && former === (getOwn(this.locks.before.tools, this.tool.name)?.access ?? former)
    );
  }

  /** Whether the tool left or joined a read-only selection for no other reason than its new marks. */
  #crossesReadOnly(kind: Change['kind'], detail: string): boolean {
    if (!this.#hasNewMarks() || (this.#formerAccess() === 'read') === this.tool.readOnly) return false;
    const scopes = [this.locks.before.only, this.locks.after.only];
    const toolsets =
      kind === 'toolset-changed' ? detail.split(' ').slice(-1) : scopes.flatMap((scope) => scope?.toolset ?? []);
    const isReadOnlyScope = kind !== 'toolset-changed' && scopes.some((scope) => scope?.readOnly);
    return isReadOnlyScope || toolsets.some((name) => this.config.toolsets.get(name)?.readOnly);
  }
}

/** How today's tools, recorded in `after`, differ from a lock file. What a fix changed has the kind `corrected`. */
export async function changesSince(
  before: Lock,
  after: Lock,
  tools: readonly ConvertedTool[],
  config: Config,
): Promise<Change[]> {
  const changes = diffLocks(before, after);
  // Locks have recorded their release since 0.2.0, and no fix has changed a tool since.
  if (before.release !== undefined) return changes;
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const marked: Change[] = [];
  for (const [name, own] of groupBy(changes, ({ tool }) => tool)) {
    const tool = byName.get(name);
    if (!tool || faultOf(tool)) {
      marked.push(...own);
      continue;
    }
    const known = (await tool.source.service.advice?.corrections?.(tool.operation)) ?? {};
    const corrections = new ToolCorrections(tool, known, { before, after }, own, config);
    marked.push(
      ...own.map(
        (change): Change => (corrections.covers(change) ? { ...change, kind: 'corrected', breaking: false } : change),
      ),
    );
  }
  return inOrder(marked);
}
