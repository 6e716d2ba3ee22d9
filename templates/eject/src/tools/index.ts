// `eject` writes this file for each project. This one only lets the others be type-checked.
import type { ToolDefinition } from "rpc2mcp/runtime";

export const tools: ToolDefinition[] = [];
