/** Runs in the browser. It builds rows as they scroll into view, and the details of one tool at a time. */
export const PAGE_SCRIPT = `
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const ROWS_AT_ONCE = 100;
const number = (value) => value.toLocaleString('en');
const counted = (count, noun) => number(count) + ' ' + noun + (count === 1 ? '' : 's');

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}
const link = (name, ...children) => Object.assign(make('a', '', ...children), { href: '#' + name });
const prose = (text) => text.split(/\\x60([^\\x60]+)\\x60/).map((part, index) => (index % 2 ? make('code', '', part) : part));
const tag = (text, kind = '') => make('span', 'tag ' + kind, text);

const tools = new Map(data.tools.map((tool) => [tool.name, Object.assign(tool, { findings: [] })]));
for (const finding of data.findings) tools.get(finding.tool)?.findings.push(finding);
for (const tool of data.tools) {
  tool.flags = tool.findings.filter(({ level }) => level !== 'note');
  const words = [tool.name, tool.operation, tool.service, tool.description];
  tool.text = [...words, ...tool.arguments.flatMap(({ name, paths }) => [name, ...paths]), ...tool.findings.map(({ rule }) => rule)].join(' ').toLowerCase();
}

function findingRow({ level, rule, tool, place, reason, remedy }, namesTool) {
  const subject = namesTool === true && tool && (tools.has(tool) ? link(tool, tool) : make('span', '', tool));
  return make('li', 'finding ' + level, make('code', '', rule), subject, make('span', '', reason), make('p', 'soft', prose(remedy), ' (' + place + ')'));
}

function treeOf(fields) {
  return make('ul', '', fields.map((field) => {
    const row = make('div', 'row', make('code', '', field.name), make('span', 'soft', field.type + (field.more ? ' {…}' : '')),
      field.required && tag('required', 'required'), field.fate && tag(field.fate));
    row.wirePaths = [field.path];
    return make('li', '', row, field.fields && treeOf(field.fields));
  }));
}

function argumentRow({ name, type, required, folded, paths, description }) {
  const row = make('div', 'row', make('code', '', name), make('span', 'soft', type), required && tag('required', 'required'),
    folded && tag('folded', 'warning'), make('code', 'wire', paths.join(', ')));
  row.wirePaths = paths;
  return make('li', name.includes('.') && 'inside', row, description && make('p', 'soft', prose(description)));
}

function toolView(tool) {
  const side = (kind, heading, isEmpty, content) => make('section', kind, make('h3', '', heading), isEmpty ? make('p', 'soft', 'None.') : content);
  return [
    make('h2', '', tool.name),
    make('p', 'facts', make('code', '', tool.operation), tag(tool.access, tool.access), make('span', 'soft', 'about ' + counted(tool.tokens, 'token'))),
    make('p', 'about', prose(tool.description)),
    make('ul', '', tool.findings.map(findingRow)),
    make('div', 'sides',
      side('tree', 'Nested input, as the definition has it', tool.input.length === 0, treeOf(tool.input)),
      side('flat', 'Flat arguments, as a model sees them', tool.arguments.length === 0, make('ul', '', tool.arguments.map(argumentRow)))),
  ];
}

function findingsView() {
  const rules = [...new Set(data.findings.map(({ rule }) => rule))].map((rule) => {
    const findings = data.findings.filter((finding) => finding.rule === rule);
    const { level } = findings[0];
    const details = make('details', '', make('summary', '', make('code', level, rule), ' ', make('span', 'soft', counted(findings.length, level))));
    details.addEventListener('toggle', () => details.append(make('ul', '', findings.map((finding) => findingRow(finding, true)))), { once: true });
    details.open = level === 'error';
    return details;
  });
  return [make('h2', '', 'Findings'), ...(rules.length > 0 ? rules : [make('p', 'soft', 'None.')])];
}

let matches = [];
const chosen = () => (location.hash === '#-findings' ? undefined : (tools.get(location.hash.slice(1)) ?? matches[0]));

function markChosen() {
  const hash = '#' + (chosen()?.name ?? '-findings');
  for (const row of byId('list').querySelectorAll('a')) row.ariaCurrent = row.hash === hash ? 'true' : null;
}

function showDetail() {
  const tool = chosen();
  byId('detail').replaceChildren(...(tool ? toolView(tool) : findingsView()));
  byId('detail').scrollTop = 0;
  markChosen();
}

function addRows() {
  const shown = byId('list').children.length - 1;
  byId('list').append(...matches.slice(shown, shown + ROWS_AT_ONCE).map(({ name, operation, tokens, flags }) =>
    make('li', '', link(name, make('code', '', name), make('span', 'soft', counted(tokens, 'token')), make('span', 'soft', operation),
      make('span', 'soft ' + (flags[0]?.level ?? ''), flags.length > 0 && counted(flags.length, 'finding'))))));
  markChosen();
}

const ORDERS = {
  name: (a, b) => (a.name < b.name ? -1 : 1),
  tokens: (a, b) => b.tokens - a.tokens,
  findings: (a, b) => b.flags.length - a.flags.length,
};

function showList() {
  const words = byId('search').value.toLowerCase().split(/\\s+/);
  const filter = byId('filter').value;
  const fits = (tool) => filter === 'all' || tool.access === filter || (filter === 'flagged' && tool.flags.length > 0);
  const isNamed = ({ name }) => Number(words.every((word) => name.toLowerCase().includes(word)));
  const order = byId('order').value;
  matches = data.tools.filter((tool) => fits(tool) && words.every((word) => tool.text.includes(word)))
    .sort((a, b) => (order === 'name' && isNamed(b) - isNamed(a)) || ORDERS[order](a, b));
  byId('count').textContent = counted(matches.length, 'tool');
  byId('list').replaceChildren(make('li', '', link('-findings', make('b', '', 'All findings'), make('span', 'soft', number(data.findings.length)))));
  byId('list').scrollTop = 0;
  addRows();
  showDetail();
}

const levelCount = (level) => data.findings.filter((finding) => finding.level === level).length;
const totals = [
  ['tools', data.tools.length],
  ['tokens, all tools', data.tools.reduce((sum, { tokens }) => sum + tokens, 0)],
  ['tokens, as listed', data.listedTokens],
  ['errors', levelCount('error'), 'error'],
  ['warnings', levelCount('warning'), 'warning'],
];
byId('title').textContent = data.title;
document.title = data.title + ' - rpc2mcp report';
byId('totals').append(...totals.map(([label, value, kind]) => make('div', '', make('dt', '', label), make('dd', value > 0 && kind, number(value)))));
for (const id of ['search', 'filter', 'order']) byId(id).addEventListener('input', showList);
byId('list').addEventListener('scroll', ({ target }) => {
  if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) addRows();
});
byId('detail').addEventListener('mouseover', ({ target }) => {
  const paths = target.closest('.row')?.wirePaths ?? [];
  for (const row of byId('detail').querySelectorAll('.row')) row.classList.toggle('lit', row.wirePaths.some((path) => paths.includes(path)));
});
addEventListener('hashchange', showDetail);
showList();
`;
