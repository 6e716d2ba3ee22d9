import type { Config } from '../../config/config.js';
import { OWN_ARGUMENTS } from '../../mapping/rules.js';
import { EACH, type FieldPath, pathToString } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { LOCATIONS } from '../../model/operation.js';
import type { Scope } from '../../schema/binding.js';
import { isServiceTool } from '../../tools/build-tools.js';
import type { Catalog } from '../../tools/catalog.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import { estimateTokens, type Tool } from '../../tools/tool.js';
import { accessOf } from '../survey.js';
import { conductOf, conductOfStep } from './conduct.js';
import { connectionOf } from './connection.js';
import { inputTree, typeToText } from './input-tree.js';
import type {
  Conduct,
  FlatArgument,
  ReportedRequest,
  ReportedTool,
  ToolHeading,
  ToolSummary,
} from './report-format.js';
import type { ShownText } from './shown-text.js';

export interface ReportSetting {
  config: Config;
  catalog: Catalog;
  shown: ShownText;
}

const objectOf = (schema: Json | undefined): JsonObject => (isObject(schema) ? schema : {});

/** An argument's row gives these in its own way. */
const SHOWN_APART = ['type', 'description', 'properties', 'items', 'required'];

type PlacedArgument = FlatArgument & { reach: FieldPath[] };

function flatArguments(scope: Scope, schema: JsonObject, prefix: string, base: FieldPath): PlacedArgument[] {
  return scope.bindings.flatMap(({ name, paths, required, form, inner }) => {
    const published = objectOf(objectOf(schema.properties)[name]);
    let item = published;
    const levels: (typeof EACH)[] = [];
    for (; isObject(item.items); item = item.items) levels.push(EACH);
    const keywords = Object.entries({ ...item, ...published }).filter(([key]) => !SHOWN_APART.includes(key));
    const filled = paths.map((path) => [...base, ...path]);
    const own: PlacedArgument = {
      name: prefix + name,
      type: typeToText([item.type ?? 'any'].flat(), levels),
      required,
      folded: form === 'folded',
      // No request has a field for an argument that only expressions read.
      paths: filled.map((path) => pathToString(path[0] === OWN_ARGUMENTS ? path.toSpliced(1, 1) : path)),
      description: String(published.description ?? ''),
      ...(keywords.length > 0 && { keywords: Object.fromEntries(keywords) }),
      // Where the inside is spelled out, only what is spelled out is filled.
      reach: inner?.scope.bindings.length && form !== 'folded' ? [] : filled,
    };
    const inside = inner
      ? flatArguments(inner.scope, item, `${own.name}${pathToString(levels)}.`, [...base, ...paths[0], ...levels])
      : [];
    return [own, ...inside];
  });
}

function shownConduct(all: readonly Conduct[], shown: ShownText): Conduct[] {
  return all.map((each) => ({ ...each, settings: each.settings.map(([key, value]) => [key, shown.prose(value)]) }));
}

/** `reach` is what the arguments fill. With a `step`, the paths of the fields start with its name. */
function requestsOf(
  tool: ConvertedTool,
  reach: readonly FieldPath[],
  shown: ShownText,
  step?: string,
): ReportedRequest[] {
  const recipes = { call: tool.recipe, ...tool.waitRecipes };
  const connection = connectionOf(tool, shown);
  return (['call', 'poll', 'cancel'] as const).flatMap((purpose) => {
    const recipe = recipes[purpose];
    if (!recipe) return [];
    const sent = purpose === 'call' ? reach.filter(([location]) => isLocation(location)) : [];
    const input = inputTree(recipe, tool.source, sent, shown, step === undefined ? [] : [step]);
    const { id, alias } = recipe.operation;
    return { purpose, step, operation: id, alias, connection, input, conduct: [] };
  });
}

function requestsOfSteps({ steps }: StepsTool, reach: readonly FieldPath[], shown: ShownText): ReportedRequest[] {
  return steps.flatMap((step) => {
    const own = reach.filter(([first]) => first === step.name).map((path) => path.slice(1));
    return requestsOf(step.mapped, own, shown, step.name).map((request) =>
      request.purpose === 'call' ? { ...request, conduct: shownConduct(conductOfStep(step), shown) } : request,
    );
  });
}

/** Some arguments, such as a page's cursor, steer the call and fill no field. */
const isLocation = (step: unknown): boolean => LOCATIONS.some((location) => location === step);

/** What is known of a tool without working out its arguments. */
export function headingOf(tool: Tool): Omit<ToolHeading, 'description' | 'tokens'> {
  const operation = tool instanceof ConvertedTool ? tool.operation : undefined;
  const ofSteps = tool instanceof StepsTool ? tool.steps.map(({ mapped }) => mapped.operation.id) : undefined;
  return {
    name: tool.name,
    operation: operation?.id ?? ofSteps?.join(' → ') ?? 'hand-written',
    alias: operation?.alias,
    service: tool.serviceName ?? '',
    access: accessOf(tool),
  };
}

export function reportedTool(tool: Tool, setting: ReportSetting): ReportedTool {
  const { config, catalog, shown } = setting;
  const flat = flatArguments(tool.flattened.scope, shown.schema(tool.flattened.schema), '', []);
  const reach = flat.flatMap((argument) => argument.reach);
  const listing = catalog.publish(tool);
  const mapped = isServiceTool(tool) ? tool : undefined;
  const place = mapped?.ownRules.place;
  const requests =
    mapped && (mapped instanceof StepsTool ? requestsOfSteps(mapped, reach, shown) : requestsOf(mapped, reach, shown));
  return {
    ...headingOf(tool),
    description: shown.prose(listing.description),
    tokens: estimateTokens(listing),
    place: place ? shown.paths(place) : undefined,
    arguments: flat.map(({ reach: _reach, ...argument }) => argument),
    requests: requests ?? [],
    conduct: mapped ? shownConduct(conductOf(mapped, config), shown) : [],
    listing: shown.schema(listing),
  };
}

export function summaryOf(tool: ReportedTool): ToolSummary {
  const { name, operation, alias, service, access, description, tokens } = tool;
  const words = new Set([
    ...tool.arguments.flatMap((argument) => [argument.name, ...argument.paths]),
    ...tool.requests.slice(1).map((request) => request.operation),
    ...tool.requests.flatMap((request) => (request.step ? [request.step, request.alias ?? ''] : [])),
  ]);
  return { name, operation, alias, service, access, description, tokens, words: [...words].join(' ') };
}
