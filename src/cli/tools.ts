import type { Project } from '../config/project.js';
import { PAGE_CURSOR } from '../mapping/input-plan.js';
import { EACH, type FieldPath, pathToString } from '../model/field-path.js';
import { isObject, type Json } from '../model/json.js';
import type { Scope } from '../schema/binding.js';
import { clip, firstSentence } from '../schema/prose.js';
import { ConvertedTool } from '../tools/converted-tool.js';
import { estimateTokens, type PublishedTool, type Tool } from '../tools/tool.js';
import { printable, table } from './output.js';

function overview(tools: readonly PublishedTool[], usesSearch: boolean): string {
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
  const served = usesSearch ? ' A server offers them through search; --discovery list lists them all.' : '';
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

export function toolDetails(tool: Tool): string {
  const published = tool.publish('portable');
  const fixed =
    tool instanceof ConvertedTool
      ? tool.recipe.plan.fixed.map(({ path }) => ['(fixed)', '', '', pathToString(path)])
      : [];
  const rows = [...argumentRows(tool.flattened.scope, tool.flattened.schema), ...fixed];
  const heading = `${tool.name}  (${tool instanceof ConvertedTool ? `${tool.operation.id}, ` : ''}about ${estimateTokens(published)} tokens)`;
  return `${printable(`${heading}\n${published.description}`)}\n\n${rows.length > 0 ? table([['ARGUMENT', 'TYPE', 'REQUIRED', 'WIRE PATH'], ...rows]) : 'No arguments.'}`;
}

export async function showTools(
  project: Project,
  name: string | undefined,
  flags: { toolset?: string; json?: boolean },
): Promise<string> {
  const endpoint = project.endpoint(flags.toolset);
  const { catalog, discovery } = await endpoint.state();
  if (name !== undefined) {
    const tool = await endpoint.findAny(name);
    return flags.json ? JSON.stringify({ tools: [tool.publish(catalog.profile)] }) : toolDetails(tool);
  }
  return flags.json
    ? JSON.stringify({ tools: endpoint.listing(catalog, false) })
    : overview(catalog.published, catalog.usesSearch(discovery));
}
