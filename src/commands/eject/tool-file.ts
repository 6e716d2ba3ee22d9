import { hiddenInAudit } from '../../calls/audit.js';
import type { ServiceTool } from '../../tools/build-tools.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import { confirmationOf } from '../../tools/tool.js';
import { allowCode, allowOfTool } from './allow-code.js';
import { CallWriter } from './call-code.js';
import { type Code, sourceFile } from './code.js';
import { fillsFields } from './request-tree.js';
import { StepsWriter } from './steps-code.js';
import { callAround, importFrom, literal, object, prose, quote } from './syntax.js';
import type { ValueWriter } from './values.js';
import { WrittenRules } from './written-rules.js';
import { hasObjectArgument, ZodWriter } from './zod-schema.js';

export interface ToolPlace {
  /** The identifier of the tool's service. */
  service: string;
  confirmDestructive: boolean;
}

function handlerOf(
  tool: ServiceTool,
  written: WrittenRules,
  { service }: ToolPlace,
  values: ValueWriter,
): { code: Code; usesArguments: boolean; usesUuid: boolean } {
  if (tool instanceof StepsTool) {
    const writer = new StepsWriter(tool, written, values);
    const code = writer.write(service);
    return { code, usesArguments: writer.usesArguments, usesUuid: writer.usesUuid };
  }
  const writer = new CallWriter(tool, written, values);
  const code = callAround(`${service}.call`, 'context', writer.write());
  return { code, usesArguments: fillsFields(written.scope), usesUuid: writer.usesUuid };
}

/** The source of one tool. Throws a `SetupError` for a tool that cannot be ejected. */
export function toolFile(
  tool: ServiceTool,
  place: ToolPlace,
  values: ValueWriter,
): { text: string; usesInt64: boolean } {
  const { name, title, description, inputSchema, outputSchema, annotations } = tool.publish('portable');
  const { scope } = tool.flattened;
  const written = new WrittenRules(tool, scope, values.writtenAt);
  const { keys, confirm } = tool.rules;
  const zod = new ZodWriter(written.schemaDefault, written.referringDefaults);
  const question = confirmationOf(tool, place.confirmDestructive);
  const handler = handlerOf(tool, written, place, values);
  const parameters = handler.usesArguments ? 'args, context' : '_args, context';
  const auditHides = tool.audit?.length ? hiddenInAudit(tool) : [];
  const definition = object(
    [
      ['name', quote(name)],
      ['title', title && (values.ifReferring(keys, 'title') ?? prose(title))],
      ['description', values.ifReferring(keys, 'description') ?? prose(description)],
      ['annotations', literal(annotations)],
      ['input', zod.arguments(scope, inputSchema)],
      ['flatten', hasObjectArgument(scope) ? 'false' : undefined],
      ['output', outputSchema && literal(outputSchema)],
      [
        'confirm',
        question === false
          ? undefined
          : question === true
            ? 'true'
            : (values.ifReferring(confirm?.keys) ?? prose(question)),
      ],
      ['allow', allowCode(allowOfTool(tool), values)],
      ['audit', tool.audit?.length ? literal([...new Set(tool.audit)]) : undefined],
      ['auditHides', auditHides.length > 0 ? literal(auditHides) : undefined],
      ['run', [`(${parameters}) =>`, { indent: ['\n', handler.code] }]],
    ],
    true,
  );
  const imports = [
    ...importFrom('node:crypto', handler.usesUuid ? ['randomUUID'] : []),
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
