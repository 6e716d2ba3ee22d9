import type { ArgumentRule, ToolRules } from '../../mapping/rules.js';
import type { Keys } from '../../mapping/yaml-file.js';
import { SetupError } from '../../model/errors.js';
import { pathToString } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject, mapValues } from '../../model/json.js';
import type { Binding, Scope } from '../../schema/binding.js';
import type { Code } from './code.js';
import { literal } from './syntax.js';
import { hasReference, type WrittenAt } from './written-files.js';

/** The `add` and `result` under `defaults` are written once, with the service, and not again in each tool. */
const isOwn = (keys: Keys | undefined): boolean => keys?.[0] !== 'defaults';

const ifAny = (entries: readonly (readonly [string, Json | undefined])[]): JsonObject | undefined => {
  const given = entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, value] as const]));
  return given.length > 0 ? Object.fromEntries(given) : undefined;
};

/** The merged rules of a tool or a step, each in the form in which the mapping has it. */
export class WrittenRules {
  /** The arguments whose default comes from the environment. */
  readonly referringDefaults = new Map<Binding, Json>();

  constructor(
    private readonly tool: { name: string; rules: ToolRules },
    /** Of the arguments that its code reads. */
    readonly scope: Scope,
    private readonly writtenAt: WrittenAt,
  ) {
    const { encode, hide = [], keys, args } = tool.rules;
    for (const rule of encode) this.#refuseReferences('encode', writtenAt(rule.keys));
    for (const rule of hide) this.#refuseReferences('hide', writtenAt(rule.keys));
    this.#refuseReferences('examples', writtenAt(keys, 'examples'));
    this.#readArguments(args, scope, 'args');
  }

  /** The default that Zod applies. One in a list's item, or from the environment, is applied by the handler. */
  readonly schemaDefault = (binding: Binding): Code | undefined => {
    const isPlain = this.scope.bindings.includes(binding) && !this.referringDefaults.has(binding);
    return binding.default !== undefined && isPlain && !binding.inner ? literal(binding.default) : undefined;
  };

  get add(): JsonObject | undefined {
    const own = this.tool.rules.add.filter(({ keys }) => isOwn(keys));
    return ifAny(own.map(({ path, keys }) => [pathToString(path), this.writtenAt(keys)]));
  }

  get result(): JsonObject | undefined {
    const { result, origins = {} } = this.tool.rules;
    const codecs = result.decode.filter(({ keys }) => isOwn(keys));
    const redacted = [...new Set(result.redact)].map((entry) => origins.redact?.[entry]).filter(isOwn);
    // An empty list switches off what the service hides, so it is written only where the mapping means that.
    const hasRedact = redacted.length > 0 || (result.redact?.length === 0 && isOwn(origins.result?.redact));
    const own = Object.entries(origins.result ?? {}).filter(([, keys]) => isOwn(keys));
    const written = {
      ...mapValues(Object.fromEntries(own), (keys) => this.writtenAt(keys)),
      decode: ifAny(codecs.map(({ keys }) => [String(keys?.at(-1)), this.writtenAt(keys)])),
      redact: hasRedact ? redacted.flatMap((keys) => this.writtenAt(keys) ?? []) : undefined,
    };
    return ifAny(Object.entries(written));
  }

  /** What `defaults` says about streams counts only for an operation that is known to stream. */
  stream(isStreaming: boolean): JsonObject | undefined {
    const origins = Object.entries(this.tool.rules.origins?.stream ?? {});
    if (!isStreaming && !origins.some(([, keys]) => isOwn(keys))) return undefined;
    return ifAny(origins.map(([key, keys]) => [key, this.writtenAt(keys)]));
  }

  #readArguments(rules: readonly ArgumentRule[], scope: Scope | undefined, parent: string): void {
    for (const { name, keys, args: inner = [] } of rules) {
      const binding = scope?.bindings.find((each) => each.name === name);
      // An argument's `keys` lead to its `to`.
      const written = this.writtenAt(keys?.slice(0, -1));
      if (!binding || !isObject(written)) continue;
      const { default: value, args, ...others } = written;
      this.#refuseReferences(`${parent}.${name}`, others);
      if (binding.default !== undefined && hasReference(value)) this.referringDefaults.set(binding, value);
      this.#readArguments(inner, binding.inner?.scope, `${parent}.${name}.args`);
    }
  }

  /** These keys shape the code itself, which would hold whatever the variable is now. */
  #refuseReferences(key: string, written: Json | undefined): void {
    if (!hasReference(written)) return;
    throw new SetupError(`${this.tool.name} reads the environment in ${key}, which ejected code cannot do`, {
      place: this.tool.rules.place,
      remedy: 'Write the value out. References work in fixed values, defaults of arguments, and rules for replies.',
    });
  }
}
