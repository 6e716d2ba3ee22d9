import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = resolve(ROOT, process.env.RPC2MCP_DIST ?? 'dist', 'cli.js');

/** A file of a package that test/real/package.json lists, or that is installed in another `folder`. */
export function realFile(path, folder = 'test/real') {
  const file = join(ROOT, folder, 'node_modules', path);
  if (!existsSync(file)) throw new Error(`${file} is missing: run scripts/install-real.sh`);
  return file;
}

export const requireReal = createRequire(join(ROOT, 'test/real/package.json'));

/** Gives `use` a folder that is removed afterwards. */
export async function withFolder(use) {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-bench-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
