import { PAGE_CURSOR } from '../../mapping/input-plan.js';
import type { FixedRule, PaginateRules, WaitRules } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { codecPathToString, EACH, type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { isObject, parseExact } from '../../model/json.js';
import { type Boundaries, LOCATIONS, type Operation } from '../../model/operation.js';
import { fieldsRead, reads } from '../../model/reading.js';
import type { Binding, Scope } from '../../schema/binding.js';
import { outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import type { RequestRecipe } from '../../tools/request/request-recipe.js';
import { readsSteps, type ToolStep } from '../../tools/steps/step.js';
import { allowCode, allowOfRequest } from './allow-code.js';
import type { Code } from './code.js';
import { inlineCodecs } from './inline-codecs.js';
import { overriddenFields } from './overrides.js';
import { RequestWriter } from './request-code.js';
import { addArguments, addConstants, Field, type Filling } from './request-tree.js';
import { call, choice, type Entry, literal, object, objectIfAny, quote } from './syntax.js';
import type { ValueWriter } from './values.js';
import type { WrittenRules } from './written-rules.js';

const paths = (all: readonly FieldPath[]): Code | undefined =>
  all.length > 0 ? literal([...new Set(all.map(pathToString))]) : undefined;

/** The paths of `reach` that fit an operation. Code has no defaults, so one that does not fit would be a fault there. */
function reachOf(operation: Operation, boundaries: Boundaries): Code | undefined {
  if (!operation.bounded?.fields.length) return undefined;
  const fits = (rule: Boundaries['reach'][number]): boolean => {
    try {
      return Boolean(operation.input(undefined, { ...boundaries, reach: [{ ...rule, isDefault: false }] }));
    } catch (error) {
      if (error instanceof SetupError) return false;
      throw error;
    }
  };
  const listed = boundaries.reach.filter(fits).map(({ path }) => path);
  return boundaries.isNarrowed || (boundaries.select && listed.length > 0) ? literal(listed) : undefined;
}

/** Writes what a tool's handler passes to its service: the request, and the rules for its reply. */
export class CallWriter {
  usesUuid = false;
  /** What a step's `send` is given, by path. `write` fills it. */
  readonly later: Entry[] = [];
  readonly #laterPaths: FieldPath[] = [];
  readonly #root = new Field([]);
  /** Values that the runtime puts in, by path. */
  readonly #setLater: { path: FieldPath; code: Code }[] = [];

  constructor(
    private readonly tool: ConvertedTool,
    private readonly written: WrittenRules,
    private readonly values: ValueWriter,
    /** For a step. `request` is the variable whose `send` is called, and `offered` has the whole tool's arguments. */
    private readonly asStep?: { step: ToolStep; request: string; offered: Scope },
  ) {}

  write(): Code {
    const { tool, written, values } = this;
    const { plan, contentType, boundaries } = tool.recipe;
    addArguments(this.#root, written.scope, 'args', {
      valueOf: (binding, access, field) => this.#asTextIfNeeded(this.#argument(binding, access), binding, field),
      setLater: (path, access) => this.#setLater.push({ path, code: object([['value', access]]) }),
    });
    for (const rule of plan.fixed) this.#addFixed(rule);
    addConstants(this.#root, plan.outer, plan.locked);
    const codecs = inlineCodecs(this.#root, plan, [...this.#setLater.map(({ path }) => path), ...this.#laterPaths]);
    const request = new RequestWriter(plan.outer, codecs ?? new Map(), values);
    const left = plan.encode.filter(({ codec }) => !codecs || codec.spec === 'slashes').toReversed();
    const { paginate, wait, stream } = this.#longWork();
    const entries: Entry[] = [
      ['operation', quote(tool.operation.id)],
      ...LOCATIONS.map((name): Entry => {
        const field = this.#root.children.get(name);
        return [name, field && request.location(field)];
      }),
      ['later', paths(this.#laterPaths)],
      ['pageCursor', this.#root.children.get(PAGE_CURSOR.location)?.filling?.code],
      ['contentType', contentType && quote(contentType)],
      [
        'encode',
        objectIfAny(
          left.map(({ path, codec }) => [codecPathToString(path), literal(parseExact(JSON.stringify(codec.spec)))]),
        ),
      ],
      ['fixed', objectIfAny(this.#setLater.map(({ path, code }) => [pathToString(path), code]))],
      ['hide', paths(this.#reachableHidden())],
      ['reach', boundaries && reachOf(tool.operation, boundaries)],
      ['allow', allowCode(allowOfRequest(tool, written, this.asStep !== undefined), values)],
      ['reads', this.#reads()],
      ['add', values.written(written.add)],
      ['unchecked', paths(overriddenFields(this.#root, plan, codecs))],
      ['timeout', values.written(values.writtenAt(tool.rules.origins?.timeout))],
      ['readOnly', tool.readOnly === tool.operation.traits.readOnly ? undefined : String(tool.readOnly)],
      ['idempotent', this.#idempotent()],
      ['paginate', paginate],
      ['wait', wait],
      ['stream', stream],
      ['result', values.written(written.result)],
    ];
    return object(entries, true);
  }

  #argument(binding: Binding, access: string): Code {
    if (binding.default === undefined || this.written.schemaDefault(binding)) return access;
    const fallback = this.values.written(this.written.referringDefaults.get(binding)) ?? literal(binding.default);
    return outlineOf(binding.shape).facts.nullable
      ? choice(`${access} === undefined`, fallback, access)
      : [access, ' ?? ', fallback];
  }

  /** An argument has the type of the first field that it fills, and another may want that number as text. */
  #asTextIfNeeded(value: Code, binding: Binding, field: FieldPath): Code {
    const isOutermost = this.written.scope.bindings.includes(binding);
    const offered = isOutermost && this.asStep?.offered.bindings.find(({ name }) => name === binding.name);
    const { types } = outlineOf((offered || binding).shape).facts;
    const wanted = shapeAt(this.tool.recipe.plan.outer, field);
    const isFigure = types?.every((type) => type === 'integer' || type === 'number' || type === 'boolean');
    if (!isFigure || !wanted || outlineOf(wanted).facts.types?.join() !== 'string') return value;
    return [typeof value === 'string' ? value : ['(', value, ')'], '?.toString()'];
  }

  /** Boundaries hold for what a caller gives, so the runtime must know that such a value is the operator's. */
  #passesBoundaries({ path, source }: FixedRule): boolean {
    const { operation, recipe, redacted, rules } = this.tool;
    const { fields = [], filters, probes = [] } = operation.bounded ?? {};
    if (rules.asStep?.hasCallersItems && source.kind === 'from' && reads(source.expression, 'item')) return false;
    // Where records are filtered, what a body may hold is bounded too.
    const body = filters && recipe.boundaries?.isNarrowed ? [['body']] : [];
    return [...fields, ...body, ...(redacted.length > 0 ? probes : [])].some(
      (field) => startsWith(path, field) || startsWith(field, path),
    );
  }

  #addFixed(rule: FixedRule): void {
    const { tool, values } = this;
    const { path, source } = rule;
    const sender = this.#laterSenderOf(rule);
    // The runtime sends a job's polls with the headers under `fixed`. A poll that is written out lists its own.
    const mayGoWithPolls = (path[0] === 'header' || path[0] === 'cookie') && tool.canWait;
    const goesWithPolls = mayGoWithPolls && (sender !== undefined || !tool.waitRecipes.poll);
    // Each page has a key of its own, a step's covers what it takes from others, and each item of a list has its own UUID.
    const { paginate, fixed } = tool.recipe.plan;
    const isMany =
      source.kind === 'hash'
        ? paginate || fixed.some((other) => readsSteps(other))
        : source.kind === 'uuid' && sender && path.includes(EACH);
    // An account belongs to the service, so the handler's context cannot read it.
    const readsAccount = source.kind === 'from' && fieldsRead(source.expression, 'account').length > 0;
    const isSecret = source.kind === 'literal' && source.isSecret;
    const isForRuntime = isSecret || goesWithPolls || isMany || readsAccount || this.#passesBoundaries(rule);
    if (sender && !isForRuntime) {
      this.later.push([pathToString(path), this.#found(rule, sender)]);
      this.#laterPaths.push(path);
      return;
    }
    const field = isForRuntime ? undefined : this.#root.reach(path);
    if (field) field.filling = this.#fixedFilling(rule);
    else this.#setLater.push({ path, code: values.rule(rule) });
  }

  /** The request that gives a value as it is sent. Such a value is not known, or not needed, before its step's turn. */
  #laterSenderOf(rule: FixedRule): string | undefined {
    const { step, request } = this.asStep ?? {};
    const { kind } = rule.source;
    const isLater = kind === 'from' ? readsSteps(rule) || step?.when || step?.each : kind !== 'literal' && step?.each;
    return isLater ? request : undefined;
  }

  /** The code that finds or generates a fixed value. */
  #found({ keys, source }: FixedRule, request?: string): Code {
    if (source.kind === 'from') {
      const text = this.values.ifReferring(keys, 'from') ?? quote(source.expression.source);
      return call(`${request ?? 'context'}.from`, text);
    }
    this.usesUuid ||= source.kind === 'uuid';
    if (source.kind === 'uuid') return 'randomUUID()';
    return call('context.idempotencyKey', request ? `${request}.name` : quote((this.asStep?.step ?? this.tool).name));
  }

  #fixedFilling(rule: FixedRule): Filling {
    const { path, source } = rule;
    const filling = (code: Code, isOpaque = false): Filling => ({ code, isAlwaysThere: true, isOpaque });
    if (source.kind === 'literal') {
      const code = this.values.field(String(path.at(-1)), source.value, this.values.writtenValue(rule));
      return filling(code, typeof source.value === 'object');
    }
    const found = this.#found(rule);
    if (source.kind !== 'from') return filling(found);
    const shape = shapeAt(this.tool.recipe.plan.outer, path);
    const types = shape && outlineOf(shape).facts.types;
    // A claim or variable may be a number where the field wants text.
    if (types?.join() === 'string') return filling(['String(', found, ')']);
    return filling(found, path[0] === 'body' && (!types || types.includes('object') || types.includes('array')));
  }

  /** Hidden fields that a caller could reach, through a value that is passed on as it is. */
  #reachableHidden(): FieldPath[] {
    const { plan } = this.tool.recipe;
    const passedOn = [...this.#root.all()].filter(
      ({ filling }) => filling?.argument && (filling.isOpaque || filling.inside?.isOpen),
    );
    return plan.locked.filter(
      (path) =>
        !plan.fixed.some((rule) => rule.path === path) &&
        !(plan.paginate?.into && startsWith(path, plan.paginate.into)) &&
        passedOn.some((field) => startsWith(path, field.path)),
    );
  }

  /** The runtime cannot see what a handler's later steps read of this one. */
  #reads(): Code | undefined {
    const { rules, operation } = this.tool;
    const read = (operation.bounded?.fields.length && rules.asStep?.pathsRead?.filter((path) => path.length > 0)) || [];
    return read.length > 0 ? literal([...new Set(read.map((path) => path.join('.')))]) : undefined;
  }

  #idempotent(): Code | undefined {
    const { readOnly, idempotent } = this.tool.operation.traits;
    return this.tool.idempotent === (readOnly || idempotent) ? undefined : String(this.tool.idempotent);
  }

  #longWork(): Record<'paginate' | 'wait' | 'stream', Code | undefined> {
    const { tool, written, values } = this;
    const { wait } = tool.rules;
    const { paginate } = tool.recipe.plan;
    const { longRunning, streaming } = tool.operation.traits;
    return {
      paginate: paginate ? this.#paginate(paginate) : tool.operation.paging && 'false',
      wait: wait === false && longRunning ? 'false' : wait && tool.canWait ? this.#wait(wait) : undefined,
      stream: values.written(written.stream(streaming !== 'none')),
    };
  }

  #paginate({ keys, isOwn }: PaginateRules): Code | undefined {
    // Its `keys` lead to its `into`.
    const written = keys && this.values.writtenAt(keys.slice(0, -1));
    if (!isOwn) return this.values.written(written);
    return objectIfAny(
      isObject(written) && written.max !== undefined ? [['max', this.values.written(written.max)]] : [],
    );
  }

  /** A poll's `with` also spells out the fixed values that it takes from the tool and from `defaults`. */
  #wait({ keys }: WaitRules): Code {
    const written = this.values.writtenAt(keys);
    const { operation, with: fields, cancel, ...others } = isObject(written) ? written : {};
    const { poll, cancel: stop } = this.tool.waitRecipes;
    const followUp = ({ operation: { id }, plan }: RequestRecipe): Entry[] => [
      ['operation', quote(id)],
      ['with', this.values.rules(plan.fixed)],
    ];
    return object([
      ...(poll ? followUp(poll) : []),
      ...Object.entries(others).map(([key, value]): Entry => [key, this.values.written(value)]),
      ['cancel', stop && object(followUp(stop))],
    ]);
  }
}
