import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { codeOf } from '../model/errors.js';

/** The XDG specification says to ignore a relative path. */
export function stateFolder(): string {
  const given = process.env.XDG_STATE_HOME;
  return join(given && isAbsolute(given) ? given : join(homedir(), '.local', 'state'), 'rpc2mcp');
}

/** A link appears whole, and only once, so processes that start together agree on one secret. */
function createSecret(file: string): void {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, randomBytes(32).toString('hex'), { mode: 0o600, flush: true });
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A random secret that this user's processes on this machine share. Throws if the folder cannot keep it. */
export function localSecret(): string {
  const file = join(stateFolder(), 'secret');
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  if (!existsSync(file)) createSecret(file);
  const secret = readFileSync(file, 'utf8');
  if (secret.length < 64) throw new Error(`${file} is damaged. Delete it.`);
  return secret;
}
