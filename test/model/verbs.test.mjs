import { expect, test } from 'vitest';
import { readableWordsOf, soundsDestructive } from '../../src/model/verbs.ts';

test.each([
  ['gNMI', 'gnmi'],
  ['gRPCHealth', 'grpc health'],
  ['vCenter ListHosts', 'vcenter list hosts'],
  ['createOAuth2Client', 'create oauth2 client'],
  ['assignIPv4s', 'assign ipv4s'],
  ['getIoThreads', 'get io threads'],
  ["Get a user's lists", 'get a users lists'],
  ['créeBail', 'cree bail'],
  ['getAThing', 'get a thing'],
])('%s reads as "%s"', (name, words) => {
  expect(readableWordsOf(name).join(' ')).toBe(words);
});

test.each([
  ['StopInstance', true],
  ['ContainerStop', true],
  ['LeaderStepDown', true],
  ['RestoreTable', true],
  ['BatchDrainNodes', true],
  ['TransferInCancel', true],
  ['ListRestores', false],
  ['CreateRestorePlan', false],
  ['AddBusStop', false],
  ['SealStatus', false],
  ['Unseal', false],
])('%s sounds destructive: %s', (name, expected) => {
  expect(soundsDestructive(name)).toBe(expected);
});
