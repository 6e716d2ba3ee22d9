// Whatever a Java consumer of a release sends and gets, so does the adapter.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openDubbo } from '../../adapters/dubbo/support.mjs';
import { askJavaConsumer, compileSamples, RELEASES, startProvider } from './programs.mjs';

let samples;
beforeAll(async () => {
  samples = await compileSamples();
});
afterAll(() => samples?.remove());

describe.each(RELEASES)('Dubbo %s', (release) => {
  let provider;
  let oracle;
  beforeAll(async () => {
    provider = await startProvider(samples, release);
    oracle = await askJavaConsumer(samples, release, provider.url);
  });
  afterAll(() => provider?.stop());

  test('a getter that works something out is shown', async () => {
    const service = await openDubbo({ target: provider.url, specs: [samples.api] });
    expect((await service.call('coded', {})).body.value).toEqual(oracle.coded.value);
  });
});
