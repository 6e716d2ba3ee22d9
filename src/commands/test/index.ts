import type { Endpoint } from '../../app/endpoint.js';
import type { Project } from '../../app/project.js';
import { Call } from '../../calls/call.js';
import { callInner } from '../../calls/inner-call.js';
import { Rpc2McpError } from '../../model/errors.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { TestResult } from '../../model/outcomes.js';
import { hasWrittenReplies } from '../../model/written-replies.js';
import { maskSecrets } from '../../privacy/redact.js';
import { openStore } from '../../store/open-store.js';
import type { Store } from '../../store/store.js';
import { confirmationOf } from '../../tools/tool.js';
import type { SurveyOptions } from '../survey.js';
import { mentions, refute, show } from './assertion.js';
import { lowerCaseHeaders, TestExchange } from './exchange.js';
import type { TestSection } from './format.js';
import { readTests, type ToolTest } from './read-tests.js';

export interface TestRunOptions extends SurveyOptions {
  /** Also runs the tests without `replies`, which call the service. */
  live?: boolean | undefined;
  /** Lets those write. */
  yes?: boolean | undefined;
  /** What `${NAME}` in a test file reads. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Ends the test under way, and skips the rest. */
  signal?: AbortSignal | undefined;
}

type Verdict = Pick<TestResult, 'status' | 'messages'>;
type Ending = { value: Json } | { error: string };

/** No tool has this name, so a hand-written tool is never passed over for the converted one that it replaces. */
const TESTER = 'rpc2mcp test';

const skipped = (why: string): Verdict => ({ status: 'skipped', messages: [why] });

async function callFor(test: Pick<TestSection, 'tool' | 'args'>, call: Call): Promise<Ending> {
  try {
    return { value: await callInner(call, test.tool, test.args ?? {}, { inheritsConfirmation: true }) };
  } catch (error) {
    if (error instanceof Rpc2McpError) return { error: error.message };
    if (call.signal.aborted) return { error: 'The call was cancelled.' };
    throw error;
  }
}

function faultsOfEnding({ fails, result }: ToolTest, ending: Ending, hide: (value: Json) => Json): string[] {
  if ('value' in ending) {
    if (fails === undefined) return result.flatMap((each) => refute('result', each, ending.value, hide) ?? []);
    return [`fails: ${fails}\nthe call succeeded with: ${show(hide(ending.value))}`];
  }
  if (fails === undefined) return [`the call failed: ${ending.error}`];
  // An error shows a reply as JSON, in which quotes are escaped.
  const spellings = [String(fails), JSON.stringify(String(fails)).slice(1, -1)];
  if (fails === true || spellings.some((text) => ending.error.includes(text))) return [];
  return [`fails: ${fails}\nthe error was: ${ending.error}`];
}

async function judge(test: ToolTest, endpoint: Endpoint, scratch: Store, options: TestRunOptions): Promise<Verdict> {
  const { live, yes, signal } = options;
  const { host, catalog } = await endpoint.state();
  const tool = catalog.get(test.tool);
  if (!tool) return { status: 'failed', messages: [catalog.unknown(test.tool).message] };
  const isLive = !test.replies;
  if (signal?.aborted) return skipped('The run was interrupted.');
  if (isLive && !live) return skipped('It has no replies, so it calls the service. Pass --live.');
  if (isLive && !yes && (!tool.readOnly || confirmationOf(tool, host.confirmDestructive) !== false))
    return skipped(`It ${tool.readOnly ? 'needs a confirmation' : 'writes to the service'}. Pass --yes too.`);

  const exchange = new TestExchange(test.replies);
  const { caller, headers } = test;
  const request = {
    signal: AbortSignal.any(signal ? [signal, exchange.signal] : [exchange.signal]),
    caller,
    headers: lowerCaseHeaders(headers),
    confirmed: true,
    tap: exchange.tap,
  };
  const call = new Call({ name: TESTER }, request, isLive ? host : { ...host, store: scratch });
  const ending = await hasWrittenReplies.run(!isLive, () => callFor(test, call));
  const hide = (value: Json): Json => maskSecrets(value, call.mask);
  // A step may pass on what a real service gave it, and what the mapping keeps from view.
  const hideSent = (sent: Json): Json => hide(isLive ? (endpoint.maskForLog({ sent }).sent ?? null) : sent);
  const failedEarly = 'error' in ending && exchange.sent(() => false).length === 0;
  // What is wrong with requests that an unexpected failure has kept from being made says nothing new.
  const isUnsent = failedEarly && test.fails === undefined;
  // Otherwise a mistyped argument would pass for the failure that a reply is meant to cause.
  const isWrongFailure = failedEarly && test.fails === true && Boolean(test.replies?.length);
  const faults = [
    ...(exchange.shortage ? [exchange.shortage] : faultsOfEnding(test, ending, hide)),
    ...(isWrongFailure
      ? [`the call failed before it read a reply: ${ending.error}\nIf that is meant, write \`replies: []\`.`]
      : []),
    ...(isUnsent ? [] : test.sent).flatMap((each) => {
      const sent = exchange.sent((id) => mentions(each, id));
      return refute('sent', each, sent, hideSent) ?? [];
    }),
  ];
  return { status: faults.length > 0 ? 'failed' : 'passed', messages: faults.map(call.mask) };
}

/** What a test's `sent` and `result` would read. */
export interface Playback {
  sent: JsonObject[];
  ending: Ending;
}

/** Runs a tool against written replies, as a test does, and judges nothing. No service hears of it. */
export async function playBack(
  endpoint: Endpoint,
  { replies = [], ...test }: Pick<TestSection, 'tool' | 'args' | 'replies'>,
): Promise<Playback> {
  const [{ host }, exchange, store] = [await endpoint.state(), new TestExchange(replies), openStore()];
  const call = new Call(
    { name: TESTER },
    { signal: exchange.signal, confirmed: true, tap: exchange.tap },
    { ...host, store },
  );
  const ending = await hasWrittenReplies.run(true, () => callFor(test, call)).finally(() => store.close());
  return { sent: exchange.sent(() => false), ending };
}

/** Runs the tests of some files, one after another. A file that is wrong throws before any test has run. */
export async function runTests(
  project: Project,
  files: readonly string[],
  options: TestRunOptions = {},
): Promise<TestResult[]> {
  const { env = process.env, live = false, toolset, onProgress } = options;
  const { tests, warnings } = await readTests(files, project.config.file, { variables: env, needsSecrets: live });
  for (const warning of warnings) project.log.write('warn', warning);
  // Written replies need no store of the project's, and must leave nothing in it.
  const scratch = openStore();
  const results: TestResult[] = [];
  try {
    for (const test of tests) {
      onProgress?.(results.length, tests.length);
      const startedAt = Date.now();
      const verdict = await judge(test, project.endpoint(toolset), scratch, options);
      const { name, tool, file, place } = test;
      results.push({ name, tool, file, place, ...verdict, durationMs: Date.now() - startedAt });
    }
  } finally {
    await scratch.close();
  }
  return results;
}
