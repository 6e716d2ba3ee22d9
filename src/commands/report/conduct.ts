import type { Config } from '../../config/config.js';
import type { Expression } from '../../mapping/expression.js';
import type { ProgressRules } from '../../mapping/rules.js';
import { durationToString } from '../../model/duration.js';
import { pathToString } from '../../model/field-path.js';
import { outlineOfShape } from '../../results/outline.js';
import type { ServiceTool } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { declaredList, readResultShape } from '../../tools/result-select.js';
import type { ToolStep } from '../../tools/steps/step.js';
import { asksFirst } from '../survey.js';
import { codecToText } from './input-tree.js';
import type { Conduct } from './report-format.js';

type Setting = Expression | string | number | null | undefined;

function conduct(title: string, text: string, settings: Readonly<Record<string, Setting>> = {}): Conduct {
  return {
    title,
    text,
    settings: Object.entries(settings).flatMap(([key, value]): Conduct['settings'] => {
      if (value === undefined || value === null) return [];
      return [[key, typeof value === 'object' ? value.source : String(value)]];
    }),
  };
}

const duration = (ms: number | undefined): Setting => (ms === undefined ? undefined : durationToString(ms));

const progressSettings = ({ progress, total, remaining, message }: ProgressRules): Record<string, Setting> => ({
  progress,
  total,
  remaining,
  message,
});

function asking(tool: ServiceTool, config: Config): Conduct | undefined {
  if (!asksFirst(tool, config)) return undefined;
  const question = tool.rules.confirm?.question;
  return conduct('Asks first', 'Nothing is sent until a person says yes.', {
    question: typeof question === 'string' ? question : `Run ${tool.name}? (with its arguments)`,
  });
}

function bounding({ operation, recipe: { boundaries } }: ConvertedTool): Conduct | undefined {
  if (!boundaries?.isNarrowed || !operation.bounded?.fields.length) return undefined;
  return conduct('Bounds what is read', 'A caller follows no relation beyond the default, and those under reach.', {
    reach: boundaries.reach.map(({ path }) => path).join(', ') || undefined,
  });
}

function paging({ recipe }: ConvertedTool): Conduct | undefined {
  if (!recipe.plan.paginate) return undefined;
  const { by, max, items, next, into, start, total } = recipe.plan.paginate;
  return conduct('Reads pages', 'It joins the items of pages into one list.', {
    by,
    into: into && pathToString(into),
    start,
    items,
    next,
    total,
    max,
  });
}

function waiting({ canWait, rules, waitRecipes: { poll, cancel } }: ConvertedTool): Conduct | undefined {
  if (!canWait) return undefined;
  const wait = rules.wait || undefined;
  const text = poll
    ? 'It starts a job, and polls until the job ends.'
    : 'If the service answers with a job, it follows the job to its end.';
  return conduct('Waits', text, {
    operation: poll?.operation.id,
    until: wait?.until,
    failed: wait?.failed,
    ...progressSettings(wait ?? {}),
    every: duration(wait?.everyMs),
    for: duration(wait?.forMs),
    cancel: cancel?.operation.id,
  });
}

const KEPT = { all: 'gives them as a list', last: 'keeps the last one', none: 'keeps none of them' };

function streaming({ operation, rules, source }: ConvertedTool): Conduct | undefined {
  const hasRules = Object.values(rules.stream ?? {}).some((rule) => rule !== undefined);
  if (!hasRules && !['server', 'both'].includes(operation.traits.streaming)) return undefined;
  const { where, until, max, join, keep = 'all', forMs = rules.timeoutMs ?? source.streamMs } = rules.stream ?? {};
  const outcome = join ? 'joins their bytes into one file' : KEPT[keep];
  return conduct('Reads a stream', `It reports messages as they come, and ${outcome}.`, {
    where,
    join,
    until,
    ...progressSettings(rules.stream ?? {}),
    max,
    keep: join ? undefined : keep,
    for: duration(forMs),
  });
}

function shaping(tool: ServiceTool, text: string): Conduct | undefined {
  const { ok, error, decode, redact, select, view, overview, maxChars } = tool.rules.result;
  // A default `select` is written for one reply, so the items of pages and streams skip it.
  const isGathered = !('steps' in tool) && !tool.recipe.plan.paginate?.isOwn && (paging(tool) ?? streaming(tool));
  const skipsSelect = select?.isDefault && isGathered;
  const shape = conduct('Shapes the result', text, {
    ...Object.fromEntries(
      decode.map(({ path, codec }) => [`decode ${pathToString(path)}`, codecToText(codec.spec, 'decode')]),
    ),
    ok,
    error,
    redact: redact?.join(', ') || undefined,
    select: skipsSelect ? undefined : select,
    view,
    overview: overview === false ? 'off' : undefined,
    maxChars,
  });
  return shape.settings.length > 0 ? shape : undefined;
}

const RETURNS_ROOM = { names: 1000 };

/** What a model gets of a list, or under a view, where it gives no select of its own. */
function narrowing(tool: ServiceTool, { overview, keeping }: Config): Conduct | undefined {
  const { view, select, schema } = tool.rules.result;
  const returns = readResultShape(tool, (shape) => outlineOfShape(shape, RETURNS_ROOM));
  const more = 'With result_select, it can ask for any other part.';
  if (view) return conduct('Shows a view', `A model gets what the view finds. ${more}`, { returns });
  const list = declaredList(tool);
  if (!list || list.isInRecord) return undefined;
  const mayOverview = 'steps' in tool ? tool.rules.result.overview !== false : tool.mayOverview;
  const hasOverview = mayOverview && overview && keeping.lifetimeMs > 0 && !schema && (select?.isPath ?? true);
  const text = hasOverview
    ? 'A model gets a short list whole, and a long one as an overview of every item.'
    : 'A model gets the whole list, up to maxChars.';
  return conduct('Gives a list', `${text} ${more}`, { returns });
}

const following = (tool: ConvertedTool): (Conduct | undefined)[] => [
  bounding(tool),
  paging(tool),
  waiting(tool),
  streaming(tool),
];

/** What a tool does beyond sending its requests and passing on the reply, in the order that it happens. */
export function conductOf(tool: ServiceTool, config: Config): Conduct[] {
  const all = [
    tool.rules.listed ? conduct('Is listed', 'A host lists it beside the search tools.') : undefined,
    tool.scopes?.length
      ? conduct('Needs scopes', 'Over HTTP, a caller needs all of these.', { scopes: tool.scopes.join(', ') })
      : undefined,
    tool.allow?.length
      ? conduct(
          'Checks who calls, and with what',
          'All of these must hold. One that does not read args also hides the tool.',
          Object.fromEntries(tool.allow.map(({ source }, at) => [`allow ${at + 1}`, source])),
        )
      : undefined,
    tool.audit?.length
      ? conduct('Audits arguments', 'They go in the audit line, after redaction.', {
          audit: [...new Set(tool.audit)].join(', '),
        })
      : undefined,
    asking(tool, config),
    ...('steps' in tool ? [] : following(tool)),
    shaping(tool, 'The result goes through these rules before a model sees it.'),
    narrowing(tool, config),
  ];
  return all.filter((each) => each !== undefined);
}

export function conductOfStep({ name, when, each, max, mapped }: ToolStep): Conduct[] {
  const all = [
    when && conduct('May be skipped', 'It runs only if this holds.', { when }),
    each && conduct('Repeats', 'It runs once for each item.', { each, max }),
    ...following(mapped),
    shaping(mapped, `Later steps read it as steps.${name}, with nothing redacted.`),
  ];
  return all.filter((found) => found !== undefined);
}
