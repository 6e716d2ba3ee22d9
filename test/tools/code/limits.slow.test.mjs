import { expect, test } from 'vitest';
import { runCli } from '../../support/cli.mjs';
import { connectHttp, serveHttp } from '../../support/http-server.mjs';
import { runnerOf, SOON, serveShop, startShop } from './shop.mjs';

const withLimits = (code) => ({ server: { limits: { code } } });

/** Each piece of code fails as its pattern says, and the server then runs the next. */
async function expectErrors(run, cases) {
  for (const [code, pattern] of cases) {
    const { text, isError } = await run(code);
    expect([code, isError, text]).toEqual([code, true, expect.stringMatching(pattern)]);
  }
  expect((await run('return 1')).text).toBe('1');
}

test('code that computes without end is stopped, however it does so', async () => {
  const { run } = await serveShop(withLimits({ cpu: '300ms' }));
  const limit = /more than 300ms \(server\.limits\.code\.cpu\)/;
  await expectErrors(
    run,
    [
      'for (;;);',
      'for (;;) try { for (;;); } catch {}',
      'for (;;) await 0',
      'const spin = () => Promise.resolve().then(spin, spin); spin(); return 1',
      'return /^(a+)+$/.test("a".repeat(50) + "b")',
      'return { toJSON() { for (;;); } }',
      'return Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)',
    ].map((code) => [code, limit]),
  );
  await expectErrors(run, [['await 0;\nwhile (true) { Math.random(); }', /stopped near line 2/]]);
});

test('time spent waiting for a tool is not computing', async () => {
  const { run, held } = await serveShop(withLimits({ cpu: '1s' }));
  const running = run('await tools.hold(); return "done"');
  await expect.poll(() => held.length, SOON).toBe(1);
  setTimeout(() => held[0].end(), 2500);
  expect((await running).text).toBe('done');
});

test('a memory hog is stopped, even one that catches the error', async () => {
  const { run } = await serveShop(withLimits({ memory: '2MB', cpu: '1m' }));
  const limit = /more than 2 MB of memory \(server\.limits\.code\.memory\)/;
  await expectErrors(
    run,
    [
      'const all = []; for (;;) all.push({ at: all.length })',
      'const all = []; for (;;) try { all.push(new Array(1e4).fill(0)) } catch {}',
      'let text = "x"; for (;;) text += text',
      'return new Uint8Array(3e6).length',
      'return (await tools.get_all()).length',
      'const order = "x".repeat(2e5); for (;;) tools.hold({ order })',
    ].map((code) => [code, limit]),
  );
  expect((await run('return new Uint8Array(1.5e6).length')).text).toBe('1500000');
});

test('recursion, a flood of log lines and a promise that never settles each name their limit', async () => {
  const { run } = await serveShop(withLimits({ cpu: '1m' }));
  await expectErrors(run, [
    ['\nconst down = () => down() + 1;\nreturn down()', /line 2.*stack overflow.*server\.limits\.code/],
    ['return eval("(".repeat(1e6))', /stack overflow/],
    ['return JSON.parse("[".repeat(1e6))', /stack overflow/],
    ['let list = []; for (let n = 0; n < 300; n++) list = [list]; return list', /nests more than 200 deep/],
    ['for (;;) console.log("x".repeat(5000))', /more than 10000 lines \(server\.limits\.code\.logs\)/],
    ['await tools.whoami(); await new Promise(() => {})', /can never settle.*server\.limits\.code/],
  ]);
  expect((await run('const down = (n) => n && down(n - 1) + 1; return down(2000)')).text).toBe('2000');
});

test('a flood of calls stops at the limit, and says what went through', async () => {
  const { run, requests } = await serveShop(withLimits({ calls: 3 }));
  expect((await run('\nfor (;;) await tools.refund({order: "O1"}).catch(() => {})')).text).toMatch(
    /line 2.*more than 3 tool calls \(server\.limits\.code\.calls\).*\n.*went through.*: refund \(3 times\)\.$/,
  );
  expect(requests).toHaveLength(3);
  await expectErrors(run, [['for (;;) tools.whoami()', /server\.limits\.code\.calls/]]);
  expect(requests.length).toBeLessThanOrEqual(6);
});

test("one caller's busy runs hold up neither the server nor another caller's code", async () => {
  const tokens = { ann: 'token-of-ann', bob: 'token-of-bob' };
  const { args, held } = await startShop({ server: { auth: { tokens }, limits: { code: { cpu: '1h', runs: 2 } } } });
  const { url } = await serveHttp(args);
  const [ann, bob] = await Promise.all(Object.values(tokens).map((token) => connectHttp(`${url}/mcp`, { token })));
  const cancel = new AbortController();
  const busy = runnerOf(ann)('tools.hold(); for (;;);', { signal: cancel.signal }).catch(() => 'cancelled');
  await expect.poll(() => held.length, SOON).toBe(1);
  let hasRun = false;
  const queued = runnerOf(ann)('return "later"').finally(() => {
    hasRun = true;
  });
  expect((await runnerOf(bob)('return (await tools.get_order({id: "O7"})).total')).text).toBe('7');
  expect(hasRun).toBe(false);
  cancel.abort();
  expect([await busy, (await queued).text]).toEqual(['cancelled', 'later']);
});

test('a limit that cannot hold is an error at load', async () => {
  const { args } = await startShop(withLimits({ memory: 64 }));
  const { code, stderr } = await runCli(['tools', ...args]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/rpc2mcp\.yaml:\d+.*memory.*from 1MB to 1GB/)]);
});
