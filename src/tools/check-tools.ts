import { holdsDocument } from '../mapping/codecs.js';
import { MissingArgument } from '../mapping/coverage.js';
import { firstField } from '../mapping/expression.js';
import { isInGroup } from '../mapping/merge-defaults.js';
import { placeholdersOf } from '../mapping/placeholders.js';
import { fieldNamesIn, resolveReplyPath, StalePath } from '../mapping/resolve-path.js';
import { allRulesOf, type Placed, type ResourceRule, type ToolRules } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { fieldsRead } from '../model/reading.js';
import { nearest, suggest } from '../model/suggest.js';
import { Redactor, redactedPaths } from '../privacy/redact.js';
import { objectOf } from '../results/output-schema.js';
import { outlineOf } from '../schema/outline.js';
import type { Shape } from '../schema/shape.js';
import { checkRespelledFields } from './check-respelled.js';
import type { ConvertedTool } from './converted-tool.js';
import { shapeOfStep, type ToolStep } from './steps/step.js';
import type { StepsTool } from './steps/steps-tool.js';
import type { Tool } from './tool.js';
import type { ToolSource } from './tool-source.js';

function argumentNames(tool: Tool): string[] {
  return tool.flattened.scope.bindings.map(({ name }) => name);
}

function checkPlaceholders(template: string, tool: Tool, { place }: Placed): void {
  const stray = placeholdersOf(template).find((name) => !argumentNames(tool).includes(name));
  if (stray)
    throw new MissingArgument(`{${stray}} is not an argument of ${tool.name}`, {
      place,
      remedy: suggest(stray, argumentNames(tool)),
    });
}

/** Replies differ from their definitions so often that a path which is not declared is only a warning. */
function undeclared(reply: Shape, path: FieldPath, place: string): string[] {
  try {
    resolveReplyPath(reply, path, place);
    return [];
  } catch (error) {
    if (error instanceof StalePath) return [error.message];
    throw error;
  }
}

function replyWarnings(tool: ConvertedTool): string[] {
  if (tool.canWait) return [];
  const output = tool.source.normaliser.shapeOf(tool.operation.output(tool.recipe.boundaries));
  const { decode, ok, select } = tool.ownRules.result;
  const isWhole = !tool.rules.paginate && tool.operation.traits.streaming === 'none';
  const read = [ok, isWhole ? select : undefined].flatMap((expression) => {
    const field = expression && firstField(expression.tree);
    return field ? { path: [field], place: expression.place } : [];
  });
  return [...decode, ...read].flatMap(({ path, place }) => {
    if (tool.rules.result.decode.some((other) => holdsDocument(other.codec.spec) && other.path.length < path.length))
      return [];
    return undeclared(output, path, place);
  });
}

/** Any short key is near some other. */
const MIN_TYPO_LENGTH = 5;

/** A key that the reply does not declare may still label a value in text, so only one like a declared name gets a warning. */
function redactWarnings({ ownRules: { result, place }, source, operation }: ConvertedTool): string[] {
  if (!result.redact) return [];
  const names = [...fieldNamesIn(source.normaliser.shapeOf(operation.output()))];
  const all = new Redactor(result.redact);
  const shown = names.filter((name) => !all.hides(name));
  return redactedPaths(result.redact).flatMap((path) => {
    const key = path.at(-1) ?? '';
    const own = new Redactor([key]);
    const isQuoted = result.redact?.some((entry) => entry.includes(`"${key}"`));
    if (isQuoted || key.length < MIN_TYPO_LENGTH || names.some((name) => own.hides(name)) || !nearest(key, shown))
      return [];
    return new SetupError(`redact: the reply declares no field ${key}`, { place, remedy: suggest(key, shown) }).message;
  });
}

/** Works out all of a mapped tool now, so that a stale mapping fails at load. Gives warnings. */
export function checkMappedTool(tool: ConvertedTool): string[] {
  const { confirm, wait } = tool.ownRules;
  tool.publish('portable');
  if (typeof confirm?.question === 'string') checkPlaceholders(confirm.question, tool, confirm);
  for (const { source, place } of [...tool.ownRules.fixed, ...((wait || undefined)?.poll?.with ?? [])]) {
    const name = source.kind === 'from' && source.expression.isPath && fieldsRead(source.expression, 'args')[0];
    if (name) checkPlaceholders(`{${name}}`, tool, { place });
  }
  return checkFollowUps(tool);
}

/** Works out one step alone. Gives warnings. */
export function checkStep({ mapped }: ToolStep): string[] {
  mapped.recipe;
  return checkFollowUps(mapped);
}

/** Of fields such as `steps.find.charge` that the step's result does not declare. */
function stepReadWarnings({ steps, expressions }: StepsTool): string[] {
  // What a codec opens, and what a job or a file gives, is not in the declared reply.
  const isDeclared = ({ mapped }: ToolStep): boolean =>
    !mapped.canWait && mapped.rules.result.decode.length === 0 && outlineOf(mapped.resultShape()).has('object');
  const declared = steps.filter((step) => !step.each && isDeclared(step));
  const shapes = objectOf([['steps', objectOf(declared.map((step) => [step.name, shapeOfStep(step)]))]]);
  const readsDeclared = ([root, name, field]: readonly string[]): boolean =>
    root === 'steps' && field !== undefined && declared.some((step) => step.name === name);
  return expressions.flatMap(({ paths, place }) =>
    paths.filter(readsDeclared).flatMap((path) => undeclared(shapes, path, place)),
  );
}

/** Like `checkMappedTool`. The tool has checked its own arguments and references. */
export function checkStepsTool(tool: StepsTool): string[] {
  const { name, rules, readOnly, steps } = tool;
  const warnings = [...steps.flatMap(checkStep), ...stepReadWarnings(tool)];
  const writer = rules.readOnly && !readOnly && steps.find(({ mapped }) => !mapped.readOnly);
  if (writer)
    warnings.push(
      `${rules.place}: ${name} is not read-only, because its step ${writer.name} is not. If that step changes nothing, give it \`readOnly: true\`.`,
    );
  return warnings;
}

function checkFollowUps(tool: ConvertedTool): string[] {
  const { wait, paginate } = tool.ownRules;
  const { longRunning } = tool.operation.traits;
  tool.waitRecipes;
  if (wait && paginate)
    throw new SetupError(`${tool.name} has both wait and paginate`, {
      place: wait.place,
      remedy: 'Make them two tools.',
    });
  if (wait && !wait.poll && !longRunning) {
    throw new SetupError(`${tool.operation.id} announces no job of its own`, {
      place: wait.place,
      remedy: 'Name the operation to poll, and `until`.',
    });
  }
  return [...replyWarnings(tool), ...redactWarnings(tool)];
}

export function checkResource(resource: ResourceRule, tool: Tool): void {
  const { place, uri } = resource;
  if (!tool.readOnly)
    throw new SetupError(`${tool.name} is not read-only, so it cannot be a resource`, {
      place,
      remedy: 'If it changes nothing, give it `readOnly: true`.',
    });
  checkPlaceholders(uri, tool, resource);
  const missing = tool.flattened.scope.bindings.find(
    ({ name, required }) => required && !placeholdersOf(uri).includes(name),
  );
  if (missing)
    throw new SetupError(`${uri} gives no value for ${missing.name}`, {
      place,
      remedy: `Put {${missing.name}} in the URI.`,
    });
}

export function isReadable(tool: ConvertedTool): boolean {
  try {
    return tool.operation.input() !== undefined;
  } catch {
    // It is reported by name when the tools are listed.
    return false;
  }
}

/** Applies `defaults` and groups to every tool now, and refuses a rule that fits none of the tools that it is for. */
export function checkDefaults({ mapping: { defaults, groups } }: ToolSource, tools: readonly ConvertedTool[]): void {
  checkLayer(
    defaults,
    tools,
    groups.map(({ rules }) => rules),
  );
  for (const group of groups)
    checkLayer(
      group.rules,
      tools.filter(({ operation }) => isInGroup(operation, group)),
      [defaults, ...groups.filter((other) => other !== group).map(({ rules }) => rules)],
    );
}

function checkLayer(layer: ToolRules, tools: readonly ConvertedTool[], others: readonly ToolRules[]): void {
  const { args, encode, fixed, hide = [], paginate, wait, rest } = layer;
  const placesOf = (rules: ToolRules): (string | undefined)[] =>
    [...rules.args, ...rules.encode, ...rules.fixed, ...(rules.hide ?? []), ...rules.add].map(({ place }) => place);
  const foreign = new Set(others.flatMap(placesOf));
  for (const place of placesOf(layer)) foreign.delete(place);
  if (args.length + encode.length + fixed.length + hide.length === 0 && !paginate && !wait && !rest) return;
  const readable = tools.filter(isReadable);
  const misses = new Map<string, StalePath[]>();
  for (const tool of readable) {
    let skipped: readonly StalePath[];
    try {
      skipped = tool.recipe.plan.skipped;
      tool.waitRecipes;
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      throw new SetupError(`for ${tool.name}, ${error.reason}`, error);
    }
    if (skipped.length > 0) checkRespelledFields(tool);
    for (const miss of skipped.filter(({ place }) => !foreign.has(place))) {
      // One line can hold several rules.
      const rule = `${miss.place} ${miss.path}`;
      misses
        .set(rule, misses.get(rule) ?? [])
        .get(rule)
        ?.push(miss);
    }
  }
  for (const all of misses.values()) {
    const closest = all.find(({ isNearMiss }) => isNearMiss) ?? all[0];
    if (closest && all.length >= readable.length)
      throw new SetupError(`this default fits no operation: ${closest.reason}`, closest);
  }
}

/** Warns of each `fixed` field and configured header that takes the place of a credential. */
export function overriddenCredentials(source: ToolSource): string[] {
  const { settings, computedHeaders, login, mapping, service, client } = source;
  if (settings.authEntries.length === 0 && !login) return [];
  const written = [
    ...Object.keys(settings.headers).map((name) => ({ path: ['header', name], place: settings.name })),
    ...computedHeaders,
    ...allRulesOf(mapping).flatMap(({ fixed }) => fixed),
  ];
  if (written.length === 0) return [];
  const keyOf = (path: FieldPath): string => pathToString(path).toLowerCase();
  const places = service.operations.flatMap((operation) => client.credentialPlaces(operation));
  const taken = new Set(
    [...places.map((place) => [place.in, place.name]), ...(login?.set ?? []).map(({ path }) => path)].map(keyOf),
  );
  return written
    .filter(({ path }) => taken.has(keyOf(path)))
    .map(
      ({ path, place }) =>
        `${place}: ${pathToString(path)} is set here and by auth. This value wins in calls, and auth is left for fetching the definition.`,
    );
}
