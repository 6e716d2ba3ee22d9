import { type ArgumentRule, NO_RULES } from '../../mapping/rules.js';
import { type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { ARGUMENT_NAME } from '../../schema/argument-names.js';
import type { Binding, Scope } from '../../schema/binding.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { snakeCase } from '../../tools/tool-names.js';
import { faultOf } from '../survey.js';
import { indented, quoted, scalar } from './yaml-text.js';

/** Alone, these do not say whose they are. */
const VAGUE =
  /^(id|ids|name|type|kind|key|value|code|status|state|url|data|enabled|text|mode|count|size|start|end|min|max)$/;

/** The tails of a path in snake_case, shortest first. */
function tailsOf({ paths: [path] }: Binding, atRoot: boolean): string[] {
  const words = path.slice(atRoot && path.length > 1 ? 1 : 0).map((step) => snakeCase(String(step)));
  const tails = words.map((_, index) => words.slice(-index - 1).join('_'));
  return tails.filter((tail, index) => ARGUMENT_NAME.test(tail) && !(VAGUE.test(tail) && index < tails.length - 1));
}

/** Only these are renamed. The others have notes in their automatic description, which a rename would lose. */
const isPlain = ({ form, notes }: Binding): boolean => (form === 'value' || form === 'json') && notes.length === 0;

function rulesFor({ bindings }: Scope, atRoot: boolean, shortens: boolean): ArgumentRule[] {
  const claims = new Map<string, number>();
  for (const binding of bindings)
    for (const name of new Set([binding.name, ...tailsOf(binding, atRoot)]))
      claims.set(name, (claims.get(name) ?? 0) + 1);
  return bindings
    .filter((binding) => isPlain(binding) && (!binding.inner || binding.inner.listDepth === 1))
    .map((binding) => {
      const name = (shortens ? tailsOf(binding, atRoot) : []).find((tail) => claims.get(tail) === 1) ?? binding.name;
      const args = binding.inner ? rulesFor(binding.inner.scope, false, shortens) : [];
      return { place: '', name, paths: binding.paths, keywords: {}, args: args.length > 0 ? args : undefined };
    });
}

function reachOf({ bindings }: Scope): string {
  return bindings
    .map(
      ({ paths, form, required, inner }) =>
        `${pathToString(paths[0])} ${form} ${required} {${inner ? reachOf(inner.scope) : ''}}`,
    )
    .sort()
    .join();
}

function toLines(rules: readonly ArgumentRule[]): string[] {
  return rules.flatMap(({ name, paths: [path = []], args }) =>
    args
      ? [
          `${quoted(name)}:`,
          ...indented([`to: ${scalar(`${pathToString(path)}[]`)}`, 'args:', ...indented(toLines(args))]),
        ]
      : `${quoted(name)}: ${scalar(pathToString(path))}`,
  );
}

/** The `args` of a starter tool. With `shortens` they rename arguments. They change nothing else about the automatic tool. */
export function starterArguments(
  tool: ConvertedTool,
  leftOut: readonly FieldPath[],
  shortens: boolean,
): { lines: string[]; isAllSnakeCase: boolean } {
  const { scope } = tool.flattened;
  // A later rule may turn such a field off, and an entry that names it would then stop the load.
  const unnamed = [...leftOut, ...(tool.operation.bounded?.fields ?? [])];
  const all = rulesFor(scope, true, shortens).filter(
    ({ paths: [path = []] }) => !unnamed.some((other) => startsWith(path, other)),
  );
  const withArgs = (args: readonly ArgumentRule[]): ConvertedTool =>
    new ConvertedTool(tool.name, tool.operation, tool.source, { ...NO_RULES, args });
  const keepsReach = (args: readonly ArgumentRule[]): boolean => {
    const mapped = withArgs(args);
    return !faultOf(mapped) && reachOf(mapped.flattened.scope) === reachOf(scope);
  };
  const kept = keepsReach(all) ? all : [];
  if (kept !== all) for (const rule of all) if (keepsReach([...kept, rule])) kept.push(rule);
  return {
    lines: kept.length > 0 ? ['args:', ...indented(toLines(kept))] : [],
    isAllSnakeCase: withArgs(kept).flattened.scope.bindings.every(({ name }) => name === name.toLowerCase()),
  };
}
