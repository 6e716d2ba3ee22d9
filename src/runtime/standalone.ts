import { randomBytes, randomUUID } from 'node:crypto';
import { ANY_HEADER } from '../auth/forwarded.js';
import type { Call, CallHost, Runner } from '../calls/call.js';
import { runCall } from '../calls/chain.js';
import { HandleSealer } from '../calls/handles.js';
import { DEFAULT_CONFIG } from '../config/config.js';
import { Refusal, SetupError, UnknownNameError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import { suggest } from '../model/suggest.js';
import { hasWrittenReplies } from '../model/written-replies.js';
import { Secrets } from '../privacy/secrets.js';
import type { Output } from '../results/output.js';
import { openStore } from '../store/open-store.js';
import type { Tool } from '../tools/tool.js';

// What a server without a config file has in its place: the environment, and state that this process holds.

/** Of every service of this process. */
export const secrets = new Secrets();
export const store = openStore();

/** An environment variable. A fallback stands in when it is unset or empty; without one, it must be set. */
export function env(name: string, fallback?: string): string {
  const value = fallback === undefined ? process.env[name] : process.env[name] || fallback;
  if (value !== undefined) return value;
  if (hasWrittenReplies.getStore()) return `\${${name}}`;
  throw new SetupError(`the environment variable ${name} is not set`, { remedy: 'Set it and start again.' });
}

/** An environment variable whose value is masked in results and errors. */
export function secret(name: string, fallback?: string): string {
  const value = env(name, fallback);
  secrets.addCredential(value);
  return value;
}

const handles = new HandleSealer(() => randomBytes(32).toString('hex'), DEFAULT_CONFIG.handleLifetimeMs);

export function standaloneHost(
  vars: JsonObject,
  tools: readonly Tool[] = [],
  callerHeaders: readonly string[] = [],
): CallHost {
  const find = async (name: string): Promise<Tool> => {
    const tool = tools.find((each) => each.name === name);
    if (tool) return tool;
    const names = tools.map((each) => each.name);
    throw new UnknownNameError(`There is no tool ${name}`, { remedy: suggest(name, names) });
  };
  const { handleAfterMs } = DEFAULT_CONFIG;
  const keeping = { ...DEFAULT_CONFIG.keeping, lifetimeMs: 0 };
  const settings = { keeping, canReadOn: false, overview: false, confirmDestructive: false, handleAfterMs };
  const callTool: CallHost['callTool'] = async (name, args, request) => runCall(await find(name), args, request, host);
  const passedOn = [...callerHeaders.map((name) => name.toLowerCase()), ANY_HEADER];
  const host: CallHost = { toolset: undefined, vars, passedOn, secrets, handles, store, find, callTool, ...settings };
  return host;
}

type Resume = NonNullable<Runner['resume']>;

/** How a job is polled stands in its tool's code, so only the process that ran that code can go on waiting. */
const waiters = new Map<string, Resume>();

/** Keeps the way to go on with a job for as long as its handle is valid, and gives the id for that handle. */
export function rememberWaiter(resume: Resume): string {
  const id = randomUUID();
  waiters.set(id, resume);
  setTimeout(() => waiters.delete(id), DEFAULT_CONFIG.handleLifetimeMs).unref();
  return id;
}

export function resumeWaiter(state: JsonObject, call: Call): Promise<Output> {
  const resume = waiters.get(String(state.waiter));
  if (!resume) throw new Refusal(`${state.tool} has started no such job here.`);
  return resume(state, call);
}
