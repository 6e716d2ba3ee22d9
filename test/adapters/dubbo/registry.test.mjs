import { expect, test } from 'vitest';
import { startUpstream } from '../../support/upstream.mjs';
import { registryCases } from './registry-cases.mjs';
import { openDubbo } from './support.mjs';
import { startZooKeeper } from './zookeeper.mjs';

registryCases(startZooKeeper);

test('another kind of server in place of the registry is named as such', async () => {
  const { url } = await startUpstream();
  await expect(openDubbo({ specs: [], target: url.replace('http', 'zookeeper') })).rejects.toThrow(/no ZooKeeper/);
});
