import type { ToolStep } from '../../calls/steps/step.js';
import { StepsTool } from '../../calls/steps/steps-tool.js';
import { isInGroup } from '../../mapping/merge-defaults.js';
import { SetupError } from '../../model/errors.js';
import { parsePath, pathToString } from '../../model/field-path.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { allBindings, type Binding, type Scope } from '../../schema/binding.js';
import { callsOf, type ServiceTool } from '../../tools/build-tools.js';
import type { Code } from './code.js';
import { literal } from './syntax.js';
import { hasReference, sectionOf } from './values.js';

/** Merges two written sets of a tool's keys, as `mergeDefaults` merges their rules. */
function layOver(base: JsonObject, own: JsonObject): JsonObject {
  const merge = (...keys: string[]): JsonObject => ({ ...sectionOf(base, ...keys), ...sectionOf(own, ...keys) });
  const merged = { ...base, ...own };
  for (const key of ['args', 'encode', 'fixed', 'add', 'result', 'stream'])
    if (base[key] && own[key]) merged[key] = merge(key);
  const [below, above] = [sectionOf(base, 'result'), sectionOf(own, 'result')];
  const result = sectionOf(merged, 'result');
  if (below.decode && above.decode) result.decode = merge('result', 'decode');
  const redacted = [above.redact ?? []].flat();
  if (below.redact && redacted.length > 0) result.redact = [below.redact, redacted].flat();
  return merged;
}

/** What a tool with steps says of one of them, with the step's name taken off each path. */
function shareOf(tool: JsonObject, step: string): JsonObject {
  const own = (key: string): JsonObject =>
    Object.fromEntries(
      Object.entries(sectionOf(tool, key)).flatMap(([text, value]) => {
        const [first, ...path] = parsePath(text.trim());
        return first === step ? [[pathToString(path), value]] : [];
      }),
    );
  const { redact } = sectionOf(tool, 'result');
  const add = own('add');
  return {
    args: sectionOf(tool, 'args'),
    fixed: own('fixed'),
    ...(Object.keys(add).length > 0 && { add }),
    ...(redact && [redact].flat().length > 0 && { result: { redact } }),
  };
}

/** A tool's or a step's part of its mapping, as it was written. */
export class WrittenRules {
  /** With the keys of its groups, since ejected code has none. */
  readonly own: JsonObject;
  readonly defaults: JsonObject;
  /** The arguments whose default comes from the environment. */
  readonly referringDefaults = new Map<Binding, JsonObject[string]>();

  static ofTool(tool: ServiceTool, mapping: JsonObject): WrittenRules {
    const { tools } = tool.source.mapping;
    const mapped = tool instanceof StepsTool ? tool.written : tools.find(({ rules }) => rules === tool.ownRules);
    return new WrittenRules(
      tool,
      tool.flattened.scope,
      mapped ? sectionOf(mapping, 'tools', mapped.name) : {},
      mapping,
    );
  }

  static ofStep(tool: StepsTool, step: ToolStep, mapping: JsonObject): WrittenRules {
    const whole = sectionOf(mapping, 'tools', tool.written.name);
    const own = [whole.steps ?? []].flat()[tool.steps.indexOf(step)];
    const section = layOver(
      { ...(whole.timeout && { timeout: whole.timeout }), ...(isObject(own) && own) },
      shareOf(whole, step.name),
    );
    return new WrittenRules(step.mapped, tool.scopeOf(step.name), section, mapping);
  }

  private constructor(
    private readonly tool: ServiceTool,
    /** Of the arguments that its code reads. */
    readonly scope: Scope,
    /** Without groups and defaults. */
    readonly section: JsonObject,
    mapping: JsonObject,
  ) {
    const written = Array.isArray(mapping.groups) ? mapping.groups : [];
    const groups = tool.source.mapping.groups.flatMap((group, at) =>
      callsOf(tool).some(({ operation }) => isInGroup(operation, group)) ? [written[at]] : [],
    );
    this.own = [...groups, section].map((keys) => (isObject(keys) ? keys : {})).reduce(layOver, {});
    this.defaults = sectionOf(mapping, 'defaults');
    for (const key of ['encode', 'hide', 'examples'])
      this.#refuseReferences(key, [this.own[key] ?? null, this.defaults[key] ?? null]);
    for (const [name, binding] of allBindings(scope)) {
      const keys = name
        .replaceAll('[]', '')
        .split('.')
        .flatMap((each) => ['args', each]);
      const {
        default: value,
        args,
        ...others
      } = { ...sectionOf(this.defaults, ...keys), ...sectionOf(this.own, ...keys) };
      this.#refuseReferences(keys.join('.'), others);
      if (binding.default !== undefined && hasReference(value)) this.referringDefaults.set(binding, value);
    }
  }

  /** The default that Zod applies. One in a list's item, or from the environment, is applied by the handler. */
  readonly schemaDefault = (binding: Binding): Code | undefined => {
    const isPlain = this.scope.bindings.includes(binding) && !this.referringDefaults.has(binding);
    return binding.default !== undefined && isPlain && !binding.inner ? literal(binding.default) : undefined;
  };

  /** The tool's own value of a key, or else the one under `defaults`. */
  value(key: string): JsonObject[string] | undefined {
    return this.own[key] ?? this.defaults[key];
  }

  keysOf(key: string): JsonObject {
    const value = this.value(key);
    return isObject(value) ? value : {};
  }

  /** Sections of values by path, in the order in which they win. */
  get fixed(): JsonObject[] {
    return [sectionOf(this.own, 'fixed'), sectionOf(this.defaults, 'fixed')];
  }

  /** These keys shape the code itself, which would hold whatever the variable is now. */
  #refuseReferences(key: string, written: JsonObject[string]): void {
    if (!hasReference(written)) return;
    throw new SetupError(`${this.tool.name} reads the environment in ${key}, which ejected code cannot do`, {
      place: this.tool.rules.place,
      remedy: 'Write the value out. References work in fixed values, defaults of arguments, and rules for replies.',
    });
  }
}
