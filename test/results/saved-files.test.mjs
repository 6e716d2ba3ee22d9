import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ANONYMOUS } from '../../src/model/identity.ts';
import { saveFile } from '../../src/results/files-folder.ts';
import { newHandle } from '../../src/results/kept-results.ts';
import { folderWith } from '../support/cli.mjs';

function saving() {
  const keeping = { folder: folderWith({}), savedBytes: 100 };
  return async (sub, size) => {
    const file = { handle: newHandle(), fileName: 'a.bin', bytes: new Uint8Array(size) };
    const { path } = await saveFile(keeping, { ...ANONYMOUS, caller: { sub } }, file);
    // A file system's clock moves in ticks.
    await sleep(20);
    return path;
  };
}

test('saved files stay within their limit, at the cost of the caller who has the most', async () => {
  const save = saving();
  const paths = [await save('ada', 30), await save('bob', 30), await save('bob', 30), await save('bob', 30)];
  await expect(save('bob', 80)).rejects.toThrow('server.limits.saved');
  expect(paths.map((path) => existsSync(dirname(path)))).toEqual([true, false, true, true]);
});

test('the limit never removes a file that the user has changed, renamed or added', async () => {
  const save = saving();
  const [edited, renamed, plain] = [await save('ada', 30), await save('ada', 30), await save('ada', 30)];
  const beside = (path, ...names) => join(dirname(path), ...names);
  const copy = beside(plain, '..', newHandle(), 'a.bin');
  mkdirSync(dirname(copy));
  const written = [edited, beside(plain, 'notes.txt'), copy];
  for (const path of written) writeFileSync(path, 'x'.repeat(30));
  renameSync(renamed, beside(renamed, 'keep.bin'));
  await save('ada', 100);
  expect([...written, beside(renamed, 'keep.bin')].filter((path) => !existsSync(path))).toEqual([]);
  expect(existsSync(plain)).toBe(false);
});
