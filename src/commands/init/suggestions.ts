import { selects } from '../../mapping/selector.js';
import type { StarterHints } from '../../model/advice.js';
import { type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import type { Operation } from '../../model/operation.js';
import { allBindings } from '../../schema/binding.js';
import { ANY } from '../../schema/shape.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { snakeCase } from '../../tools/tool-names.js';
import { groupBy, namesPersonalData, namesSecret, takesSecret } from '../survey.js';
import { counted } from '../wording.js';
import { expressionOf, type FoundField, fieldsWithin, replyFields } from './fields.js';
import { indented, list, quoted, remark, scalar, suggestion, variable } from './yaml-text.js';

const PAYLOAD = /^(data|result|payload|content|model|module)$/;
const SUCCESS = /^((is_)?success(ful)?|succeeded|ok)$/;
const CODE = /^((err(or)?|ret|result|status|biz)_?)?code$|^errno$/;
const MESSAGE = /^((err(or)?|ret|result)_?)?(msg|message)$|^error$/;
const CURSOR = /^((next_)?page_token|next_token|(next_|start_)?cursor|after|marker|continue|continuation_token)$/;
const NEXT = /^(next(_page)?_?(token|cursor|marker)|(end_)?cursor|continue|continuation_token|marker)$/;
const PAGE = /^(page(_?(no|num|number|index))?|cur(rent|r)?_page|current)$/;
const OFFSET = /^(offset|skip|start_index|start_at)$/;
const JOB_ID = /^(job|task|operation|export|batch)_id$/;
const DONE = /^(done|succe(ss|eded|ssful)|completed?|finished)$/i;
const FAILED = /^(fail(ed|ure)?|error(ed)?|cancell?ed)$/i;
const OFTEN_NEEDED = /^(q|query|search|filter|sort|limit|size|count|(per_|max_)?(page|results)(_size)?|id|name)$/;
const MIN_SHARING = 3;
const MAX_REDACTED = 12;

const named = (fields: readonly FoundField[], pattern: RegExp): FoundField | undefined =>
  fields.find(({ word }) => pattern.test(word));

/** The shortest selector that names this operation alone, if there is one. */
export function selectorFor(operation: Operation, operations: readonly Operation[]): string | undefined {
  return [operation.alias, operation.id].find((selector) => {
    const selected =
      selector?.trim() === selector ? operations.filter((other) => selector && selects(selector, other)) : [];
    return selected.length === 1 && selected[0] === operation;
  });
}

/** The keys of `result` that open an envelope. `null` switches off what `defaults` says. */
type Envelope = Partial<Record<'ok' | 'error' | 'select', string | null>>;

function envelopeOf(tool: ConvertedTool): Envelope | undefined {
  const { fields } = replyFields(tool, 1);
  const [payload, code, message] = [PAYLOAD, CODE, MESSAGE].map((pattern) => named(fields, pattern));
  const success = named(
    fields.filter(({ shape }) => shape.has('boolean')),
    SUCCESS,
  );
  const ok = success
    ? expressionOf(success)
    : code && payload && `contains(['0', '200'], to_string(${expressionOf(code)}))`;
  if (!ok) return undefined;
  const shown = [code && `code: ${expressionOf(code)}`, message && `message: ${expressionOf(message)}`].filter(Boolean);
  return {
    ok,
    ...(shown.length > 0 && { error: `{${shown.join(', ')}}` }),
    ...(payload && { select: expressionOf(payload) }),
  };
}

const envelopeLines = (envelope: Envelope = {}): string[] =>
  Object.entries(envelope).map(([key, text]) => `${key}: ${text === null ? 'null' : scalar(text)}`);

const largestGroup = <T>(items: readonly T[], keyOf: (item: T) => string): T[] =>
  [...groupBy(items, keyOf).values()].sort((a, b) => b.length - a.length)[0] ?? [];

const declaresReply = (tool: ConvertedTool): boolean => replyFields(tool, 0).root !== ANY;

/** The envelope of at least half of the replies, which thus belongs under `defaults`. */
function commonEnvelope(tools: readonly ConvertedTool[]): { envelope?: Envelope | undefined; count: number } {
  const answering = tools.filter(declaresReply);
  const common = largestGroup(
    answering.flatMap((tool) => envelopeOf(tool) ?? []),
    ({ ok }) => ok ?? '',
  );
  const [envelope] = largestGroup(common, (each) => envelopeLines(each).join());
  return common.length * 2 >= answering.length ? { envelope, count: common.length } : { count: 0 };
}

/** Optional parameters that most operations share, such as `pretty`. Those that page or search are needed often. */
export function seldomNeeded(tools: readonly ConvertedTool[], fixed: readonly FieldPath[]): FieldPath[] {
  const parameters = tools.flatMap(({ flattened, operation }) =>
    operation.bounded?.fields.length
      ? []
      : flattened.scope.bindings.filter(
          ({ paths: [path] }) => path.length === 2 && /^(query|header|cookie)$/.test(String(path[0])),
        ),
  );
  return [...groupBy(parameters, ({ paths }) => pathToString(paths[0]))].flatMap(([key, uses]) => {
    const [path] = uses[0].paths;
    const word = snakeCase(String(path[1]));
    const isShared = uses.length >= MIN_SHARING && uses.length * 2 > tools.length;
    const isNeeded =
      uses.some(({ required }) => required) || [CURSOR, PAGE, OFFSET, OFTEN_NEEDED].some((each) => each.test(word));
    return isShared && !isNeeded && !fixed.some((other) => pathToString(other) === key) ? [path] : [];
  });
}

/** Keys for `defaults`: the fields to hide, the envelope that most replies share, and reply fields that look private. */
export function defaultSuggestions(
  tools: readonly ConvertedTool[],
  hidden: readonly FieldPath[],
): { why: string; lines: string[] } {
  const { envelope, count } = commonEnvelope(tools);
  const keys = tools.flatMap((tool) =>
    replyFields(tool, 3, true).fields.flatMap(({ path, word, shape }) =>
      !shape.has('boolean') && (namesSecret(word) || namesPersonalData(word)) ? path.slice(-1) : [],
    ),
  );
  const frequentFirst = [...groupBy(keys, (key) => key)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([key]) => key);
  const redact = keys.length > 0 ? [`redact: ${list(frequentFirst.slice(0, MAX_REDACTED))}`] : [];
  const reasons = [
    ...(hidden.length > 0 ? ['Most operations take these parameters, and few calls need them.'] : []),
    ...(envelope ? [`An envelope that may hold a failure is in ${counted(count, 'operation')}.`] : []),
    ...(redact.length > 0 ? ['Some reply fields look private.'] : []),
  ];
  const result = [...envelopeLines(envelope), ...redact];
  const lines = [
    ...(hidden.length > 0 ? [`hide: ${list(hidden.map((path) => pathToString(path)))}`] : []),
    ...(result.length > 0 ? ['result:', ...indented(result)] : []),
  ];
  return { why: reasons.join(' '), lines };
}

function groupOf(why: string, key: string, tools: readonly ConvertedTool[]): string[] {
  const match = tools.map(({ operation }) => `    - ${scalar(operation.id)}`);
  return tools.length > 0 ? [remark(why), `- ${key}`, '  match:', ...match] : [];
}

/** For the replies that `defaults` does not fit. Its `ok` would turn each of their successes into an error. */
function envelopeGroups(tools: readonly ConvertedTool[]): string[] {
  const { envelope: common } = commonEnvelope(tools);
  const keysFor = (tool: ConvertedTool): string => {
    const own = envelopeOf(tool);
    // Among bare replies, a lone `success` is more likely data than an envelope.
    if (!common) return own?.select ? envelopeLines(own).join(', ') : '';
    const fits = own?.ok === common.ok && own?.select === common.select;
    return fits ? '' : envelopeLines({ ok: null, error: null, select: null, ...own }).join(', ');
  };
  return [...groupBy(tools.filter(declaresReply), keysFor)].flatMap(([keys, group]) => {
    const why = common
      ? 'These lack the envelope under `defaults`.'
      : 'These answer in an envelope that may hold a failure.';
    return keys ? groupOf(why, `result: { ${keys} }`, group) : [];
  });
}

/** Groups for the operations that seem to change nothing, and for those with an envelope of their own. */
export function groupSuggestions(tools: readonly ConvertedTool[], hints: StarterHints): string[] {
  const reading = tools.filter(({ readOnly, operation }) => !readOnly && hints.seemsReadOnly?.(operation));
  const groups = [...groupOf('These seem to change nothing.', 'readOnly: true', reading), ...envelopeGroups(tools)];
  return groups.length > 0 ? suggestion('Keys that several operations share:', ['groups:', ...indented(groups)]) : [];
}

/** Commented keys, and the fields that they would take over from arguments. */
export interface Suggested {
  lines: string[];
  paths: readonly FieldPath[];
}

const NOTHING: Suggested = { lines: [], paths: [] };

function paging(tool: ConvertedTool): Suggested {
  if (tool.operation.paging) return NOTHING;
  // An RPC method has its page number one level down, in its query object.
  const inputs = fieldsWithin(tool.recipe.plan.wire, 3).filter(
    ({ path, shape }) => path.length >= 2 && /^(query|body)$/.test(path[0] ?? '') && !shape.has('object'),
  );
  const { root, fields } = replyFields(tool, 2);
  const items = fields.find(
    ({ shape, word }) => shape.has('array') && !/^(errors|warnings|links|unreachable)$/.test(word),
  );
  if (tool.operation.traits.streaming !== 'none' || !(items || root.has('array'))) return NOTHING;
  const [cursor, page, offset] = [CURSOR, PAGE, OFFSET].map((pattern) => named(inputs, pattern));
  const next = cursor && named(fields, NEXT);
  const into = next ? cursor : (page ?? offset);
  if (!into) return NOTHING;
  const keys = [
    ...(items ? [`items: ${scalar(expressionOf(items))}`] : []),
    next ? `next: ${scalar(expressionOf(next))}` : `by: ${page ? 'page' : 'offset'}`,
    `into: ${scalar(pathToString(into.path))}`,
  ];
  const lines = suggestion('It seems to come in pages. To gather them:', [`paginate: { ${keys.join(', ')} }`]);
  return { lines, paths: [into.path] };
}

function pollOf(poll: ConvertedTool, id: FoundField, { source }: ConvertedTool): string[] {
  const [binding, ...others] = poll.flattened.scope.bindings.filter(
    ({ required, paths }) => required || snakeCase(String(paths[0].at(-1))) === id.word,
  );
  const word = binding && snakeCase(String(binding.paths[0].at(-1)));
  const isOfJob = word === id.word || (word === 'id' && poll.name.includes(id.word.slice(0, -3)));
  if (!binding || !isOfJob || others.length > 0) return [];
  const { fields } = replyFields(poll, 2);
  const state = named(fields, /^(job_|task_)?(state|status)$/);
  const selector = state && selectorFor(poll.operation, source.service.operations);
  if (!state || !selector) return [];
  const holds = (pattern: RegExp, guess: string): string => {
    const value = state.shape.facts.enum
      ?.map(String)
      .find((each) => /^\w+$/.test(each) && pattern.test(each.split('_').at(-1) ?? ''));
    return scalar(`${expressionOf(state)} == '${value ?? guess}'`);
  };
  const progress = named(fields, /^(progress|percent(age|_complete)?)$/);
  return [
    `operation: ${scalar(selector)}`,
    `with: { ${quoted(pathToString(binding.paths[0]))}: { from: ${scalar(`reply.${expressionOf(id)}`)} } }`,
    `until: ${holds(DONE, 'DONE')}`,
    `failed: ${holds(FAILED, 'FAILED')}`,
    ...(progress ? [`progress: ${scalar(expressionOf(progress))}`] : []),
  ];
}

function waiting(tool: ConvertedTool, tools: readonly ConvertedTool[]): string[] {
  const id = tool.readOnly || tool.canWait ? undefined : named(replyFields(tool, 2).fields, JOB_ID);
  const polls = id
    ? tools.filter(
        (other) => other !== tool && (other.readOnly || /(^|_)(get|query|describe|status)(_|$)/.test(other.name)),
      )
    : [];
  for (const poll of polls) {
    const keys = id ? pollOf(poll, id, tool) : [];
    if (keys.length > 0)
      return suggestion('It seems to start a job. To wait for it, with the right state names:', [
        'wait:',
        ...indented(keys),
      ]);
  }
  return [];
}

/** Comments under one tool, each a key that the definition hints at. */
export function toolSuggestions(
  tool: ConvertedTool,
  tools: readonly ConvertedTool[],
  fixedAlready: readonly FieldPath[],
): Suggested {
  const secrets = [...allBindings(tool.flattened.scope)].filter(
    ([name, binding]) =>
      name === binding.name && takesSecret(binding) && !fixedAlready.some((path) => startsWith(binding.paths[0], path)),
  );
  const fixed = secrets.map(
    ([name, { paths }]) => `${quoted(pathToString(paths[0]))}: ${variable(tool.source.settings.name, snakeCase(name))}`,
  );
  const wait = waiting(tool, tools);
  const pages = wait.length > 0 ? NOTHING : paging(tool);
  const lines = [
    ...wait,
    ...pages.lines,
    ...(tool.destructive ? suggestion('It is destructive. To ask a person first:', ['confirm: true']) : []),
    ...(fixed.length > 0
      ? suggestion('It takes a secret. To keep that from the model:', ['fixed:', ...indented(fixed)])
      : []),
  ];
  return { lines, paths: [...pages.paths, ...secrets.map(([, { paths }]) => paths[0])] };
}

/** Headers that most operations take a secret in, which a definition should have made a security scheme. */
export function secretHeaders(tools: readonly ConvertedTool[]): string[] {
  const names = tools.flatMap(({ flattened }) =>
    flattened.scope.bindings
      .filter((binding) => binding.paths[0][0] === 'header' && takesSecret(binding))
      .map(({ paths }) => String(paths[0][1])),
  );
  const common = [...groupBy(names, (name) => name.toLowerCase()).values()].filter(
    (uses) => uses.length * 2 >= tools.length,
  );
  return common.map(([name]) => name).filter((name) => /^[\w-]+$/.test(name));
}
