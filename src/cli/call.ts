import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import type { Project } from '../app/project.js';
import { messageOf, Refusal, SetupError } from '../model/errors.js';
import { isObject, type JsonObject, parseExact } from '../model/json.js';
import type { StepPreview, WirePreview } from '../model/service.js';
import { ProgressLine, printable } from './output.js';
import { askOnTerminal } from './terminal.js';

export interface CallFlags {
  toolset?: string;
  dryRun?: boolean;
  yes?: boolean;
}

/** JSON text, `@FILE`, or `-` for standard input. */
export async function readArguments(flag = '{}'): Promise<JsonObject> {
  const remedy = `Pass one JSON object, such as --args '{"id": "A1"}', or @FILE.`;
  try {
    const json =
      flag === '-'
        ? await text(process.stdin)
        : flag.startsWith('@')
          ? new TextDecoder().decode(await readFile(flag.slice(1)))
          : flag;
    const args = parseExact(json);
    if (isObject(args)) return args;
  } catch (error) {
    throw new SetupError(messageOf(error), { place: '--args', remedy });
  }
  throw new SetupError('this JSON is not an object', { place: '--args', remedy });
}

function stepToText({ name, when, each, unknown, request }: StepPreview, index: number): string {
  const conditions = [when && `, only when ${when}`, each && `, for each item of ${each}`].filter(Boolean);
  return [
    `# Step ${index + 1}: ${name}${conditions.join('')}`,
    ...Object.entries(unknown).map(([path, source]) => `# Not known yet: ${path}, from ${source}`),
    request ? previewToText(request) : '# The request cannot be shown without those values.',
  ].join('\n');
}

export function previewToText({ method, url, headers, body, steps }: WirePreview): string {
  if (steps) return steps.map(stepToText).join('\n\n');
  return [
    `${method} ${url}`,
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
    ...(body ? ['', body] : []),
  ].join('\n');
}

function writeText(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? printable(text) : text}\n`);
}

/** A file goes to a pipe as its bytes. */
function writeFile(bytes: Uint8Array, mediaType: string): void {
  if (process.stdout.isTTY) writeText(`The result is ${mediaType}. Redirect the output to save it.`);
  else process.stdout.write(bytes);
}

/** Gives the exit code. The result goes to stdout; progress and notes go to stderr. */
export async function callTool(project: Project, name: string, args: JsonObject, flags: CallFlags): Promise<number> {
  const endpoint = project.endpoint(flags.toolset);
  if (flags.dryRun) {
    try {
      process.stdout.write(`${previewToText(await endpoint.preview(name, args, {}))}\n`);
      return 0;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      writeText(error.message);
      return 1;
    }
  }
  const cancel = new AbortController();
  const abort = (): void => cancel.abort();
  // SIGTERM comes from a supervisor, not from a person who has changed their mind, so a job is left running.
  const halting = new AbortController();
  const halt = (): void => {
    halting.abort(new Error('The call was stopped by SIGTERM.'));
    abort();
  };
  const progress = new ProgressLine(process.stderr);
  let file: Parameters<typeof writeFile> | undefined;
  process.once('SIGINT', abort).once('SIGTERM', halt);
  const outcome = await endpoint.callTool(name, args, {
    signal: cancel.signal,
    halt: halting.signal,
    confirmed: flags.yes,
    ask: process.stdin.isTTY ? askOnTerminal : () => false,
    observer: {
      progress: progress.show,
      file(...taken) {
        file = taken;
      },
    },
  });
  progress.end();
  if (outcome.question !== undefined) {
    process.stderr.write(
      `Not confirmed, so nothing was sent: ${printable(outcome.question)}\nPass --yes to confirm.\n`,
    );
    return 1;
  }
  // The link in the result would die with this process.
  if (outcome.signIn) {
    const { service } = outcome.signIn;
    process.stdout.write(
      `${service} needs a sign-in, so the call was not made. Run \`rpc2mcp login ${service}\` first.\n`,
    );
    return 1;
  }
  const [first, ...notes] = outcome.result.content;
  if (file) writeFile(...file);
  else if (first?.type === 'text') writeText(first.text);
  for (const note of notes) if (note.type === 'text') process.stderr.write(`${printable(note.text)}\n`);
  return outcome.result.isError || outcome.isPending ? 1 : 0;
}
