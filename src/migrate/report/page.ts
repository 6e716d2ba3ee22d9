import { createHash } from 'node:crypto';
import { PAGE_SCRIPT } from './page-script.js';
import { PAGE_STYLE } from './page-style.js';
import type { ReportData } from './report-data.js';

const allowed = (code: string): string => `'sha256-${createHash('sha256').update(code).digest('base64')}'`;

/** One page that loads nothing. Text from definitions travels as JSON, and the script only ever sets it as text. */
export function reportPage(data: ReportData): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${allowed(PAGE_STYLE)}; script-src ${allowed(PAGE_SCRIPT)}">
<title>rpc2mcp report</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<header><h1 id="title"></h1><dl id="totals"></dl></header>
<nav aria-label="Tools">
<input id="search" type="search" placeholder="Search tools, routes, arguments, rules" aria-label="Search">
<div class="controls">
<select id="filter" aria-label="Show"><option value="all">All tools<option value="flagged">With errors or warnings<option value="read">Read-only<option value="write">Writes<option value="destructive">Destructive</select>
<select id="order" aria-label="Order"><option value="name">By name<option value="tokens">By tokens<option value="findings">By findings</select>
<output id="count"></output>
</div>
<ul id="list"></ul>
</nav>
<main id="detail"><noscript>This report needs JavaScript. <code>rpc2mcp report --json</code> gives the same as data.</noscript></main>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script>${PAGE_SCRIPT}</script>
</body>
</html>
`;
}
