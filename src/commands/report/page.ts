import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { packageFile } from '../../model/package-file.js';
import { type ReportedTool, type ReportIndex, TOOLS_IN_PACK } from './report-format.js';

const allowed = (code: string): string => `'sha256-${createHash('sha256').update(code).digest('base64')}'`;

/**
 * The front end in `src/ui/page`, as one page that loads nothing else. `data` is markup for its script to read.
 * Only the workbench may talk to its server.
 */
export function pageHtml(name: 'report' | 'workbench', data = ''): string {
  const built = (extension: string): string =>
    readFileSync(packageFile('dist', 'page', `${name}.${extension}`), 'utf8');
  const [style, script] = [built('css'), built('js')];
  const policy = [
    "default-src 'none'",
    `style-src ${allowed(style)}`,
    `script-src ${allowed(script)}`,
    'img-src data:',
    ...(name === 'workbench' ? ["connect-src 'self'"] : []),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<title>rpc2mcp ${name}</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript. <code>rpc2mcp report --json</code> gives the same as data.</noscript>
${data}
<script>${script}</script>
</body>
</html>
`;
}

/** A browser unpacks a larger index sooner than it reads it as markup. A smaller one stays open to `grep`. */
const MAX_PLAIN_INDEX = 2_000_000;

const packed = (id: string, json: string): string =>
  `<script type="application/gzip" id="${id}">${gzipSync(json).toString('base64')}</script>`;

/** Gathers a report's file. Whole tools are compressed in packs, so that opening the page reads only the index. */
export class ReportFile {
  readonly #packs: string[] = [];
  #waiting: ReportedTool[] = [];

  add(tool: ReportedTool): void {
    this.#waiting.push(tool);
    if (this.#waiting.length === TOOLS_IN_PACK) this.#pack();
  }

  /** Text from definitions travels as JSON, and the front end only ever sets it as text. */
  html(index: ReportIndex): string {
    if (this.#waiting.length > 0) this.#pack();
    const json = JSON.stringify(index);
    const data =
      json.length > MAX_PLAIN_INDEX
        ? packed('data', json)
        : `<script type="application/json" id="data">${json.replaceAll('<', '\\u003c')}</script>`;
    return pageHtml('report', [data, ...this.#packs].join('\n'));
  }

  #pack(): void {
    this.#packs.push(packed(`pack-${this.#packs.length}`, JSON.stringify(this.#waiting)));
    this.#waiting = [];
  }
}
