import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { Secrets } from '../../src/privacy/secrets.ts';

const digestOf = (number) => createHash('sha256').update(String(number)).digest('base64');

test.each([
  ['that look random', digestOf],
  ['that end alike', (number) => `token-${number}-of-the-same-ending`],
])('of thousands of tokens %s, those in use are masked as they come and go', (_kind, tokenOf) => {
  const secrets = new Secrets();
  const numbers = Array.from({ length: 3000 }, (_, number) => number);
  const releases = numbers.map((number) => {
    const release = secrets.hold(tokenOf(number));
    expect(secrets.mask(`a${tokenOf(number)}b ${encodeURIComponent(tokenOf(number))}`)).toBe('a***b ***');
    return release;
  });
  for (const release of releases.slice(0, 2000)) release();
  // The 200 that were released last stay masked.
  expect(numbers.filter((number) => secrets.mask(tokenOf(number)) === '***')).toEqual(numbers.slice(1800));
});
