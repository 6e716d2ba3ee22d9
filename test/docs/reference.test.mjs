// Holds the manual to the product: its examples are valid, and its reference leaves out no flag or key.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { referencePage } from '../../scripts/reference.mjs';
import { createProgram } from '../../src/cli/program.ts';
import { ROOT } from '../support/cli.mjs';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const MANUAL = ['README.md', ...PAGES.map((name) => `docs/${name}`)].map(read).join('\n');
const REFERENCE = read('docs/reference.md');
const SCHEMAS = ['config', 'mapping', 'test'].map((name) => JSON.parse(read(`schemas/${name}.schema.json`)));

const flagsIn = (text) => text.match(/(?<=\s)--[a-z][\w-]*/g) ?? [];
const isNamed = (word) => new RegExp(`(?<![\\w-])${word}(?![\\w-])`).test(REFERENCE);

/** The flags of each command. */
const commands = new Map(
  createProgram().commands.map((command) => [command.name(), command.options.map(({ long }) => long)]),
);

test('the reference is what `node scripts/write-schemas.mjs` writes', () => {
  expect(read('docs/reference.md')).toBe(referencePage());
});

test('every command line has a command and flags that exist', () => {
  const lines = [...MANUAL.matchAll(/(?:`|^|^\$ )rpc2mcp (\w+)([^`#|&\n]*)/gm)];
  const isProse = ([line, name]) => line.startsWith('rpc2mcp') && !commands.has(name) && !line.includes(' --');
  const isWrong = ([, name, rest]) =>
    !commands.has(name) || flagsIn(rest).some((flag) => !commands.get(name).includes(flag));
  expect(lines.length).toBeGreaterThan(30);
  expect(lines.filter((line) => !isProse(line) && isWrong(line)).map(([line]) => line)).toEqual([]);
});

test('the reference names every flag', () => {
  expect([...new Set([...commands.values()].flat())].filter((flag) => !isNamed(flag))).toEqual([]);
});

test('the reference names every key', () => {
  const keysOf = (node) =>
    Object.entries(node instanceof Object ? node : {}).flatMap(([key, inner]) =>
      key === 'properties' ? [...Object.keys(inner), ...keysOf(Object.values(inner))] : keysOf(inner),
    );
  expect([...new Set(SCHEMAS.flatMap(keysOf))].filter((key) => /^\w+$/.test(key) && !isNamed(key))).toEqual([]);
});

test('every example of a config, a mapping or a test fits its schema', () => {
  const ajv = new Ajv({ strict: false });
  const examples = [...MANUAL.matchAll(/^```yaml[^\n]*\n(.*?)^```/gms)].map(([, text]) => parse(text) ?? {});
  const faults = SCHEMAS.flatMap((schema) => {
    // An example may leave out the services.
    const validate = ajv.compile({ ...schema, required: [] });
    const own = examples.filter((example) => Object.keys(example).every((key) => key in schema.properties));
    expect(own.length).toBeGreaterThan(1);
    return own.flatMap((example) => (validate(example) ? [] : ajv.errorsText(validate.errors)));
  });
  expect(faults).toEqual([]);
});
