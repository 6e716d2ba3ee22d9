import type { Json, JsonObject } from '../model/json.js';
import type { Profile } from '../schema/profiles.js';
import type { PublishedTool } from '../tools/tool.js';

export interface ExportFormat {
  /** Used unless one is asked for. Absent where the config's own is right. */
  profile?: Profile;
  /** The value of `tools` in a request to that API. */
  toolsOf(tools: readonly PublishedTool[], profile: Profile): Json[];
}

function openAiFunction({ name, description, inputSchema }: PublishedTool, profile: Profile): JsonObject {
  return { name, description, parameters: inputSchema, strict: profile === 'openai-strict' };
}

/** `parameters` takes Gemini's own dialect, and no object without properties. */
function geminiDeclaration({ name, description, inputSchema }: PublishedTool, profile: Profile): JsonObject {
  if (Object.keys(inputSchema.properties).length === 0) return { name, description };
  return { name, description, [profile === 'gemini' ? 'parameters' : 'parametersJsonSchema']: inputSchema };
}

const FORMATS = {
  mcp: { toolsOf: (tools) => [...tools] },
  openai: {
    profile: 'openai-strict',
    toolsOf: (tools, profile) => tools.map((tool) => ({ type: 'function', function: openAiFunction(tool, profile) })),
  },
  'openai-responses': {
    profile: 'openai-strict',
    toolsOf: (tools, profile) => tools.map((tool) => ({ type: 'function', ...openAiFunction(tool, profile) })),
  },
  anthropic: {
    profile: 'portable',
    toolsOf: (tools) =>
      tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema })),
  },
  gemini: {
    profile: 'gemini',
    toolsOf: (tools, profile) => [{ functionDeclarations: tools.map((tool) => geminiDeclaration(tool, profile)) }],
  },
} satisfies Record<string, ExportFormat>;

export type ExportFormatName = keyof typeof FORMATS;
export const EXPORT_FORMATS: Readonly<Record<ExportFormatName, ExportFormat>> = FORMATS;
