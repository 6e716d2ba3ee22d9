#!/usr/bin/env node
// The entry point of the command. Both settings affect only modules that are loaded afterwards.
import module from 'node:module';

// Node has it from 22.1 on.
if ('enableCompileCache' in module && typeof module.enableCompileCache === 'function') module.enableCompileCache();
if (process.env.RPC2MCP_DEBUG) process.setSourceMapsEnabled(true);

await import('./cli/main.js');
