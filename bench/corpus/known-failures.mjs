import { readFileSync, writeFileSync } from 'node:fs';

const FILE = new URL('../known-failures.tsv', import.meta.url);
const HEAD = 'cause\tdefinition\toperation\tdetail';

export const failuresOf = (results) =>
  results.flatMap(({ name, failures }) => failures.map((failure) => ({ name, ...failure })));

export function readKnownFailures() {
  const [, ...rows] = readFileSync(FILE, 'utf8').split('\n').filter(Boolean);
  return rows.map((row) => row.split('\t')).map(([kind, name, id, detail]) => ({ kind, name, id, detail }));
}

export const asRow = ({ kind, name, id, detail }) =>
  [kind, name, id, detail.replace(/\s+/g, ' ').slice(0, 240).trim()].join('\t');

/** Replaces what the file says about the definitions that were run. */
export function writeKnownFailures(results) {
  const names = new Set(results.map(({ name }) => name));
  const failures = [...readKnownFailures().filter(({ name }) => !names.has(name)), ...failuresOf(results)];
  writeFileSync(FILE, `${[HEAD, ...failures.map(asRow).sort()].join('\n')}\n`);
}
