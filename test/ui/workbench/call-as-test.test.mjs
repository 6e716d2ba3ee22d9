import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { runTests } from '../../../src/commands/test/index.ts';
import { Secrets } from '../../../src/privacy/secrets.ts';
import { Trials } from '../../../src/ui/workbench/trials.ts';
import { folderWith } from '../../support/cli.mjs';
import { inPath, inQuery, load, string } from '../../support/spec.mjs';

/** Calls `run` as the workbench does, and gives the copied test once it has passed. */
async function copied(setting, args = {}) {
  const { project, requests } = await load({ operations: { run: { route: 'GET /rows' } }, ...setting });
  const trials = new Trials({ use: (run) => run(project, 1) }, undefined, new Secrets());
  const events = [];
  const send = (ticket) =>
    trials.call({ tool: 'run', args: JSON.stringify(args), ticket }, new AbortController().signal, (event) =>
      events.push(event),
    );
  await send();
  if (events.at(-1).ticket) await send(events.at(-1).ticket);
  const { test: text } = events.at(-1).outcome;
  if (text === undefined) return undefined;
  const file = join(folderWith({ 'copied.yaml': `version: 1\ntests:\n${text}\n` }), 'copied.yaml');
  expect(await runTests(project, [file]), text).toMatchObject([{ status: 'passed' }]);
  expect(requests).toHaveLength(events.filter(({ type }) => type === 'request').length);
  return { text, ...parse(text)[0] };
}

test('no name, note, date or amount of a person is copied, wherever it stands', async () => {
  const row = {
    first: 'Wombat',
    last: 'Numbat',
    state: 'open',
    note: 'Ask Wombat about the rash',
    born: '1987-06-05',
    owes: 1987.25,
    home: 'https://crm.invalid/people/wombat?as=Numbat%20W',
    shares: { wombat: 'read', numbat: 'read' },
    extra: '{"nick": "wombat"}',
  };
  const { text, result } = await copied(
    {
      operations: {
        run: { route: 'GET /rows', parameters: [inQuery('who', { ...string, pattern: '^[A-Z][a-z]+$' })] },
      },
      tool: { result: { select: "rows[?state == 'open'].join(' ', [first, upper(last)])" } },
      answer: () => ({ json: { rows: [row, { ...row, state: 'shut' }] } }),
    },
    { who: 'Quokka' },
  );
  expect(text).not.toMatch(/wombat|numbat|quokka|rash|1987|crm|Real values/i);
  expect(result).toEqual([expect.stringMatching(/^@ == `\["first-\d+ LAST-\d+"\]`$/)]);
});

test('a value that the call needs is kept and listed', async () => {
  const parameters = [inQuery('state', { ...string, enum: ['open', 'shut'] }), inQuery('owner')];
  const { text, args } = await copied(
    { operations: { run: { route: 'GET /rows', parameters } }, answer: () => ({ json: [] }) },
    { state: 'shut', owner: 'wombat' },
  );
  expect(args).toEqual({ state: 'shut', owner: 'owner-2' });
  expect(text).toContain('# Real values that the call needs: "shut"\n');
});

test('a call that needs a private value gives no test', async () => {
  const parameters = [inQuery('email', { ...string, pattern: '@shop[.]example$' })];
  const setting = { operations: { run: { route: 'GET /rows', parameters } }, answer: () => ({ json: [] }) };
  expect(await copied(setting, { email: 'wombat@shop.example' })).toBeUndefined();
});

test('links between pages lose their credentials, and still differ', async () => {
  const answer = ({ url }) => {
    const next = url.includes('second') ? undefined : url.includes('first') ? 'second' : 'first';
    return { json: [{ id: url }], headers: next && { link: `</rows?access_token=${next}-key%3D>; rel="next"` } };
  };
  const { text, replies } = await copied({ tool: { paginate: { by: 'link' } }, answer });
  expect(replies).toHaveLength(3);
  expect(text).not.toMatch(/first|second/);
});

test("trying a job's stand-ins sends nothing, not even its cancellation", async () => {
  const job = (method) => ({ route: `${method} /jobs/{id}`, parameters: [inPath('id')] });
  const follow = (operation) => ({ operation, with: { 'path.id': { from: 'reply.id' } } });
  const { replies } = await copied({
    operations: { run: {}, getJob: job('GET'), dropJob: job('DELETE') },
    tool: { wait: { ...follow('getJob'), cancel: follow('dropJob'), until: "starts_with(state, 'fin')" } },
    answer: ({ method }) => ({
      headers: { 'retry-after': '0' },
      json: { id: 'wombat', state: method === 'GET' ? 'finished' : 'new' },
    }),
  });
  expect(replies.at(-1).body).toEqual({ id: 'id-1', state: 'finished' });
});
