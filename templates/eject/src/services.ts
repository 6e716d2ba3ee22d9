// `eject` writes this file for each project. This one only lets the others be type-checked.
import type { UpstreamService } from "rpc2mcp/runtime";

export const services: UpstreamService[] = [];
