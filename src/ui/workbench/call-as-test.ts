import { Document, visit } from 'yaml';
import { looksPrivate } from '../../commands/learn/values.js';
import type { WrittenReply } from '../../commands/test/format.js';
import type { Playback } from '../../commands/test/index.js';
import { escapeVariables } from '../../mapping/placeholders.js';
import { isObject, type Json, type JsonObject, mapValues } from '../../model/json.js';
import { dataOf, type Reply } from '../../model/reply.js';
import { maskSecrets, REDACTED } from '../../privacy/redact.js';
import { MASK } from '../../privacy/secrets.js';
import { RESULT_SELECT } from '../../results/select/select.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { CallValues, type Rewrite, standInsFor } from './stand-ins.js';

/** A value up to this long is asserted whole. */
const MAX_LITERAL_CHARS = 200;
const MAX_ASSERTIONS = 5;
/** A longer value is no code or constant, so it is never kept. */
const MAX_KEPT_CHARS = 40;
/** A call that needs more tries depends on too much of its real data. */
const MAX_PLAYBACKS = 200;
/** Headers that paging, waiting or a write may read. */
const READ_HEADERS = /link|location|next|cursor|page|total|etag/;

/** One call, with secrets masked and `redact` applied. */
export interface RecordedCall {
  tool: string;
  args: JsonObject;
  replies: Reply[];
  hasFailed: boolean;
}

interface Script {
  args: JsonObject;
  replies: WrittenReply[];
}

/** Where the protocol pages by itself, a reply's body no longer says that more follows. So its pages become one reply. */
export function addReply(replies: Reply[], reply: Reply, isFurtherPage: boolean): void {
  const [before, now] = [replies.at(-1), dataOf(reply.body)];
  const items = before && dataOf(before.body);
  if (isFurtherPage && Array.isArray(items) && Array.isArray(now))
    replies[replies.length - 1] = { ...reply, body: { kind: 'json', value: [...items, ...now] } };
  else replies.push(reply);
}

type Leaf = [path: (string | number)[], value: string | number | boolean];

function leavesOf(value: Json, path: Leaf[0] = []): Leaf[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => leavesOf(item, [...path, at]));
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => leavesOf(member, [...path, key]));
  return value === null ? [] : [[path, value]];
}

const literal = (value: Json): string =>
  typeof value === 'string' && !/['\\\p{C}]/u.test(value)
    ? `'${value}'`
    : `\`${JSON.stringify(value).replaceAll('`', '\\u0060')}\``;

function equality([path, value]: Leaf): string {
  const steps = path.map((step) =>
    typeof step === 'number' ? `[${step}]` : `.${/^[A-Za-z_]\w*$/.test(step) ? step : JSON.stringify(step)}`,
  );
  return `${steps.join('').replace(/^\./, '') || '@'} == ${literal(value)}`;
}

function assertionsOn(value: Json): string[] {
  if (JSON.stringify(value).length <= MAX_LITERAL_CHARS) return [`@ == ${literal(value)}`];
  const short = leavesOf(value).filter(([, leaf]) => String(leaf).length <= MAX_LITERAL_CHARS);
  const count = Array.isArray(value) ? [`length(@) == \`${value.length}\``] : [];
  return [...count, ...short.slice(0, MAX_ASSERTIONS).map(equality)];
}

function writtenReply({ code, status, headers = {}, body }: Reply): WrittenReply {
  const read = Object.entries(headers).filter(([name]) => READ_HEADERS.test(name));
  return {
    ...(code !== 200 && status !== 'OK' && { status: code ?? status }),
    ...(read.length > 0 && { headers: mapValues(Object.fromEntries(read), String) }),
    ...(body.kind !== 'empty' && { body: dataOf(body) }),
  };
}

function writtenTest(tool: string, { args, replies }: Script, { sent, ending }: Playback, kept: string[]): string {
  const given = new Set(leavesOf(args).map(([, value]) => value));
  const carried = leavesOf(sent).filter(([path, value]) => given.has(value) && path[1] !== 'operation');
  const test = {
    name: `${tool} ${'value' in ending ? 'works' : 'fails'}`,
    tool,
    args,
    replies: replies.map((reply) => mapValues(reply, (part) => part ?? null)),
    sent: [`length(@) == \`${sent.length}\``, ...carried.slice(0, MAX_ASSERTIONS).map(equality)],
    ...('value' in ending ? { result: assertionsOn(ending.value) } : { fails: true }),
  };
  const document = new Document([maskSecrets(test, escapeVariables)], { aliasDuplicateObjects: false });
  visit(document, {
    Map(_key, map) {
      map.flow = JSON.stringify(map).length < 100;
    },
  });
  const note = `# Real values that the call needs: ${kept.map((text) => JSON.stringify(text)).join(', ')}\n`;
  const text = (kept.length > 0 ? escapeVariables(note) : '') + document.toString({ lineWidth: 0 });
  return text.trimEnd().replace(/^(?=.)/gm, '  ');
}

/**
 * A call as one item of a test file's `tests`, which needs neither the service nor a secret. A real value stays only if
 * the mapping has it too, or if the call goes otherwise without it. The assertions say what the tool makes of the rest.
 * There is no test for a call that needs a value which is long or looks private.
 */
export async function callAsTest(
  call: RecordedCall,
  parts: readonly ConvertedTool[],
  playBack: (script: Script) => Promise<Playback>,
): Promise<string | undefined> {
  const { [RESULT_SELECT]: _select, ...args } = call.args;
  const replies = call.replies.map(writtenReply);
  const mapping = parts[0]?.source.mapping.text ?? '';
  const constants = new Set(mapping.split(/['"`{}[\],:\n]/).map((piece) => piece.trim()));
  const bodies = replies.map(({ body }) => body ?? null);
  const values = new CallValues([args, ...bodies], new Set(mapping.match(/\w+/g)));
  const scriptWith = (rewrite: Rewrite): Script => ({
    args: mapValues(args, (value, name) => values.rewritten(value, name, rewrite)),
    replies: replies.map(({ headers, body, ...reply }) => ({
      ...reply,
      ...(headers && { headers: mapValues(headers, (text, name) => String(values.rewritten(text, name, rewrite))) }),
      ...(body !== undefined && { body: values.rewritten(body, '', rewrite) }),
    })),
  });

  const choices = new Map<string, string[]>();
  const neverKept = new Set<string>();
  scriptWith((text, key) => {
    if (!choices.has(text) && !constants.has(text)) choices.set(text, standInsFor(text, key, choices.size + 1));
    const isRedacted = parts.some(({ redactor }) => redactor.hides(key));
    if (isRedacted || text.length > MAX_KEPT_CHARS || looksPrivate(key, text)) neverKept.add(text);
    return text;
  });

  let chosen = new Map<string, string>();
  let passed: [Script, Playback] | undefined;
  let playbacks = 0;
  /** Takes the stand-ins for these texts, if the call then makes as many requests and ends in the same way. */
  const take = async (texts: readonly string[], choice: number): Promise<boolean> => {
    if (++playbacks > MAX_PLAYBACKS) return false;
    const tried = new Map(chosen);
    for (const text of texts) tried.set(text, choices.get(text)?.[choice] ?? choices.get(text)?.[0] ?? text);
    const script = scriptWith((text) => tried.get(text) ?? text);
    const playback = await playBack(script);
    if (playback.sent.length !== replies.length || 'error' in playback.ending !== call.hasFailed) return false;
    [chosen, passed] = [tried, [script, playback]];
    return true;
  };
  /** Halves the texts until those that the call needs stand alone. */
  const replace = async (texts: readonly string[]): Promise<void> => {
    if (playbacks > MAX_PLAYBACKS || (await take(texts, 0))) return;
    if (texts.length <= 1) return void (await take(texts, 1));
    await replace(texts.slice(0, texts.length >> 1));
    await replace(texts.slice(texts.length >> 1));
  };
  // A step that passed on our own placeholder would be refused, so those are replaced from the start.
  for (const [text, [standIn = '']] of choices)
    if (text.includes(REDACTED) || text.includes(MASK)) chosen.set(text, standIn);
  if (await take([], 0)) await replace([...choices.keys()]);

  const kept = [...choices.keys()].filter((text) => !chosen.has(text));
  if (!passed || playbacks > MAX_PLAYBACKS || kept.some((text) => neverKept.has(text))) return undefined;
  return writtenTest(call.tool, ...passed, kept);
}
