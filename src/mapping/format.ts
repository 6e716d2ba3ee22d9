import * as z from 'zod';
import { count, decimal, duration, flag, formatVersion, textList, wholeNumber } from './format-values.js';

const off = z.literal(false);
const expression = z.string().describe('A JMESPath expression.');
const measure = z.union([z.number(), expression]);

export const valueFormat = z
  .json()
  .describe('A literal, {from: EXPRESSION}, {generate: uuid | hash}, {secret: TEXT}, or {value: LITERAL}.');
export const valuesByPath = z.record(z.string(), valueFormat);

const codec = z.union([
  z.enum(['json', 'xml', 'base64', 'csv', 'slashes']),
  z.strictObject({
    date: z.string().optional().describe('epoch-millis, epoch-seconds, or a pattern such as yyyy-MM-dd HH:mm:ss.'),
    zone: z.string().optional().describe('The time zone of the wire, as an IANA name or an offset. Default: UTC.'),
    values: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
      .optional()
      .describe("Names, and the wire's code for each."),
  }),
]);

const typeName = z.enum(['string', 'integer', 'number', 'boolean', 'object', 'array', 'json']);

const fieldKeys = {
  type: typeName.optional().describe('json takes any value.'),
  description: z.string().optional(),
  required: flag.optional(),
  enum: z
    .array(z.union([z.string(), z.number(), z.boolean()]))
    .min(1)
    .optional(),
  items: z.record(z.string(), z.json()).optional().describe("The JSON Schema of a list's items."),
  properties: z.record(z.string(), z.json()).optional().describe("The JSON Schemas of an object's fields."),
  format: z.string().optional(),
  pattern: z.string().optional(),
  minimum: decimal.optional(),
  maximum: decimal.optional(),
  exclusiveMinimum: decimal.optional(),
  exclusiveMaximum: decimal.optional(),
  minLength: wholeNumber.optional(),
  maxLength: wholeNumber.optional(),
  minItems: wholeNumber.optional(),
  maxItems: wholeNumber.optional(),
  examples: z.array(z.json()).optional(),
};
const field = z.strictObject(fieldKeys);

const argument = z.strictObject({
  to: textList.default([]).describe('The field that it fills, or several. Without it, only expressions read it.'),
  default: z.json().optional().describe('Sent when the argument is absent.'),
  ...fieldKeys,
  get args(): z.ZodOptional<z.ZodType<ArgumentsSection>> {
    return argumentsFormat.optional().describe('Arguments inside each item, with paths from the item.');
  },
});

export type FieldSection = z.output<typeof field>;
export type ArgumentsSection = Record<
  string,
  string | (FieldSection & { to: string[]; default?: z.core.util.JSONType; args?: ArgumentsSection })
>;
const argumentsFormat: z.ZodType<ArgumentsSection> = z.record(z.string(), z.union([z.string(), argument]));

const progressKeys = {
  progress: measure.optional().describe('How much is done.'),
  total: measure.optional().describe('How much there is to do.'),
  remaining: measure.optional().describe('How much is left, where the service counts down.'),
  message: expression.optional().describe('The text of a progress update.'),
};

const result = z.strictObject({
  decode: z.record(z.string(), codec).optional().describe("Codecs by path in the reply's body."),
  ok: expression.nullable().optional().describe('Unless this expression holds, the call is a tool error.'),
  error: expression.nullable().optional().describe('What a tool error shows of the reply.'),
  select: expression.nullable().optional().describe('All that a caller can get of the reply.'),
  view: expression
    .nullable()
    .optional()
    .describe('What a model sees of what select gives, unless it gives a select of its own.'),
  overview: flag.optional().describe('false gives a long list whole, and not as an overview.'),
  redact: textList.optional().describe('Keys or paths whose values are hidden, at any depth.'),
  maxChars: count.optional().describe('A longer result is cut. Default: 50000.'),
  schema: flag.optional().describe('Publish an outputSchema, and add structured content to results.'),
});

const paginate = z.strictObject({
  items: expression.optional().describe("A page's items. Default: the body."),
  next: expression.optional().describe("The next page's cursor or, with `by`, whether there is another page."),
  by: z
    .enum(['cursor', 'page', 'offset', 'link'])
    .optional()
    .describe('How the next page is asked for. Default: cursor.'),
  into: z.string().optional().describe('The field that takes the cursor, page number or offset.'),
  start: wholeNumber
    .optional()
    .describe('The first page number or offset. Default: 1 for pages, unless the field defaults to 0.'),
  max: count.optional().describe('Items in one result. Default: 200.'),
  total: measure.optional().describe('How many items there are, for progress.'),
});

const followUpKeys = {
  operation: z.string(),
  with: valuesByPath.optional().describe("The operation's fields, by path. `reply` is the reply that started the job."),
};

const wait = z.strictObject({
  ...followUpKeys,
  operation: z
    .string()
    .optional()
    .describe('The operation to poll. Without it, the job that the service announces is polled.'),
  until: expression.optional().describe('Holds once the job is done.'),
  failed: expression.optional().describe('Holds once the job has failed.'),
  every: duration.optional().describe('The pause between polls, unless Retry-After gives one. Default: 1s.'),
  for: duration.optional().describe('Waiting stops after this long. Default: 30m.'),
  cancel: z
    .strictObject(followUpKeys)
    .optional()
    .describe('The operation that stops the job when the call is cancelled.'),
  ...progressKeys,
});

const stream = z.strictObject({
  where: expression.optional().describe('Only messages for which it holds count.'),
  until: expression.optional().describe('Stop after the message for which it holds.'),
  max: count.optional().describe('Stop after this many messages.'),
  for: duration.optional().describe("Stop after this long. Default: the tool's timeout, or 50s."),
  keep: z.enum(['all', 'last', 'none']).optional().describe('Which messages the result has. Default: all.'),
  join: expression.optional().describe('The bytes in each message. The result is then one file of them all.'),
  mediaType: z
    .string()
    .regex(/^[\w.+-]+\/[\w.+-]+$/, 'expected a media type, such as application/pdf')
    .optional()
    .describe('The type of the joined file. Default: application/octet-stream.'),
  ...progressKeys,
});

const sharedKeys = z.strictObject({
  args: argumentsFormat
    .optional()
    .describe('Arguments by name. Each is a field path, or has the keys below, which override the definition.'),
  encode: z
    .record(z.string(), codec)
    .optional()
    .describe('Codecs by field path. Each is json, xml, base64, csv or slashes, or has the keys below.'),
  fixed: valuesByPath.optional().describe('Fields that a caller cannot set, and their values.'),
  hide: textList.optional().describe('Fields that are never sent.'),
  rest: z.enum(['keep', 'drop']).optional().describe('What becomes of fields that are not named. Default: keep.'),
  add: z
    .record(z.string(), field)
    .optional()
    .describe('Fields that the definition forgot, each described like an argument.'),
  reach: textList.optional().describe('Further paths into related records that a caller may ask for.'),
  confirm: z
    .union([z.boolean(), z.string()])
    .optional()
    .describe('Ask a person first: true, or a question with {argument} placeholders.'),
  scopes: textList.optional().describe("OAuth scopes that a caller's token needs."),
  allow: textList.optional().describe('Expressions over caller, vars and args. All must hold for a call to run.'),
  audit: textList.optional().describe('Arguments that go in the audit line, after redaction.'),
  timeout: duration.optional().describe("Replaces the service's timeout."),
  readOnly: flag.optional().describe('The tool changes nothing. Read-only toolsets have it, and learn may call it.'),
  destructive: flag.optional().describe('The tool may remove or overwrite something.'),
  idempotent: flag.optional().describe('A call is safe to repeat, so retry applies to it.'),
  maxArgs: count.optional().describe('Above this many fields, optional branches are folded. Default: 40.'),
  contentType: z.string().optional().describe('The media type of the body.'),
  listed: flag.optional().describe('List the tool beside the search tools.'),
  result: result.optional(),
  paginate: z.union([off, paginate]).optional().describe('Gather the pages of a list into one result.'),
  wait: z.union([off, wait]).optional().describe('Poll a job until it ends. false returns the first reply instead.'),
  stream: stream.optional().describe('Which messages of a stream count, and when to stop.'),
});

/** Each step is checked before the first is sent, so their number is bounded. */
const MAX_STEPS = 100;

const step = z.strictObject({
  name: z.string().describe('Later steps read its result as steps.NAME, and field paths start with it.'),
  operation: z.string(),
  when: expression.optional().describe('The step is skipped unless this holds.'),
  each: expression.optional().describe('A list. The step runs once for each `item`.'),
  max: count.optional().describe('More items than this fail the step before it starts. Default: 100.'),
  ...sharedKeys.pick({ encode: true, fixed: true, hide: true, reach: true, add: true, result: true, timeout: true })
    .shape,
  ...sharedKeys.pick({ paginate: true, wait: true, stream: true, contentType: true }).shape,
  ...sharedKeys.pick({ readOnly: true, destructive: true, idempotent: true }).shape,
});

const tool = sharedKeys.extend({
  steps: z
    .array(step)
    .min(1)
    .max(MAX_STEPS)
    .optional()
    .describe('A tool may have up to 100 `steps` in place of one operation.'),
  operation: z
    .string()
    .optional()
    .describe(
      'The operation, by its id or its own name, as `rpc2mcp tools` shows it. Default: the operation whose automatic tool has this name.',
    ),
  title: z.string().optional(),
  description: z.string().optional(),
  examples: z.array(z.record(z.string(), z.json())).optional().describe('Arguments of good calls.'),
});

const group = z.strictObject({
  match: textList.describe('Selectors of the operations that it is for.'),
  ...sharedKeys.shape,
});

const resource = z.strictObject({
  tool: z.string(),
  description: z.string().optional(),
  mimeType: z.string().optional(),
});

const promptArgument = z.strictObject({
  description: z.string().optional(),
  enum: z
    .array(z.union([z.string(), z.number(), z.boolean()]))
    .min(1)
    .optional()
    .describe('Its values, which a host offers as completions.'),
});

const prompt = z.strictObject({
  description: z.string().optional(),
  args: z
    .union([z.array(z.string()), z.record(z.string(), z.union([z.string(), promptArgument]))])
    .optional()
    .describe('Names, or descriptions by name. A name that ends in ? is optional.'),
  text: z.string().describe('The prompt, with {argument} placeholders.'),
});

export const mappingFormat = z.strictObject({
  $schema: z.string().optional(),
  version: formatVersion,
  include: textList.optional().describe('Operations that get an automatic tool. Default: all.'),
  exclude: textList.optional().describe('Operations that get no automatic tool.'),
  defaults: sharedKeys.nullish().describe("A tool's keys, for every operation that they fit."),
  groups: z.array(group).nullish().describe('Defaults for some operations, with the same keys. Later groups win.'),
  tools: z
    .record(z.string(), tool)
    .nullish()
    .describe("Each entry of `tools` replaces its operation's automatic tool. Several may share an operation."),
  resources: z
    .record(z.string(), z.union([z.string(), resource]))
    .nullish()
    .describe('Read-only tools, by the URI or URI template that offers each as a resource.'),
  prompts: z.record(z.string(), prompt).nullish().describe('Prompts that a host offers to people, by name.'),
});

export type MappingSection = z.output<typeof mappingFormat>;
export type SharedSection = z.output<typeof sharedKeys>;
export type CodecSection = z.output<typeof codec>;
export type StepSection = z.output<typeof step>;
