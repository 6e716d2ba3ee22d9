import { durationToString } from '../../model/duration.js';
import { textResult } from '../../results/output.js';
import type { Catalog } from '../../tools/catalog.js';
import type { CodeLimits } from '../../tools/code/limits.js';
import { type BuiltInHost, takes, text } from '../local/built-in-tools.js';
import { LocalTool } from '../local/local-tool.js';

/** What `discovery: code` lists beside `search_tools`. */
export type CodeTools = Record<'describe' | 'run', LocalTool>;

function describeRun({ cpuMs, calls }: CodeLimits): string {
  return [
    'Run JavaScript that calls tools, and get only what it returns. Write the body of an async function, such as:',
    'const rows = await tools.list_orders({status: "open"}); return rows.map((row) => row.id);',
    'Find tools with search_tools, and their types with describe_tool. A call gives the whole result as a value, or throws.',
    'Page, join and filter in the code, and return little. Promise.all runs calls in parallel. console.log reports progress.',
    `There is no fetch, import or timer, and nothing lasts between runs. A run has ${calls} calls and ${durationToString(cpuMs)} of computing.`,
  ].join('\n');
}

/** Models wrap code in Markdown, whose fences would run as template strings. Lines keep their numbers. */
function withoutFence(code: string): string {
  const text = code.trimEnd();
  const opening = /^(\s*)```\w*(?=\s)/;
  return opening.test(text) && text.endsWith('```') ? text.slice(0, -'```'.length).replace(opening, '$1') : code;
}

export function codeTools(
  catalog: Catalog,
  find: BuiltInHost['find'],
  limits: CodeLimits,
  confirmDestructive: boolean,
): CodeTools {
  // A service's own tool keeps the name.
  let name = 'run_code';
  while (catalog.get(name)) name += '_js';
  const isReadOnly = catalog.tools.every((tool) => tool.readOnly);
  return {
    describe: new LocalTool({
      name: 'describe_tool',
      description: `Give a tool's TypeScript signature for ${name}, with the type of its result. Or give the type of one argument whose fields are only sketched (there, * marks required fields), or of one part of the result.`,
      annotations: { readOnlyHint: true },
      inputSchema: takes(
        {
          name: text("The tool's name."),
          argument: text('An argument, or a path inside one such as spec.containers.'),
          result: text('A path inside the result, such as items.owner.'),
        },
        'name',
      ),
      async prepare({ name, argument = '', result = '' }, call) {
        const [tool, { declare }] = await Promise.all([
          find(String(name), call.applicant.claims),
          import('../../tools/code/declare.js'),
        ]);
        const declared = declare(tool, String(argument), String(result), confirmDestructive);
        return { run: () => ({ kind: 'result', result: textResult(declared) }) };
      },
    }),
    run: new LocalTool({
      name,
      description: describeRun(limits),
      annotations: isReadOnly ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint: true },
      // Each call inside is judged by itself, and one that needs a person's yes throws.
      confirm: false,
      inputSchema: takes({ code: text('The body of an async JavaScript function. End it with return.') }, 'code'),
      async prepare({ code }, call) {
        const { CodeRun } = await import('./code-run.js');
        return { run: () => new CodeRun(withoutFence(String(code)), limits, call).run() };
      },
    }),
  };
}
