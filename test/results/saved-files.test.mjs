import { existsSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ANONYMOUS } from '../../src/model/identity.ts';
import { saveFile } from '../../src/results/files-folder.ts';
import { newHandle } from '../../src/results/kept-results.ts';
import { folderWith } from '../support/cli.mjs';

test('saved files stay within their limit, at the cost of the caller who has the most', async () => {
  const keeping = { folder: folderWith({}), savedBytes: 100 };
  let second = 0;
  const save = async (sub, size) => {
    const file = { handle: newHandle(), fileName: 'a.bin', bytes: new Uint8Array(size) };
    const { path } = await saveFile(keeping, { ...ANONYMOUS, caller: { sub } }, file);
    utimesSync(path, ++second, second);
    return path;
  };
  const paths = [await save('ada', 30), await save('bob', 30), await save('bob', 30), await save('bob', 30)];
  await expect(save('bob', 80)).rejects.toThrow('server.limits.saved');
  expect(paths.map((path) => existsSync(path))).toEqual([true, false, true, true]);
});
