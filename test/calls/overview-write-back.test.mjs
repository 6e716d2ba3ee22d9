import { expect, test } from 'vitest';
import { load, object } from '../support/spec.mjs';

const entryOf = (index) => ({
  role: index % 3 ? 'dev' : 'admin',
  comment: `Joined in week ${index}`,
  hook: `https://hooks.example/${index}/${'y'.repeat(120)}`,
});
const users = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`user${index}`, entryOf(index)]));
const eachEntry = (map, change) => Object.fromEntries(Object.entries(map).map(([key, entry]) => [key, change(entry)]));

async function afterOverview() {
  const api = await load({
    operations: {
      read: { route: 'GET /acl' },
      run: { route: 'POST /load', body: object({ users: { type: 'object' } }) },
    },
    answer: ({ method }) => ({ json: method === 'GET' ? { users } : {} }),
  });
  const { json, note } = await api.call({}, { name: 'read' });
  expect(note).toContain('Left out: hook');
  return { ...api, shown: json().users };
}

test('a write of the overview of a map is refused, also after edits', async () => {
  const { shown, refusal } = await afterOverview();
  const { user0: _, ...fewer } = shown;
  const edits = [shown, { ...fewer, ada: {} }, eachEntry(shown, (entry) => ({ ...entry, role: 'guest', mfa: true }))];
  for (const edited of [...edits, JSON.stringify(shown)])
    expect(await refusal({ users: edited })).toMatch(/users holds only the fields that an earlier overview had/);
});

test('the whole map, one entry, and one new field for all are sent', async () => {
  const { shown, sent } = await afterOverview();
  for (const map of [users, { user0: shown.user0 }, eachEntry(shown, () => ({ mfa: true }))])
    expect(await sent({ users: map })).toEqual({ users: map });
});
