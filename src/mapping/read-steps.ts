import { SetupError } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { fieldsRead, reads } from '../model/reading.js';
import { suggest } from '../model/suggest.js';
import type { Expression } from './expression.js';
import { fieldsReached } from './fields-reached.js';
import type { SharedSection, StepSection } from './format.js';
import { mergeOrigins } from './merge-defaults.js';
import { readToolRules, withOwnFields } from './read-tool-rules.js';
import type { RuleReader } from './rule-reader.js';
import { NO_RULES, OWN_ARGUMENTS, type PathRule, type Placed, type StepRules, type ToolRules } from './rules.js';

const DEFAULT_MAX_ITEMS = 100;
const STEP_NAME = /^[A-Za-z]\w{0,29}$/;
/** These describe one request, so a tool of several cannot have them. */
const ONLY_FOR_STEPS = ['paginate', 'wait', 'stream', 'reach', 'contentType'] as const;

function readStep(reader: RuleReader, { name, operation, when, each, max, ...keys }: StepSection): StepRules {
  if (!STEP_NAME.test(name) || name === OWN_ARGUMENTS)
    throw reader
      .at('name')
      .error(
        `a step cannot be named ${name}`,
        'Use up to 30 letters, digits and _, starting with a letter, and not args.',
      );
  if (max !== undefined && each === undefined)
    throw reader.at('max').error('max limits the items of `each`, which this step lacks', 'Add `each`, or remove it.');
  return {
    ...reader.placed,
    name,
    operation: { ...reader.at('operation').placed, selector: operation.trim() },
    rules: readToolRules(reader, keys),
    when: when === undefined ? undefined : reader.overCall('when', when),
    each: each === undefined ? undefined : reader.overCall('each', each),
    max: max ?? DEFAULT_MAX_ITEMS,
  };
}

/** The tool's rules whose paths start with `name`, with that first part taken off. */
function shareOf(
  tool: ToolRules,
  name: string,
): Pick<ToolRules, 'args' | 'encode' | 'fixed' | 'add'> & { hide: PathRule[] } {
  const own = <Rule extends PathRule>(rules: readonly Rule[] = []): Rule[] =>
    rules.filter(({ path }) => path[0] === name).map((rule) => ({ ...rule, path: rule.path.slice(1) }));
  const args = tool.args.flatMap((rule) => {
    const paths = rule.paths.filter((path) => path[0] === name).map((path) => path.slice(1));
    return paths.length > 0 ? { ...rule, paths } : [];
  });
  return { args, encode: own(tool.encode), fixed: own(tool.fixed), hide: own(tool.hide), add: own(tool.add) };
}

/** Every field that the expressions of a tool with steps name. Those of an `item` are put under its list. */
function pathsNamed(steps: readonly StepRules[], { result: { select, ok }, fixed }: ToolRules): (readonly string[])[] {
  const ofSteps = steps.flatMap((step) => {
    const shared = fixed.filter(({ path }) => path[0] === step.name);
    const [list = []] = step.each ? fieldsReached(step.each) : [];
    return expressionsOf({ ...step, rules: { ...step.rules, fixed: [...step.rules.fixed, ...shared] } })
      .flatMap(fieldsReached)
      .map((path) => (path[0] === 'item' ? [...list, ...path.slice(1)] : path));
  });
  return [...ofSteps, ...[select, ok].flatMap((expression) => (expression ? fieldsReached(expression) : []))];
}

function withShare(step: StepRules, tool: ToolRules, named: readonly (readonly string[])[]): StepRules {
  const { rules } = step;
  const { args, encode, fixed, hide, add } = shareOf(tool, step.name);
  const { redact } = tool.result;
  const pathsRead = named.flatMap(([root, name, ...path]) => (root === 'steps' && name === step.name ? [path] : []));
  const hasCallersItems = step.each !== undefined && reads(step.each, 'args') && !reads(step.each, 'steps');
  return {
    ...step,
    rules: {
      ...rules,
      args,
      asStep: { isSelected: Boolean(tool.result.select), pathsRead, hasCallersItems },
      rest: tool.rest ?? 'drop',
      maxArgs: tool.maxArgs,
      // Each step checks them, so they also hold for a run that is resumed.
      allow: tool.allow?.length ? tool.allow.map((rule) => ({ ...rule, isOfSteps: true })) : undefined,
      timeoutMs: rules.timeoutMs ?? tool.timeoutMs,
      origins: mergeOrigins({ ...tool.origins, result: {}, stream: {} }, rules.origins),
      encode: [...rules.encode, ...encode],
      fixed: [...rules.fixed, ...fixed],
      hide: hide.length > 0 ? [...(rules.hide ?? []), ...hide] : rules.hide,
      add: [...rules.add, ...add],
      // What the tool hides must not show in a step's error either.
      result: redact?.length ? { ...rules.result, redact: [...(rules.result.redact ?? []), ...redact] } : rules.result,
    },
  };
}

function checkPaths(tool: ToolRules, names: readonly string[]): void {
  const written: (Placed & { path: FieldPath })[] = [
    ...tool.args.flatMap(({ place, paths }) => paths.map((path) => ({ place, path }))),
    ...[tool.encode, tool.fixed, tool.hide ?? [], tool.add].flat(),
  ];
  for (const { place, path } of written) {
    const [first] = path;
    if (path.length > 1 && (first === OWN_ARGUMENTS || names.some((name) => name === first))) continue;
    throw new SetupError(`${pathToString(path)}: a path starts with a step's name, and goes on with its field`, {
      place,
      remedy: path.length > 1 ? suggest(String(first), names) : `Write it like ${names[0]}.body.name.`,
    });
  }
}

/** Every expression of a step that may read `args`, `steps` or `item`. */
export function expressionsOf({
  when,
  each,
  rules,
}: Pick<StepRules, 'when' | 'each' | 'rules'>): (Expression & Placed)[] {
  const { poll, cancel } = rules.wait || {};
  const values = [...rules.fixed, ...(poll?.with ?? []), ...(cancel?.with ?? [])];
  const origins = values.flatMap(({ source, place }) =>
    source.kind === 'from' ? { ...source.expression, place } : [],
  );
  return [when ?? [], each ?? [], origins].flat();
}

function checkStepsRead(expression: Expression & Placed, earlier: readonly string[], all: readonly string[]): void {
  const { source, place } = expression;
  const wrong = fieldsRead(expression, 'steps').find((name) => name && !earlier.includes(name));
  if (wrong === undefined) return;
  if (!all.includes(wrong))
    throw new SetupError(`${source} reads steps.${wrong}, and there is no such step`, {
      place,
      remedy: suggest(wrong, all),
    });
  throw new SetupError(`${source} reads steps.${wrong}, which has not run by then`, {
    place,
    remedy:
      wrong === all[earlier.length]
        ? 'A step reads only those above it.'
        : `Move ${wrong} above the step that reads it.`,
  });
}

function checkReferences(steps: readonly StepRules[], { result }: ToolRules): void {
  const names = steps.map(({ name }) => name);
  for (const [index, step] of steps.entries()) {
    if (names.indexOf(step.name) < index)
      throw new SetupError(`two steps are named ${step.name}`, { place: step.place, remedy: 'Rename one.' });
    for (const expression of expressionsOf(step)) {
      checkStepsRead(expression, names.slice(0, index), names);
      const hasItem = step.each && expression !== step.when && expression !== step.each;
      if (hasItem || fieldsRead(expression, 'item').length === 0) continue;
      throw new SetupError(`${expression.source} reads item, which only the values of a step with \`each\` have`, {
        place: expression.place,
        remedy: step.each ? 'To skip some items, filter the list, as in each: "steps.find[?open]".' : 'Add `each`.',
      });
    }
  }
  for (const expression of [result.select, result.ok]) if (expression) checkStepsRead(expression, names, names);
}

/** Reads a tool with `steps`, and hands each of its field rules to the step that the path names. */
export function readSteps(
  outer: RuleReader,
  sections: readonly StepSection[],
  section: SharedSection,
): { rules: ToolRules; steps: StepRules[]; ownArguments: ToolRules } {
  const reader = outer.withRoots('steps', 'item');
  const { result: { decode, error, select, ok } = {}, args = {} } = section;
  const [misplaced] = [
    ...ONLY_FOR_STEPS.filter((key) => section[key] !== undefined).map((key) => [key]),
    ...(decode ? [['result', 'decode']] : []),
    ...(error ? [['result', 'error']] : []),
  ];
  if (misplaced)
    throw reader.at(...misplaced).error(`${misplaced.join('.')} has no effect beside steps`, 'Move it into its step.');
  const read = readToolRules(reader, { ...section, args: withOwnFields(args, `${OWN_ARGUMENTS}.body`) });
  const overCall = (key: string, source: string | null | undefined): (Expression & Placed) | undefined =>
    source ? reader.at('result').overCall(key, source) : undefined;
  const rules = { ...read, result: { ...read.result, select: overCall('select', select), ok: overCall('ok', ok) } };
  const own = sections.map((step, index) => readStep(reader.at('steps', index), step));
  checkPaths(
    rules,
    own.map(({ name }) => name),
  );
  const named = pathsNamed(own, rules);
  const steps = own.map((step) => withShare(step, rules, named));
  checkReferences(steps, rules);
  return { rules, steps, ownArguments: { ...NO_RULES, ...shareOf(rules, OWN_ARGUMENTS), place: rules.place } };
}
