// What an ejected project imports.
export { defineTool, type ToolContext, type ToolDefinition, type ToolResult } from './app/library/tool.js';
export { encode } from './runtime/encode.js';
export type { RequestOptions as CallOptions, ServiceOptions } from './runtime/options.js';
export { type PreparedTool, prepareTools } from './runtime/prepare-tools.js';
export { ifAny, merge, omit } from './runtime/request-values.js';
export { defineService, type ServiceResult, type UpstreamService } from './runtime/service.js';
export { env, secret } from './runtime/standalone.js';
export type { PreparedStep, StepOptions, StepRequest, Steps, StepsResult } from './runtime/steps-api.js';
