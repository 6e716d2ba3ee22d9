import type { EndpointState } from '../../app/endpoint-state.js';
import { reads } from '../../model/reading.js';
import { callsOf, type ServiceTool } from '../../tools/build-tools.js';
import { MAX_LISTED_TOOLS } from '../../tools/catalog.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';

/** What the ejected server will do differently from `serve`. */
export function caveats({ toolset }: EndpointState, tools: readonly ServiceTool[], hasInboundAuth: boolean): string[] {
  const sources = [...new Set(tools.map(({ source }) => source))];
  const values = [
    ...sources.flatMap(({ computedHeaders }) => computedHeaders),
    ...tools.flatMap(callsOf).flatMap(({ recipe }) => recipe.plan.fixed),
  ];
  const expressions = [
    ...values.flatMap(({ source }) => (source.kind === 'from' ? source.expression : [])),
    ...tools.flatMap((tool) => (tool instanceof StepsTool ? tool.expressions : [])),
  ];
  const anyReads = (...roots: string[]): boolean => expressions.some((expression) => reads(expression, ...roots));
  return [
    tools.length > MAX_LISTED_TOOLS &&
      `The server lists all ${tools.length} tools and has no search. Name fewer, or serve them through the library.`,
    anyReads('caller', 'headers') &&
      'Some tools read the caller or its headers. Headers need --http, and a caller needs the library.',
    sources.some(({ settings }) => settings.accounts) &&
      'Accounts are not copied. The variable that ends in _ACCOUNTS names their file, and the one in _ACCOUNT picks one.',
    sources.some(({ settings }) =>
      settings.authEntries.some((entry) => entry.kind === 'exchange' && !entry.subjectToken),
    ) && "auth.exchange needs a caller's verified token. Serve the tools through the library, or set its subjectToken.",
    anyReads('vars') &&
      Object.keys(toolset?.vars ?? {}).length === 0 &&
      'Some tools read vars. Eject with --toolset, or add `vars` to toolOptions in src/settings.ts.',
    (hasInboundAuth || toolset?.allow !== undefined) &&
      "The server does not tell callers apart, so server.auth and a toolset's allow are not carried over.",
    tools.some(({ scopes = [] }) => scopes.length > 0) &&
      'Some tools have scopes, which the ejected server does not check.',
    tools.some(({ allow = [] }) => allow.some((rule) => reads(rule, 'caller'))) &&
      'Some tools have an allow that reads the caller. With --http no caller is known, so it is judged without claims.',
    sources.some(({ mapping }) => mapping.resources.length + mapping.prompts.length > 0) &&
      'Resources and prompts are not ejected. Register them in src/server.ts.',
    sources.some(({ settings: { specs } }) => specs.length === 0 || specs.some((spec) => /^https?:/i.test(spec))) &&
      'A definition from a URL or from reflection is not copied. The server reads it at each start.',
  ].filter((caveat) => caveat !== false);
}
