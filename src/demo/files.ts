import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file of examples/demo. The package finds itself by name, wherever this code was bundled to. */
export function demoFile(name: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('rpc2mcp/package.json')), 'examples', 'demo', name);
}
