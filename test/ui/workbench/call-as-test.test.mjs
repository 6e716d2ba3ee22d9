import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { callAsTest } from '../../../src/ui/workbench/call-as-test.ts';

test("a credential in a link's query has a stand-in, and different links still differ", () => {
  const replies = ['first-key%3D', 'second-key%3D'].map((key) => ({
    code: 200,
    headers: { link: `</rows?size=20&access_token=${key}>; rel="next"` },
    body: { kind: 'json', value: [] },
  }));
  const [written] = parse(callAsTest({ tool: 'list', args: {}, requests: [], replies, value: [] }, []));
  expect(written.replies.map(({ headers }) => headers.link)).toEqual([
    '</rows?size=20&access_token=private-1>; rel="next"',
    '</rows?size=20&access_token=private-2>; rel="next"',
  ]);
});
