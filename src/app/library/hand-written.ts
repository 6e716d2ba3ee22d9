import type { Runner } from '../../calls/call.js';
import { LocalTool } from '../../calls/local/local-tool.js';
import { refuseAltered } from '../../calls/write-back.js';
import { compileExpression } from '../../mapping/expression.js';
import type { AllowRule } from '../../mapping/rules.js';
import { ALLOW_ROOTS } from '../../mapping/rules.js';
import { messageOf, Rpc2McpError, SetupError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject, mapValues, parseExact } from '../../model/json.js';
import { fieldsRead, rootsRead } from '../../model/reading.js';
import { suggest } from '../../model/suggest.js';
import { DEFAULT_MAX_CHARS, type ToolResult, textResult, wrongArguments } from '../../results/output.js';
import { requireAllowed } from '../../tools/allow.js';
import type { Tool } from '../../tools/tool.js';
import { BUILT_IN_NAMES, MAX_TOOL_NAME, TOOL_NAME } from '../../tools/tool-names.js';
import type { SchemaIssue, ToolDefinition, TypedSchema } from './tool.js';
import { toolContext } from './tool-context.js';

const isTyped = (input: object): input is TypedSchema<unknown> => '~standard' in input;

function asJsonObject(value: unknown): JsonObject {
  const json = parseExact(JSON.stringify(value, (_key, each) => (typeof each === 'bigint' ? String(each) : each)));
  return isObject(json) ? json : {};
}

function jsonSchemaOf({ name, input }: ToolDefinition): JsonObject {
  const remedy = 'Give a Zod 4 object, or a JSON Schema with type: "object".';
  if (!input) throw new SetupError('it has no input', { place: name, remedy });
  let schema: JsonObject;
  try {
    schema = asJsonObject(isTyped(input) ? input['~standard'].jsonSchema.input({ target: 'draft-2020-12' }) : input);
  } catch (error) {
    throw new SetupError(`its input gives no JSON Schema (${messageOf(error)})`, { place: name, remedy });
  }
  if (schema.type !== 'object') throw new SetupError('its input is not an object', { place: name, remedy });
  return schema;
}

const nameOf = ({ path = [] }: SchemaIssue): string =>
  path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.') || 'arguments';

/** Zod would find an absent argument named `constructor` among what every object inherits. */
function withoutInherited(value: Json): unknown {
  if (Array.isArray(value)) return value.map(withoutInherited);
  return isObject(value) ? Object.setPrototypeOf(mapValues(value, withoutInherited), null) : value;
}

/** A schema library may apply defaults and checks that JSON Schema cannot say. */
async function parsed({ input }: ToolDefinition, args: unknown): Promise<unknown> {
  const verdict = isTyped(input) ? await input['~standard'].validate(args) : { value: args };
  if (!verdict.issues) return verdict.value;
  throw wrongArguments(verdict.issues.map((issue) => ({ name: nameOf(issue), text: issue.message })));
}

function resultOf(returned: string | ToolResult): ToolResult {
  if (typeof returned === 'string') return textResult(returned);
  if (!Array.isArray(returned?.content)) throw new Error('The handler must return text, or {content: [...]}.');
  const { content, structuredContent, isError } = returned;
  return { content, ...(structuredContent && { structuredContent }), ...(isError && { isError }) };
}

/** Whatever a handler throws is its caller's to read. */
async function explained<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof Rpc2McpError ? error : new Rpc2McpError(messageOf(error), { cause: error });
  }
}

/** A misspelled name is null, which some rules would let through. */
function allowRulesOf({ name: place, allow = [] }: ToolDefinition, names: readonly string[]): AllowRule[] {
  return [allow].flat().map((source) => {
    const rule = { ...compileExpression(source, 'allow', place, []), place };
    const known = [...ALLOW_ROOTS, ...names.map((name) => `args.${name}`)];
    const read = [...rootsRead(rule), ...fieldsRead(rule, 'args').map((name) => (name ? `args.${name}` : 'args'))];
    const stray = read.find((each) => !known.includes(each));
    if (stray)
      throw new SetupError(`allow reads ${stray}, which is not known`, { place, remedy: suggest(stray, known) });
    return rule;
  });
}

/** A definition as a tool. With `resume`, a job that it waits for may end in a handle. */
export function handWritten(tool: ToolDefinition, resume?: Runner['resume']): Tool {
  const { name, title, description, output, annotations, flatten, confirm, maxChars = DEFAULT_MAX_CHARS } = tool;
  const inputSchema = jsonSchemaOf(tool);
  const names = Object.keys(asJsonObject(inputSchema.properties ?? {}));
  const schemaText = JSON.stringify(inputSchema);
  const hasInheritedName = Object.getOwnPropertyNames(Object.prototype).some((key) => schemaText.includes(`"${key}":`));
  const allow = allowRulesOf(tool, names);
  return new LocalTool({
    ...{ name, title, description, inputSchema, flatten, confirm, resume, allow, audit: tool.audit },
    auditHides: tool.auditHides,
    outputSchema: output,
    annotations: { readOnlyHint: false, ...annotations },
    async prepare(given, call) {
      if (!annotations?.readOnlyHint) await refuseAltered(call, given, {});
      const value = await explained(() => parsed(tool, hasInheritedName ? withoutInherited(given) : given));
      const args = asJsonObject(value);
      requireAllowed(name, allow, call.applicant, args);
      const handle = async (): Promise<ToolResult> =>
        resultOf(await tool.run(value, toolContext(tool, args, call, resume !== undefined)));
      return {
        shown: () => ({ names, values: args }),
        run: async () => ({ kind: 'result', result: await explained(handle), maxChars }),
      };
    },
  });
}

/** Refuses what would hide a built-in tool or make a host reject the whole list. */
export function checkDefinitions(tools: readonly ToolDefinition[]): void {
  const seen = new Set<string>();
  for (const { name, description } of tools) {
    if (!TOOL_NAME.test(name ?? '') || BUILT_IN_NAMES.includes(name)) {
      throw new SetupError(`a tool cannot be named ${name}`, {
        remedy: `Use up to ${MAX_TOOL_NAME} letters, digits and _, and not the name of a built-in tool.`,
      });
    }
    if (seen.has(name)) throw new SetupError(`two tools are named ${name}`, { remedy: 'Rename one.' });
    if (!description) throw new SetupError('it has no description', { place: name, remedy: 'Say what it does.' });
    seen.add(name);
  }
}
