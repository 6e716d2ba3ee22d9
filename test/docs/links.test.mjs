import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.mjs';

const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith('.md') && !name.includes('node_modules'))
    .map((name) => join(folder, name));
const PAGES = ['README.md', 'CHANGELOG.md', ...['docs', 'examples', 'mappings', 'skills'].flatMap(pagesIn)];

const proseOf = (page) => readFileSync(join(ROOT, page), 'utf8').replace(/^ *```.*?^ *```/gms, '');

function linksOf(page) {
  const links = proseOf(page)
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...links].map(([, path, anchor]) => ({ file: path ? join(dirname(page), path) : page, anchor }));
}

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('every link of %s leads to a file and a heading', (page) => {
  const isSound = ({ file, anchor }) => existsSync(join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
  expect(linksOf(page).filter((link) => !isSound(link))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = linksOf('README.md').map(({ file }) => file);
  expect(pagesIn('docs').filter((page) => !linked.includes(page))).toEqual([]);
});
