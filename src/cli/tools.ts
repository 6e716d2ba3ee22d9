import type { Project } from '../app/project.js';
import { accessOf } from '../commands/survey.js';
import { PAGE_CURSOR } from '../mapping/input-plan.js';
import { OWN_ARGUMENTS } from '../mapping/rules.js';
import { EACH, type FieldPath, pathToString } from '../model/field-path.js';
import { isObject, type Json } from '../model/json.js';
import type { Scope } from '../schema/binding.js';
import { clip, firstSentence } from '../schema/prose.js';
import type { ListingMode } from '../tools/catalog.js';
import { ConvertedTool } from '../tools/converted-tool.js';
import { StepsTool } from '../tools/steps/steps-tool.js';
import { estimateTokens, type PublishedTool, type Tool } from '../tools/tool.js';
import { printable, table } from './output.js';

function overview(tools: readonly PublishedTool[], mode: ListingMode): string {
  const rows = tools.map((tool) => {
    const { name, description, inputSchema, annotations } = tool;
    const access = annotations.readOnlyHint ? 'read' : annotations.destructiveHint ? 'destructive' : 'write';
    return [
      name,
      access,
      String(Object.keys(inputSchema.properties).length),
      String(estimateTokens(tool)),
      clip(firstSentence(description), 70),
    ];
  });
  const tokens = tools.reduce((sum, tool) => sum + estimateTokens(tool), 0).toLocaleString('en');
  const served = mode === 'list' ? '' : ` A server offers them through ${mode}; --discovery list lists them all.`;
  return `${table([['TOOL', 'ACCESS', 'ARGS', 'TOKENS', 'DESCRIPTION'], ...rows])}\n\n${tools.length} tool${tools.length === 1 ? '' : 's'}, about ${tokens} tokens.${served}`;
}

const member = (schema: Json | undefined, key: string): Json | undefined =>
  isObject(schema) ? schema[key] : undefined;
const typeText = (schema: Json | undefined): string =>
  member(schema, 'type') === 'array' ? `${typeText(member(schema, 'items'))}[]` : String(member(schema, 'type'));

function argumentRows(scope: Scope, schema: Json | undefined, prefix = '', base: FieldPath = []): string[][] {
  return scope.bindings.flatMap(({ name, paths, required, form, inner }) => {
    let published = member(member(schema, 'properties'), name);
    const wire =
      name === PAGE_CURSOR.name && paths[0][0] === PAGE_CURSOR.location
        ? '(paging)'
        : [...base, ...paths[0]][0] === OWN_ARGUMENTS
          ? '(read by expressions)'
          : paths.map((path) => pathToString([...base, ...path])).join(', ');
    const row = [
      prefix + name,
      typeText(published) + (form === 'folded' ? ' (folded)' : ''),
      required ? 'yes' : '',
      wire,
    ];
    if (!inner) return [row];
    const levels = Array.from({ length: inner.listDepth }, (): typeof EACH => EACH);
    for (const _ of levels) published = member(published, 'items');
    return [
      row,
      ...argumentRows(inner.scope, published, `${prefix}${name}${pathToString(levels)}.`, [
        ...base,
        ...paths[0],
        ...levels,
      ]),
    ];
  });
}

function fixedRows({ recipe }: ConvertedTool, base: FieldPath = []): string[][] {
  return recipe.plan.fixed.map(({ path, source }) => {
    const origin = base.length > 0 && source.kind === 'from' ? `, from ${source.expression.source}` : '';
    return ['(fixed)', '', '', pathToString([...base, ...path]) + origin];
  });
}

function stepsTable({ steps }: StepsTool): string {
  const rows = steps.map(({ name, mapped, when, each, max }) => [
    name,
    mapped.operation.id,
    accessOf(mapped),
    [when && `when ${when.source}`, each && `for each of ${each.source}, at most ${max}`].filter(Boolean).join('; ') ||
      'always',
  ]);
  return table([['STEP', 'OPERATION', 'ACCESS', 'RUNS'], ...rows]);
}

export function toolDetails(tool: Tool): string {
  const published = tool.publish('portable');
  const rows = argumentRows(tool.flattened.scope, tool.flattened.schema);
  if (tool instanceof ConvertedTool) rows.push(...fixedRows(tool));
  if (tool instanceof StepsTool) rows.push(...tool.steps.flatMap(({ name, mapped }) => fixedRows(mapped, [name])));
  const heading = `${tool.name}  (${tool instanceof ConvertedTool ? `${tool.operation.id}, ` : ''}about ${estimateTokens(published)} tokens)`;
  return [
    printable(`${heading}\n${published.description}`),
    ...(tool instanceof StepsTool ? [stepsTable(tool)] : []),
    rows.length > 0 ? table([['ARGUMENT', 'TYPE', 'REQUIRED', 'WIRE PATH'], ...rows]) : 'No arguments.',
  ].join('\n\n');
}

export async function showTools(
  project: Project,
  name: string | undefined,
  flags: { toolset?: string; json?: boolean },
): Promise<string> {
  const endpoint = project.endpoint(flags.toolset);
  const state = await endpoint.state();
  const { catalog, discovery } = state;
  if (name !== undefined) {
    const tool = await endpoint.findAny(name);
    return flags.json ? JSON.stringify({ tools: [catalog.publish(tool)] }) : toolDetails(tool);
  }
  return flags.json
    ? JSON.stringify({ tools: state.listing('list') })
    : overview(catalog.published, catalog.modeFor(discovery));
}
