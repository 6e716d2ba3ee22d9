import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { CLI } from '../../support/cli.mjs';
import { learning, shop } from './support.mjs';

test('an interrupted --write shows what it has, and leaves every file as it was', async () => {
  const answer = shop();
  let child;
  const here = await learning({
    answer: (request) => (request.url.includes('page=') ? void child.kill('SIGINT') : answer(request)),
  });
  const files = here.files();
  child = spawn(process.execPath, [CLI, 'learn', '--yes', '--write'], { cwd: here.folder });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  expect([code, stderr]).toEqual([1, 'Interrupted. Nothing was written.\n']);
  expect(stdout).toContain('select: data');
  expect(here.files()).toEqual(files);
});
