import type { JsonObject } from '../model/json.js';

export type ObjectSchema = JsonObject & { type: 'object'; properties: Record<string, JsonObject> };

/** A tool as `tools/list` gives it. */
export type PublishedTool = {
  name: string;
  title?: string;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema?: ObjectSchema;
  annotations: { readOnlyHint: boolean; destructiveHint?: boolean; idempotentHint?: boolean };
};
