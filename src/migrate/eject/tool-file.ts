import type { JsonObject } from '../../model/json.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { CallWriter } from './call-code.js';
import { type Code, sourceFile } from './code.js';
import { callAround, importFrom, literal, object, prose, quote } from './syntax.js';
import { hasReference, type ValueWriter } from './values.js';
import { WrittenRules } from './written-rules.js';
import { hasObjectArgument, ZodWriter } from './zod-schema.js';

export interface ToolPlace {
  /** The identifier of the tool's service. */
  service: string;
  /** Its mapping, as it was written. */
  mapping: JsonObject;
  confirmDestructive: boolean;
}

/** The source of one tool. Throws a `SetupError` for a tool that cannot be ejected. */
export function toolFile(
  tool: ConvertedTool,
  place: ToolPlace,
  values: ValueWriter,
): { text: string; usesInt64: boolean } {
  const { name, title, description, inputSchema, outputSchema, annotations } = tool.publish('portable');
  const { scope } = tool.flattened;
  const written = new WrittenRules(tool, place.mapping);
  const text = (key: string, value: string): Code => {
    const original = written.value(key);
    return (hasReference(original) ? values.written(original) : undefined) ?? prose(value);
  };
  const callWriter = new CallWriter(tool, written, values);
  const zod = new ZodWriter(callWriter.schemaDefault, written.referringDefaults);
  const question = tool.rules.confirm?.question ?? (place.confirmDestructive && tool.destructive);
  const parameters = scope.bindings.length > 0 ? 'args, context' : '_args, context';
  const handler = callAround(`${place.service}.call`, 'context', callWriter.write());
  const definition = object(
    [
      ['name', quote(name)],
      ['title', title && text('title', title)],
      ['description', text('description', description)],
      ['annotations', literal(annotations)],
      ['input', zod.arguments(scope, inputSchema)],
      ['flatten', hasObjectArgument(scope) ? 'false' : undefined],
      ['output', outputSchema && literal(outputSchema)],
      ['confirm', question === false ? undefined : question === true ? 'true' : text('confirm', question)],
      ['run', [`(${parameters}) =>`, { indent: ['\n', handler] }]],
    ],
    true,
  );
  const imports = [
    ...importFrom('node:crypto', callWriter.usesUuid ? ['randomUUID'] : []),
    ...importFrom('rpc2mcp/runtime', ['defineTool', ...values.helpers]),
    'import * as z from "zod";',
    ...importFrom('../int64.js', zod.usesInt64 ? ['int64'] : []),
    ...importFrom('../services.js', [place.service]),
  ];
  return {
    text: sourceFile(imports, [['export default ', callAround('defineTool', definition), ';']]),
    usesInt64: zod.usesInt64,
  };
}
