import * as z from 'zod';
import { formatVersion, textList } from '../../mapping/format-values.js';

const headers = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

const reply = z.strictObject({
  status: z
    .union([z.int(), z.string()])
    .optional()
    .describe("An HTTP status, or the protocol's own, such as NOT_FOUND. Default: success."),
  headers: headers.optional(),
  body: z.json().optional().describe('As a mapping reads it. For a stream, the list of its messages.'),
});

const test = z.strictObject({
  name: z.string().optional().describe("What it proves. Default: the tool's name."),
  tool: z.string(),
  args: z.record(z.string(), z.json()).nullish(),
  caller: z.record(z.string(), z.json()).optional().describe("The caller's verified claims."),
  headers: headers.optional().describe('Inbound headers.'),
  replies: z
    .array(reply)
    .optional()
    .describe('What the service answers, in turn. Without them the test calls the service, and needs --live.'),
  sent: textList
    .optional()
    .describe('JMESPath that must hold of the requests, each as {operation, path, query, header, cookie, body}.'),
  result: textList.optional().describe("JMESPath that must hold of the tool's value."),
  fails: z
    .union([z.string(), z.number(), z.literal(true)])
    .optional()
    .describe('The call must be an error that holds this text, or with true any error.'),
});

export const testFormat = z.strictObject({
  $schema: z.string().optional(),
  version: formatVersion,
  tests: z.array(test).min(1, 'expected at least one test'),
});

export type TestSection = z.output<typeof test>;
export type WrittenReply = z.output<typeof reply>;
