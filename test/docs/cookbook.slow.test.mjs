// Plays each recipe of docs/cookbook.md. The page gives the YAML, the calls and the replies, and what must happen.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith, ROOT, serveStdio } from '../support/cli.mjs';
import { logLines } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';

const PAGE = readFileSync(join(ROOT, 'docs/cookbook.md'), 'utf8');
const HEADER = /^([a-z-]+): (.*)$/;

const recipes = PAGE.split(/^### /m)
  .slice(1)
  .map((section) => {
    const block = (language) => section.split(`\`\`\`${language}\n`)[1].split('```')[0];
    const steps = [...block('text').matchAll(/^(\w+) +(.+(?:\n +.+)*)/gm)];
    return {
      title: section.split('\n')[0],
      yaml: block('yaml'),
      steps: steps.map(([, kind, text]) => ({ kind, lines: text.split(/\n +/) })),
    };
  });

const headersIn = (lines) => Object.fromEntries(lines.flatMap((line) => [HEADER.exec(line)?.slice(1)].filter(Boolean)));

function splitWord(line) {
  const [word, ...rest] = line.split(' ');
  return [word, rest.join(' ')];
}

function replyOf([first, ...more]) {
  const [status, rest] = splitWord(first);
  const body = [rest, ...more].filter((line) => line && !HEADER.test(line)).join('\n');
  return { status: Number(status), headers: headersIn(more), body };
}

/** A request as the page writes it, with the headers that the page names. */
function requestLines({ method, url, headers, text }, named) {
  return [`${method} ${url}`, ...named.map((name) => `${name}: ${headers[name]}`), ...(text ? [text] : [])];
}

function resultSteps({ isError, content }) {
  return content.map(({ text }, at) => ({ kind: at > 0 ? 'note' : isError ? 'error' : 'result', lines: [text] }));
}

const toText = (steps) => steps.map(({ kind, lines }) => `${kind} ${lines.join('\n')}`).join('\n');

/** `…` matches any text, and every KEY the same text. */
function toPattern(text) {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const keyed = escaped.replace('KEY', '(?<key>[\\w-]{16,})').replaceAll('KEY', '\\k<key>');
  return new RegExp(`^${keyed.replaceAll('…', '(?:(?!\\n(?:call|sends) ).)*')}$`, 's');
}

async function play({ yaml, steps }) {
  const linesOf = (wanted) => steps.filter(({ kind }) => kind === wanted).map(({ lines }) => lines);
  const happened = [];
  const upstream = await startUpstream((request, _response, count) => {
    const named = Object.keys(headersIn(linesOf('sends')[count - 1] ?? []));
    const reply = linesOf('gets')[count - 1] ?? ['500'];
    happened.push({ kind: 'sends', lines: requestLines(request, named) }, { kind: 'gets', lines: reply });
    return replyOf(reply);
  });

  const settings = parse(yaml).services?.legacy;
  const spec = join(ROOT, 'test/docs/legacy.openapi.yaml');
  const legacy = { ...(settings ?? { mapping: 'mapping.yaml' }), spec, target: upstream.url, prefix: '' };
  const client = await serveStdio([], {
    cwd: folderWith({ 'rpc2mcp.yaml': { services: { legacy } }, 'mapping.yaml': yaml }),
    env: { LEGACY_URL: upstream.url, LEGACY_SECRET: 'a-test-secret' },
    clientOptions: { capabilities: { elicitation: {} } },
    prepare: (asked) =>
      asked.setRequestHandler('elicitation/create', ({ params }) => {
        happened.push({ kind: 'asks', lines: [params.message] });
        return { action: 'accept', content: {} };
      }),
  });

  const progress = [];
  const onprogress = (update) => progress.push(`${update.progress} of ${update.total}`);
  for (const lines of linesOf('call')) {
    const [name, args] = splitWord(lines.join(''));
    happened.push({ kind: 'call', lines });
    happened.push(...resultSteps(await client.callTool({ name, arguments: JSON.parse(args) }, { onprogress })));
  }
  return { happened, progress, logs: logLines(client.stderr()) };
}

test('every block of YAML on the page is a recipe', () => {
  expect(recipes).toHaveLength(PAGE.match(/^```yaml$/gm).length);
});

test.each(recipes)('$title', async (recipe) => {
  const { happened, progress, logs } = await play(recipe);
  // Progress travels beside the requests, so its place among them is not fixed.
  const [shown, ordered] = [true, false].map((is) => recipe.steps.filter(({ kind }) => (kind === 'shows') === is));
  expect(toText(happened)).toMatch(toPattern(toText(ordered)));
  expect(progress).toEqual(expect.arrayContaining(shown.flatMap(({ lines }) => lines)));
  expect(logs.filter(({ level }) => level !== 'info')).toEqual([]);
});
