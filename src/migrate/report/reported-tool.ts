import type { Config } from '../../config/config.js';
import { EACH, type FieldPath, pathToString } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { LOCATIONS } from '../../model/operation.js';
import type { Scope } from '../../schema/binding.js';
import type { Profile } from '../../schema/profiles.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { estimateTokens, type Tool } from '../../tools/tool.js';
import { accessOf } from '../survey.js';
import { conductOf } from './conduct.js';
import { inputTree } from './input-tree.js';
import type { FlatArgument, ReportedRequest, ReportedTool, ToolHeading, ToolSummary } from './report-format.js';
import type { ShownText } from './shown-text.js';

export interface ReportSetting {
  config: Config;
  profile: Profile;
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
      type: `${[item.type ?? 'any'].flat().join(' | ')}${pathToString(levels)}`,
      required,
      folded: form === 'folded',
      paths: filled.map(pathToString),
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

function requestsOf(tool: ConvertedTool, reach: readonly FieldPath[], { shown }: ReportSetting): ReportedRequest[] {
  const recipes = { call: tool.recipe, ...tool.waitRecipes };
  return (['call', 'poll', 'cancel'] as const).flatMap((purpose) => {
    const recipe = recipes[purpose];
    if (!recipe) return [];
    const sent = purpose === 'call' ? reach.filter(([location]) => isLocation(location)) : [];
    return { purpose, operation: recipe.operation.id, input: inputTree(recipe, tool.source, sent, shown), conduct: [] };
  });
}

/** Some arguments, such as a page's cursor, steer the call and fill no field. */
const isLocation = (step: unknown): boolean => LOCATIONS.some((location) => location === step);

/** What is known of a tool without working out its arguments. */
export function headingOf(tool: Tool): Omit<ToolHeading, 'description' | 'tokens'> {
  const operation = tool instanceof ConvertedTool ? tool.operation : undefined;
  return {
    name: tool.name,
    operation: operation?.id ?? 'hand-written',
    alias: operation?.alias,
    service: tool.serviceName ?? '',
    access: accessOf(tool),
  };
}

export function reportedTool(tool: Tool, setting: ReportSetting): ReportedTool {
  const { config, profile, shown } = setting;
  const flat = flatArguments(tool.flattened.scope, tool.flattened.schema, '', []);
  const reach = flat.flatMap((argument) => argument.reach);
  const listing = tool.publish(profile);
  const converted = tool instanceof ConvertedTool ? tool : undefined;
  return {
    ...headingOf(tool),
    description: listing.description,
    tokens: estimateTokens(listing),
    place: converted?.ownRules.place ? shown.paths(converted.ownRules.place) : undefined,
    arguments: flat.map(({ reach: _reach, ...argument }) => argument),
    requests: converted ? requestsOf(converted, reach, setting) : [],
    conduct: converted ? conductOf(converted, config) : [],
    listing,
  };
}

export function summaryOf(tool: ReportedTool): ToolSummary {
  const { name, operation, alias, service, access, description, tokens } = tool;
  const words = new Set([
    ...tool.arguments.flatMap((argument) => [argument.name, ...argument.paths]),
    ...tool.requests.slice(1).map((request) => request.operation),
  ]);
  return { name, operation, alias, service, access, description, tokens, words: [...words].join(' ') };
}
