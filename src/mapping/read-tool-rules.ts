import type { SetupError } from '../model/errors.js';
import { isScope } from '../model/identity.js';
import { type Json, type JsonObject, mapValues } from '../model/json.js';
import { redactedPaths } from '../privacy/redact.js';
import { ARGUMENT_NAME } from '../schema/argument-names.js';
import type { ArgumentsSection, FieldSection, SharedSection } from './format.js';
import type { RuleReader } from './rule-reader.js';
import type {
  ArgumentRule,
  FieldRule,
  FollowUpRules,
  Origins,
  PaginateRules,
  ProgressRules,
  ToolRules,
  WaitRules,
} from './rules.js';
import { ALLOW_ROOTS, DEFAULT_PAGE_ITEMS, OWN_ARGUMENTS } from './rules.js';

function readField({ required, ...written }: FieldSection): FieldRule {
  const keywords: JsonObject = {};
  for (const [keyword, value] of Object.entries(written)) if (value !== undefined) keywords[keyword] = value;
  return { keywords, required };
}

/** An argument that names no type is text, unless its default or its values say otherwise. */
function typeOfDefault(value: unknown): 'string' | 'number' | 'boolean' | 'array' | 'object' {
  if (Array.isArray(value)) return 'array';
  const type = typeof value;
  return type === 'number' || type === 'boolean' || (type === 'object' && value !== null) ? type : 'string';
}

/** An argument without `to` fills a field under `place` that is never sent, and so is checked like any other. */
export function withOwnFields(args: ArgumentsSection = {}, place: string): ArgumentsSection {
  return mapValues(args, (written, name) =>
    typeof written === 'string' || written.to.length > 0
      ? written
      : {
          ...written,
          type: written.type ?? typeOfDefault(written.default ?? written.enum?.[0]),
          to: [`${place}.${name}`],
        },
  );
}

function readArguments(reader: RuleReader, section: ArgumentsSection): ArgumentRule[] {
  return Object.entries(section).map(([name, written]) => {
    const entry = reader.at(name);
    if (!ARGUMENT_NAME.test(name))
      throw entry.error(
        `hosts refuse the argument name ${name}`,
        'Use up to 64 letters, digits and _, with no digit first.',
      );
    const {
      to,
      default: value,
      args,
      ...field
    } = typeof written === 'string' ? { to: [written], default: undefined, args: undefined } : written;
    if (value !== undefined) entry.at('default').noteSecret(value, name);
    if (to.length === 0) throw entry.error(`${name} fills no field`, 'Give a path under `to`.');
    return {
      ...entry.at('to').placed,
      ...readField(field),
      name,
      paths: to.map((text) => entry.at('to').path(text)),
      default: value === undefined ? undefined : { value, typed: entry.at('default').typedNumber },
      args: args && readArguments(entry.at('args'), args),
    };
  });
}

type Measures = { progress?: string | number; total?: string | number; remaining?: string | number; message?: string };

function readProgress(reader: RuleReader, { progress, total, remaining, message }: Measures): ProgressRules {
  return {
    progress: reader.measure('progress', progress),
    total: reader.measure('total', total),
    remaining: reader.measure('remaining', remaining),
    message: reader.expression('message', message),
  };
}

function readPaginate(
  reader: RuleReader,
  section: Exclude<SharedSection['paginate'], false | undefined>,
): PaginateRules {
  const by = section.by ?? 'cursor';
  if (section.max !== undefined && Object.keys(section).length === 1)
    return { ...reader.at('into').placed, by, max: section.max, maxFrom: 'mapping', isOwn: true };
  if (by === 'cursor' && section.next === undefined)
    throw reader.error(
      'paginate does not say how to reach the next page',
      'Add `next`, or `by: page`, `offset` or `link`.',
    );
  if (by !== 'link' && section.into === undefined)
    throw reader.error('paginate lacks `into`', 'Name the field that takes the position, such as query.page.');
  return {
    ...reader.at('into').placed,
    by,
    items: reader.expression('items', section.items),
    next: reader.expression('next', section.next),
    into: section.into === undefined ? undefined : reader.at('into').path(section.into),
    start: section.start,
    max: section.max ?? DEFAULT_PAGE_ITEMS,
    maxFrom: section.max === undefined ? undefined : 'mapping',
    total: reader.measure('total', section.total),
  };
}

export function readFollowUp(
  reader: RuleReader,
  operation: string,
  fields: Readonly<Record<string, Json>> | undefined,
): FollowUpRules {
  const own = reader
    .at('with')
    .values(fields)
    .map((rule) => ({ ...rule, isDefault: false }));
  return { ...reader.at('operation').placed, operation, with: own };
}

function readWait(reader: RuleReader, section: Exclude<SharedSection['wait'], false | undefined>): WaitRules {
  const { operation, until, cancel } = section;
  if (operation !== undefined && until === undefined)
    throw reader.error('wait lacks `until`', 'Add the expression that holds once the job is done.');
  return {
    ...reader.placed,
    ...readProgress(reader, section),
    poll: operation === undefined ? undefined : readFollowUp(reader, operation, section.with),
    cancel: cancel && readFollowUp(reader.at('cancel'), cancel.operation, cancel.with),
    until: reader.expression('until', until),
    failed: reader.expression('failed', section.failed),
    everyMs: section.every,
    forMs: section.for,
  };
}

/** Refuses an entry of `redact` that could hide nothing. An empty one, as a variable may give, only gets a warning. */
function checkRedacted(reader: RuleReader, entries: readonly string[] = []): void {
  for (const [index, entry] of entries.entries()) {
    const fault = (cause: string, more = ''): SetupError =>
      reader
        .at(index)
        .error(
          `redact: ${JSON.stringify(entry)} ${cause}`,
          `List each key or path, as in [phone, customer.email, card_*].${more}`,
        );
    if (/[?|^\\(;]|^\/.*\/$|\.\*\w|\{\w+,/.test(entry.replace(/"[^"]*"/g, '')))
      throw fault('is a pattern, and only * works in one', ` If it is meant as it stands, write '"${entry}"'.`);
    if (redactedPaths([entry]).length > 0) continue;
    if (entry.trim()) throw fault('names no key');
    reader.warnings.push(fault('names no key').message);
  }
}

/** A token lists its scopes with spaces between them, and so may a mapping. */
function readScopes(reader: RuleReader, written: readonly string[]): string[] {
  const scopes = written.flatMap((text) => text.trim().split(/\s+/));
  const odd = scopes.find((scope) => !isScope(scope) || scope.endsWith(','));
  if (odd !== undefined) throw reader.error(`"${odd}" is not a scope`, 'List them as in [orders:read, orders:write].');
  return scopes;
}

function originsOf(reader: RuleReader, { timeout, result = {}, stream = {} }: SharedSection): Origins {
  const { keys } = reader;
  const placeAt = (index: number): string => reader.at('result', 'redact', index).placed.place;
  return {
    timeout: timeout === undefined ? undefined : [...keys, 'timeout'],
    result: mapValues(result, (_value, key) => [...keys, 'result', key]),
    stream: mapValues(stream, (_value, key) => [...keys, 'stream', key]),
    redact: Object.fromEntries((result.redact ?? []).map((entry, at) => [entry, [...keys, 'result', 'redact', at]])),
    redactPlaces: Object.fromEntries((result.redact ?? []).map((entry, at) => [entry, placeAt(at)])),
  };
}

/** Reads the keys that a tool and `defaults` share. Nothing here needs the definition. */
export function readToolRules(reader: RuleReader, section: SharedSection): ToolRules {
  const {
    result = {},
    stream,
    paginate,
    wait,
    confirm,
    contentType,
    rest,
    readOnly,
    destructive,
    idempotent,
    maxArgs,
  } = section;
  const [ofResult, ofStream] = [reader.at('result'), reader.at('stream')];
  checkRedacted(ofResult.at('redact'), result.redact);
  return {
    ...reader.placed,
    ...{ rest, readOnly, destructive, idempotent, maxArgs, timeoutMs: section.timeout },
    listed: section.listed,
    origins: originsOf(reader, section),
    args: readArguments(reader.at('args'), withOwnFields(section.args, OWN_ARGUMENTS)),
    encode: reader.at('encode').codecs(section.encode),
    fixed: reader.at('fixed').values(section.fixed),
    hide: section.hide?.map((text, index) => ({
      ...reader.at('hide', index).placed,
      path: reader.at('hide', index).path(text),
    })),
    add: Object.entries(section.add ?? {}).map(([text, field]) => ({
      ...reader.at('add', text).placed,
      ...readField(field),
      path: reader.at('add', text).path(text),
    })),
    reach: section.reach?.map((path, index) => ({ ...reader.at('reach', index).placed, path: path.trim() })),
    confirm:
      confirm === undefined
        ? undefined
        : {
            ...reader.at('confirm').placed,
            question:
              typeof confirm === 'string' && /^(true|yes|false|no)$/i.test(confirm) ? /^[ty]/i.test(confirm) : confirm,
          },
    scopes: section.scopes && readScopes(reader.at('scopes'), section.scopes),
    allow: section.allow?.map((source, index) => reader.at('allow').condition(index, source, ALLOW_ROOTS)),
    audit: section.audit?.flatMap((text, index) =>
      text.split(',').map((name) => ({ ...reader.at('audit', index).placed, name: name.trim() })),
    ),
    contentType: contentType === undefined ? undefined : { ...reader.at('contentType').placed, name: contentType },
    result: {
      ...result,
      decode: ofResult.at('decode').codecs(result.decode, true),
      ok: ofResult.expression('ok', result.ok),
      error: ofResult.expression('error', result.error),
      select: ofResult.expression('select', result.select),
      view: ofResult.expression('view', result.view),
    },
    paginate: paginate && readPaginate(reader.at('paginate'), paginate),
    wait: wait && readWait(reader.at('wait'), wait),
    stream: stream && {
      ...readProgress(ofStream, stream),
      where: ofStream.expression('where', stream.where),
      until: ofStream.expression('until', stream.until),
      max: stream.max,
      forMs: stream.for,
      keep: stream.keep,
      join: ofStream.expression('join', stream.join),
      mediaType: stream.mediaType,
    },
  };
}
