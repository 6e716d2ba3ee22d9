export const PAGE_STYLE = `
:root { color-scheme: light dark; --page: #fff; --side: #f6f7f9; --line: #dfe3e8; --text: #1c2330; --soft: #5d6879;
  --accent: #2156c9; --lit: #e3ecff; --good: #17703f; --warn: #8a5a00; --bad: #b42323;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media (prefers-color-scheme: dark) { :root { --page: #14181f; --side: #1a202a; --line: #2f3846; --text: #e4e8ee;
  --soft: #9aa6b8; --accent: #85adff; --lit: #223558; --good: #63cf92; --warn: #e8b452; --bad: #ff8b8b; } }
* { box-sizing: border-box; }
body { margin: 0; height: 100vh; display: grid; grid-template: auto minmax(0, 1fr) / 340px minmax(0, 1fr);
  font: 14px/1.45 system-ui, sans-serif; color: var(--text); background: var(--page); }
ul, dl, dd, h1, h2, h3, p { margin: 0; padding: 0; list-style: none; }
a { color: inherit; text-decoration: none; }
code { font: 13px var(--mono); overflow-wrap: anywhere; }
header { grid-column: 1 / -1; display: flex; flex-wrap: wrap; gap: 8px 32px; align-items: center;
  justify-content: space-between; padding: 12px 20px; border-bottom: 1px solid var(--line); }
h1 { font-size: 18px; max-width: 100%; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
#totals { display: flex; flex-wrap: wrap; gap: 4px 28px; }
#totals div { display: flex; flex-direction: column-reverse; }
dt, output, .soft { color: var(--soft); font-size: 12px; }
dd { font-size: 17px; font-weight: 600; }
nav { display: flex; flex-direction: column; background: var(--side); border-right: 1px solid var(--line); }
input, select { font: inherit; color: inherit; background: var(--page); border: 1px solid var(--line); border-radius: 6px; }
input { margin: 12px 12px 8px; padding: 7px 10px; }
select { padding: 3px 4px; font-size: 12px; min-width: 0; }
.controls { display: flex; gap: 6px; align-items: center; padding: 0 12px 10px; border-bottom: 1px solid var(--line); }
output { margin-left: auto; white-space: nowrap; }
#list { overflow-y: auto; }
#list a { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 1px 8px; padding: 7px 12px; border-left: 3px solid transparent; }
#list a > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
#list a > :nth-child(even) { text-align: right; }
#list a:hover, #list a[aria-current], .lit { background: var(--lit); }
#list a[aria-current] { border-color: var(--accent); }
main { overflow-y: auto; padding: 20px 24px 40px; }
h2 { font: 600 19px var(--mono); overflow-wrap: anywhere; }
h3 { margin-bottom: 6px; padding-bottom: 6px; border-bottom: 1px solid var(--line); font-size: 13px; color: var(--soft); }
.facts { display: flex; flex-wrap: wrap; gap: 4px 12px; align-items: baseline; margin: 6px 0 8px; }
.about { max-width: 90ch; margin-bottom: 14px; white-space: pre-line; overflow-wrap: anywhere; }
.tag { padding: 0 6px; border: 1px solid; border-radius: 9px; font-size: 11px; white-space: nowrap; color: var(--soft); }
.tag.required { padding: 0; border: 0; }
.read { color: var(--good); } .write, .required { color: var(--accent); } .warning { color: var(--warn); } .destructive, .error { color: var(--bad); }
.note { color: var(--soft); }
.finding { margin-bottom: 6px; padding: 6px 10px; border-left: 3px solid; background: var(--side); overflow-wrap: anywhere; }
.finding > span, .finding > a { color: var(--text); margin-left: 8px; } .finding > a { color: var(--accent); }
summary { padding: 6px 0; cursor: pointer; }
.sides { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); gap: 28px; margin-top: 18px; }
.row { display: flex; flex-wrap: wrap; gap: 0 8px; align-items: baseline; padding: 2px 6px; border-radius: 4px; }
.tree > ul > li > .row code { font-weight: 600; }
.flat .inside { margin-left: 10px; padding-left: 8px; border-left: 1px solid var(--line); }
p code { font-size: 0.92em; }
.tree ul ul { margin-left: 10px; padding-left: 8px; border-left: 1px solid var(--line); }
.flat li { padding: 3px 0; border-bottom: 1px solid var(--side); }
.flat .row code:first-child { font-weight: 600; }
.flat p { padding: 0 6px; overflow-wrap: anywhere; }
.row .wire { margin-left: auto; font-size: 12px; color: var(--soft); }
@media (max-width: 860px) { body { height: auto; display: block; } #list { max-height: 40vh; } .sides { grid-template-columns: minmax(0, 1fr); } }
`;
