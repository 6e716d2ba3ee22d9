import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inPath, load } from '../support/spec.mjs';

const operations = {
  run: { route: 'DELETE /o/{id}', parameters: [inPath('id')] },
  listOrders: { route: 'GET /orders' },
};
const asking = () => load({ operations, tool: { confirm: 'Delete {id}?' } });

describe('confirming', () => {
  test.each([
    [true, 'ok', 1],
    [false, 'unconfirmed', 0],
    [undefined, 'unconfirmed', 0],
  ])('the answer %s ends as %s, after one question', async (answer, status, sent) => {
    const { call, requests } = await asking();
    const questions = [];
    const ask = (question) => questions.push(question) && answer;
    expect([(await call({ id: 'A' }, { ask })).status, requests.length]).toEqual([status, sent]);
    expect(questions).toEqual(['Delete A?']);
  });

  test('a yes does not run a tool that a reload removed while the person was asked', async () => {
    const { call, requests, project } = await asking();
    const ask = async () => {
      writeFileSync(project.config.services[0].mappingFile, 'version: 1\nexclude: [run]\n');
      await project.reload();
      return true;
    };
    expect(await call({ id: 'A' }, { ask })).toMatchObject({
      status: 'refused',
      text: expect.stringContaining('There is no tool run'),
    });
    expect(requests).toEqual([]);
  });

  test('confirmsWrites asks before any write, and before no read', async () => {
    const { call } = await load({ operations });
    const confirmsWrites = true;
    expect((await call({ id: 'A' }, { confirmsWrites })).question).toBe('run writes to the real service. Send it?');
    expect((await call({}, { name: 'list_orders', confirmsWrites })).status).toBe('ok');
  });
});

test('an observer hears of a start only once the call is checked and confirmed', async () => {
  const { project } = await asking();
  const heard = [];
  const observer = { started: () => heard.push('started'), reply: ({ ok }) => heard.push(ok) };
  const call = (args, confirmed) => project.endpoint().callTool('run', args, { observer, confirmed });
  await call({}, true);
  await call({ id: 'A' }, false);
  expect(heard).toEqual([]);
  await call({ id: 'A' }, true);
  expect(heard).toEqual(['started', true]);
});
