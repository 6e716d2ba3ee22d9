import { Refusal } from '../../model/errors.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { type Keeping, READ_RESULT } from '../../results/kept-results.js';
import { jsonOutput } from '../../results/output.js';
import { readKept } from '../../results/read-result.js';
import { readSelect } from '../../results/select/select.js';
import { describeArgument, describeTool, searchHit } from '../../tools/describe.js';
import type { Tool } from '../../tools/tool.js';
import type { Prepared } from '../call.js';
import { HANDLE } from '../operation/waiting.js';
import { LocalTool, type LocalToolSpec } from './local-tool.js';

const MAX_HITS = 8;
/** The first hits are the likely ones, and get room for their whole signature. A result stays within 2,000 tokens. */
const HIT_ROOM = [
  { arguments: 900, returns: 800 },
  { arguments: 600, returns: 250 },
  { arguments: 400, returns: 120 },
];
const HIT_ROOM_AFTER = { arguments: 50, returns: 50 };

/** What the built-in tools work on: the tools of one endpoint, as far as `allow` shows them to these claims. */
export interface BuiltInHost {
  /** Throws an `UnknownNameError` with the nearest name. */
  find(name: string, claims: JsonObject | undefined): Promise<Tool>;
  search(query: string, limit: number, claims: JsonObject | undefined): Promise<Tool[]>;
}

export type BuiltInTools = Record<'search' | 'describe' | 'call' | 'callRead' | 'wait', LocalTool>;

export const text = (description: string): JsonObject => ({ type: 'string', description });
export const takes = (properties: JsonObject, ...required: string[]): JsonObject => ({
  type: 'object',
  properties,
  required,
});
const answer = (value: Json): Prepared => ({ run: () => jsonOutput(value) });
const READ_ONLY = { readOnlyHint: true };

export function waitTool(find: BuiltInHost['find']): LocalTool {
  return new LocalTool({
    name: 'wait_for_job',
    description:
      'Go on waiting for a job that another tool left running. Gives its result, or a new handle if it still runs.',
    annotations: READ_ONLY,
    inputSchema: takes({ handle: text('The handle, exactly as it was given.') }, 'handle'),
    async prepare({ handle }, call) {
      const opened = call.open(HANDLE, String(handle));
      const state = isObject(opened) ? opened : {};
      return { tool: await find(String(state.tool), call.applicant.claims), state };
    },
  });
}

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
          select: text("JMESPath over its result, to read less: items[?state=='open'].{id:id,by:author.name}"),
        },
        'name',
      ),
      async prepare(args, call) {
        const tool = await host.find(String(args.name), call.applicant.claims);
        if (annotations.readOnlyHint && !tool.readOnly)
          throw new Refusal(`${tool.name} is not read-only. Call it through call_tool.`);
        return {
          tool,
          args: isObject(args.arguments) ? args.arguments : {},
          select: readSelect('select', args.select),
        };
      },
    });
  return {
    search: new LocalTool({
      name: 'search_tools',
      description: `Search ${subject} by what you want to do. Start here. Each hit has the tool's arguments (? marks optional ones) and what it returns, so you can call it next.`,
      annotations: READ_ONLY,
      inputSchema: takes({ query: text('A few words, such as "list open invoices".') }, 'query'),
      async prepare({ query }, call) {
        const tools = (await host.search(String(query), MAX_HITS, call.applicant.claims)).map((tool, rank) =>
          searchHit(tool, HIT_ROOM[rank] ?? HIT_ROOM_AFTER),
        );
        return answer(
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
      async prepare({ name, argument }, call) {
        const tool = await host.find(String(name), call.applicant.claims);
        return answer(argument ? describeArgument(tool, String(argument)) : describeTool(tool));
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
    wait: waitTool((...wanted) => host.find(...wanted)),
  };
}

export function readResultTool({ folder }: Keeping): LocalTool {
  const files = folder ? ', or file:NAME for a file in the shared folder' : '';
  return new LocalTool({
    name: READ_RESULT,
    description: `Read more of a result that gave a handle. Base64 arguments of other tools also take result:HANDLE${files}.`,
    annotations: { readOnlyHint: true },
    inputSchema: {
      type: 'object',
      properties: {
        handle: { type: 'string' },
        select: { type: 'string', description: 'JMESPath. Any select has arithmetic, sum and group_by(@,&key).' },
        offset: { type: 'integer', description: 'Items or characters to skip. Negative counts from the end.' },
      },
      required: ['handle'],
    },
    prepare({ handle, select, offset }, call) {
      const wanted = {
        handle: String(handle).trim(),
        select: readSelect('select', select),
        offset: Number(offset ?? 0),
      };
      return { run: async () => ({ kind: 'result', result: await readKept(wanted, call) }) };
    },
  });
}
