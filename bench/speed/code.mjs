// What a model reads to answer three questions about a real Gitea, with and without code, and what a run costs.
import assert from 'node:assert/strict';
import { startGitea } from '../../test/real/gitea-server.mjs';
import { fillGitea, pagingCode, TASKS } from '../../test/real/gitea-tasks.mjs';
import { StdioClient } from '../support/clients.mjs';
import { atMost, interleaved, median, ratioRow, table } from '../support/figures.mjs';
import { CLI, requireReal } from '../support/paths.mjs';
import { Program, using } from '../support/program.mjs';

/** Gitea's largest page. */
const PAGE_IN_CODE = 50;
/** Larger pages would be cut, and a model would have to read the rest as well. */
const PAGE_FOR_MODEL = 10;
const RUNS = 100;
const AsyncFunction = (async () => {}).constructor;

function serving(gitea, discovery, use) {
  const service = ['--spec', gitea.spec, '--target', gitea.url, '--header', `Authorization: Bearer ${gitea.token}`];
  return using(new Program([CLI, 'serve', ...service, '--discovery', discovery]), async (program) =>
    use(await new StdioClient(program).initialize()),
  );
}

/** Does a task as a model would. Gives its answer, and every text that went into the model's context. */
async function perform(client, { queries }, work) {
  const texts = [JSON.stringify((await client.request('tools/list', {})).tools)];
  const call = async (name, args) => {
    const { isError, content } = await client.request('tools/call', { name, arguments: args });
    assert(!isError, content[0].text);
    texts.push(JSON.stringify(args), ...content.map(({ text }) => text));
    return content[0].text;
  };
  for (const [name, query] of Object.entries(queries))
    assert((await call('search_tools', { query })).includes(`"${name}"`), `"${query}" does not find ${name}`);
  return { answer: await work(call), texts };
}

const withCode = (client, task) =>
  perform(client, task, async (call) => {
    for (const name of Object.keys(task.queries)) await call('describe_tool', { name });
    return JSON.parse(await call('run_code', { code: pagingCode(PAGE_IN_CODE) + task.code }));
  });

/** The same code runs here, in the model's place, and every reply passes through the context. */
const withoutCode = (client, task) =>
  perform(client, task, (call) => {
    // The code reads fields that an overview leaves out, so it selects the whole value.
    const caller = (name) => async (args) =>
      JSON.parse(await call('call_read_tool', { name, arguments: args, select: '@' }));
    const tools = Object.fromEntries(Object.keys(task.queries).map((name) => [name, caller(name)]));
    return new AsyncFunction('tools', pagingCode(PAGE_FOR_MODEL) + task.code)(tools);
  });

async function tokenRows(coding, searching) {
  const tokenizer = requireReal('js-tiktoken').getEncoding('o200k_base');
  const count = ({ texts }) => texts.reduce((sum, text) => sum + tokenizer.encode(text).length, 0);
  const rows = [];
  for (const task of TASKS) {
    const [ours, theirs] = [await withCode(coding, task), await withoutCode(searching, task)];
    assert(ours.answer.length > 0, task.question);
    assert.deepEqual(ours.answer, theirs.answer);
    rows.push(ratioRow(task.question, count(ours), count(theirs), atMost(0.1)));
  }
  return rows;
}

async function timed(call, runs) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const startedAt = performance.now();
    await call();
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

async function timeRows(client, rounds) {
  const direct = () => client.call('get_version', {});
  const inCode = () => client.call('run_code', { code: 'return tools.get_version()' });
  await direct();
  const firstMs = await timed(inCode, 1);
  const [ours, theirs] = await interleaved(rounds, [inCode, direct], async (call) => ({ ms: await timed(call, RUNS) }));
  return [
    ['One call, made directly', theirs.ms, ''],
    ['The same call in code', ours.ms, ''],
    ['Added by a run', ours.ms - theirs.ms, atMost(20)(ours.ms - theirs.ms)],
    ['The first run of a process', firstMs, ''],
  ];
}

export function code(rounds = 3) {
  return using(startGitea(), async (gitea) => {
    await fillGitea(gitea);
    return serving(gitea, 'code', async (coding) => {
      const times = await timeRows(coding, rounds);
      const tokens = await serving(gitea, 'search', (searching) => tokenRows(coding, searching));
      return [
        table(['Task', 'Tokens with code', 'Without', 'Ratio', 'Goal'], tokens),
        table(['Measure', 'ms', 'Goal'], times),
      ].join('\n\n');
    });
  });
}
