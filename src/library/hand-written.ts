import type { CallPolicy } from '../calls/call.js';
import { wordQuestion } from '../calls/confirm.js';
import { LocalTool } from '../calls/local-tool.js';
import { ProgressReporter } from '../calls/progress.js';
import { Refusal, wrongArguments } from '../calls/refusal.js';
import { textResult } from '../calls/shape-result.js';
import type { CallContext, CallOutcome, ProgressUpdate, ToolResult } from '../calls/surface.js';
import { messageOf, SetupError } from '../model/errors.js';
import { isObject, type Json, type JsonObject, mapValues, parseExact } from '../model/json.js';
import { BUILT_IN_NAMES, MAX_TOOL_NAME, TOOL_NAME } from '../tools/tool-names.js';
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

class Handler {
  readonly #argumentNames: readonly string[];
  readonly #hasInheritedName: boolean;

  constructor(
    private readonly tool: ToolDefinition,
    schema: JsonObject,
    private readonly canResume: boolean,
  ) {
    const text = JSON.stringify(schema);
    this.#argumentNames = Object.keys(asJsonObject(schema.properties ?? {}));
    this.#hasInheritedName = Object.getOwnPropertyNames(Object.prototype).some((name) => text.includes(`"${name}":`));
  }

  async run(given: JsonObject, context: CallContext, policy: CallPolicy): Promise<CallOutcome> {
    const { name } = this.tool;
    try {
      const value = await parsed(this.tool, this.#hasInheritedName ? withoutInherited(given) : given);
      const args = asJsonObject(value);
      const question = context.confirmed ? undefined : this.#question(args, policy);
      if (question !== undefined) {
        const refusal = `Nothing was sent: a person must confirm ${name}, and this client cannot ask.`;
        return { status: 'unconfirmed', tool: name, result: textResult(refusal, true), question };
      }
      const result = await this.#withProgress(value, args, context, policy);
      return { status: result.isError ? 'failed' : 'ok', tool: name, result };
    } catch (error) {
      const status = context.signal?.aborted ? 'cancelled' : error instanceof Refusal ? 'refused' : 'failed';
      const text = status === 'cancelled' ? 'The call was cancelled.' : policy.secrets.mask(messageOf(error));
      return { status, tool: name, result: textResult(text, true) };
    }
  }

  #question(args: JsonObject, { confirmDestructive }: CallPolicy): string | undefined {
    const { name, confirm, annotations = {} } = this.tool;
    // As in MCP, a tool that says nothing may be destructive.
    const question =
      confirm ?? (confirmDestructive && !annotations.readOnlyHint && (annotations.destructiveHint ?? true));
    if (question === false) return undefined;
    const shown = new Map(Object.entries(args));
    return wordQuestion(name, question, this.#argumentNames, shown);
  }

  async #withProgress(value: unknown, args: JsonObject, call: CallContext, policy: CallPolicy): Promise<ToolResult> {
    const { signal, onProgress } = call;
    signal?.throwIfAborted();
    let reporter = onProgress && new ProgressReporter((update) => signal?.aborted || onProgress(update));
    const progress = (update: ProgressUpdate): void => reporter?.report(() => update);
    try {
      const context = toolContext(this.tool.name, args, call, policy, { progress, canResume: this.canResume });
      return resultOf(await this.tool.run(value, context));
    } finally {
      reporter?.end();
      reporter = undefined;
    }
  }
}

/** A definition as a tool that is flattened, repaired, confirmed and cancelled like a converted one. */
export function handWritten(tool: ToolDefinition, canResume = false): LocalTool {
  const { name, title, description, output, annotations, flatten } = tool;
  const inputSchema = jsonSchemaOf(tool);
  const handler = new Handler(tool, inputSchema, canResume);
  return new LocalTool({
    name,
    title,
    description,
    inputSchema,
    flatten,
    outputSchema: output,
    annotations: { readOnlyHint: false, ...annotations },
    run: (args, context, policy) => handler.run(args, context, policy),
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
