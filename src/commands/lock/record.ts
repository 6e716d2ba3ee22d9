import type { Config } from '../../config/config.js';
import type { Codec } from '../../mapping/codecs.js';
import type { FixedRule } from '../../mapping/rules.js';
import { ANY_DEPTH, pathToString } from '../../model/field-path.js';
import { mapValues, stringifyCanonical } from '../../model/json.js';
import { looksLikeCredential, MASK } from '../../privacy/secrets.js';
import { isServiceTool } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { RenamedTools } from '../../tools/renamed-tools.js';
import type { ToolStep } from '../../tools/steps/step.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Tool } from '../../tools/tool.js';
import { isInToolset } from '../../tools/toolset.js';
import { accessOf, asksFirst, compareText, faultOf, type OnProgress, withProgress } from '../survey.js';
import { asWritten } from './as-written.js';
import { hasToolsets, LOCK_VERSION, type Lock, type LockedCall, type LockedStep, type LockedTool } from './format.js';
import { type Overlays, sortedRecord, ValueRecorder } from './record-values.js';
import { shareTypes } from './share-types.js';

const codecText = ({ spec }: Codec): string =>
  typeof spec === 'string' ? spec : stringifyCanonical(JSON.parse(JSON.stringify(spec)));

function fixedText({ path, source }: FixedRule): string {
  if (source.kind === 'from') return `from ${source.expression.source}`;
  if (source.kind !== 'literal') return `generate ${source.kind}`;
  const isSecret = (name: string, value: unknown): boolean =>
    looksLikeCredential(name) && !(typeof value === 'string' && /^(\w+ )?\$\{\w+\}$/.test(value));
  if (source.isSecret || isSecret(String(path.at(-1)), source.value)) return MASK;
  return JSON.stringify(JSON.parse(stringifyCanonical(source.value)), (key, value) =>
    isSecret(key, value) ? MASK : value,
  );
}

function overlaysOf(tool: ConvertedTool): Overlays {
  const { locked, encode, declared } = tool.recipe.plan;
  const anyDepth = encode.filter(({ path }) => path.includes(ANY_DEPTH));
  return {
    paths: [
      ...locked,
      ...[...encode, ...tool.rules.add].map(({ path }) => path),
      ...declared.flatMap(({ paths }) => paths),
    ],
    variant: JSON.stringify([
      tool.source.settings.name,
      anyDepth.map(({ path, codec }) => pathToString(path) + codecText(codec)),
    ]),
  };
}

/** What a mapping does to the result, where a caller would see the difference. */
function resultOf({ rules: { result, stream, reach }, recipe, canWait }: ConvertedTool): [string, string][] {
  const entries = Object.entries({
    select: result.select?.source,
    view: result.view?.source,
    redact: result.redact?.toSorted().join(', '),
    reach: reach
      ?.map(({ path }) => path)
      .toSorted()
      .join(', '),
    pages: recipe.plan.paginate && 'joined',
    job: canWait ? 'awaited' : undefined,
    keep: stream?.keep,
    join: stream?.join?.source,
  }).flatMap(([key, text]): [string, string][] => (text ? [[key, text]] : []));
  return [
    ...entries,
    ...result.decode.map(({ path, codec }): [string, string] => [`decode ${pathToString(path)}`, codecText(codec)]),
  ];
}

function sectionsOf(tool: ConvertedTool): LockedCall {
  const { plan, contentType } = tool.recipe;
  const sections: Record<'fixed' | 'encode' | 'wire' | 'result', [string, string][]> = {
    fixed: plan.fixed.map((rule) => [pathToString(rule.path), fixedText(rule)]),
    encode: plan.encode.map(({ path, codec }) => [pathToString(path), codecText(codec)]),
    wire: Object.entries(tool.operation.wireFormat(contentType)).filter(([, text]) => text !== tool.operation.id),
    result: resultOf(tool),
  };
  const filled = Object.entries(sections).filter(([, entries]) => entries.length > 0);
  return mapValues(Object.fromEntries(filled), sortedRecord);
}

function recordStep({ mapped, when, each, max }: ToolStep): LockedStep {
  return {
    operation: mapped.operation.id,
    ...(when && { when: when.source }),
    ...(each && { each: each.source, max }),
    ...sectionsOf(mapped),
  };
}

function recordSteps(tool: StepsTool, recorder: ValueRecorder): Pick<LockedTool, 'arguments' | 'steps' | 'result'> {
  const { steps, rules, flattened } = tool;
  const ofSteps = steps.map(({ name, mapped }) => ({ name, ...overlaysOf(mapped) }));
  const overlays = {
    paths: ofSteps.flatMap(({ name, paths }) => paths.map((path) => [name, ...path])),
    variant: ofSteps.map(({ variant }) => variant).join(),
  };
  const { select, view, ok } = rules.result;
  const result = {
    ...(ok && { ok: ok.source }),
    ...(select && { select: select.source }),
    ...(view && { view: view.source }),
  };
  return {
    arguments: recorder.argumentsOf(flattened.scope, overlays),
    steps: Object.fromEntries(steps.map((step) => [step.name, recordStep(step)])),
    ...((ok || select || view) && { result }),
  };
}

/** The toolsets of each tool, by its name. */
function toolsetsOf(tools: readonly Tool[], { toolsets }: Config): Map<string, string[]> {
  const renamed = new RenamedTools(tools);
  const namesFor = (tool: Tool): string[] =>
    [...toolsets].flatMap(([name, toolset]) => (isInToolset(tool, toolset, renamed) ? name : [])).sort();
  return new Map(tools.map((tool) => [tool.name, namesFor(tool)]));
}

function recordTool(tool: Tool, toolsets: string[], config: Config, recorder: ValueRecorder): LockedTool {
  const allow = [...new Set(tool.allow?.map(({ source }) => source))].sort();
  const audit = [...new Set(tool.audit)].sort();
  const shared = {
    access: accessOf(tool),
    ...(allow.length > 0 && { allow }),
    ...(audit.length > 0 && { audit }),
    ...(toolsets.length > 0 && { toolsets }),
  };
  if (!isServiceTool(tool))
    return { ...shared, arguments: recorder.argumentsOf(tool.flattened.scope, { paths: [], variant: tool.name }) };
  const service = tool.serviceName;
  const confirm: Pick<LockedTool, 'confirm'> = asksFirst(tool, config) ? { confirm: true } : {};
  if (tool instanceof StepsTool) return { service, ...shared, ...confirm, ...recordSteps(tool, recorder) };
  return {
    service,
    operation: tool.operation.id,
    ...shared,
    ...confirm,
    arguments: recorder.argumentsOf(tool.flattened.scope, overlaysOf(tool)),
    ...sectionsOf(tool),
  };
}

/** The lock of some tools. One whose operation is broken is not offered, and so not recorded. */
export function recordTools(tools: readonly Tool[], config: Config, onProgress?: OnProgress): Lock {
  const recorder = new ValueRecorder();
  const sorted = asWritten(tools, config.services).sort((a, b) => compareText(a.name, b.name));
  const toolsets = toolsetsOf(tools, config);
  const recorded: [string, LockedTool][] = [];
  for (const tool of withProgress(sorted, onProgress))
    if (!faultOf(tool)) recorded.push([tool.name, recordTool(tool, toolsets.get(tool.name) ?? [], config, recorder)]);
  const lock = shareTypes({ rpc2mcpLock: LOCK_VERSION, tools: Object.fromEntries(recorded), types: recorder.types() });
  return config.toolsets.size > 0 && !hasToolsets(lock) ? { hasToolsets: true, ...lock } : lock;
}
