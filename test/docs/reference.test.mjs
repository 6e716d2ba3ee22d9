// Holds the manual to the product: its examples are valid, and it leaves out no flag or key.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT, runCli } from '../support/cli.mjs';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const MANUAL = ['README.md', ...PAGES.map((name) => `docs/${name}`)].map(read).join('\n');
const SCHEMAS = ['config', 'mapping'].map((name) => JSON.parse(read(`schemas/${name}.schema.json`)));

const flagsIn = (text) => text.match(/(?<=\s)--[a-z][\w-]*/g) ?? [];
const isNamed = (word) => new RegExp(`(?<![\\w-])${word}(?![\\w-])`).test(MANUAL);

/** The flags of each command. */
const commands = new Map();
beforeAll(async () => {
  const { stdout } = await runCli(['--help']);
  for (const [, name] of stdout.matchAll(/^ {2}(\w+) \[options\]/gm))
    commands.set(name, flagsIn((await runCli([name, '--help'])).stdout));
}, 180_000);

test('every command line has a command and flags that exist', () => {
  const lines = [...MANUAL.matchAll(/(?:`|^|^\$ )rpc2mcp (\w+)([^`#|&\n]*)/gm)];
  const isProse = ([line, name]) => line.startsWith('rpc2mcp') && !commands.has(name) && !line.includes(' --');
  const isWrong = ([, name, rest]) =>
    !commands.has(name) || flagsIn(rest).some((flag) => !commands.get(name).includes(flag));
  expect(lines.length).toBeGreaterThan(50);
  expect(lines.filter((line) => !isProse(line) && isWrong(line)).map(([line]) => line)).toEqual([]);
});

test('every flag is named', () => {
  expect([...new Set([...commands.values()].flat())].filter((flag) => !isNamed(flag))).toEqual([]);
});

test('every key of a config or a mapping is named', () => {
  const keysOf = (node) =>
    Object.entries(node instanceof Object ? node : {}).flatMap(([key, inner]) =>
      key === 'properties' ? [...Object.keys(inner), ...keysOf(Object.values(inner))] : keysOf(inner),
    );
  expect([...new Set(SCHEMAS.flatMap(keysOf))].filter((key) => /^\w+$/.test(key) && !isNamed(key))).toEqual([]);
});

test('every example of a config or a mapping fits its schema', () => {
  const ajv = new Ajv({ strict: false });
  const examples = [...MANUAL.matchAll(/^```yaml[^\n]*\n(.*?)^```/gms)].map(([, text]) => parse(text) ?? {});
  const faults = SCHEMAS.flatMap((schema) => {
    // An example may leave out the services.
    const validate = ajv.compile({ ...schema, required: [] });
    const own = examples.filter((example) => Object.keys(example).every((key) => key in schema.properties));
    expect(own.length).toBeGreaterThan(10);
    return own.flatMap((example) => (validate(example) ? [] : ajv.errorsText(validate.errors)));
  });
  expect(faults).toEqual([]);
});
