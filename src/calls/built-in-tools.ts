import { isObject, type Json, type JsonObject } from '../model/json.js';
import { describeArgument, describeTool, searchHit } from '../tools/describe.js';
import type { Tool } from '../tools/tool.js';
import { LocalTool, type LocalToolSpec } from './local-tool.js';
import { Refusal } from './refusal.js';
import { textResult } from './shape-result.js';
import type { CallContext, CallOutcome } from './surface.js';

const MAX_HITS = 8;
/** The first hits are the likely ones, and get room for their whole signature. A result stays within 2,000 tokens. */
const SIGNATURE_ROOM = [900, 700, 500];
const SIGNATURE_ROOM_AFTER = 200;

/** What the built-in tools work on: the tools of one endpoint. */
export interface BuiltInHost {
  /** Throws an `UnknownNameError` with the nearest name. */
  find(name: string): Promise<Tool>;
  search(query: string, limit: number): Promise<Tool[]>;
  run(tool: Tool, args: JsonObject, context: CallContext): Promise<CallOutcome> | CallOutcome;
  resume(handle: string, context: CallContext): Promise<CallOutcome>;
}

export type BuiltInTools = Record<'search' | 'describe' | 'call' | 'callRead' | 'wait', LocalTool>;

const text = (description: string): JsonObject => ({ type: 'string', description });
const takes = (properties: JsonObject, ...required: string[]): JsonObject => ({ type: 'object', properties, required });
const answer = (tool: string, value: Json): CallOutcome => ({
  status: 'ok',
  tool,
  result: textResult(JSON.stringify(value)),
});
const READ_ONLY = { readOnlyHint: true };

/** `subject` says what there is to find, such as `845 tools of GitHub`. */
export function builtInTools(host: BuiltInHost, subject: string): BuiltInTools {
  const caller = (name: string, description: string, annotations: LocalToolSpec['annotations']): LocalTool =>
    new LocalTool({
      name,
      description,
      annotations,
      inputSchema: takes(
        {
          name: text('A name that search_tools gave.'),
          arguments: { type: 'object', description: "That tool's arguments." },
        },
        'name',
      ),
      async run(args, context) {
        const tool = await host.find(String(args.name));
        if (annotations.readOnlyHint && !tool.readOnly)
          throw new Refusal(`${tool.name} is not read-only. Call it through call_tool.`);
        return host.run(tool, isObject(args.arguments) ? args.arguments : {}, context);
      },
    });
  return {
    search: new LocalTool({
      name: 'search_tools',
      description: `Search ${subject} by what you want to do. Start here. Each hit has the tool's arguments (? marks optional ones), so you can call it next.`,
      annotations: READ_ONLY,
      inputSchema: takes({ query: text('A few words, such as "list open invoices".') }, 'query'),
      async run({ query }) {
        const tools = (await host.search(String(query), MAX_HITS)).map((tool, rank) =>
          searchHit(tool, SIGNATURE_ROOM[rank] ?? SIGNATURE_ROOM_AFTER),
        );
        return answer(
          'search_tools',
          tools.length > 0
            ? { tools }
            : { tools, note: 'Nothing matches. Try other words for the thing or the action.' },
        );
      },
    }),
    describe: new LocalTool({
      name: 'describe_tool',
      description:
        'Give the full description and schema of a tool, or of one nested argument whose fields are only sketched (there, * marks required fields).',
      annotations: READ_ONLY,
      inputSchema: takes(
        {
          name: text("The tool's name."),
          argument: text('An argument, or a path inside one such as spec.containers.'),
        },
        'name',
      ),
      async run({ name, argument }) {
        const tool = await host.find(String(name));
        return answer('describe_tool', argument ? describeArgument(tool, String(argument)) : describeTool(tool));
      },
    }),
    call: caller('call_tool', 'Call any tool that search_tools found. It may change data.', {
      readOnlyHint: false,
      destructiveHint: true,
    }),
    callRead: caller(
      'call_read_tool',
      'Call a read-only tool that search_tools found. Prefer it to call_tool where a hit says readOnly.',
      READ_ONLY,
    ),
    wait: new LocalTool({
      name: 'wait_for_job',
      description:
        'Go on waiting for a job that another tool left running. Gives its result, or a new handle if it still runs.',
      annotations: READ_ONLY,
      inputSchema: takes({ handle: text('The handle, exactly as it was given.') }, 'handle'),
      run: ({ handle }, context) => host.resume(String(handle), context),
    }),
  };
}
