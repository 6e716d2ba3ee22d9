import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { BUILT_IN_ADAPTERS } from '../src/adapters/index.ts';
import { ROOT } from './support/cli.mjs';

const read = (file) => readFileSync(posix.join(ROOT, file), 'utf8');

/** The text of each source file, by its path below src. */
const sources = new Map(
  readdirSync(posix.join(ROOT, 'src'), { recursive: true })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => /(?<!\.d)\.tsx?$/.test(file))
    .map((file) => [file, read(`src/${file}`)]),
);

/** The source files that a file imports, for their types or on demand too. */
function importsOf(file, pattern = /(?:\bfrom |^import |\bimport\()'(\.[^']+)\.js'/gm) {
  const stems = [...sources.get(file).matchAll(pattern)].map(([, path]) => posix.join(posix.dirname(file), path));
  return stems.flatMap((stem) => [`${stem}.ts`, `${stem}.tsx`].filter((each) => sources.has(each)));
}

const adapterFolderOf = (file) => /^adapters\/[^/]+(?=\/)/.exec(file)?.[0];
/** The library has a row of its own, with its entry `index.ts`. Any other entry belongs to the folder of its name. */
const folderOf = (file) => (/^(?:index\.ts|app\/library\/)/.test(file) ? 'app/library' : file.replace(/[/.].*/, ''));

test('each folder imports only what the table in docs/development.md allows', () => {
  const namesIn = (cell) => [...cell.matchAll(/`(\w+(?:\/\w+)?)(?:\/\*)?`/g)].map(([, name]) => name);
  const rows = read('docs/development.md').split('| Folder in `src`')[1].split('\n\n')[0].split('\n').slice(2);
  const allowed = new Map(
    rows
      .map((row) => row.split('|'))
      .flatMap((cells) =>
        namesIn(cells[1]).map((name) => [name, cells[3].trim() === 'any' ? undefined : namesIn(cells[3])]),
      ),
  );
  expect([...new Set([...sources.keys()].map(folderOf))].sort()).toEqual([...allowed.keys()].sort());
  const isAllowed = (file, imported) => {
    if (adapterFolderOf(imported))
      return file === 'adapters/index.ts' || adapterFolderOf(file) === adapterFolderOf(imported);
    return folderOf(file) === folderOf(imported) || (allowed.get(folderOf(file))?.includes(folderOf(imported)) ?? true);
  };
  const strays = [...sources.keys()].flatMap((file) =>
    importsOf(file).flatMap((imported) => (isAllowed(file, imported) ? [] : `${file} imports ${imported}`)),
  );
  expect(strays).toEqual([]);
});

test('no imports form a cycle', () => {
  // A declaration loads its adapter on demand, and the adapter reads the declaration's keys.
  const importsAtLoad = (file) =>
    importsOf(file, file.endsWith('/declaration.ts') ? /\bfrom '(\.[^']+)\.js'/g : undefined);
  const cycles = [];
  const done = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) {
      for (const imported of new Set(importsAtLoad(file))) visit(imported, [...trail, file]);
      done.add(file);
    }
  };
  for (const file of sources.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});

test("an adapter's declaration loads nothing but the model and Node's own modules", () => {
  const heavy = [...sources]
    .filter(([file]) => file.endsWith('/declaration.ts'))
    .flatMap(([file, text]) =>
      [...text.matchAll(/^import (?!type)[^;]*'(?!node:|\.\.\/\.\.\/model\/)(.+)';/gm)].map(
        ([, name]) => `${file} loads ${name}`,
      ),
    );
  expect(heavy).toEqual([]);
});

test('no two files export a type of the same name', () => {
  const files = new Map();
  for (const [file, text] of sources)
    for (const [, name] of text.matchAll(/^export (?:abstract )?(?:class|interface|type|enum) (\w+)/gm))
      files.set(name, [...(files.get(name) ?? []), file]);
  expect([...files].filter(([, all]) => all.length > 1).map(([name, all]) => `${name}: ${all.join(', ')}`)).toEqual([]);
});

test('no protocol is named outside the adapters', () => {
  const words = BUILT_IN_ADAPTERS.flatMap(({ name, schemes = [] }) => [name, ...schemes.map((each) => `${each}\\b`)]);
  const pattern = new RegExp(
    `\\b(?:${words.join('|')}|swagger|protobuf|wsdl)|\\.(?:proto|jar)\\b(?!\\.|\\?)|METHOD /path`,
    'i',
  );
  // The demo starts services of two protocols, OTLP has transports of the same names,
  // the old namer must stay as it is when the adapters change, and names are split around well-known terms.
  const isExempt = (file) => /^(?:adapters|demo)\/|^server\/.*trac|^tools\/old-names|^model\/verbs/.test(file);
  const mentions = [...sources]
    .filter(([file]) => !isExempt(file))
    .flatMap(([file, text]) =>
      text
        .split('\n')
        .flatMap((line, at) =>
          pattern.test(line.replaceAll('http/protobuf', '')) ? `${file}:${at + 1}: ${line.trim()}` : [],
        ),
    );
  expect(mentions).toEqual([]);
});
