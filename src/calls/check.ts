import { Refusal } from '../model/errors.js';
import { scopesOf } from '../model/identity.js';
import {
  type JsonObject,
  mapValues,
  nestsDeeperThan,
  quoteBigIntegers,
  type WireObject,
  type WireValue,
} from '../model/json.js';
import { spelledTexts } from '../model/long-numbers.js';
import { RESULT_SELECT, readSelect } from '../results/select/select.js';
import type { Complaint } from '../schema/binding.js';
import { Conformer } from '../schema/conform.js';
import { argumentsFromProfile, type Profile } from '../schema/profiles.js';
import { rebuild } from '../schema/rebuild.js';
import { readsArguments, requireAllowed } from '../tools/allow.js';
import { callsOf } from '../tools/build-tools.js';
import { ConvertedTool } from '../tools/converted-tool.js';
import { takesSelect } from '../tools/result-select.js';
import { StepsTool } from '../tools/steps/steps-tool.js';
import type { Arguments, Tool } from '../tools/tool.js';
import { auditedArguments } from './audit.js';
import type { Call, Handler, Prepared, Runner } from './call.js';
import { ScopeRefusal } from './faults.js';
import { FileArguments } from './file-arguments.js';
import { LocalTool } from './local/local-tool.js';
import { withShownDecimals } from './long-decimals.js';
import { operationRunner } from './operation/send.js';
import { serviceKeyOf } from './shown-marks.js';
import { redactorOf } from './steps/step-results.js';
import { stepsRunner } from './steps/steps-runner.js';
import { refuseAltered } from './write-back.js';

/** The stage that finds the tool, and repairs and checks its arguments. It sets `call.prepared`, and sends nothing. */
export function checking<Result>(next: Handler<Result>): Handler<Result> {
  return async (call) => {
    const { name, args = {}, profile } = call.asked;
    const tool = call.tool ?? (await call.host.find(name, call.outer?.name ?? '', call.applicant.claims));
    call.prepared = await prepare(call, tool, args, profile);
    return next(call);
  };
}

async function prepare(call: Call, tool: Tool, all: JsonObject, profile: Profile = 'portable'): Promise<Prepared> {
  admit(call, tool);
  let given = takeSelect(call, tool, all);
  if (nestsDeeperThan(given, tool.valueDepth))
    throw new Refusal(`The arguments nest more than ${tool.valueDepth} deep (limits.valueDepth).`);
  const [first] = callsOf(tool);
  if (!tool.readOnly) given = await withShownDecimals(call, given, first && serviceKeyOf(first.source.settings));
  if (tool instanceof StepsTool) call.numbers.reserve(given);
  const files = new FileArguments(call);
  let args = repair(call, tool, given, profile, files);
  if (tool.audit?.length) call.noteAudited(auditedArguments(call, tool, args));
  if (files.hasReferences) args = await files.putIn(args, given, (named) => repair(call, tool, named, profile, files));
  if (!tool.readOnly && (tool instanceof ConvertedTool || tool instanceof StepsTool)) {
    const redactor = tool instanceof StepsTool ? redactorOf(tool.steps) : tool.redactor;
    const target = { service: tool.source.settings, redactor, replaces: replaces(tool) };
    await refuseAltered(call, files.hasReferences ? args.flat : given, target);
  }
  const prepared = await runnerOf(tool).prepare(args, call);
  if ('run' in prepared) return prepared;
  if ('args' in prepared) {
    call.select = prepared.select;
    return prepare(call, prepared.tool, prepared.args);
  }
  const { tool: waiting, state } = prepared;
  const { resume } = runnerOf(waiting);
  if (!resume) throw new Refusal(`${waiting.name} no longer waits for jobs.`);
  admit(call, waiting);
  call.select = readSelect(RESULT_SELECT, state.select);
  return { resumes: state, run: () => resume(state, call.outliveCaller()) };
}

/** Whether a tool stores what it is given in place of what was there, as far as its method or name tells. */
export function replaces(tool: Tool): boolean {
  const isUpdate = ({ operation }: ConvertedTool): boolean => /^(?:PUT|PATCH) /.test(operation.id);
  return (
    /(?:^|_)(?:update|set|replace|save|edit|modify|put|patch)(?:_|$)/.test(tool.name) || callsOf(tool).some(isUpdate)
  );
}

/** Gives the arguments without `result_select`, which is about the result and no part of the request. */
function takeSelect(call: Call, tool: Tool, all: JsonObject): JsonObject {
  if (!Object.hasOwn(all, RESULT_SELECT) || !takesSelect(tool)) return all;
  const { [RESULT_SELECT]: select, ...given } = all;
  call.select ??= readSelect(RESULT_SELECT, select);
  return given;
}

function runnerOf(tool: Tool): Runner {
  if (tool instanceof ConvertedTool) return operationRunner(tool);
  if (tool instanceof StepsTool) return stepsRunner(tool);
  if (tool instanceof LocalTool) return tool;
  throw new TypeError(`${tool.name} is of no known kind of tool`);
}

/** Makes `tool` the call's tool, and refuses a caller who may not use it. */
function admit(call: Call, tool: Tool): void {
  call.tool = tool;
  if (tool.allow?.length) {
    const aboutCaller = tool.allow.filter((rule) => !readsArguments(rule));
    requireAllowed(tool.name, aboutCaller, call.applicant, {});
  }
  const needed = tool.scopes;
  if (!needed?.length) return;
  const { caller, scopes: granted = caller && scopesOf(caller) } = call.request;
  const missing = granted ? needed.filter((scope) => !granted.includes(scope)) : [];
  if (missing.length > 0)
    throw new ScopeRefusal(
      `${tool.name} was not called: it needs a token with the scope ${missing.join(' ')}.`,
      needed,
    );
}

function repair({ numbers }: Call, tool: Tool, given: JsonObject, profile: Profile, files: FileArguments): Arguments {
  const { scope } = tool.flattened;
  const conformer = new Conformer(files);
  const complaints: Complaint[] = [];
  const settled: WireObject = {};
  const readable = numbers.withStandIns(given);
  const restore = (value: WireValue): WireValue => (readable === given ? value : spelledTexts(value, numbers.spellOut));
  const nested = restore(
    rebuild(scope, argumentsFromProfile(readable, scope, profile), conformer, complaints, settled),
  );
  const flat = mapValues(settled, (value) => quoteBigIntegers(restore(value)));
  return { nested, flat, shown: flat, scope, conformer, complaints };
}
