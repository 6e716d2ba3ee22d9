import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './paths.mjs';

const PAGE = join(ROOT, 'docs/benchmarks.md');

/** Prints a part's figures. With `write`, they also replace those between that part's markers in the docs. */
export function record(part, markdown, write) {
  console.log(`\n## ${part}\n\n${markdown}`);
  if (!write) return;
  const [open, close] = [`<!-- ${part} -->`, `<!-- /${part} -->`];
  const page = readFileSync(PAGE, 'utf8');
  if (!page.includes(open) || !page.includes(close)) throw new Error(`${PAGE} lacks ${open} and ${close}`);
  writeFileSync(PAGE, `${page.split(open)[0]}${open}\n${markdown}\n${close}${page.split(close)[1]}`);
}
