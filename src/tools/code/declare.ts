import { PAGE_CURSOR } from '../../mapping/input-plan.js';
import { Rpc2McpError } from '../../model/errors.js';
import { parsePath } from '../../model/field-path.js';
import { isObject } from '../../model/json.js';
import { suggest } from '../../model/suggest.js';
import { joinSentences } from '../../schema/prose.js';
import { ANY, type Shape } from '../../schema/shape.js';
import { structureWithin } from '../../schema/sketch.js';
import { describeArgument, describeTool } from '../describe.js';
import { confirmationOf, type Tool } from '../tool.js';
import { argumentType, commentOf } from './argument-type.js';
import { ResultType } from './result-type.js';
import { docComment } from './typescript.js';

const BINARY = '{bytes: string /* base64 */; mediaType: string}';

function shapeInResult(tool: Tool, path: string): Shape {
  let shape = tool.resultShape?.() ?? ANY;
  for (const step of parsePath(path)) {
    if (typeof step !== 'string') continue;
    const fields = structureWithin(shape).structure?.parts.fields;
    const field = fields?.get(step);
    if (!field)
      throw new Rpc2McpError(`The result of ${tool.name} declares no field ${step}`, {
        remedy: suggest(step, fields?.keys() ?? []),
      });
    shape = field;
  }
  return shape;
}

function afterResult({ aliases, isPartial }: ResultType, path: string): string[] {
  const example = path ? `${path}.FIELD` : 'FIELD.FIELD';
  return [...aliases, ...(isPartial ? [`// To see inside an \`object\`, pass its path: result: "${example}".`] : [])];
}

function declareTool(tool: Tool, confirmDestructive: boolean): string[] {
  const { inputSchema } = describeTool(tool);
  const shape = tool.resultShape?.() ?? ANY;
  const result = new ResultType(shape);
  const isPaged = tool.flattened.scope.bindings.some(({ paths }) => paths[0][0] === PAGE_CURSOR.location);
  const cursor = isPaged && shape.has('array') ? ` & {${PAGE_CURSOR.name}?: string /* set while more remain */}` : '';
  const isOptional =
    !isObject(inputSchema) || !Array.isArray(inputSchema.required) || inputSchema.required.length === 0;
  const about = joinSentences([
    tool.wholeDescription(),
    tool.readOnly ? 'Read-only.' : tool.destructive ? 'Destructive.' : 'Writes.',
    confirmationOf(tool, confirmDestructive) !== false && 'A person must confirm it, so it throws in code.',
  ]);
  const returned = shape.isBytes ? BINARY : result.text + cursor;
  return [
    'declare const tools: {',
    docComment(about),
    `${tool.name}(args${isOptional ? '?' : ''}: ${argumentType(inputSchema)}): Promise<${returned}>;`,
    '};',
    ...afterResult(result, ''),
  ];
}

function declareArgument(tool: Tool, argument: string): string[] {
  const { schema, note } = describeArgument(tool, argument);
  const about = joinSentences([
    isObject(schema) && commentOf(schema),
    Boolean(note) && `To see inside a Record, ask for its path, as in "${argument}.FIELD".`,
  ]);
  return [...(about ? [docComment(about)] : []), `type Argument = ${argumentType(schema)};`];
}

function declareResult(tool: Tool, path: string): string[] {
  const result = new ResultType(shapeInResult(tool, path));
  return [`type Result = ${result.text};`, ...afterResult(result, path)];
}

/** A tool in TypeScript, as code calls it. With a path in its arguments or its result, only what is there. */
export function declare(tool: Tool, argument: string, result: string, confirmDestructive: boolean): string {
  const parts = [...(argument ? declareArgument(tool, argument) : []), ...(result ? declareResult(tool, result) : [])];
  return (parts.length > 0 ? parts : declareTool(tool, confirmDestructive)).join('\n');
}
