import { expect, test } from 'vitest';
import { SOON, serveShop } from './shop.mjs';

test('what the code returns is the result', async () => {
  const { run } = await serveShop();
  const textOf = async (code) => (await run(code)).text;
  expect(await run('return 6 * 7 // the answer')).toMatchObject({ text: '42', note: undefined, isError: false });
  expect(await textOf('return "two\\nlines, 世界 🌍"')).toBe('two\nlines, 世界 🌍');
  expect(await textOf('return {m: new Map([["a", 1]]), s: new Set([1]), n: 2n ** 64n, e: new RangeError("x")}')).toBe(
    '{"m":{"a":1},"s":[1],"n":"18446744073709551616","e":{"name":"RangeError","message":"x"}}',
  );
  expect(await run('console.log("sum", {a: 1})')).toMatchObject({
    text: 'null',
    note: 'The code returned nothing. End it with `return`.\nIts log ends with:\nsum {"a":1}',
  });
  expect((await run('return {bytes: "AAEC", mediaType: "image/png"}')).content).toEqual([
    { type: 'image', data: 'AAEC', mimeType: 'image/png' },
  ]);
  expect(await textOf('return [tools.whoami()]')).toMatch(/a promise is no value: await it/);
});

test('a Markdown fence around the code is dropped, and lines keep their numbers', async () => {
  const { run } = await serveShop();
  expect((await run('```js\nreturn `a`\n```\n')).text).toBe('a');
  expect((await run('\n```\nnull.x\n```')).text).toContain('at line 3 (null.x)');
});

test('the note of a call that the code caught gives its cause', async () => {
  const { run } = await serveShop();
  expect((await run('return tools.refund({}).catch(() => 0)')).note).toMatch(/1 of 1 .* order: is required/);
});

test('a job whose polls fail gives no handle, since code mode lists no tool that takes one', async () => {
  const wait = { operation: 'getOrder', with: { 'path.id': { from: 'reply.refunded' } }, until: 'id', every: '100ms' };
  const { run } = await serveShop({ tools: { refund: { wait } } });
  const { text } = await run('return tools.refund({order: "lost"})');
  expect(text).toContain('do not start it again. It may still be running.\n5 polls in a row failed: HTTP 404');
  expect(text).not.toContain('wait_for_job');
});

test('code has nothing of the host, and nothing of an earlier run', async () => {
  const { run } = await serveShop();
  await run('globalThis.left = 1; Array.prototype.left = 1; return 0');
  const kinds = ['process', 'require', 'fetch', 'setTimeout', 'std', 'os', 'host', 'left', '[].left'];
  const { text } = await run(`return [${kinds.map((kind) => `typeof ${kind}`)}]`);
  expect(JSON.parse(text)).toEqual(kinds.map(() => 'undefined'));
  expect((await run('return tools.whoami.constructor("return typeof process")()')).text).toBe('undefined');
  expect(await run('return await import("node:fs")')).toMatchObject({
    isError: true,
    text: expect.stringMatching(/could not load module/),
  });
});

test('code gets results whole and redacted, and a model gets them cut', async () => {
  const { run } = await serveShop({ tools: { get_all: { operation: 'getAll', result: { redact: ['card'] } } } });
  const { text } = await run('const all = await tools.get_all(); return [all.length, all.at(-1)]');
  expect(JSON.parse(text)).toEqual([20_000, { id: 'O19999', total: 19_999, card: '[redacted]' }]);
  const cut = await run('return tools.get_all()');
  expect(cut.text.length).toBeLessThanOrEqual(50_000);
  expect(cut.note).toMatch(/20,?000/);
  const caught = await run('return tools.get_order({id: "x"}).catch((error) => [...error.message].join("-"))');
  expect(caught.text.replaceAll('-', '')).toContain('"card":"[redacted]"');
});

test('calls run in parallel', async () => {
  const { run, held } = await serveShop();
  const running = run('return Promise.all([tools.hold(), tools.hold(), tools.hold()])');
  await expect.poll(() => held.length, SOON).toBe(3);
  for (const response of held) response.setHeader('content-type', 'application/json').end('1');
  expect((await running).text).toBe('[1,1,1]');
});

test('a list that stops at paginate.max has the cursor, and the result says if the code left it unread', async () => {
  const { run } = await serveShop();
  expect(await run('return (await tools.list_orders()).length')).toMatchObject({
    text: '20',
    note: "list_orders has more items than the code read. To go on, pass its list's .page_cursor back.",
  });
  const all = await run(`
    const ids = new Set();
    let page_cursor;
    do {
      const orders = await tools.list_orders({ page_cursor });
      for (const { id } of orders) ids.add(id);
      page_cursor = orders.page_cursor;
    } while (page_cursor);
    return ids.size`);
  expect(all).toMatchObject({ text: '45', note: undefined });
});

test('console.log becomes progress, and lines that come together are all sent', async () => {
  const { run, held } = await serveShop();
  const updates = [];
  const running = run('for (const n of [1, 2, 3]) console.log("line", n); await tools.hold(); return 0', {
    onprogress: (update) => updates.push(update),
  });
  const lines = () => updates.flatMap(({ message }) => message.split('\n')).slice(0, 3);
  await expect.poll(lines, SOON).toEqual(['line 1', 'line 2', 'line 3']);
  await expect.poll(() => held.length, SOON).toBe(1);
  held[0].end();
  expect((await running).text).toBe('0');
});

test('an error gives the line of the code', async () => {
  const { run, requests } = await serveShop();
  const errorOf = async (code) => {
    const { text, isError } = await run(code);
    return isError && text;
  };
  expect(await errorOf('const a = null;\nconsole.log("so far");\nreturn a.b;')).toBe(
    "The code failed at line 3 (return a.b;): TypeError: cannot read property 'b' of null\nIts log ends with:\nso far",
  );
  expect(await errorOf('await tools.refund({order: "O1"});\r\nconst n: number = 1;')).toMatch(
    /^The code did not run\. It is not valid at line 2 \(const n: number = 1;\): SyntaxError.*without types/,
  );
  expect(await errorOf('if (true) {')).toMatch(/not valid at its end, after line 1/);
  expect(await errorOf('throw {why: 1}')).toBe('The code failed: {"why":1}');
  expect(await errorOf('\nawait tools.get_ordr({id: "O1"})')).toMatch(/line 2.*Did you mean get_order\?/);
  expect(await errorOf('await tools.get_order("O1")')).toMatch(/line 1.*takes one object of arguments/);
  expect(await errorOf('await tools.refund({})')).toMatch(/: refund: Nothing was sent, because.*\n.*order/);
  expect(await errorOf('await tools.list_orders({page: 1 + undefined})')).toMatch(/line 1.*the argument page is NaN/);
  expect(requests).toEqual([]);
});

test('an error names the writes that went through, and those that may have', async () => {
  const { run } = await serveShop();
  const failed = await run(
    'for (const order of ["O1", "O2"]) await tools.refund({order});\nawait tools.get_order({id: "x"});',
  );
  expect(failed.text.split('\n')).toEqual([
    'The code failed at line 2 (await tools.get_order({id: "x"});): get_order: HTTP 404 Not Found',
    '{"error":"no such order","card":"[redacted]"}',
    'These writes went through, so do not repeat them: refund (2 times).',
  ]);
  const dropped = await run('await tools.drop()');
  expect(dropped.text.match(/.*may have taken effect/g)).toEqual(['drop was sent and may have taken effect']);
  const unfinished = await run('await Promise.all([tools.hold(), tools.refund({order: "O1"}), tools.nothing()])');
  expect(unfinished.text).toMatch(/no tool nothing.*\nhold was sent and may have.*\nThese writes.*: refund\.$/);
});

test('an error that the code catches speaks of that call alone, and the result still tells of it', async () => {
  const { run } = await serveShop();
  const { text, note } = await run(`
    await tools.refund({order: "O1"});
    const said = (error) => error.tool + ": " + error.message;
    return [await tools.drop().catch(said), await tools.refund({}).catch(said)]`);
  const [dropped, refused] = JSON.parse(text);
  expect(dropped).toMatch(/^drop: .*\nThe request was sent and may have taken effect\. Check before you repeat it\.$/);
  expect(refused).toMatch(/^refund: Nothing was sent, because/);
  expect(note).toMatch(/^2 of 3 tool calls failed\. The first: drop: .*\ndrop was sent and may have taken effect/);
});

test('calls that the code does not await are seen through', async () => {
  const { run, requests } = await serveShop();
  const { text, note } = await run(
    '["O1", "x"].forEach(async (id) => tools.refund({order: (await tools.get_order({id})).id})); return "sent"',
  );
  expect([text, note]).toEqual([
    'sent',
    '1 of 3 tool calls failed. The first: get_order: HTTP 404 Not Found {"error":"no such order","card":"[redacted]"}',
  ]);
  expect(requests.at(-1).text).toBe('{"order":"O1"}');
});

test('cancelling ends the code and its calls, and frees its place', async () => {
  const { run, requests, held } = await serveShop({ server: { limits: { code: { runs: 1, cpu: '1h' } } } });
  const cancel = new AbortController();
  const running = run('tools.hold().catch(() => tools.refund({order: "O1"})); for (;;);', { signal: cancel.signal });
  await expect.poll(() => held.length, SOON).toBe(1);
  cancel.abort();
  await expect(running).rejects.toThrow();
  await expect.poll(() => requests[0].aborted, SOON).toBe(true);
  expect((await run('return 1')).text).toBe('1');
  expect(requests).toHaveLength(1);
});
