import { describe, expect, test } from 'vitest';
import { project } from '../commands/orders.mjs';

const FILES = {
  'rpc2mcp.yaml': 'version: 1\nservices:\n  orders:\n    spec: api.json\n    mapping: mapping.yaml\n',
  'mapping.yaml': 'version: 1\ntools:\n  read:\n    operation: getOrder\n    readOnly: true\n',
};
const NBSP = 'has a non-breaking space';

describe.each(Object.keys(FILES))('%s', (name) => {
  const toolsWith = (change) => project({ ...FILES, [name]: change(FILES[name]) }).run('tools');

  test.each([
    ['CR line ends', (text) => text.replaceAll('\n', '\r')],
    ['non-breaking spaces at the ends of lines', (text) => text.replaceAll('\n', '\u00a0\r\n\u00a0\r\n')],
  ])('works with %s', async (_, change) => {
    expect(await toolsWith(change)).toMatchObject({ code: 0, stdout: expect.stringContaining('orders_read ') });
  });

  test.each([
    ['a wrong key among CR line ends', (text) => `${text}wrong: 1\n`.replaceAll('\n', '\r'), /:6: .*wrong/],
    ['a non-breaking indent', (text) => text.replace('\n    ', '\n\u00a0\u00a0\u00a0\u00a0'), `:4: ${NBSP}`],
    ['a non-breaking space after a colon', (text) => text.replace(': ', ':\u00a0'), `:1: ${NBSP}`],
    ['a fence', (text) => `Here it is:\n\`\`\`yaml\n${text}\`\`\`\n`, ':2: has a Markdown code fence'],
  ])('names the line and cause of %s', async (_, change, message) => {
    const { code, stderr } = await toolsWith(change);
    expect([code, stderr.split(name)[1]]).toEqual([2, expect.stringMatching(message)]);
  });
});
