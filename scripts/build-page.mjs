// Bundles the front end that `report` and `workbench` put into their pages.
import { join } from 'node:path';
import { build } from 'esbuild';

/** Writes a script and a style sheet for each page, and gives the files that went into them. */
export async function buildPage(outdir) {
  const { metafile } = await build({
    entryPoints: { report: 'src/ui/page/report.tsx', workbench: 'src/ui/page/workbench.tsx' },
    outdir: join(outdir, 'page'),
    tsconfig: 'src/ui/page/tsconfig.json',
    bundle: true,
    minify: true,
    target: ['chrome111', 'firefox121', 'safari17'],
    // A report is passed on without the package's notices.
    banner: { js: '/* Includes Preact, under the MIT licence: https://github.com/preactjs/preact */' },
    metafile: true,
    logLevel: 'warning',
  });
  return Object.keys(metafile.inputs);
}
