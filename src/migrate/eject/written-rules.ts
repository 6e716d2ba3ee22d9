import { isInGroup } from '../../mapping/merge-defaults.js';
import { SetupError } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { allBindings, type Binding } from '../../schema/binding.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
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

/** A tool's part of its mapping, as it was written. */
export class WrittenRules {
  /** With the keys of its groups, since ejected code has none. */
  readonly own: JsonObject;
  readonly defaults: JsonObject;
  /** The arguments whose default comes from the environment. */
  readonly referringDefaults = new Map<Binding, JsonObject[string]>();

  constructor(
    private readonly tool: ConvertedTool,
    mapping: JsonObject,
  ) {
    const mapped = tool.source.mapping.tools.find(({ rules }) => rules === tool.ownRules);
    const written = Array.isArray(mapping.groups) ? mapping.groups : [];
    const groups = tool.source.mapping.groups.flatMap((group, at) =>
      isInGroup(tool.operation, group) ? [written[at]] : [],
    );
    this.own = [...groups, mapped && sectionOf(mapping, 'tools', mapped.name)]
      .map((keys) => (isObject(keys) ? keys : {}))
      .reduce(layOver, {});
    this.defaults = sectionOf(mapping, 'defaults');
    for (const key of ['encode', 'hide', 'examples'])
      this.#refuseReferences(key, [this.own[key] ?? null, this.defaults[key] ?? null]);
    for (const [name, binding] of allBindings(tool.flattened.scope)) {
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

  /** The tool's own value of a key, or else the one under `defaults`. */
  value(key: string): JsonObject[string] | undefined {
    return this.own[key] ?? this.defaults[key];
  }

  section(key: string): JsonObject {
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
