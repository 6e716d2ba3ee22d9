import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path in this package. It finds itself by name, wherever this code was bundled to. */
export function packageFile(...names: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('rpc2mcp/package.json')), ...names);
}
